"""Which period, site and channel each cell belongs to, however the table is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.errors import InputError, listing, shorten
from bedside.tables.panel import LONE_CHANNEL
from bedside.tables.roles.series import (
    SeriesColumns,
    naming_columns,
    part_of_year_column,
    period_columns,
    series_columns,
    year_columns,
)
from bedside.tables.table import Table
from bedside.tables.timed_rows import TimedRows, read_rows, read_sites
from bedside.tables.times import Dating

_FIRST = np.zeros((1, 1), np.int64)


@dataclass(frozen=True)
class Placement:
    columns: SeriesColumns
    timed: TimedRows
    """The cells that name the periods, which need not be the table's rows."""
    sites: tuple[str, ...]
    channels: tuple[str, ...]
    period: Integers
    """This and the next two broadcast to rows by `columns`. A cell of period -1 has no place."""
    site: Integers
    channel: Integers


def place_cells(
    table: Table,
    time: Sequence[str],
    site: Sequence[str],
    value: Sequence[str],
    as_of: str | None,
    dating: Dating,
    version: Integers | None,
) -> Placement:
    if len(time) <= 1 and not value and as_of is None:
        if not time and (periods := period_columns(table)):
            return _periods_across(table, periods, site, dating)
        years = year_columns(table)
        part = part_of_year_column(table, years, time) if years else None
        if part is not None and part not in site:
            return _years_across(table, years, part, site, dating)
        if years and not time:
            return _periods_across(table, years, site, dating)
    if not time and period_columns(table):
        raise InputError(
            f"{table.origin.name} has its periods across the header and a site on each row, so "
            "--value and --as-of do not apply. Leave them out."
        )
    if not time:
        raise InputError(
            f"{table.origin.name} has no dates across its header, so --time must name the column "
            f"that dates the rows. The columns are {listing(table.names, 12)}."
        )
    rows = read_rows(table, time, site, dating, version=version)
    roles = {*time, *site, *([] if as_of is None else [as_of])}
    columns = SeriesColumns(list(value)) if value else series_columns(table, roles, rows)
    names, across = tuple(columns.names), np.arange(len(columns.names))[None]
    period = rows.period[:, None]
    if site:
        return Placement(columns, rows, rows.sites, names, period, rows.site[:, None], across)
    return Placement(columns, rows, names, (LONE_CHANNEL,), period, across, _FIRST)


def _periods_across(
    table: Table, periods: list[str], site: Sequence[str], dating: Dating
) -> Placement:
    site = site or naming_columns(table, periods)
    codes, sites = read_sites(table, site)
    if len(sites) < table.rows:
        raise _repeated_site(table, periods, site, codes)
    # R's read.csv turns 1/22/20 into X1.22.20.
    header = table.header(periods, "period", pl.Series(periods).str.strip_chars_start("Xx"))
    timed = read_rows(header, ["period"], (), dating)
    table.note("The periods are those across the header.")
    return Placement(
        _leaving_out(table, periods, site, "periods"),
        timed,
        sites if site else (LONE_CHANNEL,),
        (LONE_CHANNEL,),
        timed.period[None],
        codes[:, None],
        _FIRST,
    )


def _repeated_site(
    table: Table, periods: list[str], site: Sequence[str], codes: Integers
) -> InputError:
    firsts = np.unique(codes, return_index=True)[1][codes]
    second = int(np.argmax(firsts != np.arange(table.rows)))
    first = int(firsts[second])
    used = {*periods, *site}
    others = (name for name in table.names if name not in used)
    differing = next((n for n in others if table.text(n)[first] != table.text(n)[second]), None)
    remedy = "Keep one row for each site, and name its column with --site."
    if differing:
        remedy = f'If they differ, pass --site "{",".join(map(shorten, [*site, differing]))}".'
    return InputError(
        f"{table.where(second)} is a duplicate: its site is also on line {table.line(first):,}. "
        f"{remedy}"
    )


def _years_across(
    table: Table, years: list[str], part: str, site: Sequence[str], dating: Dating
) -> Placement:
    # An empty cell may be a week 53 that its year lacks, or a week still to come.
    filled = np.column_stack([table.text(year).is_not_null().to_numpy() for year in years])
    row, column = np.nonzero(filled)
    if not row.size:
        raise InputError(f"{table.origin.name}: {listing(years)} hold no numbers.")
    year = np.array([int(name) for name in years])[column]
    timed = read_rows(table.take(row), [part], site, replace(dating, years=year))
    period, codes = np.full(filled.shape, -1), np.zeros(filled.shape, np.int64)
    period[row, column], codes[row, column] = timed.period, timed.site
    columns = _leaving_out(table, years, [part, *site], "years")
    joined = (
        f"The columns {min(years)} to {max(years)} were joined as the years of one series. "
        "With --value, each column named is a series of its own."
    )
    return Placement(
        replace(columns, left_out=(joined, *columns.left_out)),
        timed,
        timed.sites if site else (LONE_CHANNEL,),
        (LONE_CHANNEL,),
        period,
        codes,
        _FIRST,
    )


def _leaving_out(table: Table, names: list[str], roles: Sequence[str], what: str) -> SeriesColumns:
    used = {*names, *roles}
    if others := [name for name in table.names if name not in used]:
        return SeriesColumns(names, (f"Not taken as {what}: {listing(others, 12)}.",))
    return SeriesColumns(names)
