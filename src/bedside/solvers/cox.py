"""Cox regression, and Fine and Gray's, by Newton's method. Neither loads the compiler."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.solvers.newton import Iterate, bfgs_update, minimise, newton_step
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.risk_sets import CoxRiskSets, FineGrayRiskSets

_MOST_STEPS = 60
# Above this many multiplications, the information matrix is put off until it is needed.
_COSTLY_INFORMATION = 2e6

_Iterate = Iterate[PartialLikelihood]


@dataclass(frozen=True, eq=False)
class CoxFit:
    """A term that is not `estimable` tells nothing more than those before it, and stays at 0.

    An `infinite` one has no best value (monotone likelihood): its coefficient is merely large.
    `likelihood` was taken at the scores of `centred`, the terms less `centre`.
    """

    coefficients: Floats
    information: Floats
    estimable: Flags
    infinite: Flags
    converged: bool
    null_log_likelihood: float
    likelihood: PartialLikelihood
    centred: Floats
    centre: Floats

    @property
    def log_likelihood(self) -> float:
        return -self.likelihood.loss

    @cached_property
    def covariance(self) -> Floats:
        """The inverse information. For Fine and Gray's model use `robust_covariance`."""
        kept = np.ix_(self.estimable, self.estimable)
        spread = np.sqrt(np.maximum(self.information[kept].diagonal(), 1e-300))
        units = np.outer(spread, spread)
        covariance = np.zeros_like(self.information)
        covariance[kept] = np.linalg.pinv(self.information[kept] / units, hermitian=True) / units
        return covariance

    def influence(self) -> Floats:
        """What each row adds to each coefficient, its weight included: R's dfbeta."""
        residuals = self.likelihood.score_residuals(self.centred)
        if isinstance(sets := self.likelihood.sets, FineGrayRiskSets):
            residuals += _through_censoring(sets, self.likelihood, self.centred)
        return residuals @ self.covariance

    def robust_covariance(self, clusters: Integers | None = None) -> Floats:
        """The sandwich. Fine and Gray's allows for the estimation of the curve of censoring."""
        influence = cluster_sums(self.influence(), clusters)
        return influence.T @ influence

    def cumulative_hazard(self, times: Floats, stratum: int = 0) -> Floats:
        """Of a row whose terms are at `centre`, with no offset."""
        sets = self.likelihood.sets
        own = sets.strata == stratum
        sums = np.r_[0, np.cumsum(self.likelihood.baseline()[own])]
        return sums[np.searchsorted(sets.times[own], times, side="right")]

    def covariance_with_baseline(self, horizon: float) -> Floats:
        """Of the log cumulative hazard at terms of 0, then the coefficients. For equal weights."""
        likelihood, sets = self.likelihood, self.likelihood.sets
        jumps = likelihood.jumps * (sets.times[sets.event_step] <= horizon)
        shares = jumps / jumps.sum()
        means = self.centre + shares @ likelihood.means(self.centred)
        slopes = np.vstack([-means, np.eye(means.size)])
        covariance = slopes @ self.covariance @ slopes.T
        covariance[0, 0] += shares @ shares
        return covariance

    def risks(self, X: Floats, horizon: float, stratum: int = 0) -> Floats:
        """1 - exp(-cumulative hazard), for terms in their own units."""
        hazard = self.cumulative_hazard(np.array([horizon]), stratum)
        scores = np.minimum((X - self.centre) @ self.coefficients, 600)
        return -np.expm1(-hazard * np.exp(scores))


def fit_cox(
    X: Floats,
    time: Floats,
    event: Flags,
    *,
    weights: Floats | None = None,
    strata: Integers | None = None,
    offset: Floats | float = 0.0,
    ties: str = "efron",
) -> CoxFit:
    """X has no intercept, and may have no columns. `strata` are numbers from 0.

    >>> X, time = np.array([[1.0], [0.0], [1.0], [0.0]]), np.array([1.0, 2.0, 3.0, 4.0])
    >>> fit_cox(X, time, time < 4).coefficients.round(4)
    array([0.9406])
    """
    return fit_hazards(
        X, CoxRiskSets(time, event, weights=weights, strata=strata, ties=ties), offset
    )


def fit_fine_gray(
    X: Floats,
    time: Floats,
    status: Integers,
    *,
    weights: Floats | None = None,
    strata: Integers | None = None,
    offset: Floats | float = 0.0,
) -> CoxFit:
    """`status` is 0 if censored, 1 for the event and 2 for a competing one."""
    sets = FineGrayRiskSets(time, status, weights=weights, strata=strata)
    return fit_hazards(X, sets, offset)


def fit_hazards(
    X: Floats,
    sets: CoxRiskSets,
    offset: Floats | float = 0.0,
    *,
    penalty: Floats | float = 0.0,
    start: Floats | None = None,
    tolerance: float = 1e-15,
) -> CoxFit:
    """Minimise minus the log partial likelihood plus ½ Σ penalty × coefficient².

    `tolerance` is in nats for each event.
    """
    problem = _CoxProblem(X, sets, offset, penalty, tolerance)
    start = np.zeros(X.shape[1]) if start is None else start
    if X.size * X.shape[1] > _COSTLY_INFORMATION:
        fit = problem.solved(problem.head_start(start))
        # Otherwise the head start may have moved a term that should have stayed at 0.
        if fit.estimable.all():
            return fit
    return problem.solved(start)


class _CoxProblem:
    def __init__(
        self,
        X: Floats,
        sets: CoxRiskSets,
        offset: Floats | float,
        penalty: Floats | float,
        tolerance: float,
    ) -> None:
        self.sets, self.offset = sets, offset
        self.centre = sets.weights @ X / sets.weights.sum()
        self.X = np.subtract(X, self.centre, order="C")
        self.penalties = np.broadcast_to(penalty, self.centre.shape)
        self.events = float(sets.observed.sum())
        self.tolerance = tolerance * max(self.events, 1e-100)

    def at(self, coefficients: Floats) -> tuple[float, PartialLikelihood]:
        likelihood = PartialLikelihood(self.sets, self.X @ coefficients + self.offset)
        return likelihood.loss + 0.5 * self.penalties @ coefficients**2, likelihood

    def gradient(self, here: Iterate[PartialLikelihood]) -> Floats:
        return here.details.gradient(self.X) + self.penalties * here.parameters

    def head_start(self, start: Floats) -> Floats:
        """Quasi-Newton steps, which cost an eighth as much as Newton's and often go all the way."""
        curvature = self.X.T @ self.X * self.events / len(self.X) + np.diag(self.penalties)
        curvature += np.diag(1e-9 * curvature.diagonal() + 1e-100)
        gradient = np.zeros(len(start))

        def propose(here: _Iterate, before: _Iterate | None) -> tuple[Floats, float]:
            nonlocal curvature, gradient
            last, gradient = gradient, self.gradient(here)
            if before is not None:
                moved = here.parameters - before.parameters
                updated = bfgs_update(curvature, moved, gradient - last)
                curvature = curvature if updated is None else updated
            return newton_step(gradient, curvature)

        descent = minimise(self.at, propose, start, tolerance=self.tolerance / 2, most_steps=12)
        return descent.last.parameters

    def solved(self, start: Floats) -> CoxFit:
        information, estimable = np.empty(0), self.penalties > 0

        def propose(here: _Iterate, before: _Iterate | None) -> tuple[Floats, float]:
            nonlocal information, estimable
            information = here.details.information(self.X) + np.diag(self.penalties)
            if before is None and not estimable.all():
                squares = np.einsum("i,ij,ij->j", here.details.expected, self.X, self.X)
                estimable = _estimable(information, squares + 1e-12 * self.centre**2 * self.events)
            curvature = (information * (1 + 1e-14 * np.eye(len(start))))[estimable][:, estimable]
            step = np.zeros(len(start))
            try:
                step[estimable], gain = newton_step(self.gradient(here)[estimable], curvature)
            except np.linalg.LinAlgError:
                # Coefficients on their way to infinity have taken the information with them.
                return here.parameters, 0.0
            return step, gain

        descent = minimise(
            self.at, propose, start, tolerance=self.tolerance, most_steps=_MOST_STEPS
        )
        heading = descent.step if descent.converged else descent.last.parameters
        return CoxFit(
            descent.last.parameters,
            information,
            estimable,
            _running_off(self.X, heading) & (self.penalties == 0),
            descent.converged,
            -PartialLikelihood(self.sets, np.zeros(len(self.X)) + self.offset).loss,
            descent.last.details,
            self.X,
            self.centre,
        )


def cluster_sums(by_row: Floats, clusters: Integers | None) -> Floats:
    if clusters is None:
        return by_row
    sums = np.zeros((clusters.max() + 1, by_row.shape[1]))
    np.add.at(sums, clusters, by_row)
    return sums


def _running_off(X: Floats, last_step: Floats) -> Flags:
    """At a true optimum the last step moves nothing. On the way to infinity it gains nothing, yet
    still moves some scores by about 1.
    """
    if np.ptp(X @ last_step) < 0.05:
        return np.zeros(len(last_step), dtype=bool)
    return np.abs(last_step) * np.ptp(X, axis=0) > 0.01


def _estimable(information: Floats, squares: Floats) -> Flags:
    """The terms that vary within risk sets, beyond what the terms before them explain."""
    residual, kept = information.copy(), np.zeros(len(squares), dtype=bool)
    for term, square in enumerate(squares):
        if residual[term, term] > 1e-10 * square:
            kept[term] = True
            rest = residual[term + 1 :, term]
            residual[term + 1 :, term + 1 :] -= np.outer(rest, rest / residual[term, term])
    return kept


def _through_censoring(sets: FineGrayRiskSets, likelihood: PartialLikelihood, X: Floats) -> Floats:
    """What each row does to the score by moving the curve of censoring: Fine and Gray's ψ."""
    jumps = likelihood.jumps * sets.uncensored[sets.event_step]
    hazard_to_come = sets.from_here_on(sets.over_events(jumps))[:, None]
    means_to_come = sets.from_here_on(sets.over_events(jumps, likelihood.means(X)))
    pull = sets.competed(likelihood.sizes, X) * hazard_to_come
    pull -= sets.competed(likelihood.sizes)[:, None] * means_to_come
    pull /= sets.followed[:, None]
    expected = sets.up_to_here(pull * sets.censoring_hazard[:, None])[sets.step]
    return sets.weights[:, None] * (sets.censored[:, None] * pull[sets.step] - expected)
