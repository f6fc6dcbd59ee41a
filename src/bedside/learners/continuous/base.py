"""What the learners of an amount share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from bedside.arrays import Floats
from bedside.fitted.amounts import WithInterval
from bedside.fitted.formula import Formula, chain
from bedside.learners.base import FormulaLearner
from bedside.learners.continuous.intervals import from_residuals, possible_values
from bedside.learners.training import TrainingRows


@dataclass(frozen=True, eq=False)
class MeanFit:
    """`held_out` has each row's prediction from a fit without it, or NaN if there was none."""

    formula: Formula
    held_out: Floats


class AmountLearner(RegressorMixin, FormulaLearner):
    """A subclass writes `fit_mean`. The interval comes from that fit's held-out residuals."""

    _takes_weights = True
    random_state: int

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """`weights` are sampling weights. Rows that share a value of `groups` are never parted."""
        matrix, amounts = self._validated(X, y=y, y_numeric=True)
        self.check_size(*matrix.shape)
        self.notes_, self.tuning_, self.parameters_, self.method_used_ = [], {}, None, None
        self.formula_ = self._learn(TrainingRows.of(matrix, amounts, groups, weights))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._columns(X)[:, 0]

    def predict_interval(self, X: ArrayLike) -> Floats:
        """The low and high ends of each row's 95% interval for one patient."""
        return self._columns(X)[:, 1:]

    def fit_mean(self, rows: TrainingRows) -> MeanFit:
        raise NotImplementedError

    def _learn(self, rows: TrainingRows) -> WithInterval:
        fit, possible = self.fit_mean(rows), possible_values(rows.y)
        mean = chain(fit.formula, possible)
        return from_residuals(mean, possible(fit.held_out), rows, self.random_state)

    def _columns(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "formula_")
        return np.asarray(self.formula_(self._validated(X, reset=False)))
