"""What the learners of a time to an event share."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.formula import Formula, Matrix, dense
from bedside.fitted.hazards import ProportionalHazards, risks_by
from bedside.learners.base import FormulaLearner
from bedside.learners.survival.cohort import Cohort
from bedside.solvers.weights import as_evidence

MOST_STRATA = 500


class HazardLearner(FormulaLearner):
    """A subclass writes `_score`, which learns one cause's log hazard ratio.

    `y` has two columns: the time, and 0 if censored, 1 for the event or 2 for a competing one.
    `horizon` is by default the time of the last event. `strata` are places of columns of X: each
    combination of their values has a baseline hazard of its own, and they get no coefficient.
    """

    _takes_weights = True

    def __init__(
        self, horizon: float | None = None, strata: Sequence[int] = (), random_state: int = 0
    ) -> None:
        self.horizon = horizon
        self.strata = strata
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """`weights` are sampling weights. Rows that share a value of `groups` are never parted."""
        matrix, outcomes = self._matrix(X), _checked_outcomes(y)
        check_consistent_length(matrix, outcomes, groups)
        self.check_size(*matrix.shape)
        given = np.ones(len(outcomes))
        if weights is not None:
            given = self._checked_weights(weights, len(outcomes))
        kept = slice(None) if given.all() else np.flatnonzero(given)
        matrix, time, status = matrix[kept], outcomes[kept, 0], outcomes[kept, 1].astype(np.int64)
        if not (status == 1).any():
            raise InputError("A model cannot be learnt from rows in which the event never occurs.")
        self._horizon = float(time[status == 1].max() if self.horizon is None else self.horizon)
        matrix, strata = self._without_strata(matrix)
        units = None if groups is None else _numbered(np.asarray(groups)[kept])
        cohort = Cohort(
            time,
            status,
            as_evidence(given[kept], (status == 1).astype(np.int64)),
            strata,
            units if units is not None and units.max() > 0 else None,
            is_weighted=weights is not None,
        )
        self.notes_, self.tuning_ = [], {}
        self.parameters_ = self.method_used_ = None
        self.formula_ = self._learn(matrix, cohort)
        return self

    def predict(self, X: ArrayLike, times: ArrayLike | None = None) -> Floats:
        """The risk by the horizon or, in a column for each, by `times`."""
        check_is_fitted(self, "formula_")
        matrix = self._matrix(X, reset=False)
        if times is None:
            return self.formula_(matrix)[:, 0]
        return risks_by(self.formula_, matrix, np.array(times, dtype=float, ndmin=1))

    def _learn(self, X: Matrix, cohort: Cohort) -> Formula:
        return self._hazards(X, cohort, [self._score(X, cohort, cause) for cause in cohort.causes])

    def _score(self, X: Matrix, cohort: Cohort, cause: int) -> Formula:
        raise NotImplementedError

    def _hazards(self, X: Matrix, cohort: Cohort, scores: Sequence[Formula]) -> ProportionalHazards:
        baselines = cohort.baselines([score(X)[:, 0] for score in scores])
        columns = np.array(self.strata, dtype=np.int64)
        return ProportionalHazards(tuple(scores), baselines, self._horizon, columns, self._patterns)

    def _record(self, cause: int, setting: str, value: float) -> None:
        self.tuning_[setting if cause == 1 else f"{setting} (competing event)"] = value

    def _matrix(self, X: ArrayLike, reset: bool = True) -> Matrix:
        matrix = self._validated(X, reset=reset)
        return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix

    def _without_strata(self, X: Matrix) -> tuple[Matrix, Integers | None]:
        """The terms with those of the strata set to 0, and each row's stratum."""
        self._patterns = np.empty((0, 0))
        if not len(self.strata):
            return X, None
        columns = list(self.strata)
        self._patterns, strata = np.unique(dense(X[:, columns]), axis=0, return_inverse=True)
        if len(self._patterns) > MOST_STRATA:
            raise InputError(
                f"--strata makes {len(self._patterns):,} strata, and at most {MOST_STRATA} can "
                "each have a baseline hazard. Name a column with fewer values."
            )
        others = X * ~np.isin(np.arange(X.shape[1]), columns)
        return sparse.csr_array(others) if sparse.issparse(X) else others, strata.ravel()


def _checked_outcomes(y: ArrayLike) -> Floats:
    outcomes = np.asarray(y, dtype=float)
    if outcomes.ndim != 2 or outcomes.shape[1] != 2:
        raise InputError(f"y needs two columns, time and status, not the shape {outcomes.shape}.")
    time, status = outcomes.T
    if (bad := time[~np.isfinite(time) | (time < 0)]).size:
        raise InputError(f"A time must be a number of 0 or more, not {bad[0]:g}.")
    if (bad := status[~np.isin(status, (0, 1, 2))]).size:
        raise InputError(
            f"A status must be 0 (censored), 1 (the event) or 2 (a competing one), not {bad[0]:g}."
        )
    return outcomes


def _numbered(values: ArrayLike) -> Integers:
    return np.unique(values, return_inverse=True)[1]
