"""Follow-up described: as a whole, by group, and by level of predicted risk."""

import math
from dataclasses import replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics.grouped_calibration import RiskGroup
from bedside.metrics.survival import curves
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.performance import FollowUp, GroupCurve
from bedside.metrics.survival.risk_sets import CENSORED, COMPETING, EVENT, LifeTable

_MOST_TIMES = 7


def follow_up(sets: LifeTable, horizon: float, units: Integers | None = None) -> FollowUp:
    events, competing = (int(sets.ended(status, horizon).sum()) for status in (EVENT, COMPETING))
    censored = int(known_outcomes(sets, horizon).lost.sum())
    swapped = sets.with_status(np.array([CENSORED, COMPETING, EVENT])[sets.status])
    median = curves.median_follow_up(sets)
    return FollowUp(
        horizon=horizon,
        events=events,
        competing_events=competing,
        censored=censored,
        event_free=sets.place.size - events - competing - censored,
        observed=curves.risk_estimate(curves.observed_risk(sets, horizon), units),
        competing_risk=curves.risk_estimate(curves.observed_risk(swapped, horizon), units),
        median=median if units is None else replace(median, low=math.nan, high=math.nan),
        longest=float(sets.times[-1]),
        has_competing=sets.has_competing,
        is_weighted=sets.sampling_weights is not None,
    )


def round_times(end: float, unit: float = 1.0) -> Floats:
    """From 0 to at most `end`, in round multiples of `unit`, dividing `end` if any do."""
    span = end / unit or 1.0
    power = 10.0 ** math.floor(math.log10(span / _MOST_TIMES))
    steps = [power * step for step in (1, 2, 5, 10, 20, 2.5, 3, 4, 6, 7)]
    steps = [step for step in steps if 3 <= span / step + 0.01 < _MOST_TIMES + 1]
    step = min(steps, key=lambda step: (span / step + 0.01) % 1 > 0.02)
    return np.minimum(np.arange(int(span / step + 0.01) + 1) * step * unit, end)


def group_curve(
    label: str,
    sets: LifeTable,
    rows: Flags,
    horizon: float,
    times: Floats,
    units: Integers | None = None,
) -> GroupCurve:
    part = sets.take(rows)
    observed = curves.observed_risk(part, horizon)
    return GroupCurve(
        label=label,
        n=part.place.size,
        events=int(part.ended(EVENT, horizon).sum()),
        observed=curves.risk_estimate(observed, None if units is None else units[rows]),
        times=times,
        at_risk=part.rows_at_risk(times),
        curve=curves.incidence_curve(part).thinned(),
    )


def by_score(scores: Floats, count: int) -> list[Flags]:
    """Up to `count` groups of about equal size, lowest first. Equal scores share a group."""
    cuts = np.unique(np.quantile(scores, np.arange(1, count) / count, method="lower"))
    # Where the highest score is also a cut, its rows would otherwise join those below.
    cuts = np.where(cuts == scores.max(), np.nextafter(cuts, -np.inf), cuts)
    groups = np.searchsorted(cuts, scores)
    return [rows for group in range(cuts.size + 1) if (rows := groups == group).any()]


def risk_group(
    sets: LifeTable, risks: Floats, rows: Flags, horizon: float, units: Integers | None
) -> RiskGroup:
    part, own = sets.take(rows), risks[rows]
    observed = curves.observed_risk(part, horizon)
    return RiskGroup(
        lowest=float(own.min()),
        highest=float(own.max()),
        n=own.size,
        events=int(part.ended(EVENT, horizon).sum()),
        mean_risk=float(np.average(own, weights=part.sampling_weights)),
        observed=curves.risk_estimate(observed, None if units is None else units[rows]),
    )
