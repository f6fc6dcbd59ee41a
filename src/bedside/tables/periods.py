"""A period that an option names."""

import re
from bisect import bisect_left

import numpy as np
import polars as pl

from bedside.errors import InputError
from bedside.tables.dates import DateCells, parse_dates
from bedside.tables.timeline import DAY, Timeline, Unit
from bedside.tables.times import YEAR_AND_PART
from bedside.tables.weeks import BY_FIRST_DAY, named_system, week_ticks


def find_period(
    timeline: Timeline, text: object, option: str, weeks: str | int | None = None
) -> int:
    """The first period at or after a date, a week (`2017-W40`), a year or a period's number."""
    typed = str(text).strip()
    if timeline.dated:
        moment = np.datetime64(_seconds(timeline, typed, option, weeks), "s")
        period = bisect_left(range(len(timeline)), moment, key=lambda i: timeline.moments([i])[0])
    elif re.fullmatch(r"-?[0-9]{1,15}", typed):
        period = max(0, -(-(int(typed) - timeline.start) // timeline.step))
    else:
        raise InputError(f'{option} needs the number of a period, not "{typed}".')
    if period >= len(timeline):
        raise InputError(
            f'{option}: "{typed}" is after the last period. The series runs from '
            f"{timeline.label(0)} to {timeline.label(len(timeline) - 1)}."
        )
    return period


def find_tick(unit: Unit, text: object, option: str, weeks: str | int | None = None) -> int:
    """A date as days since 1970, where a week stands for its last day; or a period's number."""
    typed = str(text).strip()
    if unit == "number":
        return find_period(Timeline(unit, 0, 1, 10**15), typed, option)
    if unit == "week-of-52":
        return find_period(Timeline(unit, 0, 1, 52 * 200), typed, option, weeks)
    week = re.match(YEAR_AND_PART, typed.lower())
    day = _seconds(Timeline("day", 0, 1, 1), typed, option, weeks) // DAY
    return day + 6 * bool(week and week[2])


def _seconds(timeline: Timeline, typed: str, option: str, weeks: str | int | None) -> int:
    match = re.match(YEAR_AND_PART, typed.lower().replace(",", "-"))
    if match and match[2] != "q" and (match[2] or timeline.days == 7):
        on_mondays = timeline.days == 7 and timeline.weekdays([0])[0] == 0
        system = named_system(weeks) if weeks else "iso" if on_mondays else "mmwr"
        system = BY_FIRST_DAY.get(match[2], system)
        year, week = np.array([[int(match[1])], [int(match[3])]])
        return DAY * int(week_ticks(year, week, system.replace("52", "iso"), lambda _: option)[0])
    spelt = f"{typed}-01-01" if re.fullmatch(r"[0-9]{4}", typed) else typed
    try:
        return int(parse_dates(DateCells(pl.Series([spelt]), lambda _: option)).seconds[0])
    except InputError as error:
        raise InputError(
            f'{option} needs a date such as 2024-01-31 or a week such as 2024-W05, not "{typed}".'
        ) from error
