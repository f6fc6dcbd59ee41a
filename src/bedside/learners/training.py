"""The rows that a learner is given, with their weights, their patients and their inner folds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_consistent_length

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.formula import Matrix
from bedside.parallel import generator
from bedside.splits import Split, stratified_folds

_FOLDS = 5
_STRATA = 10


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Of an outcome that has an order. `weights` have the mean 1, and `groups` count from 0."""

    X: Matrix
    y: Floats
    weights: Floats
    groups: Integers | None
    is_weighted: bool

    @classmethod
    def of(
        cls, X: Matrix, y: ArrayLike, groups: ArrayLike | None, weights: ArrayLike | None
    ) -> "TrainingRows":
        """Rows of weight 0 are left out."""
        values = np.asarray(y, dtype=float)
        check_consistent_length(values, groups, weights)
        given = np.ones(len(values)) if weights is None else np.asarray(weights, dtype=float)
        if not (np.isfinite(given).all() and given.min() >= 0):
            raise InputError("Weights must be numbers of at least 0.")
        if np.count_nonzero(given) < 2:
            raise InputError("A model cannot be learnt from 1 sample: it needs two rows or more.")
        kept = slice(None) if given.all() else np.flatnonzero(given)
        units = None
        if groups is not None:
            units = np.unique(np.asarray(groups)[kept], return_inverse=True)[1]
        return cls(
            (sparse.csr_array(X) if sparse.issparse(X) else X)[kept],
            values[kept],
            given[kept] / given[kept].mean(),
            units if units is not None and units.max() > 0 else None,
            weights is not None,
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_simple_sample(self) -> bool:
        return self.groups is None and not self.is_weighted

    @property
    def units(self) -> int:
        """The number of patients, or else of rows."""
        return len(self) if self.groups is None else int(self.groups.max()) + 1

    @property
    def covariance_method(self) -> str:
        if self.groups is not None:
            return "cluster-robust Wald intervals"
        return "robust (sandwich) Wald intervals" if self.is_weighted else "Wald intervals"

    def folds(self, seed: int) -> list[Split]:
        """Each spans the outcome's range, and none parts a patient's rows."""
        edges = np.quantile(self.y, np.arange(1, _STRATA) / _STRATA)
        return stratified_folds(edges.searchsorted(self.y), _FOLDS, generator(seed), self.groups)

    def robust_df(self, coefficients: int) -> int:
        """Of Student's t, for intervals from the sandwich, as in R's survey package."""
        return max(self.units - coefficients, 1)
