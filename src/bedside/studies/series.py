"""From a command's options to the panel that its study works on."""

from typing import Unpack

from bedside.errors import InputError, choose, listing
from bedside.studies.lists import Names, listed_columns
from bedside.tables import Origin, Source, Table, read_table
from bedside.tables.case_doubts import refuse_counts_as_cases
from bedside.tables.cases import Listing
from bedside.tables.line_list import read_line_list
from bedside.tables.options import ReadOptions
from bedside.tables.panel import Panel
from bedside.tables.roles.series import period_columns
from bedside.tables.series import GAPS, read_panel
from bedside.tables.times import Dating


def read_series(
    data: Source,
    *,
    time: Names | None = None,
    site: Names | None = None,
    value: Names | None = None,
    neighbours: "Source | None" = None,
    as_of: str | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    line_list: bool = False,
    step: str | None = None,
    now: str | None = None,
    reported: str | None = None,
    max_delay: int | None = None,
    weeks: str | int | None = None,
    date_order: str | None = None,
    **reading: Unpack[ReadOptions],
) -> tuple[Panel, tuple[Origin, ...]]:
    """The panel, and the files that it came from. `reading` applies to `data` alone."""
    table = read_table(data, **reading)
    links = None if neighbours is None else read_table(neighbours)
    times, sites = _time_columns(table, time), site_columns(table, site)
    values = listed_columns(table, value, "--value")
    others = () if links is None else (links.origin,)
    if line_list or reported is not None:
        column = None if reported is None else table.find(reported, "--reported")
        zeros = gaps is not None and choose(GAPS, gaps, "--gaps")
        how = Listing(times, sites, values, column, step, now, max_delay, cumulative, zeros)
        _check_listing(table, how, as_of)
        if not (line_list or values):
            refuse_counts_as_cases(table)
        panel = read_line_list(table, how, Dating(weeks, date_order), links)
        return panel, (table.origin, *others)
    panel = read_panel(
        table,
        time=times,
        site=sites,
        value=values,
        neighbours=links,
        as_of=None if as_of is None else table.find(as_of, "--as-of"),
        cumulative=cumulative,
        gaps=gaps,
        weeks=weeks,
        date_order=date_order,
    )
    return panel, (table.origin, *others)


def _check_listing(table: Table, how: Listing, as_of: str | None) -> None:
    if not how.time:
        raise InputError(
            "--time must name the column that dates the cases. The columns are "
            f"{listing(table.names, 12)}."
        )
    named = [*how.time, *how.site, *how.value, how.reported]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(
            f'"{twice[0]}" can play only one of --time, --reported, --site and --value.'
        )
    if as_of is not None:
        raise InputError("--as-of is for versions of a series, not for cases. Leave one out.")
    if how.cumulative and not (how.value and how.reported):
        raise InputError(
            "A list of cases has no running totals. Leave out --cumulative, or name each date's "
            "count so far with --value and the date of its report with --reported."
        )


def site_columns(table: Table, site: Names | None) -> list[str]:
    """A lone name may hold a comma, in any letter case."""
    if isinstance(site, str) and (name := table.has(site)):
        return [name]
    return listed_columns(table, site, "--site")


def _time_columns(table: Table, time: Names | None) -> list[str]:
    try:
        return listed_columns(table, time, "--time")
    except InputError as error:
        if not period_columns(table):
            raise
        raise InputError(
            f"{table.origin.name} has its periods across the header, and no column of them. "
            "Leave out --time."
        ) from error
