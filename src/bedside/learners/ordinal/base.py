"""What the learners of ordered levels share."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.formula import Formula
from bedside.learners.base import FormulaLearner
from bedside.learners.training import TrainingRows
from bedside.solvers.ordinal import OrdinalProblem

# The weight of the made-up row that keeps a small risk for a level which never occurred.
_UNSEEN = 0.1

# How many there are, or their names from the lowest.
Levels = int | tuple[str, ...] | None


class GradeLearner(ClassifierMixin, FormulaLearner):
    """`y` is each row's level, counted from 0, of `levels`; by default the highest seen is last."""

    _takes_weights = True
    levels: Levels
    random_state: int

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """`weights` are sampling weights. Rows that share a value of `groups` are never parted."""
        matrix, places = self._validated(X, y=y, y_numeric=True)
        count = len(self.levels) if isinstance(self.levels, tuple) else self.levels
        self.classes_ = np.arange(count or int(places.max()) + 1)
        if not np.isin(places, self.classes_).all():
            raise ValueError("y must hold each level's place, counted from 0.")
        self.check_size(*matrix.shape)
        rows = TrainingRows.of(matrix, places, groups, weights)
        if not np.ptp(rows.y):
            raise InputError("A model cannot be learnt from rows that hold only one level.")
        self.notes_, self.tuning_, self.parameters_, self.method_used_ = [], {}, None, None
        self.formula_ = self._learn(rows)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "formula_")
        return np.asarray(self.formula_(self._validated(X, reset=False)))

    def predict(self, X: ArrayLike) -> Integers:
        return self.predict_proba(X).argmax(axis=1)

    def _learn(self, rows: TrainingRows) -> Formula:
        raise NotImplementedError

    def _problem(
        self, design: Floats, y: Floats, weights: Floats, penalty: float
    ) -> OrdinalProblem:
        """For a `design` whose columns are centred."""
        unseen = np.setdiff1d(self.classes_, y)
        return OrdinalProblem(
            np.vstack([design, np.zeros((unseen.size, design.shape[1]))]),
            np.append(y, unseen).astype(np.int64),
            np.append(weights, np.full(unseen.size, _UNSEEN)),
            penalty,
        )

    @property
    def _cut_names(self) -> tuple[str, ...]:
        names = self.levels if isinstance(self.levels, tuple) else self.classes_.tolist()
        return tuple(f"y>={name}" for name in names[1:])
