"""For each kind of outcome, a regression that starts from the old model's line as its offset."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit, ndtri

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.fitted.amounts import Bounded, FittedSpread, WithInterval
from bedside.fitted.equations import LinearParts
from bedside.fitted.formula import LOGISTIC, Formula, chain
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.hazards import ProportionalHazards
from bedside.learners.survival.cohort import Cohort
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.solvers.cox import fit_hazards
from bedside.solvers.logistic import fit_logistic, information, losses_and_risks, with_intercept
from bedside.solvers.newton import Iterate, minimise, newton_step
from bedside.solvers.ordinal import OrdinalProblem
from bedside.targets import Target

_LARGEST_ABSORBED = 3


@dataclass(frozen=True)
class CoefficientChange:
    """What is added to the intercept, then to each column's coefficient; and its covariance."""

    values: Floats
    covariance: Floats
    log_likelihood: float
    runs_off: bool = False
    cuts: Floats | None = None


@dataclass(frozen=True)
class OffsetRegression:
    old: LinearParts
    target: Target

    has_intercept: ClassVar[bool] = True
    """False where a baseline hazard, or several cuts, take its place."""

    @property
    def weights(self) -> Floats:
        given = self.target.weights
        return np.ones(len(self.target)) if given is None else given / given.mean()

    @property
    def intercepts(self) -> int:
        """For each line."""
        return 1

    def shift(self, change: CoefficientChange) -> float:
        """What to add to the line's own intercept."""
        return float(change.values[0])

    def change(self, line: int, Z: Floats, offset: Floats, penalty: Floats) -> CoefficientChange:
        raise NotImplementedError

    def unchanged_log_likelihood(self, line: int, offset: Floats) -> float:
        raise NotImplementedError

    def formula(
        self, scores: list[Formula], values: list[Floats], changes: list[CoefficientChange]
    ) -> Formula:
        """From the new lines, and their values in these rows."""
        raise NotImplementedError


class EventUpdate(OffsetRegression):
    def change(self, line: int, Z: Floats, offset: Floats, penalty: Floats) -> CoefficientChange:
        design, y, ridge = with_intercept(Z), self.target.y, np.r_[0, penalty]
        fit = fit_logistic(
            design, y, weights=self.weights, penalty=ridge, offset=offset, tolerance=1e-12
        )
        log_odds = design @ fit.coefficients + offset
        curvature = information(design, self.weights * expit(log_odds) * expit(-log_odds))
        likelihood = self.unchanged_log_likelihood(line, log_odds)
        return CoefficientChange(
            fit.coefficients, np.linalg.pinv(curvature + np.diag(ridge)), likelihood, fit.separated
        )

    def unchanged_log_likelihood(self, line: int, offset: Floats) -> float:
        return -float(self.weights @ losses_and_risks(offset, self.target.y)[0])

    def formula(
        self, scores: list[Formula], values: list[Floats], changes: list[CoefficientChange]
    ) -> Formula:
        return chain(*scores, LOGISTIC)


class AmountUpdate(OffsetRegression):
    def change(self, line: int, Z: Floats, offset: Floats, penalty: Floats) -> CoefficientChange:
        design = with_intercept(Z)
        if (df := len(design) - design.shape[1]) < 1:
            raise InputError(
                "There are more terms than patients to refit them to. Use --method logistic."
            )
        inverse = np.linalg.pinv(information(design, self.weights))
        values = inverse @ (self.weights * (self.target.y - offset) @ design)
        fitted = offset + design @ values
        variance = self.weights @ (self.target.y - fitted) ** 2 / df
        return CoefficientChange(
            values, inverse * variance, self.unchanged_log_likelihood(line, fitted)
        )

    def unchanged_log_likelihood(self, line: int, offset: Floats) -> float:
        variance = np.average((self.target.y - offset) ** 2, weights=self.weights)
        return -len(offset) / 2 * (math.log(2 * math.pi * max(variance, 1e-300)) + 1)

    def formula(
        self, scores: list[Formula], values: list[Floats], changes: list[CoefficientChange]
    ) -> Formula:
        rows, spent = len(self.target), changes[0].values.size
        variance = np.average((self.target.y - values[0]) ** 2, weights=self.weights)
        # A new patient's error also holds that of the coefficients.
        height = math.log(max(variance, 1e-300) * (rows + spent) / (rows - spent)) / 2
        free, multiple = Bounded(None, None), np.array([ndtri(0.975)])
        spread = FittedSpread(np.zeros(1), np.array([height]), None, free)
        return WithInterval(scores[0], spread, np.zeros(1), multiple, multiple, free)


class GradeUpdate(OffsetRegression):
    has_intercept = False

    @property
    def intercepts(self) -> int:
        return self._cuts.size

    @property
    def _cuts(self) -> Floats:
        old = self.old.ending[0]
        assert isinstance(old, CumulativeLogit)
        return -old.intercepts

    def change(self, line: int, Z: Floats, offset: Floats, penalty: Floats) -> CoefficientChange:
        if np.unique(self.target.y).size <= self.intercepts:
            raise InputError("To update the model, each of its levels needs at least two patients.")
        problem = OrdinalProblem(np.c_[offset, Z], self.target.y, self.weights, 0.0)
        ridge = np.r_[penalty, np.zeros(self.intercepts)]

        def at(free: Floats) -> tuple[float, None]:
            return problem.loss(np.r_[1, free]) + ridge @ free**2 / 2, None

        def derivatives(free: Floats) -> tuple[Floats, Floats]:
            gradient, hessian = problem.derivatives(np.r_[1, free])
            return gradient[1:] + ridge * free, hessian[1:, 1:] + np.diag(ridge + 1e-12)

        def propose(here: Iterate[None], _: Iterate[None] | None) -> tuple[Floats, float]:
            return newton_step(*derivatives(here.parameters))

        start = np.r_[np.zeros(Z.shape[1]), self._cuts + 1e-6 * np.arange(self.intercepts)]
        descent = minimise(at, propose, start, tolerance=1e-12)
        best, count = descent.last.parameters, Z.shape[1]
        covariance = np.linalg.pinv(derivatives(best)[1])[:count, :count]
        return CoefficientChange(
            np.r_[0, best[:count]],
            np.pad(covariance, (1, 0), constant_values=0),
            -problem.loss(np.r_[1, best]),
            bool(np.abs(Z @ descent.step[:count]).max() > 0.05),
            best[count:],
        )

    def unchanged_log_likelihood(self, line: int, offset: Floats) -> float:
        problem = OrdinalProblem(offset[:, None], self.target.y, self.weights, 0.0)
        return -problem.loss(np.r_[1, self._cuts])

    def formula(
        self, scores: list[Formula], values: list[Floats], changes: list[CoefficientChange]
    ) -> Formula:
        assert changes[0].cuts is not None
        return chain(*scores, CumulativeLogit(-changes[0].cuts))


class HazardUpdate(OffsetRegression):
    """Coefficients are learnt from follow-up to the horizon, and the baseline from all of it."""

    target: EventTimes
    has_intercept = False

    def shift(self, change: CoefficientChange) -> float:
        """The baseline absorbs it, unless survival at terms of 0 would round to 0 or 1."""
        return super().shift(change) if abs(change.values[0]) > _LARGEST_ABSORBED else 0.0

    def _cohort(self, end: float) -> Cohort:
        time, status = self.target.time, self.target.status
        is_one_line = len(self.old.lines) == 1 and bool((status == 2).any())
        ties = "breslow" if is_one_line else "efron"
        cohort = Cohort(np.minimum(time, end), status * (time <= end), self.weights)
        return replace(cohort, ties=ties, subdistribution=is_one_line)

    def change(self, line: int, Z: Floats, offset: Floats, penalty: Floats) -> CoefficientChange:
        sets = self._cohort(self.target.horizon).risk_sets(line + 1)
        fit = fit_hazards(Z, sets, offset - offset.mean(), penalty=penalty)
        covariance = np.pad(fit.covariance, (1, 0))
        return CoefficientChange(
            np.r_[0, fit.coefficients], covariance, fit.log_likelihood, bool(fit.infinite.any())
        )

    def unchanged_log_likelihood(self, line: int, offset: Floats) -> float:
        """A partial likelihood is blind to the baseline, so its Wald statistic is taken off."""
        old = self.old.core
        assert isinstance(old, ProportionalHazards)
        horizon = self.target.horizon
        sets = self._cohort(horizon).risk_sets(line + 1)
        fit = fit_hazards(np.empty((len(offset), 0)), sets, offset - offset.mean())
        found = fit.cumulative_hazard(np.array([horizon]))[0]
        stated = old.baselines[-1].cumulative(np.array([old.horizon]))[0, line]
        gap = math.log(found / stated) - offset.mean()
        return fit.log_likelihood - gap**2 / fit.covariance_with_baseline(horizon)[0, 0] / 2

    def formula(
        self, scores: list[Formula], values: list[Floats], changes: list[CoefficientChange]
    ) -> Formula:
        cohort = self._cohort(math.inf)
        return ProportionalHazards.unstratified(
            tuple(scores), cohort.baselines(values)[0], self.target.horizon
        )


REGRESSIONS: dict[str, type[OffsetRegression]] = {
    "binary": EventUpdate,
    "continuous": AmountUpdate,
    "ordinal": GradeUpdate,
    "time-to-event": HazardUpdate,
}
