"""The risk over time in each group, and whether the groups differ."""

from dataclasses import dataclass, replace

import numpy as np

from bedside.metrics.grouped_calibration import ChiSquared
from bedside.metrics.survival import group_tests
from bedside.metrics.survival.groups import follow_up, group_curve, round_times
from bedside.metrics.survival.performance import FollowUp, GroupCurve
from bedside.outcomes.kind import Outcome
from bedside.outcomes.time_to_event.durations import shown_in
from bedside.outcomes.time_to_event.measuring import times_shown
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.tables import Categories

# Without a horizon, curves end where this share of the rows is still at risk.
_STILL_AT_RISK = 0.05


@dataclass(frozen=True, kw_only=True)
class EventCurves:
    outcome: FollowUpRecord
    follow_up: FollowUp
    by: str | None
    groups: tuple[GroupCurve, ...]
    method: str | None
    test: ChiSquared | None
    """Over all follow-up, whatever the horizon."""


def event_curves(
    outcome: Outcome, by: str | None, groups: Categories | None, has_horizon: bool
) -> EventCurves:
    record, target = outcome.record, outcome.target.take(outcome.known)
    assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
    sets, horizon = target.life_table, target.horizon
    if not has_horizon:
        end = float(np.quantile(target.time, 1 - _STILL_AT_RISK, method="higher"))
        horizon = float(round_times(end, shown_in(record.unit, end)[1])[-1])
    times = times_shown(horizon, record.unit)
    codes = np.zeros(len(target), np.int64) if groups is None else groups.codes[outcome.known]
    labels = ("All",) if groups is None else groups.labels
    curves = tuple(
        group_curve(label, sets, codes == code, horizon, times)
        for code, label in enumerate(labels)
        if (codes == code).any()
    )
    method = test = None
    if len(curves) > 1:
        method = "gray" if sets.has_competing else "log-rank"
        compare = group_tests.gray if sets.has_competing else group_tests.log_rank
        test = compare(sets.take(codes >= 0), np.unique(codes[codes >= 0], return_inverse=True)[1])
    return EventCurves(
        outcome=replace(record, horizon=horizon),
        follow_up=follow_up(sets, horizon),
        by=by,
        groups=curves,
        method=method,
        test=test,
    )
