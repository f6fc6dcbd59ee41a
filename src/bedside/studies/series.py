"""From a command's options to the panel that its study works on."""

from typing import Unpack

from bedside.errors import InputError
from bedside.studies.lists import Names, listed_columns
from bedside.tables import Origin, Source, Table, read_table
from bedside.tables.options import ReadOptions
from bedside.tables.panel import Panel
from bedside.tables.roles.series import period_columns
from bedside.tables.series import read_panel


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
    weeks: str | int | None = None,
    date_order: str | None = None,
    **reading: Unpack[ReadOptions],
) -> tuple[Panel, tuple[Origin, ...]]:
    """The panel, and the files that it came from. `reading` applies to `data` alone."""
    table = read_table(data, **reading)
    links = None if neighbours is None else read_table(neighbours)
    panel = read_panel(
        table,
        time=_time_columns(table, time),
        site=site_columns(table, site),
        value=listed_columns(table, value, "--value"),
        neighbours=links,
        as_of=None if as_of is None else table.find(as_of, "--as-of"),
        cumulative=cumulative,
        gaps=gaps,
        weeks=weeks,
        date_order=date_order,
    )
    return panel, (table.origin,) if links is None else (table.origin, links.origin)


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
