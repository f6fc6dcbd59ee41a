"""Cox regression with a penalty chosen by inner cross-validation."""

from collections.abc import Sequence

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Linear, Matrix, chain
from bedside.learners.bending import Bent, refuse_too_many_for_splines
from bedside.learners.findings import Coefficients
from bedside.learners.survival.base import HazardLearner
from bedside.learners.survival.cohort import Cohort
from bedside.preparation.tuning import PATIENCE, ridge_penalties
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.penalised_cox import CoxPath, LassoCoxPath, RidgeCoxPath
from bedside.solvers.standardised import Standardised

_FOLDS = 5
# Where penalties are so strong that nothing is learnt yet, the loss wavers by up to this many nats.
_WAVERING = 0.5


class PenalisedCox(HazardLearner):
    """Terms are standardised first, and the penalty weighs against the log partial likelihood.

    The best of `penalties` is chosen for each cause; by default the data set the range.
    """

    def __init__(
        self,
        horizon: float | None = None,
        strata: Sequence[int] = (),
        penalties: Sequence[float] | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(horizon, strata, random_state)
        self.penalties = penalties

    def _tuned(self, problem: CoxPath, default: Floats, cohort: Cohort, cause: int) -> Linear:
        given = self.penalties is not None
        penalties = np.sort(np.array(self.penalties, float, ndmin=1))[::-1] if given else default
        if not (penalties.size and np.all(penalties > 0) and np.isfinite(penalties).all()):
            raise ValueError(f"penalties must be numbers above 0, not {self.penalties}.")
        penalty, line = tuned_line(problem, penalties, cohort, cause, self.random_state)
        self._record(cause, "penalty", penalty)
        if cause == 1:
            self.parameters_ = int(np.count_nonzero(problem.X.factor))
        return line

    def _noted(self, line: Linear, cause: int) -> Linear:
        found = Coefficients((), line.weights[:, 0])
        if cause == 1:
            self.coefficients_, self.competing_coefficients_ = found, None
        else:
            self.competing_coefficients_ = found
        return line


class RidgeCox(PenalisedCox):
    """Cox regression with ½ penalty × Σ weight²."""

    _takes_sparse = True

    def _score(self, X: Matrix, cohort: Cohort, cause: int) -> Formula:
        scaled = Standardised(X)
        line = self._tuned(RidgeCoxPath(scaled), ridge_penalties(scaled), cohort, cause)
        return self._noted(line, cause)


class LassoCox(PenalisedCox):
    """Cox regression with penalty × Σ|weight|, which leaves some terms out."""

    _takes_sparse = True

    def _score(self, X: Matrix, cohort: Cohort, cause: int) -> Formula:
        problem = LassoCoxPath(Standardised(X))
        line = self._tuned(problem, problem.penalties(cohort.risk_sets(cause), 20), cohort, cause)
        self._record(cause, "terms kept", int(np.count_nonzero(line.weights)))
        return self._noted(line, cause)


class SplineCox(PenalisedCox):
    """Ridge Cox regression on restricted cubic splines of the continuous terms."""

    def __init__(
        self,
        horizon: float | None = None,
        strata: Sequence[int] = (),
        penalties: Sequence[float] | None = None,
        random_state: int = 0,
        knots: int = 4,
    ) -> None:
        super().__init__(horizon, strata, penalties, random_state)
        self.knots = knots

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_for_splines(rows, terms)

    def _score(self, X: Matrix, cohort: Cohort, cause: int) -> Formula:
        bent = Bent.of(X, self.knots)
        problem = RidgeCoxPath(bent.scaled)
        line = self._tuned(problem, ridge_penalties(bent.scaled), cohort, cause)
        self.basis_ = bent.basis
        return chain(bent.basis, self._noted(Linear(bent.weights(line), line.intercept), cause))


def tuned_line(
    problem: CoxPath, penalties: Floats, cohort: Cohort, cause: int, seed: int
) -> tuple[float, Linear]:
    """The best of the falling penalties, and the fit to all rows with it."""
    best = len(penalties) // 2
    if len(penalties) > 1 and (losses := _held_out_losses(problem, penalties, cohort, cause, seed)):
        best = int(np.argmin(losses))
    way = penalties[0 if isinstance(problem, LassoCoxPath) else best : best + 1]
    *_, coefficients = problem.path(way, cohort.risk_sets(cause), precise=True)
    return float(penalties[best]), Linear(*problem.in_own_units(coefficients))


def _held_out_losses(
    problem: CoxPath, penalties: Floats, cohort: Cohort, cause: int, seed: int
) -> list[float]:
    """Verweij and van Houwelingen's: what each fold adds to the loss of the rows that trained."""
    everyone = cohort.risk_sets(cause)
    trained = [cohort.risk_sets(cause, fold.train) for fold in cohort.folds(cause, _FOLDS, seed)]
    paths = [problem.path(penalties, sets, precise=False) for sets in trained]
    losses: list[float] = []
    for fits in zip(*paths, strict=True):
        added = [
            PartialLikelihood(everyone, scores).loss - PartialLikelihood(sets, scores).loss
            for scores, sets in zip(map(problem.scores, fits), trained, strict=True)
        ]
        losses.append(sum(added) if np.isfinite(added).all() else np.inf)
        if len(losses) > PATIENCE and min(losses[-PATIENCE:]) > min(losses) + _WAVERING:
            break
    return losses
