"""Whether a series ends as one does whose latest reports are not in yet."""

from dataclasses import dataclass

import numpy as np
from scipy.special import pdtr

from bedside.arrays import Floats
from bedside.surveillance.alarms.baseline import holds_counts, lagged, ratio

_STEEP, _STEEP_WITHOUT_A_PAST = 0.6, 0.4
_BY_CHANCE = 1e-4
_FEWEST_CASES, _FEWEST_PERIODS = 10, 20
_USUAL_FALLS = 0.01


@dataclass(frozen=True)
class Fall:
    latest: float
    expected: float


def sudden_fall(values: Floats, days: float) -> Fall | None:
    """A last total far below the recent ones, in a way that its own past hardly ever was.

    Days are compared with the same weekday. Each total is of the series that reported both times.
    """
    values = values[:, holds_counts(values)[-1]]
    if days < 1 or not values.size:
        return None
    near, far = (lagged(values, lag) for lag in ((7, 14) if days == 1 else (2, 3)))
    # The lower of two, so that the return from one high count is no fall.
    both = ~np.isnan(values + near)
    latest, *earlier = (np.where(both, x, 0).sum(axis=1) for x in (values, near, far))
    expected = np.fmin(*earlier)
    if days == 1:
        # An outbreak that is days old has only the last week to go by.
        last_week = np.array([lagged(values, lag).sum(axis=1) for lag in range(3, 10)])
        expected = np.fmin(earlier[0], np.fmax(expected, np.median(last_week, axis=0)))
    shares = np.where(expected >= _FEWEST_CASES, ratio(latest, expected), np.nan)
    past = shares[: -7 if days == 1 else -3]
    past = past[~np.isnan(past)]
    limit = _STEEP_WITHOUT_A_PAST
    if past.size >= _FEWEST_PERIODS:
        limit = min(_STEEP, float(np.quantile(past, _USUAL_FALLS)))
    if shares[-1] < limit and pdtr(latest[-1], expected[-1]) < _BY_CHANCE:
        return Fall(latest[-1], expected[-1])
    return None
