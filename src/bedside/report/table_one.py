"""A paper's "Table 1", for the page and as a CSV file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from bedside.report import naming
from bedside.report.document import Grid, even_bands
from bedside.report.format import (
    ABSENT,
    decimal,
    interval,
    joined,
    percent,
    places,
    significant,
    unmarked_if_years,
)
from bedside.studies.table_one import Characteristic, NumberSummary, Shares, TableOne

MOST_SHOWN = 60
_MOST_SHARED_DECIMALS = 2
_MOST_COLUMNS = 7


def grid(table: TableOne, caption: str, file: str | None) -> Grid:
    shown: Sequence[Characteristic] = table.characteristics
    note = "Percentages are of the values present."
    if table.groups:
        note += " The standardised difference is " + (
            "the second group's mean less the first's, in standard deviations, with its 95% "
            "interval; for a column with several levels it has no sign."
            if len(table.groups) == 2
            else "the mean, over all pairs of groups, of their distance in standard deviations."
        )
    if len(shown) > MOST_SHOWN:
        shown = table.most_different(25) or shown[:25]
        which = "that differ most, which chance alone makes look large" if table.groups else "first"
        note += f" Of {len(table.characteristics):,} columns, these are the 25 {which}."
    rows = []
    for row in shown:
        ending = [f"{row.missing:,}", *[interval(row.difference, 2)] * bool(table.groups)]
        name = naming.column(row.name)
        lines = [
            (level and naming.level(row.name, level), how, cells)
            for level, how, cells in _lines(row)
        ]
        if len(lines) == 1:
            [(level, statistic, cells)] = lines
            rows.append([f"{name}{f' = {level}' if level else ''}, {statistic}", *cells, *ending])
        else:
            rows.append([f"{name}, n (%)", *[""] * len(table.sizes), *ending])
            rows += [[f"\u2003{level}", *cells, *[""] * len(ending)] for level, _, cells in lines]
    columns = [
        "",
        *_headings(_named(table)),
        "Missing",
        *["Standardised difference"] * bool(table.groups),
    ]
    note += f" {file} has the whole table." * bool(file)
    bands = even_bands(len(columns) - 1) if len(columns) > _MOST_COLUMNS else ()
    return Grid(caption, columns, rows, note, bands=bands)


def frame(table: TableOne) -> pl.DataFrame:
    schema = dict.fromkeys(["variable", "level", "statistic", *_headings(table)], pl.String())
    numbers = ["standardised_difference", "low", "high"] if table.groups else []
    rows = []
    for row in table.characteristics:
        difference = [row.difference.value, row.difference.low, row.difference.high][: len(numbers)]
        for level, statistic, cells in _lines(row):
            # A hyphen for the minus sign, which Excel would garble in a CSV file.
            plain = [None if cell == ABSENT else cell.replace("−", "-") for cell in cells]
            rows.append([row.name, level, statistic, *plain, row.missing, *difference])
    types = schema | {"missing": pl.Int64()} | dict.fromkeys(numbers, pl.Float64())
    return pl.DataFrame(rows, schema=types, orient="row")


def _named(table: TableOne) -> TableOne:
    if table.by is None:
        return table
    groups = tuple(naming.level(table.by, group) for group in table.groups)
    return replace(table, by=naming.column(table.by), groups=groups)


def _headings(table: TableOne) -> list[str]:
    titles = ["All", *(f"{table.by}: {own}" if table.by else own for own in table.groups)]
    return [f"{title} (n = {size:,})" for title, size in zip(titles, table.sizes, strict=True)]


def _lines(row: Characteristic) -> Iterator[tuple[str | None, str, list[str]]]:
    """The level, the statistic, and a cell for all the rows and for each group."""
    if isinstance(row.summary, NumberSummary):
        yield None, *_amounts(row.summary)
        return
    shares: Shares = row.summary
    totals = shares.counts.sum(axis=1).tolist()
    for level in range(len(shares.labels) == 2, len(shares.labels)):
        counts = zip(shares.counts[:, level].tolist(), totals, strict=True)
        cells = [f"{n:,} ({percent(n / total)})" if total else ABSENT for n, total in counts]
        yield shares.labels[level], "n (%)", cells


def _amounts(amounts: NumberSummary) -> tuple[str, list[str]]:
    lower, _, upper = amounts.quartiles[0].tolist()
    scale = upper - lower if amounts.skewed and upper > lower else float(amounts.sd[0])
    digits = places(scale, 2, fewest=0) + (10 <= scale < 100 and not amounts.skewed)

    def marked(value: float) -> str:
        if amounts.whole and amounts.skewed and value % 1 == 0 and abs(value) < 1e12:
            return decimal(value, 0)
        return decimal(value, digits) if 1e-8 < scale < 1e12 else significant(value)

    def shown(value: float) -> str:
        text = unmarked_if_years(marked(value), lower, upper)
        # Plain text is not evened, so one variable in tiny units does not lengthen all the others.
        return str(text) if digits > _MOST_SHARED_DECIMALS else text

    if amounts.skewed:
        return "median (quartiles)", [
            joined(shown(median), " (", shown(low), " to ", shown(high), ")")
            if median == median
            else ABSENT
            for low, median, high in amounts.quartiles.tolist()
        ]
    return "mean (SD)", [
        joined(shown(mean), " (", shown(sd), ")") if mean == mean else ABSENT
        for mean, sd in zip(amounts.mean.tolist(), amounts.sd.tolist(), strict=True)
    ]
