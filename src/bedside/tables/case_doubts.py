"""Signs that the rows of a list are not each one case, or that their sum is not what was meant."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from bedside.arrays import Flags, Integers
from bedside.errors import InputError, counted, listing, shorten
from bedside.tables import plausible
from bedside.tables.case_dates import Calendar
from bedside.tables.cases import NO_SITE, CountedCases, Listing, first_line
from bedside.tables.panel import Panel
from bedside.tables.roles.follow_up import words_of
from bedside.tables.roles.identifiers import tells_rows_apart
from bedside.tables.roles.patients import comparable, examined_columns, person_column
from bedside.tables.running_totals import look_like_totals
from bedside.tables.table import Table
from bedside.tables.timed_rows import read_sites
from bedside.tables.total_sites import is_named_as_total

_COUNT_NAME = re.compile(r"(?:new[_ ]?)?(?:n|counts?|cases|value|confirm|freq|anzahl)", re.I)
_MOST_GROUPS = 60
# A bare "negative" may be about something else, such as HIV among cases of tuberculosis.
_RESULT_NAME = re.compile(r"(?:(?:lab|test|pcr|final) )?(?:result|status|interpretation)")
_VERDICT_NAME = re.compile(r"class|status|defin|result|^case|^final")
_NO_CASE = r"not? ?(?:a )?case|non[- _]?case|not_a_case|discarded|ruled out|denotified"
_NEGATIVE = r"neg|negative|not detected"
_NEVER_NONE, _BUSY, _SHORT_SERIES = 5, 10, 12
_LATEST_DAYS, _USUAL_DAYS = 14, 56
_MOST_CELLS_A_ROW = 50


def doubts_of_rows(cases: CountedCases, how: Listing, dates: Integers) -> Iterator[str]:
    yield from _totals_among_parts(cases, how)
    yield from _other_than_cases(cases, how)
    if how.value:
        yield from _copied_counts(cases, how)
    else:
        yield from _uncounted(cases.table, how)
        yield from _repeated_cases(cases, dates)


def doubts_of_counts(
    cases: CountedCases, how: Listing, panel: Panel, dates: Integers, dated: Flags
) -> Iterator[str]:
    """Where a row holds each day's count, it has the faults of a series, which sums would hide."""
    first, (sites, columns) = int(dates[dated].min()), (cases.shape[1], len(how.value))
    cell = (dates - first) * sites + cases.site
    length = int(dates[dated].max()) - first + 1
    is_sparse = length * sites * columns > _MOST_CELLS_A_ROW * dated.sum()
    if is_sparse or np.unique(cell[dated]).size < dated.sum():
        return
    rows = np.full(length * sites, -1)
    rows[cell[dated]] = np.flatnonzero(dated)
    values = np.where(rows[:, None] < 0, np.nan, cases.counts[rows]).reshape(length, -1)

    def where(day: int, series: int) -> str:
        site, column = divmod(series, columns)
        return cases.table.where(rows[day * sites + site], how.value[column])

    yield from plausible.check_codes(values, panel.series_names, where)
    yield from plausible.negative_counts(replace(panel, values=values), where)
    if (totals := look_like_totals(values, panel.series_names)).any():
        yield (
            f"The values of {panel.listed(totals)} look like running totals, since they hardly "
            "ever fall, but were added up. If they are totals, pass --cumulative without "
            "--line-list."
        )
    absent, weekday = np.isnan(values), np.arange(length) % 7
    # A site that never reports on Sundays misses nothing then.
    due = np.array([np.sum(~absent[weekday == day], axis=0) > 1 for day in range(7)])[weekday]
    is_busy = np.fmin.reduce(values[-_USUAL_DAYS:], axis=0) >= _NEVER_NONE
    silent = is_busy & (absent.mean(axis=0) < 0.5) & (absent & due)[-_LATEST_DAYS:].any(axis=0)
    if silent.any() and not how.empty_is_zero:
        yield (
            f"Some of the latest dates have no row for {panel.listed(silent)}, whose counts never "
            "come near 0. They were counted as 0, which may look like a fall. If there were no "
            "cases, pass --gaps zero."
        )


def late_start(
    cases: CountedCases, calendar: Calendar, dates: Integers, dated: Flags
) -> Iterator[str]:
    """An extract that begins in the middle of a week makes the next look like growth."""
    first, counts = int(dates[dated].min()), cases.counts[dated, 0]
    period = calendar.period(np.array(first))
    start, end = (int(calendar.end(period + step)) + 1 for step in (-1, 0))
    if start == first or not 2 <= cases.shape[0] <= _SHORT_SERIES:
        return
    daily = np.bincount(dates[dated] - start, counts, 2 * (end - start))
    following = daily[end - start :][: end - start]
    is_under_way = daily[first - start] >= max(_BUSY, following.mean() / 2)
    if is_under_way and following[: first - start].sum() > following.sum() / 10:
        yield (
            f"The list starts on {calendar.day_label(first)}, "
            f"{counted(first - start, 'day')} into its first period, with many cases. If earlier "
            "ones were cut off, that period is too low and looks like growth: delete its rows."
        )


def refuse_counts_as_cases(table: Table) -> None:
    for name in _count_columns(table):
        raise InputError(
            f'{table.origin.name} has a column "{name}". If it counts the cases of each row, '
            f'pass --value "{name}". If each row is one case, pass --line-list.'
        )


def _count_columns(table: Table) -> Iterator[str]:
    for name in filter(_COUNT_NAME.fullmatch, table.names):
        if table.kind(name) == "number" and np.any(comparable(table, name) != 1):
            yield name


def _uncounted(table: Table, how: Listing) -> Iterator[str]:
    for name in _count_columns(table):
        is_whole = not (comparable(table, name) % 1 > 0).any()
        if is_whole and name not in (*how.time, *how.site) and not tells_rows_apart(table, name):
            yield (
                f'Each row was counted as one case, whatever "{name}" holds. If that counts the '
                f'cases of each row, pass --value "{name}".'
            )


def _totals_among_parts(cases: CountedCases, how: Listing) -> Iterator[str]:
    """Counts for a total and for its parts would be added up."""
    table, counts = cases.table, cases.counts[:, 0]
    roles = {*how.time, *how.site, *how.value, how.reported}
    for name in table.names[:_MOST_GROUPS] if how.value else ():
        if name in roles or not 2 <= table.text(name).n_unique() <= _MOST_GROUPS:
            continue
        codes, groups = read_sites(table, [name], NO_SITE)
        totals = np.bincount(codes, counts)
        adds_up = len(groups) > 2 and abs(2 * totals.max() - totals.sum()) < totals.sum() / 100
        is_named = is_named_as_total(groups[totals.argmax()]) and totals.max() > 0.45 * totals.sum()
        if table.kind(name) == "text" and (adds_up or is_named):
            yield (
                f'The rows were added up over "{name}", where "{shorten(groups[totals.argmax()])}" '
                "is as large as the others together. If it is their total, every case is counted "
                f'twice: pass --site "{",".join([*how.site, name])}".'
            )


def _repeated_cases(cases: CountedCases, dates: Integers) -> Iterator[str]:
    """A laboratory's export has a row for each test. On another date it may be a new illness."""
    if (column := person_column(cases.table)) is None:
        return
    who = cases.table.text(column)
    if who.n_unique() == len(who):
        return
    keys = pl.DataFrame({"who": who, "when": dates, "site": cases.site})
    if (repeats := _repeats(keys) & who.is_not_null().to_numpy()).any():
        yield (
            f"{counted(int(repeats.sum()), 'row repeats', 'rows repeat')} the {listing([column])} "
            f"and the date of an earlier one, the first on {first_line(cases.table, repeats)}. "
            "Each was counted as a case: keep one row for each."
        )


def _other_than_cases(cases: CountedCases, how: Listing) -> Iterator[str]:
    table = cases.table
    for name in examined_columns(table):
        words = words_of(name)
        if name in how.site or not (_VERDICT_NAME.search(words) or words == "disease"):
            continue
        cells = table.text(name)
        spellings = f"{_NO_CASE}|{_NEGATIVE}" if _RESULT_NAME.fullmatch(words) else _NO_CASE
        rows = cells.str.contains(f"(?i)^(?:{spellings})$").fill_null(False).to_numpy()
        apart = f'--site "{",".join([*how.site, name])}"'
        if rows.any():
            yield (
                f"{listing([name])} is {listing(cells.filter(rows).unique().sort())} for "
                f"{cases.total(rows)}, the first on {first_line(table, rows)}. They were counted "
                f"all the same. Delete those rows, or count them apart with {apart}."
            )
        elif words == "disease" and len(named := table.categories(name).labels) > 1:
            yield f"{listing(named)} were counted together. {apart} counts each disease apart."


def _repeats(rows: pl.DataFrame) -> Flags:
    return ~rows.to_struct().is_first_distinct().to_numpy()


def _copied_counts(cases: CountedCases, how: Listing) -> Iterator[str]:
    """Where two exports overlap, each row that repeats another's dates repeats its count too."""
    table = cases.table
    if how.cumulative or len(table.names) > _MOST_GROUPS:
        return
    cells = pl.DataFrame({f"{at}": table.text(name) for at, name in enumerate(table.names)})
    keys = [f"{at}" for at, name in enumerate(table.names) if name not in how.value]
    if np.sum(large := _repeats(cells[keys]) & (cases.counts[:, 0] > 1)) < 3:
        return
    copies = _repeats(cells)
    if copies[large].mean() > 0.9 and np.ptp(cases.counts[large, 0]):
        yield (
            f"{counted(int(copies.sum()), 'row repeats', 'rows repeat')} an earlier one, count and "
            f"all, the first on {first_line(table, copies)}. They were added up. If two exports "
            "overlap, delete the copies."
        )
