"""Gradient boosting of an amount, stopped early on rows that it has not seen."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from bedside.fitted.formula import chain, line
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.binned import Binned
from bedside.learners.booster import MOST_CELLS, boost
from bedside.learners.continuous.base import AmountLearner, MeanFit
from bedside.learners.export import boosted_trees
from bedside.learners.training import TrainingRows

# Folds are boosted until this many rows have been held out: enough to stop on, and for the tails.
_ENOUGH_HELD_OUT = 2_000


class BoostedAmount(AmountLearner):
    """scikit-learn's histogram boosting with squared error, at the best of `depths`.

    It is the mean of up to five models, each stopped on its own fold.
    """

    def __init__(
        self, depths: Sequence[int] = (1, 2, 4), learning_rate: float = 0.15, random_state: int = 0
    ) -> None:
        self.depths = depths
        self.learning_rate = learning_rate
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms, MOST_CELLS)

    def fit_mean(self, rows: TrainingRows) -> MeanFit:
        folds = rows.folds(self.random_state)
        folds = folds[: -(-_ENOUGH_HELD_OUT // len(folds[0].test))]
        # The stopping rule has a fixed tolerance, so the outcome's unit must not reach it.
        to_own_units = line(rows.y.mean(), rows.y.std() or 1)
        y = (rows.y - rows.y.mean()) / (rows.y.std() or 1)
        binned = Binned.of(rows.X)
        model = partial(
            HistGradientBoostingRegressor,
            learning_rate=self.learning_rate,
            l2_regularization=20.0,
            random_state=self.random_state,
        )
        weights = rows.weights if rows.is_weighted else None
        boosted = boost(model, binned.codes, y, weights, folds, self.depths)
        held_out = np.full(len(rows), np.nan)
        for member, (_, test) in zip(boosted.members, folds, strict=True):
            held_out[test] = to_own_units(boosted_trees([member])(binned.codes[test]))[:, 0]
        self.tuning_ = boosted.tuning
        return MeanFit(chain(binned.on_terms(boosted.trees), to_own_units), held_out)
