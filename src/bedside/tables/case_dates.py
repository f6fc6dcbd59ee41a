"""The dates of cases, which may be absent or mistyped, and the periods that they fall in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Integers
from bedside.errors import InputError, listing, shorten
from bedside.tables.dates import IN_UTC
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.table import Table
from bedside.tables.timeline import DAY, Timeline, Unit
from bedside.tables.times import Dating, read_times
from bedside.tables.weeks import named_system

_MONDAY, _SATURDAY, _SUNDAY = 4, 2, 3
"""Days since 1970, modulo 7."""
_FEWEST_TO_SHOW_A_STEP = 4
_LONG_GAP, _FEWEST_BESIDE_DEFAULT = 300, 10
_WEEK, _BUSY_WEEK = 7, 20


@dataclass(frozen=True)
class CaseDates:
    unit: Unit
    ticks: Integers
    """Days since 1970, or the file's own numbers; 0 where there is no date."""
    given: Flags
    step: str
    """What a cell stands for: a day, a week or a month."""
    warnings: tuple[str, ...]
    spelling: str = ""


def read_case_dates(table: Table, columns: Sequence[str], dating: Dating) -> CaseDates:
    given = np.ones(table.rows, bool)
    for name in columns:
        cells = table.text(name).fill_null("").str.to_lowercase()
        given &= ~cells.is_in(["", *BUILT_IN_MISSING]).to_numpy()
    if not given.any():
        raise InputError(f"{table.origin.name}: {listing(columns)} holds no dates.")
    dated = table if given.all() else table.take(given)
    times = read_times(dated, columns, dating)
    for note in times.notes:
        if note != IN_UTC:
            table.note(note)
    # A case belongs to the day that its own clock showed.
    own = (times.ticks + times.zones) // DAY if times.unit == "second" else times.ticks
    _refuse_strays(dated, columns[-1], own)
    ticks = np.zeros(table.rows, np.int64)
    ticks[given] = own
    if times.unit == "second":
        return CaseDates("day", ticks, given, _step_shown(np.unique(own)), times.warnings)
    step = "day" if times.unit == "number" else "week"
    return CaseDates(times.unit, ticks, given, step, times.warnings, times.spelling)


def _step_shown(days: Integers) -> str:
    if days.size < _FEWEST_TO_SHOW_A_STEP:
        return "day"
    if np.all(_months(days - 1) < _months(days)) or np.all(_months(days + 1) > _months(days)):
        return "month"
    return "day" if np.ptp(days % 7) else "week"


def _refuse_strays(table: Table, column: str, ticks: Integers) -> None:
    distinct, rows, cases = np.unique(ticks, return_index=True, return_counts=True)
    gaps, before = np.diff(distinct), np.cumsum(cases)[:-1]
    if gaps.size < 2:
        return
    fewer = np.minimum(before, ticks.size - before)
    # A rare disease has long gaps throughout.
    long = gaps > max(_LONG_GAP, 10 * np.quantile(gaps, 0.8, method="lower"))
    # A form's default, such as 1900-01-01, may stand in many rows.
    alone = np.zeros(gaps.size, bool)
    alone[[0, -1]] = gaps.size >= _FEWEST_BESIDE_DEFAULT
    if (stray := long & (alone | (fewer <= max(3, ticks.size // 100)))).any():
        place = int(np.argmax(gaps * stray))
        is_later = place > 0 if alone[place] else before[place] > fewer[place]
        row = int(rows[place + is_later])
        typed = shorten(table.text(column)[row])
        raise InputError(
            f'{table.where(row, column)}: "{typed}" lies far from the other dates, with no case '
            f'in between. Correct it, or pass --missing "{typed}" if the date is unknown.'
        )


def lone_last_date(table: Table, column: str, dates: CaseDates) -> Iterator[str]:
    """One slip, such as a day and a month exchanged, moves the present far past the real cases."""
    distinct, cases = np.unique(dates.ticks[dates.given], return_counts=True)
    if (gaps := np.diff(distinct)).size < _FEWEST_TO_SHOW_A_STEP:
        return
    later = cases.sum() - np.cumsum(cases)[:-1]
    long = gaps > max(_WEEK, 3 * np.median(gaps))
    for place in np.flatnonzero(long & (later <= max(3, cases.sum() // 1000))):
        last = distinct[place]
        if cases[(distinct > last - _WEEK) & (distinct <= last)].sum() >= _BUSY_WEEK:
            row = int(np.argmax(dates.given & (dates.ticks == distinct[place + 1])))
            yield (
                f'{table.where(row, column)}: "{shorten(table.text(column)[row])}" comes long '
                "after the other dates, which stop while cases are many. The time between counts "
                "as having none. Correct it, or give the day that the list was closed in --now."
            )
            return


@dataclass(frozen=True)
class Calendar:
    """Periods numbered from 1970, each a day, a week or a month."""

    unit: Unit
    size: int = 1
    first_day: int = 0
    named_by_last_day: bool = False

    def period(self, ticks: Integers) -> Integers:
        return _months(ticks) if self.unit == "month" else (ticks - self.first_day) // self.size

    def end(self, periods: Integers) -> Integers:
        """The last day of each."""
        if self.unit == "month":
            return (periods + 1).astype("datetime64[M]").astype("datetime64[D]").astype(int) - 1
        return (periods + 1) * self.size + self.first_day - 1

    def timeline(self, first: int, length: int) -> Timeline:
        if self.unit == "month":
            return Timeline("month", first, 1, length)
        start = first * self.size + self.first_day + (self.size - 1) * self.named_by_last_day
        return Timeline(self.unit, start, self.size, length)

    def day_label(self, tick: int) -> str:
        return Timeline("day" if self.unit == "month" else self.unit, tick, 1, 1).label(0)


def calendar_for(dates: CaseDates, step: str | None, weeks: str | int | None) -> Calendar:
    step = step or dates.step
    if step != dates.step and (dates.step != "day" or dates.unit != "day"):
        held = "numbered periods" if dates.unit == "number" else f"{dates.step}s"
        raise InputError(f"--step {step} needs days, but --time holds {held}. Leave out --step.")
    if step == "month":
        return Calendar("month")
    if step == "day" or dates.unit != "day":
        return Calendar(dates.unit)
    if dates.step == "week":
        weekday = int(dates.ticks[dates.given][0] % 7)
        if weekday == _SATURDAY:
            return Calendar("day", 7, _SUNDAY, named_by_last_day=True)
        return Calendar("day", 7, weekday)
    system = named_system(weeks or "mmwr")
    if system == "52":
        raise InputError("Days do not fit into 52 weeks a year. Pass --weeks iso or --weeks mmwr.")
    return Calendar("day", 7, _MONDAY if system == "iso" else _SUNDAY)


def at_period_ends(dates: CaseDates, calendar: Calendar) -> CaseDates:
    """A cell that names a week or a month stands for the whole of it."""
    return replace(dates, ticks=calendar.end(calendar.period(dates.ticks)))


def _months(days: Integers) -> Integers:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
