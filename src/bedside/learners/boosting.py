"""Gradient boosting of shallow trees, stopped early on rows that it has not seen."""

from collections.abc import Sequence
from functools import partial

from sklearn.ensemble import HistGradientBoostingClassifier

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import LOGISTIC, Formula, Matrix, chain
from bedside.learners.base import Learner, refuse_too_many_cells
from bedside.learners.booster import MOST_CELLS, boost, stopping_folds
from bedside.preparation.tuning import inner_folds


class Boosting(Learner):
    """scikit-learn's histogram boosting, at the best of `depths`.

    With under 5,000 rows it is the mean log-odds of five models, each stopped on its own fold.
    With more it is one model, stopped on a tenth of the rows.
    """

    _takes_weights = True

    def __init__(
        self, depths: Sequence[int] = (1, 2, 4), learning_rate: float = 0.15, random_state: int = 0
    ) -> None:
        self.depths = depths
        self.learning_rate = learning_rate
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms, MOST_CELLS)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        folds = stopping_folds(len(y), partial(inner_folds, y, groups, seed=self.random_state))
        model = partial(
            HistGradientBoostingClassifier,
            learning_rate=self.learning_rate,
            l2_regularization=5.0,
            random_state=self.random_state,
        )
        boosted = boost(model, X, y, weights, folds, self.depths)
        self.tuning_ = boosted.tuning
        return chain(boosted.trees, LOGISTIC)
