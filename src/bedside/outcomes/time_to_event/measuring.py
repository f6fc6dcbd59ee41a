"""Risks judged at the horizon, as a whole and by subgroup, and what a reader must know of that."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.errors import counted, listing
from bedside.metrics.assessment import Plan
from bedside.metrics.direction import reversal_advice
from bedside.metrics.estimate import Estimate
from bedside.metrics.survival.assessment import HorizonAssessment, assess
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.concordance import harrell_c
from bedside.metrics.survival.groups import round_times
from bedside.metrics.survival.performance import HorizonPerformance
from bedside.metrics.survival.risk_sets import CENSORED, EVENT, ROUNDING
from bedside.outcomes.time_to_event.durations import duration, number, shown_in
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.report.format import interval
from bedside.studies.cautions import ENOUGH_EVENTS, class_sizes
from bedside.studies.follow_up import restatement
from bedside.studies.study import GraveWarning
from bedside.studies.subgroups import Members, Subgroup
from bedside.targets import Target

_FEW_AT_RISK = 30
_HEAVY_WEIGHT = 10
_MUCH_CENSORING, _UNEVEN_C = 0.2, 0.1


@dataclass(frozen=True)
class HorizonHeadline:
    auc: Estimate
    harrell_c: Estimate
    uno_c: Estimate
    brier: Estimate
    scaled_brier: Estimate
    mean_risk: float
    observed_over_expected: Estimate
    slope: Estimate
    ici: Estimate


@dataclass(frozen=True)
class HorizonSubgroup(Subgroup):
    """`events` are those by the horizon."""

    observed: Estimate


def times_shown(end: float, unit: str | None) -> Floats:
    """Round times, and the end in place of one that is near it."""
    times = round_times(end, shown_in(unit, end)[1])
    return np.r_[times[times < end - 0.45 * times[1]], end] if end else times[:1]


def measure(
    target: EventTimes,
    unit: str | None,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None,
) -> HorizonAssessment:
    times = times_shown(target.horizon, unit)
    return assess(target.life_table, target.horizon, scores, plan, patients, times=times)


def measure_subgroups(
    members: Sequence[Members],
    target: EventTimes,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None,
) -> Iterator[HorizonSubgroup]:
    """Each has its own curve of censoring."""
    plan = replace(plan, thresholds=())
    for column, level, rows in progress.steps(members, "Subgroups", len(members)):
        own = {name: values[rows] for name, values in scores.items()}
        within = None if patients is None else patients[rows]
        with progress.listening(None):
            found = assess(target.life_table.take(rows), target.horizon, own, plan, within)
        models: dict[str, Any] = {
            name: HorizonHeadline(*(getattr(model, each.name) for each in fields(HorizonHeadline)))
            for name, model in found.models.items()
        }
        whole = found.follow_up
        few = min(whole.events, whole.event_free + whole.competing_events) < ENOUGH_EVENTS
        yield HorizonSubgroup(column, level, rows.size, whole.events, few, models, whole.observed)


def follow_up_warnings(target: EventTimes, unit: str | None) -> Iterator[str]:
    sets, horizon = target.life_table, target.horizon
    known, when = known_outcomes(sets, horizon), duration(horizon, unit)
    followed = int((~known.lost & ((sets.status == CENSORED) | (target.time > horizon))).sum())
    weight = known.censoring_weights.max()
    just_lost = known.lost & (target.time >= horizon * 0.998)
    if just_lost.sum() > followed and (start := target.time[just_lost].min()) > 0:
        before = sets.times[sets.times < start * (1 - ROUNDING)]
        earlier = max((start + before[-1]) / 2 if before.size else 0, start * 0.9995)
        yield (
            f"Follow-up stops at or just before {when} in {counted(int(just_lost.sum()), 'row')}. "
            f"They count as censored, so the {followed:,} followed for longer stand for them all. "
            f"To count them as event-free, pass --horizon {number(earlier).replace(',', '')}."
        )
    elif followed < _FEW_AT_RISK or weight > _HEAVY_WEIGHT:
        yield (
            f"Few patients are at risk at {when}: {followed:,} of {len(target):,} are followed "
            f"beyond it, and each stands for {weight:.1f}. The estimates are unstable and their "
            "intervals may be too narrow. An earlier --horizon is safer."
        )
    if not (sets.status == CENSORED).any() and sets.has_competing:
        yield "No row is taken as censored. If one of the competing events is, pass --censored."


def score_warnings(
    target: EventTimes,
    scores: Mapping[str, Floats],
    patients: Integers | None,
    lower: Collection[str] = (),
) -> Iterator[str]:
    """`scores` are the best first. Those in `lower` had their sign changed."""
    scores = {name: -values if name in lower else values for name, values in scores.items()}
    time, status = target.time, target.status
    leaks = {name: how for name in scores if (how := restatement(scores[name], time, status))}
    for name, how in leaks.items():
        yield GraveWarning(
            f"{listing([name])} {how}. It seems to be a leak of the outcome and no prediction, so "
            "its results mean nothing. Name the models with --predictions."
        )
    for name in [name for name in scores if name not in leaks][:1]:
        yield from _uneven_censoring(target, name, scores[name], patients)


def _uneven_censoring(
    target: EventTimes, name: str, scores: Floats, patients: Integers | None
) -> Iterator[str]:
    """The censoring weights assume that a prediction says nothing of who is lost first."""
    sets, horizon = target.life_table, target.horizon
    lost = known_outcomes(sets, horizon).lost
    if lost.mean() < _MUCH_CENSORING or lost.sum() < _FEW_AT_RISK:
        return
    c = harrell_c(sets.with_status(lost * EVENT), scores, horizon).estimate(patients)
    if c.excludes(0.5) and abs(c.value - 0.5) > _UNEVEN_C:
        yield (
            f'Patients with {"higher" if c.value > 0.5 else "lower"} values of "{name}" are '
            f"censored sooner: C for censoring is {interval(c, 2)}. The observed risk, the AUC and "
            "the Brier score assume that they are not, and so may be biased. Check within sites "
            "or periods of entry, or choose an earlier --horizon."
        )


def with_events(target: Target, patients: Integers | None) -> int | None:
    """How many patients had an event by the horizon, where they may have several rows."""
    return None if patients is None else int(class_sizes(target.strata, patients)[1])


def model_warnings(
    models: Mapping[str, HorizonPerformance], patients_with_events: int | None = None
) -> Iterator[str]:
    events = next(iter(models.values())).events
    few = counted(events, "event")
    if patients_with_events is not None:
        events = patients_with_events
        few = f"{counted(events, 'patient')} with an event"
    if events < ENOUGH_EVENTS:
        yield (
            f"With only {few} by the horizon, the estimates are imprecise and "
            f"their intervals approximate. A validation needs at least {ENOUGH_EVENTS}."
        )
    for name, model in models.items():
        yield from (f'"{name}" {fault}' for fault in _faults(model))


def _faults(model: HorizonPerformance) -> Iterator[str]:
    if model.auc.value < 0.5 - 1e-9:
        advice = "Check that it holds risks and not chances of survival, and check --positive."
        yield f"has an AUC below 0.5.{reversal_advice(model, advice)}"
    if max(model.auc.value, 1 - model.auc.value) > 1 - 1e-9:
        yield "separates the outcomes completely. Check that it was not made from the follow-up."
    if math.isnan(model.auc.value):
        yield "has no AUC, which needs rows with and without the event by the horizon."
    if model.rows_at_risk_0_or_1:
        yield (
            f"gives a risk of exactly 0 or 1 to {counted(model.rows_at_risk_0_or_1, 'row')}. The "
            "slope and the calibration curve are fitted without them; other measures count them."
        )
    if model.is_risk and math.isnan(model.slope.value):
        yield (
            "has no calibration slope or curve, because its risks do not vary or put the events "
            "in perfect order."
        )


def subgroup_warnings(subgroups: Sequence[HorizonSubgroup]) -> Iterator[str]:
    if few := [group.title for group in subgroups if group.few_events]:
        yield (
            f"In {listing(few)}, fewer than {ENOUGH_EVENTS} had the event by the horizon, or fewer "
            f"than {ENOUGH_EVENTS} are known not to have. Such a subgroup's estimates are "
            "imprecise, and differences between subgroups may be chance."
        )
    if short := [group.title for group in subgroups if np.isnan(group.observed.value)]:
        yield f"Follow-up ends before the horizon in {listing(short)}, which has no estimates."
    if lacking := [group.title for group in subgroups if group.observed.value in (0, 1)]:
        yield f"Some measures cannot be estimated in {listing(lacking)}: one outcome is absent."
