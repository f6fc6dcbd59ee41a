"""How well predictions of an amount agree with what was observed."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics.estimate import Estimate, wilson_interval
from bedside.metrics.influence import Linearised, mean, skill, unknown

_SPAN = 2 / 3
_CURVE_POINTS = 40
_MOST_GROUPS, _FEWEST_IN_A_GROUP = 10, 20


def r2(y: Floats, predictions: Floats, weights: Floats | None = None) -> Linearised:
    """1 - SSE / SST, about these rows' own mean. It is below 0 where that mean does better."""
    about_mean = mean((y - np.average(y, weights=weights)) ** 2, weights)
    return (
        skill(mean((y - predictions) ** 2, weights), about_mean) if np.ptp(y) else unknown(y.size)
    )


def rmse(y: Floats, predictions: Floats, weights: Floats | None = None) -> Linearised:
    squared = mean((y - predictions) ** 2, weights)
    root = math.sqrt(squared.value)
    return Linearised(root, squared.influence / (2 * root or 1), lowest=0, is_ratio=True)


def mae(y: Floats, predictions: Floats, weights: Floats | None = None) -> Linearised:
    return mean(np.abs(y - predictions), weights).within(0)


def calibration_in_the_large(
    y: Floats, predictions: Floats, weights: Floats | None = None
) -> Linearised:
    """The mean of observed minus predicted."""
    return mean(y - predictions, weights)


def slope(y: Floats, predictions: Floats, weights: Floats | None = None) -> Linearised:
    """Of observed on predicted, by least squares. Below 1, predictions are too extreme."""
    if np.ptp(predictions) <= 1e-12 * np.abs(predictions).max():
        return unknown(y.size)
    x, observed = (values - np.average(values, weights=weights) for values in (predictions, y))
    return mean(x * observed, weights).over(mean(x * x, weights))


class Share(Linearised):
    def estimate(self, units: Integers | None = None) -> Estimate:
        """Wilson's interval, for as many rows as these are worth. Wald's fails near 0 and 1."""
        value, error = min(max(self.value, 0), 1), self.standard_error(units)
        rows = self.influence.size if units is None else np.unique(units).size
        worth = value * (1 - value) / error**2 if error > 1e-12 else rows
        return wilson_interval(value * worth, worth)


def share(flags: Flags, weights: Floats | None = None) -> Share:
    found = mean(flags.astype(float), weights)
    return Share(found.value, found.influence, 0, 1)


def coverage(y: Floats, low: Floats, high: Floats, weights: Floats | None = None) -> Share:
    """The share of rows inside their own interval."""
    return share((low <= y) & (y <= high), weights)


@dataclass(frozen=True)
class AmountCurve:
    """The mean outcome at each prediction, with its 95% band."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def calibration_curve(
    y: Floats, predictions: Floats, weights: Floats | None = None, units: Integers | None = None
) -> AmountCurve:
    """Local lines with tricube weights, as lowess, over the middle 98% of the predictions."""
    first, last = np.quantile(predictions, [0.01, 0.99])
    points = np.unique(np.linspace(first, last, _CURVE_POINTS))
    fits = [_local_line(y, predictions - point, weights).estimate(units) for point in points]
    return AmountCurve(points, *np.array([(fit.value, fit.low, fit.high) for fit in fits]).T)


def _local_line(y: Floats, offsets: Floats, weights: Floats | None) -> Linearised:
    distances = np.abs(offsets)
    radius = 1.001 * np.quantile(distances, _SPAN, method="higher") or 1e-300
    shares = (1 - (np.minimum(distances, radius) / radius) ** 3) ** 3
    shares *= 1 if weights is None else weights
    if not shares.any():
        return unknown(y.size)
    shares /= shares.sum()
    centre = shares @ offsets
    spread = shares @ (offsets - centre) ** 2
    tilt = shares * (offsets - centre) / spread if spread > (1e-3 * radius) ** 2 > 0 else 0 * shares
    pull = shares - centre * tilt
    height = float(pull @ y)
    return Linearised(height, pull * (y - height - (tilt @ y) * offsets))


@dataclass(frozen=True)
class AmountGroup:
    """Rows with similar predictions. `residuals` are the 5th, 25th, 50th, 75th and 95th centiles.

    `below` and `above` are the shares of rows on each side of their intervals, if they have any.
    """

    n: int
    predicted: float
    observed: Estimate
    residuals: tuple[float, ...]
    coverage: Estimate | None = None
    below: float | None = None
    above: float | None = None
    width: float | None = None


def amount_groups(
    y: Floats, columns: Floats, weights: Floats | None = None, units: Integers | None = None
) -> tuple[AmountGroup, ...]:
    """Up to ten groups. `columns` has the predictions, and perhaps their intervals' two ends."""
    weights = np.ones(y.size) if weights is None else weights
    count = int(np.clip(y.size // _FEWEST_IN_A_GROUP, 1, _MOST_GROUPS))
    edges = np.quantile(columns[:, 0], np.arange(1, count) / count)
    groups = []
    for after, up_to in pairwise([-np.inf, *edges, np.inf]):
        rows = (columns[:, 0] > after) & (columns[:, 0] <= up_to) & (weights > 0)
        if rows.any():
            patients = None if units is None else units[rows]
            groups.append(_group(y[rows], columns[rows], weights[rows], patients))
    return tuple(groups)


def _group(y: Floats, columns: Floats, weights: Floats, units: Integers | None) -> AmountGroup:
    predictions, *ends = columns.T
    order = np.argsort(y - predictions)
    places = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    centiles = np.interp([0.05, 0.25, 0.5, 0.75, 0.95], places, (y - predictions)[order])
    summary = (
        y.size,
        mean(predictions, weights).value,
        mean(y, weights).estimate(units),
        tuple(centiles.tolist()),
    )
    if not ends:
        return AmountGroup(*summary)
    low, high = ends
    below, above, width = (mean(x, weights).value for x in (y < low, y > high, high - low))
    covered = coverage(y, low, high, weights).estimate(units)
    return AmountGroup(*summary, covered, below, above, width)
