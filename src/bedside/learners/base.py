"""What every learner shares: scikit-learn's conventions around a formula that it learns."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.formula import Formula, Matrix, by_class, dense
from bedside.solvers.weights import as_evidence

# Of a matrix that a learner must hold whole, or keep in the model file.
MOST_DENSE_CELLS = 100_000_000


class FormulaLearner(BaseEstimator):
    """For any kind of outcome: `fit(X, y, groups, weights)` leaves a formula in `formula_`.

    After `fit`, `notes_` holds warnings as sentences and `tuning_` the settings that were chosen.
    A regression also has `coefficients_`. `parameters_` counts the estimated coefficients,
    intercepts aside, and `method_used_` describes any other method that the learner turned to.
    Each is None where it does not apply.
    """

    _takes_sparse = False
    _takes_missing = False
    _takes_weights = False
    _is_plain = False
    """Whether it is unpenalised, and so needs a reference level and fewer terms than rows."""

    formula_: Formula
    notes_: list[str]
    tuning_: dict[str, float | str]
    parameters_: int | None
    method_used_: str | None

    def check_size(self, rows: int, terms: int) -> None:
        """Refuse a matrix that would take this learner too much time or memory."""

    def _checked_weights(self, weights: ArrayLike, rows: int) -> Floats:
        if not self._takes_weights:
            raise InputError(f"{type(self).__name__} cannot take sampling weights.")
        checked = np.asarray(weights, dtype=np.float64)
        if checked.shape != (rows,):
            raise InputError(f"weights has the shape {checked.shape}, not ({rows},).")
        if (bad := checked[~np.isfinite(checked) | (checked < 0)]).size:
            raise InputError(f"A weight must be a number of 0 or more, not {bad[0]:g}.")
        if not checked.any():
            raise InputError("Every weight is 0, so there are no rows to learn from.")
        return checked

    def _validated(self, X: ArrayLike, **options: object) -> Matrix:
        return validate_data(
            self,
            X,
            dtype=np.float64,
            accept_sparse="csr" if self._takes_sparse else False,
            ensure_all_finite="allow-nan" if self._takes_missing else True,
            **options,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        tags.input_tags.allow_nan = self._takes_missing
        return tags


class Learner(ClassifierMixin, FormulaLearner):
    """Of classes. A subclass writes `_learn`, and predictions come from the formula it returns."""

    _takes_classes = True

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Rows that share a value of `groups` are never parted by an inner split.

        `weights` are sampling weights: only their ratios matter, and a row with 0 is left out.
        """
        matrix, labels = self._validated(X, y=y)
        check_classification_targets(labels)
        check_consistent_length(labels, groups)
        if weights is not None:
            weights = self._checked_weights(weights, len(labels))
            if not (kept := weights > 0).all():
                matrix, labels, weights = matrix[kept], labels[kept], weights[kept]
                groups = None if groups is None else np.asarray(groups)[kept]
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("A model cannot be learnt from rows that hold only one class.")
        if len(self.classes_) > 2 and not self._takes_classes:
            raise InputError("Only binary classification is supported by this model.")
        self.check_size(*matrix.shape)
        self.notes_, self.tuning_ = [], {}
        self.parameters_ = self.method_used_ = None
        numbered = None if groups is None else np.unique(groups, return_inverse=True)[1]
        scaled = None if weights is None else as_evidence(np.asarray(weights), codes)
        self.formula_ = self._learn(_as_array(matrix), codes, numbered, scaled)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "formula_")
        return by_class(self.formula_(_as_array(self._validated(X, reset=False))))

    def predict(self, X: ArrayLike) -> NDArray[np.generic]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._takes_classes
        return tags


def refuse_too_many_cells(rows: int, terms: int, most: int = MOST_DENSE_CELLS) -> None:
    if rows * terms > most:
        raise InputError(
            f"This model takes at most {most:,} values, not {rows:,} rows by {terms:,} terms. "
            "Pass --select to keep fewer columns, or choose --model ridge."
        )


def input_for(learner: FormulaLearner, X: Matrix) -> Matrix:
    """The matrix, made dense for a learner that takes no sparse one."""
    if learner._takes_sparse or not sparse.issparse(X):
        return X
    refuse_too_many_cells(*X.shape)
    return dense(X)


def _as_array(X: Matrix) -> Matrix:
    return sparse.csr_array(X) if sparse.issparse(X) else X
