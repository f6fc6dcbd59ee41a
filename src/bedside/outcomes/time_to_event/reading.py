"""From a table's columns to follow-up, its status and a horizon that it can speak for."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, counted, listing
from bedside.metrics.survival.risk_sets import CENSORED, EVENT, LifeTable, risk_sets
from bedside.outcomes.kind import Options, Outcome
from bedside.outcomes.time_to_event.durations import duration, number, read_duration
from bedside.outcomes.time_to_event.status import read_status
from bedside.outcomes.time_to_event.target import NAME, EventTimes, FollowUpRecord
from bedside.outcomes.time_to_event.times import read_follow_up
from bedside.studies.lists import listed_columns
from bedside.tables import Table

# Five years are 1,826.25 days, and a study that stops at 1,825 or 1,826 has reached them.
CALENDAR_SLACK = 0.001


def read(table: Table, column: str, options: Options, *, needs_horizon: bool = True) -> Outcome:
    """Where no horizon is needed and none is given, it is the end of follow-up."""
    if options.time is None:
        raise InputError(
            "A time to an event needs --time: the column of follow-up, or its two dates."
        )
    columns = listed_columns(table, options.time, "--time")
    outcome = _read(table, column, columns, options)
    record, target = outcome.record, outcome.target
    assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
    sets = target.take(outcome.known).life_table
    if not sets.events.any():
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: no row with a follow-up time has "
            "the event. Check --outcome and --positive."
        )
    horizon = float(sets.times[-1])
    if options.horizon is not None:
        typed = read_duration(options.horizon, record.unit)
        is_converted = str(options.horizon).strip()[-1].isalpha()
        if not (is_converted and horizon < typed <= horizon * (1 + CALENDAR_SLACK)):
            horizon = typed
        check_horizon(sets, horizon, record.unit, table.origin.name)
    elif needs_horizon:
        raise InputError(
            "--time needs --horizon: the time by which the risks predict the event. "
            + _range(sets, record.unit)
        )
    return replace(
        outcome, record=replace(record, horizon=horizon), target=replace(target, horizon=horizon)
    )


def read_alike(table: Table, record: FollowUpRecord, options: Options) -> Outcome:
    """A test file may be followed for longer or less long, but must reach the horizon."""
    columns = [table.find(name, "--test") for name in record.time]
    column = table.find(record.column, "--test")
    outcome = _read(table, column, columns, options)
    own, target = outcome.record, outcome.target
    assert isinstance(own, FollowUpRecord) and isinstance(target, EventTimes)
    if own.competing and not record.competing:
        raise InputError(
            f"--test: {table.origin.name}, column {listing([column])} has competing events "
            f"({listing(own.competing)}), of which the model has seen none."
        )
    sets = target.take(outcome.known).life_table
    check_horizon(sets, record.horizon, record.unit, table.origin.name)
    return replace(outcome, record=record, target=replace(target, horizon=record.horizon))


def check_horizon(sets: LifeTable, horizon: float, unit: str | None, file: str) -> None:
    if not sets.ended(EVENT, horizon).any():
        fault = "before the first event"
    elif not sets.rows_at_risk(np.array([horizon]))[0]:
        fault = "past the last follow-up"
    else:
        return
    raise InputError(
        f"--horizon: {duration(horizon, unit)} is {fault} in {file}. {_range(sets, unit)}"
    )


def _range(sets: LifeTable, unit: str | None) -> str:
    if not sets.events.any():
        return "No row has the event."
    return horizon_range(sets.times[sets.events > 0][0], sets.times[-1], unit)


def horizon_range(first: float, last: float, unit: str | None) -> str:
    # Rounded inwards, so that either end works as it is printed.
    step = 10.0 ** (math.floor(math.log10(last or 1)) - 5)
    first, last = math.ceil(first / step - 1e-6) * step, math.floor(last / step + 1e-6) * step
    return (
        f"Choose a horizon from {number(first).replace(',', '')} to "
        f"{number(last).replace(',', '')} {unit or 'in the unit of follow-up'}."
    )


def _read(table: Table, column: str, columns: Sequence[str], options: Options) -> Outcome:
    if column in columns:
        raise InputError(
            f"{listing([column])} is named by --time, so it cannot be the outcome too. Name the "
            "column that says how follow-up ended with --outcome."
        )
    time, unit = read_follow_up(table, columns, options.date_order)
    status = read_status(table, column, options.positive, options.censored)
    _refuse_lopsided_gaps(table, columns[-1], time, status.codes)
    known = ~np.isnan(time) & (status.codes >= 0)
    sets = risk_sets(time[known], status.codes[known])
    y = np.zeros((table.rows, 2))
    y[known, 0], y[known, 1] = sets.times[sets.place], sets.status
    event = ", ".join(status.events)
    record = FollowUpRecord(
        column,
        NAME,
        (", ".join(status.censored), event, *status.competing),
        event,
        time=tuple(columns),
        unit=unit,
        horizon=math.nan,
        censored=status.censored,
        competing=status.competing,
    )
    return Outcome(record, EventTimes(y, horizon=math.nan), known, tuple(columns))


def _refuse_lopsided_gaps(table: Table, column: str, time: Floats, status: Integers) -> None:
    """A date of death is empty for the living, and leaving them out would leave only deaths."""
    censored, gaps = status == CENSORED, np.isnan(time)
    lacking = censored & gaps
    if 2 * lacking.sum() > censored.sum() and 2 * gaps[status > 0].sum() < (status > 0).sum():
        raise InputError(
            f"{table.where(int(lacking.argmax()), column)} is empty, as it is in "
            f"{lacking.sum():,} of {counted(int(censored.sum()), 'censored row')}. Leaving them "
            "out would inflate every risk. Give each the time at which the patient was last seen."
        )
