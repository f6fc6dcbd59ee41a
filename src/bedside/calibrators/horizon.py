"""Maps from a score to the risk by a horizon, learnt from follow-up that may be cut short."""

import math

import numpy as np
from scipy.optimize import brentq

from bedside.arrays import Floats
from bedside.calibrators.names import calibration
from bedside.fitted.formula import Formula, Linear, Link, chain, line
from bedside.metrics.survival.calibration import hazard_regression
from bedside.metrics.survival.censoring import KnownOutcomes, known_outcomes
from bedside.metrics.survival.risk_sets import COMPETING, LifeTable

TO_RISK = Link("gompertz")
_BANDS, _FOLLOWED_IN_A_BAND = 10, 5


def horizon_calibration(
    method: str, scale: str, scores: Floats, sets: LifeTable, horizon: float
) -> Formula:
    """`logistic` and `intercept` keep hazards proportional. The rest weight the known outcomes."""
    known = known_outcomes(sets, horizon)
    if method not in ("logistic", "intercept"):
        weights = sets.weights * _local_weights(scores, known)
        rows = weights > 0
        cases = known.cases[rows].astype(np.int64)
        return calibration(method, scale, scores[rows, None], cases, weights[rows])
    link = Link("cloglog") if scale == "risk" else chain()
    x = link(scores[:, None])
    slope = 1.0
    if method == "logistic":
        # A risk of 0 or 1 has no log hazard, and any stand-in for it would steer the slope.
        usable = (scores > 0) & (scores < 1) if scale == "risk" else np.full(scores.size, True)
        fit = hazard_regression(sets, usable, x, horizon)
        if fit is not None and (slope := float(fit.coefficients[0])) > 0:
            level = math.log(fit.cumulative_hazard(np.array([horizon]))[0])
            return chain(link, line(level - slope * fit.centre[0], slope), TO_RISK)
        # Scores that rank the wrong way get one risk. A perfect order has no best slope.
        slope = 0.0 if fit is not None else 1.0 if scale == "risk" else 1 / (x.std() or 1)
    shift = _matching_shift(slope * x, sets.weights, float(known.shares @ known.cases))
    return chain(link, line(shift, slope), TO_RISK)


def log_hazard_line(formula: Formula) -> tuple[float, float] | None:
    """The intercept and slope of a map that has them."""
    match chain(formula).steps:
        case (*_, Linear() as linear, Link(TO_RISK.name)):
            return float(linear.intercept[0]), float(linear.weights[0, 0])
    return None


def _local_weights(scores: Floats, known: KnownOutcomes) -> Floats:
    """Censoring weights within bands of score, since those at high risk may be lost sooner."""
    sets, horizon = known.sets, known.horizon
    followed = np.sort(scores[~(known.lost | known.cases | sets.ended(COMPETING, horizon))])
    edges: list[float] = []
    passed = 0
    for edge in np.quantile(scores, np.arange(1, _BANDS) / _BANDS):
        below = int(np.searchsorted(followed, edge, side="right"))
        if min(below - passed, followed.size - below) >= _FOLLOWED_IN_A_BAND:
            edges, passed = [*edges, edge], below
    bands, weights = np.searchsorted(edges, scores), np.empty(scores.size)
    for band in range(len(edges) + 1):
        rows = np.flatnonzero(bands == band)
        weights[rows] = known_outcomes(sets.take(rows), horizon).censoring_weights
    return weights


def _matching_shift(log_hazards: Floats, weights: Floats, risk: float) -> float:
    """What must be added for the mean risk to be `risk`."""
    risk = min(risk, 1 - 0.5 / len(weights))
    level = math.log(-math.log1p(-risk))
    return brentq(
        lambda shift: np.average(TO_RISK(log_hazards + shift)[:, 0], weights=weights) - risk,
        level - log_hazards.max() - 1,
        level - log_hazards.min() + 1,
        xtol=1e-14,
        maxiter=500,
    )
