"""Ridge regression of an amount, on the terms or on their splines."""

from collections.abc import Sequence

import numpy as np

from bedside.errors import InputError
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.bending import Bent, refuse_too_many_for_splines
from bedside.learners.continuous.base import AmountLearner, MeanFit
from bedside.learners.continuous.ridge_path import TunedRidge, tuned_ridge
from bedside.learners.findings import Coefficients
from bedside.learners.training import TrainingRows
from bedside.learners.tuned import MOST_DIMENSIONS
from bedside.solvers.standardised import Standardised


class RidgeAmount(AmountLearner):
    """Least squares with penalty × Σ weight², on standardised terms.

    The best of `penalties` is chosen by inner cross-validation; by default the data set the range.
    """

    _takes_sparse = True

    def __init__(self, penalties: Sequence[float] | None = None, random_state: int = 0) -> None:
        self.penalties = penalties
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        if min(rows, terms) > MOST_DIMENSIONS:
            raise InputError(
                f"Ridge regression needs at most {MOST_DIMENSIONS:,} rows or at most as many "
                f"terms, not {rows:,} rows by {terms:,} terms. Choose columns with --features."
            )

    def fit_mean(self, rows: TrainingRows) -> MeanFit:
        fit = self._tuned(Standardised(rows.X), rows)
        values = np.r_[fit.line.intercept, fit.line.weights[:, 0]]
        self.coefficients_ = Coefficients(("(intercept)",), values)
        return MeanFit(fit.line, fit.held_out)

    def _tuned(self, scaled: Standardised, rows: TrainingRows) -> TunedRidge:
        refuse_too_many_cells(len(rows), min(scaled.shape))
        penalties = np.logspace(5, -2, 22) * max(1, scaled.total_variance / len(rows))
        if self.penalties is not None:
            penalties = np.array(self.penalties, float, ndmin=1)
            if not (penalties.size and np.all(penalties > 0) and np.isfinite(penalties).all()):
                raise ValueError(f"penalties must be numbers above 0, not {self.penalties}.")
        fit = tuned_ridge(scaled, rows.y, rows.weights, rows.folds(self.random_state), penalties)
        self.tuning_, self.parameters_ = {"penalty": fit.penalty}, scaled.shape[1]
        return fit


class SplineAmount(RidgeAmount):
    """Ridge regression on restricted cubic splines of the continuous terms."""

    _takes_sparse = False

    def __init__(
        self, knots: int = 4, penalties: Sequence[float] | None = None, random_state: int = 0
    ) -> None:
        super().__init__(penalties, random_state)
        self.knots = knots

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_for_splines(rows, terms)

    def fit_mean(self, rows: TrainingRows) -> MeanFit:
        bent = Bent.of(rows.X, self.knots)
        fit = self._tuned(bent.scaled, rows)
        values = np.r_[fit.line.intercept, bent.weights(fit.line)[:, 0]]
        self.basis_, self.coefficients_ = bent.basis, Coefficients(("(intercept)",), values)
        return MeanFit(bent.formula(fit.line), fit.held_out)
