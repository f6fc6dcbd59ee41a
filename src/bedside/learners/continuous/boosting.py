"""Gradient boosting of an amount, stopped early on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from bedside.fitted.formula import chain, line
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.binned import Binned
from bedside.learners.continuous.base import AmountLearner, MeanFit
from bedside.learners.export import boosted_trees
from bedside.learners.training import TrainingRows
from bedside.splits import Split

MOST_CELLS = 50_000_000
_MOST_ROUNDS = 1_000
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
        coded = replace(rows, X=binned.codes, y=y)
        trials = [[self._grown(coded, fold, depth) for fold in folds] for depth in self.depths]
        losses = [sum(-model.validation_score_[1:].max() for model in trial) for trial in trials]
        best = int(np.argmin(losses))
        stopped = [(model, int(model.validation_score_[1:].argmax()) + 1) for model in trials[best]]
        held_out = np.full(len(rows), np.nan)
        for member, (_, test) in zip(stopped, folds, strict=True):
            held_out[test] = to_own_units(boosted_trees([member])(coded.X[test]))[:, 0]
        trees = round(float(np.mean([rounds for _, rounds in stopped])))
        self.tuning_ = {"depth": self.depths[best], "trees": trees}
        return MeanFit(chain(binned.on_terms(boosted_trees(stopped)), to_own_units), held_out)

    def _grown(self, rows: TrainingRows, fold: Split, depth: int) -> HistGradientBoostingRegressor:
        train, test = fold
        model = HistGradientBoostingRegressor(
            learning_rate=self.learning_rate,
            max_iter=_MOST_ROUNDS,
            max_depth=depth,
            min_samples_leaf=int(np.clip(len(train) // 20, 2, 20)),
            l2_regularization=20.0,
            max_features=0.5,
            early_stopping=True,
            random_state=self.random_state,
        )
        weights = {"sample_weight": rows.weights[train], "sample_weight_val": rows.weights[test]}
        return model.fit(
            rows.X[train],
            rows.y[train],
            X_val=rows.X[test],
            y_val=rows.y[test],
            **(weights if rows.is_weighted else {}),
        )
