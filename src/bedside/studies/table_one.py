"""Each column summarised within groups of patients: a paper's "Table 1"."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.metrics.differences import difference_of_means, difference_of_shares
from bedside.metrics.estimate import Estimate
from bedside.tables import Categories, Table
from bedside.tables.roles.columns import MEASURED, ColumnType

_SKEWED = 1.0
_MOST_LEVELS = 12


@dataclass(frozen=True)
class NumberSummary:
    """One entry for all the rows, then one for each group."""

    mean: Floats
    sd: Floats
    quartiles: Floats
    skewed: bool
    whole: bool


@dataclass(frozen=True)
class Shares:
    labels: tuple[str, ...]
    counts: Integers
    """A row for all the rows, then one for each group; a column for each label."""


@dataclass(frozen=True)
class Characteristic:
    name: str
    summary: NumberSummary | Shares
    missing: int
    difference: Estimate


@dataclass(frozen=True)
class TableOne:
    by: str | None
    groups: tuple[str, ...]
    sizes: tuple[int, ...]
    """Of all the rows that have a group, then of each group."""
    characteristics: tuple[Characteristic, ...]

    def most_different(self, count: int) -> list[Characteristic]:
        known = (row for row in self.characteristics if not np.isnan(row.difference.value))
        return sorted(known, key=lambda row: -abs(row.difference.value))[:count]


def table_one(
    table: Table, types: Mapping[str, ColumnType], by: str | None, groups: Categories | None
) -> TableOne:
    names = [name for name in types if types[name] in MEASURED and name != by]
    columns = (
        (name, table.numbers(name) if types[name] == "number" else table.categories(name))
        for name in progress.steps(names, "Comparing groups", len(names))
    )
    everyone = Categories(np.zeros(table.rows, dtype=np.int64), ())
    return describe(columns, by, everyone if groups is None else groups)


def describe(
    columns: Iterable[tuple[str, Floats | Categories]], by: str | None, groups: Categories
) -> TableOne:
    members = [np.flatnonzero(groups.codes == code) for code in range(len(groups.labels))]
    members.insert(0, np.flatnonzero(groups.codes >= 0))
    rows = [
        _shares(name, own, members) if isinstance(own, Categories) else _amounts(name, own, members)
        for name, own in columns
    ]
    return TableOne(by, groups.labels, tuple(map(len, members)), tuple(rows))


def quartiles(ordered: Floats) -> Floats:
    """Of sorted values, as NumPy and R give them by default, at a tenth of the cost."""
    places = np.array([0.25, 0.5, 0.75]) * (len(ordered) - 1)
    below, above = ordered[places.astype(int)], ordered[np.ceil(places).astype(int)]
    return below + (places % 1) * (above - below)


def moments(ordered: Floats) -> tuple[float, float]:
    """The mean and standard deviation of sorted values; exact where all are equal."""
    if ordered[0] == ordered[-1]:
        return float(ordered[0]), 0.0 if len(ordered) > 1 else np.nan
    mean = ordered.sum() / len(ordered)
    centred = ordered - mean
    return float(mean), float(np.sqrt(centred @ centred / (len(ordered) - 1)))


def _amounts(name: str, values: Floats, members: list[Integers]) -> Characteristic:
    parts = [np.sort(part[~np.isnan(part)]) for part in (values[rows] for rows in members)]
    summary = np.array(
        [[*moments(part), *quartiles(part)] if len(part) else [np.nan] * 5 for part in parts]
    )
    mean, sd, everyone = summary[:, 0], summary[:, 1], parts[0]
    scores = (everyone - mean[0]) / (sd[0] or 1)
    skewed = abs(scores @ (scores * scores)) > _SKEWED * len(everyone)
    amounts = NumberSummary(
        mean, sd, summary[:, 2:], skewed, bool((everyone == np.rint(everyone)).all())
    )
    sizes = np.array([len(part) for part in parts[1:]], dtype=np.int64)
    difference = difference_of_means(sizes, mean[1:], sd[1:] ** 2)
    return Characteristic(name, amounts, len(members[0]) - len(everyone), difference)


def _shares(name: str, found: Categories, members: list[Integers]) -> Characteristic:
    labels = found.labels
    counts = np.array(
        [np.bincount(found.codes[rows] + 1, minlength=len(labels) + 1)[1:] for rows in members]
    )
    difference = difference_of_shares(counts[1:])
    if len(labels) > _MOST_LEVELS:
        shown = np.sort(np.argsort(-counts[0], kind="stable")[: _MOST_LEVELS - 1])
        rest = np.delete(counts, shown, axis=1).sum(axis=1)
        labels = (*(labels[code] for code in shown), f"{len(labels) - len(shown):,} others")
        counts = np.column_stack([counts[:, shown], rest])
    missing = len(members[0]) - int(counts[0].sum())
    return Characteristic(name, Shares(labels, counts), missing, difference)
