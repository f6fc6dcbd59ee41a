"""Each row's period and site, and the spacing that the times imply."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Integers
from bedside.errors import InputError, shorten
from bedside.tables.categories import of_text
from bedside.tables.table import Table
from bedside.tables.timeline import DAY, Moments, Timeline, Unit
from bedside.tables.times import Dating, Times, read_times

# A step counts as the series' own if this share of the intervals have it.
_COMMON = 0.15


@dataclass(frozen=True)
class TimedRows:
    timeline: Timeline
    period: Integers
    site: Integers
    sites: tuple[str, ...]
    """One empty name where no column names the sites."""
    warnings: tuple[str, ...]
    table: Table
    column: str
    """Where a message about a time points."""

    @property
    def long(self) -> bool:
        """Whether columns name the sites."""
        return self.sites != ("",)

    @property
    def moments(self) -> Moments:
        return self.timeline.moments(self.period)


def read_rows(
    table: Table,
    time: Sequence[str],
    site: Sequence[str],
    dating: Dating,
    *,
    version: Integers | None = None,
) -> TimedRows:
    """Two rows may share a period and a site only if they differ in `version`."""
    times = read_times(table, time, dating)
    codes, sites = read_sites(table, site)
    timeline, period = _spaced(table, time[-1], times, codes, dating.sparse)
    for note in times.notes:
        table.note(note)
    rows = TimedRows(timeline, period, codes, sites, times.warnings, table, time[-1])
    _refuse_duplicates(table, rows, time, site, version)
    return rows


def read_sites(
    table: Table, columns: Sequence[str], unnamed: str = ""
) -> tuple[Integers, tuple[str, ...]]:
    """Each row's site, and the sites' names. Several columns make one, as in `Estonia, 65+`."""
    if not columns:
        return np.zeros(table.rows, np.int64), ("",)
    parts = []
    for name in columns:
        categories, merged = of_text(table.text(name))
        if merged:
            table.note("Names of a site that differ only in letter case or spacing were merged.")
        parts.append(categories)
    codes = np.zeros(table.rows, np.int64)
    for part in parts:
        combined = codes * (len(part.labels) + 1) + part.codes + 1
        _, rows, codes = np.unique(combined, return_index=True, return_inverse=True)
    # One part may be empty, as the province is for a country that has none.
    sites = tuple(
        ", ".join(part.labels[part.codes[row]] for part in parts if part.codes[row] >= 0) or unnamed
        for row in rows
    )
    if "" in sites:
        raise InputError(
            f"{table.where(rows[sites.index('')], columns[0])} is empty, so the row has no place "
            "in a series. Fill it in, or delete the row."
        )
    return codes, sites


def _spaced(
    table: Table, column: str, times: Times, site: Integers, sparse: bool
) -> tuple[Timeline, Integers]:
    unit, ticks, day_of_month = _coarsest(times)
    distinct = np.unique(ticks)
    order = np.lexsort((ticks, site))
    intervals = np.diff(ticks[order])[np.diff(site[order]) == 0]
    if not intervals.any():
        intervals = np.diff(distinct)
    sizes, counts = np.unique(intervals[intervals > 0], return_counts=True)
    common = sizes[counts >= min(_COMMON * counts.sum(), counts.max(initial=0))]
    step = int(common[0]) if common.size else 1
    if sparse and unit != "second" and 2 * counts.max(initial=0) < counts.sum():
        # Where only periods with cases have a row, no interval need be common.
        step = int(np.gcd.reduce(np.diff(distinct)))
    start = int(distinct[0])
    phase = (ticks - start) % step
    stamps = None
    if not phase.any():
        period = (ticks - start) // step
    elif unit == "second":
        step = int(np.median(intervals[intervals > 0]))
        if site.any():
            period = (ticks - start + step // 2) // step
            table.note("The times are uneven, so each was moved to the nearest period.")
        else:
            # One logger's clock drifts, so each reading is placed from the one before it.
            advances = np.maximum((np.diff(distinct) + step // 2) // step, 1)
            stamps = np.concatenate([[0], np.cumsum(advances)]), distinct
            period = stamps[0][np.searchsorted(distinct, ticks)]
            table.note("The times are uneven; each reading counts as one period.")
    else:
        phases, sharing = np.unique(phase, return_counts=True)
        row = int(np.argmax(phase != phases[np.argmax(sharing)]))
        timeline = Timeline(unit, start, step, 1)
        raise InputError(
            f'{table.where(row, column)}: "{shorten(table.text(column)[row])}" is out of step with '
            f"the other times, which are {timeline.spacing} apart. Correct it, so that the periods "
            "are evenly spaced."
        )
    length, spelling = int(period.max()) + 1, times.spelling * (unit != "month")
    return Timeline(unit, start, step, length, day_of_month, stamps, spelling), period


def _coarsest(times: Times) -> tuple[Unit, Integers, int]:
    """Count in months or days where the times allow it."""
    if times.unit != "second":
        return times.unit, times.ticks, 1
    distinct = np.unique(times.ticks)
    days = times.ticks // DAY
    # One reading a day is daily, whatever the hour at which it was taken.
    if np.unique(distinct // DAY).size < distinct.size:
        return "second", times.ticks, 1
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    day_of_month = days - months.astype("datetime64[D]").astype(np.int64) + 1
    is_last = (days + 1).astype("datetime64[D]").astype(months.dtype) != months
    usual = 31 if is_last.all() else int(day_of_month.max())
    if np.unique(months).size == distinct.size > 1 and np.all((day_of_month == usual) | is_last):
        return "month", months.astype(np.int64), usual
    return "day", days, 1


def _refuse_duplicates(
    table: Table,
    rows: TimedRows,
    time: Sequence[str],
    site: Sequence[str],
    version: Integers | None,
) -> None:
    keys = np.array([rows.period, rows.site, *([] if version is None else [version])])
    order = np.lexsort(keys)
    repeats = np.flatnonzero(~np.diff(keys[:, order]).any(axis=0))
    if repeats.size == 0:
        return
    earliest = repeats[np.argmin(order[repeats + 1])]
    first, second = int(order[earliest]), int(order[earliest + 1])
    at_site = f' at "{shorten(rows.sites[rows.site[first]])}"' if site else ""
    remedy = "Keep one row for each period and site."
    differing = [
        name
        for name in table.names[:50]
        if name not in time and table.text(name)[first] != table.text(name)[second]
    ]
    if versions := [name for name in differing if name.lower().replace("_", "") == "asof"]:
        remedy = (
            "If they are versions of one value, keep only the latest of each, or use "
            f'bedside forecast --as-of "{versions[0]}".'
        )
    elif named := [name for name in differing if table.kind(name) == "text" and name not in site]:
        columns = ",".join(map(shorten, [*site, named[0]]))
        remedy = f'If they are different sites, pass --site "{columns}". Otherwise keep one.'
    elif differing and not site:
        remedy = (
            "If they are different sites, pass --site and the column that names them. Otherwise "
            "keep one."
        )
    if len(repeats) > table.rows / 10 and not versions:
        remedy += " If each row is one case, pass --line-list."
    period = rows.timeline.label(rows.period[first])
    raise InputError(
        f"{table.where(second)} is a duplicate: the period {period}"
        f"{at_site} is also on line {table.line(first):,}. {remedy}"
    )
