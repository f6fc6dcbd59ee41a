"""One column: its distribution, and the values in it that cannot be believed."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.studies.checks import Concern
from bedside.studies.suspects import suspect_labels, suspect_numbers
from bedside.studies.table_one import moments, quartiles
from bedside.tables import Table
from bedside.tables.roles.columns import ColumnType
from bedside.unrecorded import Unrecorded

_BINS = 24
_MOST_LEVELS = 30
_FENCE = 3


@dataclass(frozen=True)
class ColumnHistogram:
    low: float
    high: float
    counts: Integers


@dataclass(frozen=True)
class ColumnProfile:
    type: ColumnType
    missing: int
    distinct: int
    mean: float | None = None
    sd: float | None = None
    minimum: float | None = None
    lower_quartile: float | None = None
    median: float | None = None
    upper_quartile: float | None = None
    maximum: float | None = None
    outliers: int | None = None
    """Values more than three interquartile ranges outside the quartiles."""
    levels: dict[str, int] | None = None
    """The commonest labels, and their rows."""
    histogram: Unrecorded[ColumnHistogram | None] = None


def profile_column(
    table: Table, name: str, type: ColumnType, is_outcome: bool
) -> tuple[ColumnProfile, list[Concern]]:
    if type == "empty":
        return ColumnProfile(type, table.rows, 0), []
    if type == "number":
        return _numbers(name, table.numbers(name))
    if type in ("binary", "category"):
        found = table.categories(name, words_may_be_missing=is_outcome)
        commonest = np.argsort(-found.counts, kind="stable")[:_MOST_LEVELS]
        levels = {found.labels[code]: int(found.counts[code]) for code in commonest}
        missing = table.rows - int(found.counts.sum())
        profile = ColumnProfile(type, missing, len(found.labels), levels=levels)
        return profile, suspect_labels(name, levels)
    text = table.text(name).drop_nulls()
    return ColumnProfile(type, table.rows - len(text), text.n_unique()), []


def _numbers(name: str, values: Floats) -> tuple[ColumnProfile, list[Concern]]:
    ordered = np.sort(values[~np.isnan(values)])
    distinct = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    lower, median, upper = quartiles(ordered).tolist()
    low, high, reach = float(ordered[0]), float(ordered[-1]), _FENCE * (upper - lower)
    outliers = 0
    if reach and distinct > 10:
        outliers = int(np.count_nonzero((ordered < lower - reach) | (ordered > upper + reach)))
    profile = ColumnProfile(
        "number",
        len(values) - len(ordered),
        distinct,
        *moments(ordered),
        minimum=low,
        lower_quartile=lower,
        median=median,
        upper_quartile=upper,
        maximum=high,
        outliers=outliers,
        histogram=_histogram(ordered),
    )
    return profile, suspect_numbers(name, ordered, distinct)


def _histogram(ordered: Floats) -> ColumnHistogram:
    low, high, bins = float(ordered[0]), float(ordered[-1]), _BINS
    if low == high or (ordered == np.rint(ordered)).all():
        # Each bin gets as many whole numbers as the others, or the bars would make a comb.
        width = np.ceil((high - low + 1) / _BINS)
        bins = int(np.ceil((high - low + 1) / width))
        low, high = low - 0.5, low - 0.5 + bins * width
    inner = low + (high - low) / bins * np.arange(1, bins)
    ends = np.concatenate([[0], ordered.searchsorted(inner), [len(ordered)]])
    return ColumnHistogram(low, high, ends[1:] - ends[:-1])
