"""FluSight's categories of change, by its rules for 2025-26."""

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.surveillance.quantiles.distribution import chance_below

CATEGORIES = ("large_decrease", "decrease", "stable", "increase", "large_increase")
STABLE = 2

RATE_THRESHOLDS = np.array([[0.3, 1.7], [0.5, 3.0], [0.7, 4.0], [1.0, 5.0]])
"""Admissions per 100,000 people, for 1 to 4 weeks after the last observed one."""
SMALLEST_CHANGE = 10


def change_limits(populations: Floats, horizon: int) -> Floats:
    """Sites by 2: the smallest change in the count that is not stable, and that is large."""
    counts = populations[:, None] * RATE_THRESHOLDS[horizon - 1] / 100_000
    return np.maximum(np.ceil(counts - 1e-9), SMALLEST_CHANGE)


def categories(change: Floats, limits: Floats) -> Integers:
    """Places in `CATEGORIES` of changes whose last axis is sites; -1 where unknown."""
    size = (np.abs(change)[..., None] >= limits).sum(axis=-1)
    return np.where(np.isnan(change), -1, STABLE + np.where(change > 0, size, -size))


def category_chances(forecasts: Floats, latest: Floats, populations: Floats) -> Floats:
    """From horizons by sites by `LEVELS`, to horizons by sites by categories."""
    limits = np.stack([change_limits(populations, ahead + 1) for ahead in range(len(forecasts))])
    # The categories part half-way between whole counts.
    edges = np.concatenate([0.5 - limits[..., ::-1], limits - 0.5], axis=-1)
    below = chance_below(forecasts, latest[:, None] + edges)
    return np.diff(below, prepend=0, append=1)
