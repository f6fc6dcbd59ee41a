"""Averages in which no patient counts twice."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate, normal_interval, two_sided_p
from bedside.metrics.grouped_calibration import ChiSquared
from bedside.metrics.overall import ZTest
from bedside.metrics.performance import Histogram
from bedside.metrics.smoother import SmoothCurve
from bedside.metrics.thresholds import Cutpoint, DecisionCurve


def clustered_mean(values: Floats, units: Integers, weights: Floats | None = None) -> Estimate:
    """A mean whose interval takes the values of one unit together."""
    weights = np.ones(values.size) if weights is None else weights
    mean = float(np.average(values, weights=weights))
    sums = np.bincount(units, weights * (values - mean))
    return normal_interval(mean, math.sqrt(sums @ sums) / weights.sum())


def shifted(estimate: Estimate, value: float, lowest: float, highest: float) -> Estimate:
    """The same margins around another value."""
    ends = value + np.array([estimate.value, estimate.low, estimate.high]) - estimate.value
    return Estimate(*np.clip(ends, lowest, highest))


def averaged(repeats: Sequence[Any]) -> Any:
    """The mean of one result over repeats, field by field.

    Intervals' ends are averaged too, so they are as wide as one repeat's. What cannot be lined up
    between repeats, such as groups by decile, is the first repeat's.
    """
    repeats = [result for result in repeats if result is not None]
    first: Any = repeats[0] if repeats else None
    if len(repeats) < 2 or isinstance(first, bool | str | np.ndarray | Histogram):
        return first
    if isinstance(first, int):
        return round(sum(repeats) / len(repeats))
    if isinstance(first, float):
        return first if len(set(repeats)) == 1 else sum(map(float, repeats)) / len(repeats)
    if isinstance(first, Mapping):
        return {key: averaged([result.get(key) for result in repeats]) for key in first}
    if isinstance(first, tuple):
        aligned = all(isinstance(item, Cutpoint | float) for item in first)
        return tuple(map(averaged, zip(*repeats, strict=True))) if aligned else first
    if isinstance(first, SmoothCurve | DecisionCurve):
        return _mean_curve(repeats)
    fields = (field.name for field in dataclasses.fields(first))
    mean = replace(first, **{f: averaged([getattr(r, f) for r in repeats]) for f in fields})
    return _consistent(mean, first)


def _mean_curve(curves: Sequence[Any]) -> Any:
    """On the first curve's abscissa, which is its first field."""
    across, *heights = vars(curves[0])
    grid = getattr(curves[0], across)
    means = {
        name: np.mean([np.interp(grid, getattr(c, across), getattr(c, name)) for c in curves], 0)
        for name in heights
    }
    return replace(curves[0], **means)


def _consistent(mean: Any, first: Any) -> Any:
    if isinstance(mean, ChiSquared):
        return replace(mean, p=float(chdtrc(mean.df, mean.statistic)))
    if isinstance(mean, ZTest):
        return replace(mean, p=two_sided_p(mean.z))
    if isinstance(mean, Cutpoint):
        return replace(mean, fn=first.tp + first.fn - mean.tp, tn=first.fp + first.tn - mean.fp)
    return mean
