"""Boosting for ordered levels, and their default model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bedside.fitted.formula import Formula, Mean, chain
from bedside.learners.continuous.auto import RIDGE_ALONE, is_too_wide_to_bend
from bedside.learners.continuous.boosting import BoostedAmount
from bedside.learners.ordinal.base import GradeLearner, Levels
from bedside.learners.ordinal.proportional_odds import RIDGE_ODDS, RidgeOdds, SplineOdds
from bedside.learners.training import TrainingRows


class BoostedOdds(GradeLearner):
    """Boosting scores the level's rank, and proportional odds turns held-out scores into risks."""

    def __init__(
        self, levels: Levels = None, depths: Sequence[int] = (1, 2, 4), random_state: int = 0
    ) -> None:
        self.levels = levels
        self.depths = depths
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        BoostedAmount().check_size(rows, terms)

    def _learn(self, rows: TrainingRows) -> Formula:
        places = rows.y.astype(np.int64)
        shares = np.bincount(places, rows.weights) / len(rows)
        boosting = BoostedAmount(self.depths, random_state=self.random_state)
        scorer = boosting.fit_mean(replace(rows, y=(np.cumsum(shares) - shares / 2)[places]))
        self.tuning_ = boosting.tuning_
        known = ~np.isnan(scorer.held_out)
        link = RidgeOdds(self.classes_.size, [1.0])
        link.fit(scorer.held_out[known, None], places[known], weights=rows.weights[known])
        return chain(scorer.formula, link.formula_)


class AutoGrade(GradeLearner):
    """The mean risks of ridge proportional odds, the same on splines, and shallow boosting.

    For text, for more terms than rows and past 1,000 terms, it is ridge alone.
    """

    _takes_sparse = True

    def __init__(self, levels: Levels = None, random_state: int = 0) -> None:
        self.levels = levels
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        RidgeOdds().check_size(rows, terms)

    def _learn(self, rows: TrainingRows) -> Formula:
        levels, seed = self.levels, self.random_state
        members: dict[str, GradeLearner] = {"ridge": RidgeOdds(levels, random_state=seed)}
        if is_too_wide_to_bend(rows):
            self.notes_.append(RIDGE_ALONE)
            self.method_used_ = RIDGE_ODDS
        else:
            members["splines"] = SplineOdds(levels, random_state=seed)
            members["boosting"] = BoostedOdds(levels, [3], seed)
        for name, member in members.items():
            member.fit(rows.X, rows.y, rows.groups, rows.weights if rows.is_weighted else None)
            self.tuning_ |= {f"{name} {key}": value for key, value in member.tuning_.items()}
        shares = np.full(len(members), 1 / len(members))
        return Mean(tuple(member.formula_ for member in members.values()), shares)
