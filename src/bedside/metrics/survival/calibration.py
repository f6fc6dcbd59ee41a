"""Whether risks at a horizon are right, by regressing the event's hazard on them.

The regression is Cox's, or Fine and Gray's with competing events, on log(-log(1 - risk)), with
follow-up censored at the horizon (Austin, Harrell and van Klaveren 2020; Austin and others 2022).
"""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics.distances import GAPS, gap_interval
from bedside.metrics.estimate import UNKNOWN, Z95, Estimate
from bedside.metrics.influence import Linearised, unknown
from bedside.metrics.smoother import SmoothCurve
from bedside.metrics.survival.risk_sets import EVENT, LifeTable, share
from bedside.parallel import generator
from bedside.solvers.cox import CoxFit, cluster_sums, fit_cox, fit_fine_gray
from bedside.solvers.risk_sets import FineGrayRiskSets
from bedside.solvers.spline_terms import spline_terms

_KNOTS = (0.1, 0.5, 0.9)
_POINTS = 100
_DRAWS = 1000


@dataclass(frozen=True)
class CalibrationCurve:
    smooth: SmoothCurve | None = None
    ici: Estimate = UNKNOWN
    e50: Estimate = UNKNOWN
    e90: Estimate = UNKNOWN
    emax: Estimate = UNKNOWN


def calibration_slope(sets: LifeTable, risks: Floats, horizon: float) -> Linearised:
    """Rows whose risk is exactly 0 or 1 are left out."""
    fit = _regression(sets, risks, _log_hazards(risks)[:, None], horizon)
    if fit is None:
        return unknown(risks.size)
    influence = fit.influence()[:, 0]
    variance = influence @ influence if sets.has_competing else fit.covariance[0, 0]
    plain = math.sqrt(variance) if sets.sampling_weights is None else None
    return Linearised(float(fit.coefficients[0]), influence, plain_error=plain)


def calibration_curve(
    sets: LifeTable, risks: Floats, horizon: float, units: Integers | None = None
) -> CalibrationCurve:
    """A spline with three knots, or a line where the risks have too few values for one."""
    x = _log_hazards(risks)
    knots = np.unique(quantiles(x, np.array(_KNOTS), sets.sampling_weights))
    fit = _regression(sets, risks, _basis(x, knots), horizon) if knots.size == 3 else None
    if fit is None:
        knots = knots[:0]
        if (fit := _regression(sets, risks, _basis(x, knots), horizon)) is None:
            return CalibrationCurve()
    level, influence = _level(fit, horizon)
    parameters = np.r_[level, fit.coefficients]
    influence = cluster_sums(influence, units)
    covariance = influence.T @ influence

    def terms(values: Floats) -> Floats:
        return np.column_stack([np.ones(values.size), _basis(values, knots) - fit.centre])

    typical = quantiles(x, np.linspace(0, 1, _POINTS + 1), sets.sampling_weights)
    lowest, highest = _risks(typical[[0, -1]])
    drawn = np.union1d(typical, _log_hazards(np.linspace(lowest, highest, _POINTS)))
    drawn = drawn if np.unique(typical).size > 20 else np.linspace(drawn[0], drawn[-1], _POINTS)
    height = terms(drawn) @ parameters
    margin = Z95 * np.sqrt(np.maximum((terms(drawn) @ covariance * terms(drawn)).sum(axis=1), 0))
    curve = SmoothCurve(*map(_risks, (drawn, height, height - margin, height + margin)))

    gaps = np.abs(_risks(terms(x) @ parameters) - risks)
    middle = quantiles(gaps, np.array([0.5, 0.9]), sets.sampling_weights)
    values = np.array([np.average(gaps, weights=sets.sampling_weights), *middle, gaps.max()])
    curves = _risks((parameters + _errors(covariance)) @ terms(typical).T)
    fitted = _risks(terms(typical) @ parameters)
    departure, noise = fitted - _risks(typical), curves - fitted
    found = (gap_interval(*each, departure, noise) for each in zip(GAPS, values, strict=True))
    return CalibrationCurve(curve, *found)


def _errors(covariance: Floats) -> Floats:
    """Normal draws, the same on every run."""
    sizes, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.maximum(sizes, 0)) @ axes.T
    return generator(0).standard_normal((_DRAWS, sizes.size)) @ root


def quantiles(values: Floats, shares: Floats, weights: Floats | None) -> Floats:
    """R's type 7, of which the weighted form takes the weights to have a mean of 1."""
    if weights is None:
        return np.quantile(values, shares)
    order = np.argsort(values)
    rows_up_to = np.cumsum(weights[order]) * (values.size / weights.sum())
    rank, beyond = np.divmod(shares * (values.size - 1), 1)
    places = np.searchsorted(rows_up_to, [rank + 1e-6, rank + 1 + 1e-6]).clip(max=values.size - 1)
    lower, upper = values[order[places]]
    return lower + beyond * (upper - lower)


def _log_hazards(risks: Floats) -> Floats:
    """A risk of 0 or 1 takes the nearest value that another row has."""
    inner = risks[(risks > 0) & (risks < 1)]
    ends = (inner.min(), inner.max()) if inner.size else (0.5, 0.5)
    return np.log(-np.log1p(-risks.clip(*ends)))


def _risks(log_hazards: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(log_hazards, 10)))


def _basis(x: Floats, knots: Floats) -> Floats:
    return np.column_stack([x, spline_terms(x, knots)]) if knots.size else x[:, None]


def _regression(sets: LifeTable, risks: Floats, terms: Floats, horizon: float) -> CoxFit | None:
    return hazard_regression(sets, (risks > 0) & (risks < 1), terms, horizon)


def hazard_regression(sets: LifeTable, rows: Flags, terms: Floats, horizon: float) -> CoxFit | None:
    """None where the terms do not vary among those rows, or order the events perfectly."""
    weights = sets.weights * rows
    status = sets.status * (sets.place < sets.passed(horizon))
    if not weights[status == EVENT].any():
        return None
    time = np.minimum(sets.times[sets.place], horizon)
    if sets.has_competing:
        fit = fit_fine_gray(terms, time, status, weights=weights)
    else:
        fit = fit_cox(terms, time, status == EVENT, weights=weights)
    return fit if fit.converged and fit.estimable.all() and not fit.infinite.any() else None


def _level(fit: CoxFit, horizon: float) -> tuple[float, Floats]:
    """The log cumulative hazard at the centre; and each row's influence on it and on the terms."""
    likelihood, sets = fit.likelihood, fit.likelihood.sets
    jumps, of_terms = likelihood.jumps, fit.influence()
    own = sets.observed * share(sets.over_events(jumps), sets.ending(sets.observed))[sets.step]
    dilution = sets.over_events(jumps / likelihood.totals)
    expected = likelihood.sizes * sets.while_at_risk(dilution)
    if isinstance(sets, FineGrayRiskSets):
        # A censoring thins out the earlier competing events, and so raises the later hazard.
        pull = sets.competed(likelihood.sizes) * sets.from_here_on(dilution * sets.uncensored)
        pull /= sets.followed
        own += sets.weights * sets.censored * pull[sets.step]
        expected += sets.weights * sets.up_to_here(pull * sets.censoring_hazard)[sets.step]
    of_level = (own - expected - of_terms @ (jumps @ likelihood.means(fit.centred))) / jumps.sum()
    level = math.log(fit.cumulative_hazard(np.array([horizon]))[0])
    return level, np.column_stack([of_level, of_terms])
