"""How much a measure differs between sites, beyond what their sizes explain."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, stdtrit

from bedside.arrays import Floats
from bedside.metrics.estimate import UNKNOWN, Z95, Estimate
from bedside.unrecorded import Unrecorded

# Less is the rounding of none, as where every patient of a site had the event.
_NO_VARIANCE = 1e-20
_GRID_POINTS, _REFINEMENTS = 41, 7
PLAIN, LOGIT, LOG = "identity", "logit", "log"
# For each scale: the way there, its slope, and the way back.
_SCALES: Mapping[str, tuple[Callable[[Floats], Any], ...]] = {
    PLAIN: (np.asarray, np.ones_like, np.asarray),
    LOGIT: (logit, lambda x: 1 / (x * (1 - x)), expit),
    LOG: (np.log, np.reciprocal, np.exp),
}


@dataclass(frozen=True, kw_only=True)
class Pooled:
    """A random-effects meta-analysis. `tau2` is on `scale`; the estimates are on the measure's."""

    mean: Estimate = UNKNOWN
    prediction: Estimate = UNKNOWN
    """The mean again, with the interval that should hold the true value of a new site."""
    tau2: float = math.nan
    i2: float = math.nan
    """The share of the sites' variation that is not chance."""
    scale: str
    sites: int
    """Those that have an estimate and a standard error."""
    left_out: Unrecorded[tuple[int, ...]]
    is_too_narrow: Unrecorded[bool] = False
    """Whether the sites agree so well that the mean seems surer than their sizes allow."""


@dataclass(frozen=True)
class Spread:
    sites: int
    lowest: float
    highest: float
    between_site_sd: float
    """For the AUC, on the logit scale."""
    new_site: Estimate
    """The random-effects mean, with the 95% prediction interval for another site."""


def spread(estimates: Sequence[Estimate], is_share: bool = False) -> Spread:
    known = [estimate.value for estimate in estimates if math.isfinite(estimate.value)]
    extremes = (min(known, default=math.nan), max(known, default=math.nan))
    found = pool(estimates, LOGIT if is_share else PLAIN)
    return Spread(len(known), *extremes, math.sqrt(found.tau2), found.prediction)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def pool(estimates: Sequence[Estimate], scale: str = PLAIN) -> Pooled:
    """By REML, with Hartung and Knapp's standard error.

    A prediction interval needs three sites (Higgins, Thompson and Spiegelhalter 2009).
    """
    values, variances = _on_scale(estimates, scale)
    usable = np.isfinite(values) & np.isfinite(variances) & (variances > _NO_VARIANCE)
    values, variances, count = values[usable], variances[usable], int(usable.sum())
    left_out = tuple(np.flatnonzero(~usable).tolist())
    if count < 2:
        return Pooled(scale=scale, sites=count, left_out=left_out)
    between = _restricted_maximum_likelihood(values, variances)
    weights, precisions = 1 / (variances + between), 1 / variances
    mean = np.average(values, weights=weights)
    of_mean = np.average((values - mean) ** 2, weights=weights) / (count - 1)
    within = (count - 1) / (precisions.sum() - precisions @ precisions / precisions.sum())
    margin = stdtrit(count - 1, 0.975) * math.sqrt(of_mean)
    reach = stdtrit(count - 2, 0.975) * math.sqrt(between + of_mean)
    back = _SCALES[scale][2]
    return Pooled(
        mean=Estimate(*back(mean + np.array([0, -margin, margin]))),
        prediction=Estimate(*back(mean + np.array([0, -reach, reach]))),
        tau2=between,
        i2=float(between / (between + within)),
        scale=scale,
        sites=count,
        left_out=left_out,
        is_too_narrow=bool(margin < 0.75 * Z95 / math.sqrt(precisions.sum())),
    )


def _on_scale(estimates: Sequence[Estimate], scale: str) -> tuple[Floats, Floats]:
    """The values, and the variances that their intervals imply."""
    there, slope, _ = _SCALES[scale]
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
    margin = (there(high) - there(low)) / 2
    # A symmetric interval, whole or cut off at a limit, is carried over by the delta method.
    is_symmetric = np.isclose(value - low, high - value, atol=0) | np.isinf(margin)
    margin = np.where(is_symmetric, np.maximum(value - low, high - value) * slope(value), margin)
    return there(value), (margin / Z95) ** 2


def _restricted_maximum_likelihood(values: Floats, variances: Floats) -> float:
    """The variance between sites, from ever finer grids: the likelihood can have two peaks."""
    ends = variances.min() / 1e3, variances.max() + 4 * np.ptp(values) ** 2
    grid = np.r_[0, np.geomspace(*ends, 5 * _GRID_POINTS)]
    for _ in range(_REFINEMENTS):
        weights = 1 / (variances + grid[:, None])
        total = weights.sum(axis=1, keepdims=True)
        squares = weights * (values - weights @ values[:, None] / total) ** 2
        best = int(np.argmin((squares - np.log(weights)).sum(axis=1) + np.log(total[:, 0])))
        found = float(grid[best])
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, grid.size - 1)], _GRID_POINTS)
    return found if found > 1e-9 * variances.min() else 0.0
