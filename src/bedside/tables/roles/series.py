"""What a column of a file of series is: a series, a period, a calendar or a site's code."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.errors import InputError, in_words, listing
from bedside.tables.dates import MONTHS
from bedside.tables.roles.follow_up import words_of
from bedside.tables.suppressed import suppressed_limits
from bedside.tables.table import Table
from bedside.tables.timed_rows import TimedRows
from bedside.tables.timeline import YEAR_IN_DAYS
from bedside.tables.times import is_fluview

_CALENDAR = re.compile(r"(?:iso|mmwr|epi)?[_ ]?(year|week|month|day)", re.IGNORECASE)
_DAYS_IN = {"day": 1, "week": 7, "month": YEAR_IN_DAYS / 12, "year": YEAR_IN_DAYS}
# The least value at which a calendar may start again: Friday, where Monday is 0.
_CYCLE_ENDS = {"day": 4, "week": 51, "month": 11, "year": 99}
_UNNAMED = ("", "column1", "column_1", "unnamed: 0")
_REMARKS = ("note", "notes", "comment", "comments", "remarks")
_FLUVIEW_VALUES = ("% WEIGHTED ILI", "%UNWEIGHTED ILI")
_MONTH = "|".join(MONTHS)
# Loose on purpose: a mistyped date among the others should be refused, and not left out.
_PERIOD_SPELLINGS = (
    r"x?\d{1,4}[-/._ ]+\d\d?[-/._ ]+\d.*",
    r"\d{8}",
    r"\d{4}[-/_ ]?(?:[a-z]{0,3}w|week|q|m)?[- ]?\d\d?",
    r"\d\d?[-/.]\d{4}",
    r"(?:w|week) ?\d\d? \d{4}",
    rf"(?:\d+[-/. ]*)?(?:{_MONTH})[-/., ]*\d.*",
)
_PERIOD = re.compile("|".join(_PERIOD_SPELLINGS), re.IGNORECASE)
_WITHIN_YEAR = rf"(?i)^(?:(?:week|wk|w|kw|ew|q)? ?(?:[0-4]?\d|5[0-3])(?:\.0)?|{_MONTH})$"
_PART_OF_YEAR = re.compile(r"(?:iso|mmwr|epi)?[_ ]?(?:week|month|quarter)\b.*", re.IGNORECASE)
_SIGNED = re.compile(
    r"\b(?:(?:mean|min|max|avg)?temp(?:[cf]|erat\w+)?|changes?|(?<!\bc )diff(?:erences?)?|slope"
    r"|anomal\w+|excess\w*|growth|balance|z?scores?)\b"
)
_INCOMPLETE = re.compile(r"(?:is[_ ]?)?(?:incomplete|provisional|preliminary)", re.IGNORECASE)
_NOT_MARKED = ("", "0", "0.0", "false", "no", "n", "f")
_MOST_STATES = 20
_MOST_MARKS = 3


@dataclass(frozen=True)
class SeriesColumns:
    names: list[str]
    left_out: tuple[str, ...] = ()
    """Sentences that name every other column, and the option that brings it back."""
    unread: tuple[str, ...] = ()
    """Columns that were left out as text, but may be series with a mark for small counts."""


def series_columns(table: Table, roles: Collection[str], rows: TimedRows) -> SeriesColumns:
    """The columns to follow when the user names none. `roles` have another job already."""
    others = [name for name in table.names if name not in roles]
    if values := column_of_values(table, others, rows.long):
        rest = [name for name in others if name != values]
        sentence = f'The values are those of "{values}", not {listing(rest, 12)}.'
        return SeriesColumns([values], (f"{sentence} --value chooses others.",) if rest else ())
    by_reason: dict[str | None, list[str]] = {}
    for name in others:
        by_reason.setdefault(_why_no_series(table, name, rows), []).append(name)
    names = by_reason.pop(None, [])
    reasons = in_words(f"{listing(group, 12)} ({reason})" for reason, group in by_reason.items())
    if not names:
        raise InputError(
            f"{table.origin.name} has no column of numbers to follow. Name one with --value; the "
            f"columns are {listing(table.names)}."
        )
    if not by_reason:
        return SeriesColumns(names)
    unread = tuple(name for name in by_reason.get("text", []) if _counts_among_marks(table, name))
    return SeriesColumns(
        names, (f"Not taken as series: {reasons}. --value chooses the columns.",), unread
    )


def period_columns(table: Table) -> list[str]:
    """The columns whose names are dates, weeks or months, if they are most of the table."""
    names = [name for name in table.names if _PERIOD.fullmatch(name) and not _is_code(name)]
    return names if len(names) >= max(2, len(table.names) / 2) else []


def year_columns(table: Table) -> list[str]:
    """The columns that are named for a run of years. Postcodes such as 2010 seldom make one."""
    names = [name for name in table.names if name.isdecimal()]
    years = sorted(map(int, names))
    in_a_run = len(years) > 1 and all(later == year + 1 for year, later in pairwise(years))
    return names if in_a_run and years[0] >= 1900 and years[-1] < 2100 else []


def part_of_year_column(table: Table, years: Collection[str], named: Collection[str]) -> str | None:
    """The column that says which week or month each row of a table of years is, if one does."""
    others = [name for name in table.names if name not in years]
    candidates = named or list(filter(_PART_OF_YEAR.fullmatch, others)) or others[:1]
    parts = (name for name in candidates if table.text(name).str.contains(_WITHIN_YEAR).all())
    return next(parts, None)


def naming_columns(table: Table, periods: Collection[str]) -> list[str]:
    """The columns that name the rows of a table with periods across its header."""
    words = [name for name in table.names if name not in periods and table.kind(name) == "text"]
    alone = (name for name in words if table.text(name).drop_nulls().n_unique() == table.rows)
    return [name] if (name := next(alone, None)) else words


def calendar_unit(name: str) -> str | None:
    """Year, week, month or day, for a name such as EpiWeek."""
    return found[1].lower() if (found := _CALENDAR.fullmatch(name)) else None


def may_be_negative(name: str) -> bool:
    """By whole words, since Cardiff and C. diff count cases."""
    return "°" in name or _SIGNED.search(words_of(name)) is not None


def marked_incomplete(table: Table, name: str) -> Flags | None:
    """The rows that the publisher says will still change, if this column is such a mark."""
    if not _INCOMPLETE.fullmatch(name):
        return None
    cells = table.text(name).fill_null("").str.to_lowercase()
    marked = ~cells.is_in(_NOT_MARKED)
    return marked.to_numpy() if cells.filter(marked).n_unique() <= 1 else None


def _is_code(name: str) -> bool:
    """Digits that cannot begin with a year, such as a district's number."""
    return name.isdigit() and (len(name) < 6 or not name.startswith(("19", "20")))


def column_of_values(table: Table, others: list[str], long: bool) -> str | None:
    """The one column to follow, in the layouts that have one. `long` is a row for each site."""
    preferred = _FLUVIEW_VALUES if is_fluview(table) else ("value",) if long else ()
    for name in filter(None, map(table.has, preferred)):
        # A state's rows have no weighted percentage, except for zeros where nobody reported.
        if name in others and (name.lower() == "value" or np.any(table.numbers(name) > 0)):
            return name
    return None


def _why_no_series(table: Table, name: str, rows: TimedRows) -> str | None:
    """A name alone never decides, since there are counties called Day and towns called Index."""
    kind, key = table.kind(name), name.lower()
    if marked_incomplete(table, name) is not None:
        return "a mark of incomplete rows"
    # SPSS marks small counts as categories unasked.
    if kind == "text" and not table.text(name).str.contains(r"^(?:0|[1-9]\d{0,2})$").all():
        limits = suppressed_limits(table, name)
        # An age group is also written <5, but is never a number.
        may_be_group = rows.long or re.match(r"age", key)
        if limits is None or (may_be_group and _numbers_in(table, name) == 0):
            return "text"
    if kind == "empty":
        return "empty" if rows.long or key in _REMARKS else None
    if key in _UNNAMED and (name == table.names[0] or key == "unnamed: 0"):
        return "row numbers"
    if kind == "number":
        calendar = _CALENDAR.fullmatch(key)
        if calendar and _keeps_time(table.numbers(name), calendar[1], rows):
            return "the calendar"
        if key in ("index", "row") and _never_repeats(table.numbers(name), rows):
            return "row numbers"
        if key == "state" and (rows.long or table.has("site")) and _few_levels(table.numbers(name)):
            return "a known state"
    # A column that mixes numbers and words is kept, so that reading it names the odd cell.
    return "constant within each site" if rows.long and _describes_site(table, name, rows) else None


def _keeps_time(values: Floats, unit: str, rows: TimedRows) -> bool:
    """Whether the values advance as the dates do, apart from starting a new cycle."""
    known = ~np.isnan(values)
    periods, first = np.unique(rows.period[known], return_index=True)
    values = values[known][first]
    if np.ptp(values) == 0:
        return True
    if values.min() > 100_000:
        values = values % 100  # 202401 is the first week or month of 2024
    if rows.timeline.dated:
        passed = np.diff(periods) * rows.timeline.days / _DAYS_IN[unit]
    else:
        passed = np.diff(periods) * (1.0 if unit == "day" else 0.5)
    steps = np.diff(values)
    restarts = (steps < 0) & (values[1:] <= passed + 1) & (values[:-1] + passed > _CYCLE_ENDS[unit])
    return bool(np.mean((np.abs(steps - passed) < 1) | restarts) >= 0.9)


def _never_repeats(values: Floats, rows: TimedRows) -> bool:
    distinct = np.unique(np.column_stack([rows.site, values]), axis=0)
    return len(distinct) == len(values) and bool(np.all(values == np.rint(values)))


def _few_levels(values: Floats) -> bool:
    return bool(np.isin(values[~np.isnan(values)], np.arange(_MOST_STATES + 1)).all())


def _describes_site(table: Table, name: str, rows: TimedRows) -> bool:
    """Whether a column is a code or a size: it differs between sites, and never within one."""
    codes = table.text(name).rank("dense").fill_null(0).to_numpy()
    of_site = np.zeros(len(rows.sites), codes.dtype)
    of_site[rows.site] = codes
    return bool(
        table.rows > of_site.size and np.ptp(of_site) and np.all(of_site[rows.site] == codes)
    )


def _numbers_in(table: Table, name: str) -> int:
    return int(table.text(name).str.contains(r"^\d+$").sum())


def _counts_among_marks(table: Table, name: str) -> bool:
    cells = table.text(name).drop_nulls()
    marks = cells.filter(~cells.str.contains(r"^\d+$"))
    return 0 < len(marks) < len(cells) and marks.n_unique() <= _MOST_MARKS
