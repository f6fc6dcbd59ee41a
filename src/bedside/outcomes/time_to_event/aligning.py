"""A saved model's horizon in the time of another file, whose unit may differ."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bedside.errors import InputError, listing
from bedside.modelfile import SavedModel
from bedside.outcomes.kind import Options, Outcome
from bedside.outcomes.time_to_event import other_times, saved_follow_up
from bedside.outcomes.time_to_event.durations import DAYS_IN, duration, number
from bedside.outcomes.time_to_event.reading import CALENDAR_SLACK
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.outcomes.time_to_event.times import read_follow_up
from bedside.studies.lists import listed_columns
from bedside.studies.matching import is_coded_otherwise
from bedside.studies.study import GraveWarning
from bedside.tables import Table

# The nearest two units, weeks and months, differ by a factor of 4.3.
_LONGER, _FASTER = 3, 2


def follow_up_options(saved: SavedModel, table: Table, options: Options) -> Options:
    """With the model's own columns of follow-up and its horizon, unless others are given."""
    own = saved_follow_up.record(saved)
    time = options.time or (own.time if all(map(table.has, own.time)) else ())
    if not time:
        raise InputError(
            f"The model gives risks by {duration(own.horizon, own.unit)}. Name the column of "
            "follow-up with --time."
        )
    if options.censored is None and len(own.censored) == 1:
        status = table.categories(table.find(options.outcome or table.names[-1], "--outcome"))
        is_alike = not is_coded_otherwise(status.labels, saved.labels)
        if is_alike and status.code(own.censored[0]) is not None:
            options = replace(options, censored=own.censored[0])
    if options.horizon is not None:
        return replace(options, time=time)
    columns = listed_columns(table, time, "--time")
    unit = read_follow_up(table, columns, options.date_order)[1]
    is_same = own.unit in (None, unit)
    horizon = own.horizon if is_same else f"{own.horizon!r} {own.unit}"
    if own.unit and not unit:
        days = own.horizon * DAYS_IN[own.unit]
        ways = (f"{days / DAYS_IN[each]:g} if in {each}" for each in list(DAYS_IN)[1:])
        raise InputError(
            f"The model gives risks by {duration(own.horizon, own.unit)}, and {table.origin.name} "
            f"does not show the unit of {listing(columns)}. Give --horizon in that unit: "
            f"{', '.join(ways)}."
        )
    return replace(options, time=time, horizon=horizon)


def at_same_horizon(saved: SavedModel, record: FollowUpRecord) -> tuple[SavedModel, list[str]]:
    """The model at the horizon of the file's `record`, and what was assumed to get there."""
    own, notes = saved_follow_up.record(saved), []
    unit = record.unit
    if own.unit and not unit:
        known = other_times.only_times(saved) or [own.horizon]
        unit = unit_that_fits(record.horizon, known, own.unit)
        notes.append(
            f"{listing(record.time)} was taken to be in {unit}. If it is not, put its unit in "
            "its name, as in time_days."
        )
    elif unit and not own.unit:
        notes.append(f"The model does not know its unit of time, which was taken to be {unit}.")
    horizon = record.horizon * (DAYS_IN[unit] / DAYS_IN[own.unit] if unit and own.unit else 1)
    if abs(horizon / own.horizon - 1) > CALENDAR_SLACK or (
        unit == own.unit and horizon != own.horizon
    ):
        try:
            saved = other_times.at_horizon(saved, repr(horizon))
        except InputError as error:
            raise InputError(
                f"{error} It was asked for {number(record.horizon)} {unit or 'units of time'}."
            ) from None
    if record.competing and own.time and not own.competing:
        notes.append(
            f"These patients have competing events ({listing(record.competing)}), of which the "
            "model has seen none. Its risks may be too high for that reason."
        )
    return saved, notes


def doubts(learnt: Mapping[str, Any], outcome: Outcome) -> Iterator[str]:
    """`learnt` is what a model remembers of its own follow-up."""
    record, target = outcome.record, outcome.target.take(outcome.usable)
    assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
    if record.event in learnt["competing"]:
        yield GraveWarning(
            f"To the model, {listing([record.event])} is a competing event, whose risk it does not "
            "give. Unless this file codes the events another way, leave out --positive."
        )
    if (learnt["unit"] and record.unit) or not 0 < (learnt["observed"] or 0) < 1:
        return
    if learnt["unit"] and not math.isclose(record.horizon, learnt["horizon"]):
        unit = unit_that_fits(record.horizon, [learnt["horizon"]], learnt["unit"])
        if unit != learnt["unit"]:
            return
    # In a smaller unit, follow-up seems longer and events slower. A cohort is seldom both.
    longest = float(target.time.max())
    time = min(learnt["horizon"], longest)
    risk = replace(target, horizon=time).null_predictions(1)[0]
    faster = (risk / learnt["observed"]) * (learnt["horizon"] / time)
    longer = longest / learnt["longest"]
    if (longer > _LONGER and faster < 1 / _FASTER) or (longer < 1 / _LONGER and faster > _FASTER):
        yield GraveWarning(
            f"{listing(record.time)} may be in another unit than the model's time: it runs to "
            f"{number(longest)} here, and ran to {number(learnt['longest'])} in training. If so, "
            "convert it before using any figure here."
        )


def unit_that_fits(horizon: float, known: Sequence[float], unit: str) -> str:
    """1826 is in days, for a model of 5 years. Failing that, it is in the model's own unit."""
    fits = (
        other
        for other in (unit, *DAYS_IN)
        for time in known
        if abs(horizon * DAYS_IN[other] / (time * DAYS_IN[unit]) - 1) <= CALENDAR_SLACK
    )
    return next(fits, unit)
