"""A table, however it is laid out, as a panel of series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, choose, counted, listing, shorten
from bedside.tables import breaks, plausible
from bedside.tables.neighbours import read_neighbours
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.panel import GAPS_ADVICE, Panel, Vintages
from bedside.tables.placement import Placement, place_cells
from bedside.tables.roles.series import marked_incomplete
from bedside.tables.running_totals import as_new_counts, totals_warning
from bedside.tables.suppressed import read_counts, suppression_warning
from bedside.tables.table import Table
from bedside.tables.timeline import Timeline
from bedside.tables.times import Dating, filled_text, is_fluview, read_dates
from bedside.tables.units import question_units

MOST_PERIODS = 2_000_000
MOST_CELLS = 50_000_000
GAPS = {"missing": False, "zero": True}


@dataclass(frozen=True)
class _Entries:
    """The table's numbers, and the place of each in the panel."""

    table: Table
    columns: list[str]
    numbers: Floats
    """Rows by columns."""
    cell: Integers
    """Each number's place among the panel's values, laid end to end; -1 for none."""
    shape: tuple[int, int, int]

    def spread(self, entries: Floats | Flags) -> Floats:
        values, placed = np.full(self.shape, np.nan), self.cell >= 0
        values.ravel()[self.cell[placed]] = entries[placed]
        return values

    def source(self, period: int, series: int) -> tuple[int, str]:
        """The last row, and the column, that give a value."""
        wanted = period * self.shape[1] * self.shape[2] + series
        row, column = np.argwhere(self.cell == wanted)[-1]
        return int(row), self.columns[column]

    def where(self, period: int, series: int) -> str:
        return self.table.where(*self.source(period, series))


def read_panel(
    table: Table,
    *,
    time: Sequence[str],
    site: Sequence[str] = (),
    value: Sequence[str] = (),
    neighbours: Table | None = None,
    as_of: str | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    weeks: str | int | None = None,
    date_order: str | None = None,
) -> Panel:
    """Columns are named in the table's own spelling. Without `time`, the header has the periods."""
    named = [*time, *site, *value, *([] if as_of is None else [as_of])]
    if len(set(named)) < len(named):
        twice = next(name for name in named if named.count(name) > 1)
        raise InputError(f'"{twice}" can play only one of --time, --site, --value and --as-of.')
    zeros = gaps is not None and choose(GAPS, gaps, "--gaps")
    published = version = None
    if as_of is not None:
        if cumulative or zeros:
            raise InputError(
                "--as-of takes each version's values as they stand, so it cannot be combined with "
                "--cumulative or --gaps zero. Give the file each period's own count, 0 included."
            )
        dates = read_dates(table, as_of, filled_text(table, as_of), date_order)
        published, version = np.unique(dates.ticks, return_inverse=True)

    placed = place_cells(table, time, site, value, as_of, Dating(weeks, date_order, zeros), version)
    columns = placed.columns.names
    numbers, most = read_counts(table, columns)
    unknown = _without_patients(table)
    numbers[unknown] = np.nan
    timeline, first = _stretch(placed, np.ones_like(numbers, bool) if zeros else ~np.isnan(numbers))
    entries = _entries(table, placed, numbers, first, len(timeline))
    used = {*named, *columns}
    unused = [] if site else [name for name in table.names if name not in used]
    panel = Panel(
        timeline,
        placed.sites,
        placed.channels,
        entries.spread(numbers),
        None if neighbours is None else read_neighbours(neighbours, placed.sites, unused),
        percent=all(map(table.is_percent, columns)),
        left_out=(*placed.columns.left_out, *_empty_ends(placed.timed.timeline, timeline, first)),
        unread=placed.columns.unread,
    )
    if published is not None and version is not None:
        panel = _with_vintages(panel, entries, published, version)
    elif most is not None:
        panel = replace(panel, suppressed=entries.spread(most))
    warnings = [*placed.timed.warnings, *_doubts(panel, entries, most, cumulative)]
    # Sites may each have a unit of their own, as where they name what was measured.
    question_units(table, columns, placed.site[:, 0] if site else 0)
    if published is not None and version is not None:
        warnings += _premature(entries, timeline, published[version])
    elif time:
        warnings += _incomplete_end(entries, timeline)
    if cumulative:
        panel = as_new_counts(panel, zeros, entries.where)
    elif zeros:
        panel = _with_zeros(panel, entries, unknown[:, None] | _declared_missing(entries))
    else:
        warnings += plausible.absent_zeros(panel)
    warnings += breaks.at_the_end(panel)
    for sentence in (*panel.left_out, _description(panel)):
        table.note(sentence)
    unwritten = (
        len(timeline) < len(placed.timed.timeline) or np.isnan(panel.values[panel.due]).any()
    )
    return replace(
        panel,
        warnings=(*warnings, *panel.warnings),
        may_omit_zeros=bool(unwritten and not zeros and plausible.lacks_zeros(numbers)),
    )


def _without_patients(table: Table) -> Flags:
    patients = table.has("TOTAL PATIENTS")
    if patients and is_fluview(table) and (silent := table.numbers(patients) == 0).any():
        table.note(f"{counted(int(silent.sum()), 'row')} with no patients counted as not reported.")
        return silent
    return np.zeros(table.rows, bool)


def _stretch(placed: Placement, filled: Flags) -> tuple[Timeline, int]:
    """The timeline from the first report to the last, and the period at which it starts."""
    timed, timeline = placed.timed, placed.timed.timeline
    alike = tuple(axis for axis, size in enumerate(placed.period.shape) if size == 1)
    reported = np.unique(
        placed.period[filled.any(axis=alike, keepdims=True) & (placed.period >= 0)]
    )
    if reported.size == 0:
        raise InputError(
            f"{timed.table.origin.name}: the value columns hold no numbers. Check --value."
        )
    first, length = int(reported[0]), int(np.ptp(reported)) + 1
    if reported.size > 1:
        widest = int(np.argmax(np.diff(reported)))
        before, after = widest + 1, reported.size - widest - 1
        gap = int(reported[widest + 1] - reported[widest]) - 1
        stray = min(before, after) <= 3 < max(before, after) and gap > max(length - gap, 30)
        # Rows that fill the gap show that the date is no slip.
        between = (timed.period > reported[widest]) & (timed.period < reported[widest + 1])
        stray = stray and 2 * np.unique(timed.period[between]).size < gap
        if stray or length > MOST_PERIODS:
            row = int(np.argmax(timed.period == reported[widest + (after <= before)]))
            limit = (
                "" if stray else f" The series would pass the limit of {MOST_PERIODS:,} periods."
            )
            raise InputError(
                f"{timed.table.where(row, timed.column)}: "
                f'"{shorten(timed.table.text(timed.column)[row])}" is parted from the other times '
                f"by {counted(gap, 'empty ' + timeline.noun)}.{limit} Correct it, or split the "
                "file there."
            )
    stamps = timeline.stamps and (timeline.stamps[0] - first, timeline.stamps[1])
    start = int(timeline.ticks([first])[0])
    return replace(timeline, start=start, length=length, stamps=stamps), first


def _empty_ends(whole: Timeline, kept: Timeline, first: int) -> Iterator[str]:
    ends = {
        f"before {kept.label(0)}": first,
        f"after {kept.label(len(kept) - 1)}": len(whole) - first - len(kept),
    }
    if parts := [f"{counted(count, kept.noun)} {end}" for end, count in ends.items() if count]:
        yield f"Left out for having no values: {' and '.join(parts)}. {GAPS_ADVICE}"


def _entries(table: Table, placed: Placement, numbers: Floats, first: int, length: int) -> _Entries:
    sites, channels = len(placed.sites), len(placed.channels)
    if length * sites * channels > MOST_CELLS:
        raise InputError(
            f"{table.origin.name}: {length:,} periods, {counted(sites, 'site')} and "
            f"{counted(channels, 'channel')} make more than the limit of {MOST_CELLS:,} values. "
            "Check --time and --site, or split the file."
        )
    period = placed.period - first
    cell = (period * sites + placed.site) * channels + placed.channel
    cell = np.where((period >= 0) & (period < length), cell, -1)
    return _Entries(table, placed.columns.names, numbers, cell, (length, sites, channels))


def _with_vintages(panel: Panel, entries: _Entries, dates: Integers, version: Integers) -> Panel:
    channels, inside = len(panel.channels), entries.cell[:, 0] >= 0
    cell = entries.cell[inside, ::channels] // channels
    # A wide row is one entry for each of its sites.
    versions = np.repeat(version[inside], cell.shape[1])
    order = np.argsort(versions, kind="stable")
    values = entries.numbers[inside].reshape(-1, channels)[order]
    vintages = Vintages(dates.astype("datetime64[s]"), versions[order], cell.ravel()[order], values)
    panel = replace(panel, vintages=vintages)
    return replace(panel, values=panel.as_of(vintages.dates[-1]).values)


def _premature(entries: _Entries, timeline: Timeline, published: Integers) -> Iterator[str]:
    """A period may be named by its last day, and so be reported in part before that."""
    if not timeline.dated:
        return
    period = entries.cell // (entries.shape[1] * entries.shape[2])
    lead = timeline.moments()[period] - published.astype("datetime64[s]")[:, None]
    early = (lead / np.timedelta64(1, "D") > timeline.days) & (period >= 0)
    if (rows := np.flatnonzero((early & ~np.isnan(entries.numbers)).any(axis=1))).size:
        yield (
            f"In {counted(rows.size, 'row')}, first at {entries.table.where(int(rows[0]))}, the "
            "version is dated before its period began, which misleads whatever is learnt from "
            "earlier versions. Correct the dates, or delete those rows."
        )


def _doubts(panel: Panel, entries: _Entries, most: Floats | None, totals: bool) -> Iterator[str]:
    values, names = panel.by_series, panel.series_names
    yield from plausible.check_codes(values, names, entries.where)
    yield from plausible.negative_counts(panel, entries.where)
    if most is not None and (hidden := ~np.isnan(most) & (entries.cell >= 0)).any():
        row, column = np.argwhere(hidden)[0]
        typed = entries.table.text(entries.columns[column])[int(row)]
        series = [names[at] for at in np.unique(entries.cell[hidden] % len(names))]
        yield suppression_warning(typed, most[row, column], int(hidden.sum()), series)
    for name in panel.unread:
        cells = entries.table.text(name).drop_nulls()
        mark = cells.filter(~cells.str.contains(r"^\d+$"))[0]
        yield (
            f"{listing([name])} was left out as text, though it also holds numbers. If "
            f'{listing([mark])} hides a small count, write it as a limit such as "<5". If it '
            f'means unknown, pass --missing "{shorten(mark)}".'
        )
    if not totals:
        yield from totals_warning(panel)
        yield from breaks.daily_and_weekly(panel)
    yield from breaks.year_apart(panel)
    yield from breaks.respelt_sites(panel.sites, ~np.isnan(np.fmax.reduce(panel.values, axis=2)))


def _incomplete_end(entries: _Entries, timeline: Timeline) -> Iterator[str]:
    length, sites, channels = entries.shape
    for name in entries.table.names:
        if (marked := marked_incomplete(entries.table, name)) is None:
            continue
        periods = np.unique(entries.cell[marked, 0] // (sites * channels))
        if length - 1 in periods:
            unmarked = np.setdiff1d(np.arange(length), periods).max(initial=-1)
            yield (
                f"{listing([name])} marks the values from {timeline.label(int(unmarked) + 1)} on "
                "as incomplete. They were used as they stand, so late reports may hide a rise or "
                "look like a fall."
            )


def _declared_missing(entries: _Entries) -> Flags:
    """The cells that hold one of the user's codes, which say unknown rather than none."""
    absent = np.isnan(entries.numbers)
    if not absent.any():
        return absent
    typed = entries.table.as_typed()
    for place in np.flatnonzero(absent.any(axis=0)):
        cells = typed.get_column(entries.columns[place]).cast(str).fill_null("")
        blank = cells.str.strip_chars().str.to_lowercase().is_in(["", *BUILT_IN_MISSING])
        absent[:, place] &= ~blank.to_numpy()
    return absent


def _with_zeros(panel: Panel, entries: _Entries, unknown: Flags) -> Panel:
    gaps = np.isnan(panel.values) & (entries.spread(unknown) != 1)
    entries.table.note(f"{counted(int(gaps.sum()), 'gap')} counted as 0.")
    return replace(panel, values=np.where(gaps, 0.0, panel.values))


def _description(panel: Panel) -> str:
    timeline, gaps = panel.timeline, int(np.isnan(panel.values).sum())
    return (
        f"{counted(len(timeline), 'period')}, {timeline.spacing} apart, from {timeline.label(0)} "
        f"to {timeline.label(len(timeline) - 1)}; {counted(len(panel.sites), 'site')} and "
        f"{counted(len(panel.channels), 'channel')}; {counted(gaps, 'value')} missing."
    )
