"""Other teams' forecasts, from files in the hub's format."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.commands.forecast.hub.plan import HubPlan
from bedside.errors import InputError, counted, listing, shorten
from bedside.surveillance.quantiles.distribution import QUANTILES
from bedside.surveillance.quantiles.rate_change import CATEGORIES
from bedside.surveillance.quantiles.scoring import Forecasts
from bedside.tables import Origin, Source, Table, read_table
from bedside.tables.neighbours import SiteNames
from bedside.tables.timeline import DAY
from bedside.tables.times import read_dates

MOST_TEAMS = 100
_COLUMNS = ("reference_date", "target", "horizon", "location", "output_type", "output_type_id")
_ENDINGS = (".csv", ".csv.gz", ".parquet")
_KEY = ["team", "day", "horizon", "site", "quantile"]


@dataclass(frozen=True)
class Submissions:
    rows: pl.DataFrame
    """`_KEY`, then the `place` of the category or quantile, its `value`, `file` and `line`."""
    inputs: tuple[Origin, ...]
    warnings: tuple[str, ...]

    @property
    def first_day(self) -> int:
        return int(self.rows["day"].to_numpy().min())

    def forecasts(self, days: Integers, horizon: int, sites: int) -> dict[str, Forecasts]:
        """By team, for the origins whose reference dates are these days since 1970."""
        teams: dict[str, Forecasts] = {}
        wanted = self.rows.filter(pl.col("day").is_in(days.tolist()), pl.col("horizon") < horizon)
        for (team, quantile), own in wanted.group_by("team", "quantile", maintain_order=True):
            found = teams.setdefault(str(team), Forecasts.empty(len(days), horizon, sites))
            at = own.select("horizon", "site", "place").to_numpy().T
            values = found.quantiles if quantile else found.categories
            values[np.searchsorted(days, own["day"]), *at] = own["value"]
        return teams


def read_submissions(sources: Sequence[Source], hub: HubPlan) -> Submissions:
    files = list(_files(sources))
    parts, inputs, strangers = [], [], set[str]()
    for source in progress.steps(files, "Reading hub files", len(files)):
        table = read_table(source)
        parts.append(_rows(table, hub, strangers))
        inputs.append(table.origin)
    rows = pl.concat(parts, how="diagonal")
    if rows.is_empty():
        raise InputError(
            "--hub-files: no row is a forecast for these sites of the rate change, or of the "
            f'quantiles of "{shorten(hub.target)}". Check --site and --hub-target.'
        )
    if rows["team"].n_unique() > MOST_TEAMS:
        raise InputError(f"--hub-files takes at most {MOST_TEAMS} teams. Name fewer files.")
    _check(rows)
    unknown = f"The hub files' forecasts for {listing(sorted(strangers))} match no site."
    return Submissions(rows, tuple(inputs), (unknown,) * bool(strangers))


def _files(sources: Sequence[Source]) -> Iterator[Source]:
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):
            found = [path for path in Path(source).rglob("*") if path.name.endswith(_ENDINGS)]
            if not found:
                raise InputError(f'--hub-files: the folder "{source}" has no CSV or Parquet file.')
            yield from sorted(found)
        else:
            yield source


def _rows(table: Table, hub: HubPlan, strangers: set[str]) -> pl.DataFrame:
    date, name, horizon, location, kind, which, value = (
        table.find(column, "--hub-files") for column in (*_COLUMNS, "value")
    )
    kinds, names = (table.text(column).str.to_lowercase() for column in (kind, name))
    quantile = ((kinds == "quantile") & (names == hub.target.lower())).fill_null(False)
    change = ((kinds == "pmf") & (names == hub.change_target.lower())).fill_null(False)
    ahead, site = table.numbers(horizon), SiteNames(hub.locations).column(table, location)
    wanted = (quantile | change).to_numpy() & (ahead >= 0) & (ahead % 1 == 0)
    strangers.update(table.text(location).filter(wanted & (site < 0)).drop_nulls())
    kept = wanted & (site >= 0)
    if not kept.any():
        return pl.DataFrame()
    table, quantile = table.take(kept), quantile.filter(kept)
    ids, values = table.text(which).str.to_lowercase(), table.numbers(value)
    levels = ids.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
    named = ids.replace_strict(CATEGORIES, range(len(CATEGORIES)), default=-1).fill_null(-1)
    places = np.where(quantile, _places(levels), named)
    if (odd := np.flatnonzero(places < 0)).size:
        raise InputError(
            f'{table.where(odd[0], which)}: "{shorten(ids[int(odd[0])] or "")}" is not one of the '
            f"hub's {len(QUANTILES)} quantiles or {len(CATEGORIES)} categories."
        )
    if (odd := np.flatnonzero(~(values >= 0))).size:
        raise InputError(f"{table.where(odd[0], value)} needs a number, 0 or more.")
    from_name = re.sub(r"^\d{4}-\d\d-\d\d-|\.(csv|csv\.gz|parquet)$", "", table.origin.name)
    team = pl.lit(table.text(column) if (column := table.has("model_id")) else None, pl.String)
    dates = table.text(date).fill_null("")
    return pl.DataFrame(
        {
            "day": read_dates(table, date, dates, None).ticks // DAY,
            "horizon": ahead[kept].astype(int),
            "site": site[kept],
            "quantile": quantile,
            "place": places.astype(int),
            "value": values,
            "line": [table.line(row) for row in range(table.rows)],
        }
    ).with_columns(
        team=team.fill_null(from_name),
        file=pl.lit(table.origin.name),
    )


def _places(levels: Floats) -> Integers:
    near = np.abs(levels[:, None] - QUANTILES) < 1e-6
    return np.where(near.any(axis=1), near.argmax(axis=1), -1)


def _check(rows: pl.DataFrame) -> None:
    value, quantile = pl.col("value").sort_by("place"), pl.col("quantile")
    forecasts = rows.group_by(_KEY, maintain_order=True).agg(
        pl.col("file", "line").first(),
        rows=pl.len(),
        distinct=pl.col("place").n_unique(),
        total=value.sum(),
        falls=(value.diff() < 0).any(),
    )
    needed = pl.when(quantile).then(len(QUANTILES)).otherwise(len(CATEGORIES))
    for fault, complaint in (
        (pl.col("rows") > pl.col("distinct"), "is given twice"),
        (pl.col("rows") < needed, "lacks some of its categories or quantiles"),
        (~quantile & ((pl.col("total") - 1).abs() > 0.01), "has chances that do not sum to 1"),
        (quantile & pl.col("falls"), "has quantiles that fall"),
    ):
        if (faulty := forecasts.filter(fault)).height:
            first = faulty.row(0, named=True)
            raise InputError(
                f"{first['file']}, line {first['line']}: this forecast {complaint} "
                f"({counted(faulty.height, 'such forecast')} in all). Correct the file, or leave "
                "it out."
            )
