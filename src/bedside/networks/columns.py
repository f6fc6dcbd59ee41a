"""Columns of numbers and category codes, made ready for tests and scores."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from bedside.arrays import Flags, Floats, Integers
from bedside.networks.covariance import standardise
from bedside.networks.observations import Discrete, Gaussian, Observations

MOST_LEVELS = 100
FEW_VALUES = 10
SKEWED = 1.5
"""The skewness past which a column is replaced by the normal scores of its ranks."""

_BLOCK_CELLS = 250_000
# Past this, single precision halves the memory.
_MOST_CELLS_IN_DOUBLE = 20_000_000

Reader = Callable[[Integers], Floats]
"""Gives rows by the columns asked for, so that a wide table is never copied whole."""


@dataclass(frozen=True)
class Prepared:
    """`kept` numbers the input's columns that became variables; the rest is by variable."""

    data: Observations
    kept: Integers
    missing: Integers
    categorical: Flags
    few_values: Flags
    ranked: Flags
    cuts: dict[int, Floats]


def prepare(
    read: Reader,
    rows: int,
    categorical: Flags,
    bins: int | None = None,
    most_skew: float = SKEWED,
) -> Prepared:
    """Discrete if no column holds amounts, or if there are `bins`. Constant columns are dropped."""
    missing, levels = _survey(read, rows, categorical)
    kept = np.flatnonzero(levels > 1)
    missing, levels = missing[kept], levels[kept]
    few = levels <= FEW_VALUES
    categorical = categorical[kept] | (levels == 2)
    if bins or (categorical | few).all():
        discrete, cuts = _discrete(read, rows, kept, ~(categorical | few), bins or 0)
        return Prepared(discrete, kept, missing, categorical | few, few, np.zeros_like(few), cuts)
    widths = np.where(categorical, levels - 1, 1).astype(np.int64)
    gaussian, ranked = _gaussian(read, rows, kept, widths, categorical, most_skew)
    return Prepared(gaussian, kept, missing, categorical, few, ranked, {})


def quantile_cuts(columns: Floats, bins: int) -> Floats:
    """For each of `columns`, `bins` - 1 of its values that part it into groups closed above.

    Where ties leave fewer groups, the other cuts are NaN.
    """
    ordered = np.sort(columns, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    below_top = np.count_nonzero(ordered < np.take_along_axis(ordered, known - 1, 1), axis=1)
    places = np.minimum((np.arange(1, bins) * known - 1) // bins, below_top[:, None] - 1)
    cuts = np.where(places < 0, np.nan, np.take_along_axis(ordered, places, 1))
    cuts[:, 1:][cuts[:, 1:] == cuts[:, :-1]] = np.nan
    return cuts


def round_cuts(ordered: Floats, bins: int) -> Floats:
    """Round numbers that part sorted values into groups closed below, of about equal size.

    Each is within a quarter of a group's rows of where `quantile_cuts` would part them.
    """
    exact = quantile_cuts(ordered[None], bins)
    slack, cuts = len(ordered) // (4 * bins), dict[int, float]()
    for place in ordered.searchsorted(exact[~np.isnan(exact)], "right").tolist():
        low, high = ordered[[max(place - slack, 1) - 1, min(place + slack, len(ordered) - 1)]]
        cut = _roundest(float(low), float(high), float(ordered[place]))
        cuts.setdefault(int(ordered.searchsorted(cut)), cut)
    return np.sort(list(cuts.values()))


def _roundest(low: float, high: float, near: float) -> float:
    """Of the numbers above `low` and up to `high`."""
    first = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(first, first - 16, -1):
        for digit in (5, 1):
            below = math.floor(near / (digit * 10.0**power))
            both = (float(f"{digit * times}e{power}") for times in (below, below + 1))
            if fitting := [each for each in both if low < each <= high]:
                return min(fitting, key=lambda each: abs(each - near))
    return near


def _blocks(read: Reader, rows: int, columns: Integers) -> Iterator[tuple[slice, Floats]]:
    """As columns by rows, in the reader's own precision and order."""
    width = max(1, _BLOCK_CELLS // rows)
    for start in range(0, len(columns), width):
        span = slice(start, min(start + width, len(columns)))
        yield span, read(columns[span]).T


def _survey(read: Reader, rows: int, categorical: Flags) -> tuple[Integers, Floats]:
    """Each column's missing cells, and its distinct values: infinitely many if it holds amounts."""
    missing, levels = np.zeros(categorical.size, np.int64), np.full(categorical.size, np.inf)
    for span, block in _blocks(read, rows, np.arange(categorical.size)):
        if (gaps := np.isnan(block)).any():
            missing[span] = np.count_nonzero(gaps, axis=1)
        # The first rows are enough to show that most columns of amounts are such.
        countable = ~_amounts(np.asfortranarray(block[:, :20])) | categorical[span]
        if not countable.any():
            continue
        block = np.sort(block[countable], axis=1)
        distinct = 1 + (block[:, 1:] > block[:, :-1]).sum(axis=1)
        amounts = _amounts(block) & ~categorical[span][countable]
        levels[span][countable] = np.where(amounts, np.inf, distinct)
    return missing, levels


def _amounts(block: Floats) -> Flags:
    """Whether a column has a fraction, and more than two values."""
    low, high = (ends.reduce(block, axis=1)[:, None] for ends in (np.fmin, np.fmax))
    return (block > np.floor(block)).any(axis=1) & ((low < block) & (block < high)).any(axis=1)


def _discrete(
    read: Reader, rows: int, kept: Integers, binned: Flags, bins: int
) -> tuple[Discrete, dict[int, Floats]]:
    codes, sizes = np.empty((kept.size, rows), np.uint8), np.empty(kept.size, np.int64)
    cuts = {}
    for span, block in _blocks(read, rows, kept):
        for variable, column in enumerate(np.ascontiguousarray(block, float), span.start):
            gaps = np.isnan(column)
            if binned[variable]:
                edges = cuts[variable] = round_cuts(np.sort(column[~gaps]), bins)
            else:
                edges = np.unique(column[~gaps])[1:]
            sizes[variable] = edges.size + 1
            codes[variable] = edges.searchsorted(column, "right") + gaps
    return Discrete(codes, sizes), cuts


def _gaussian(
    read: Reader, rows: int, kept: Integers, widths: Integers, categorical: Flags, most_skew: float
) -> tuple[Gaussian, Flags]:
    starts = np.concatenate([[0], widths.cumsum()])
    double = starts[-1] * rows <= _MOST_CELLS_IN_DOUBLE
    values: Floats = np.empty((starts[-1], rows), "float64" if double else "float32")
    ranked = np.zeros(kept.size, bool)
    for span, block in _blocks(read, rows, kept):
        skewness = standardise(np.ascontiguousarray(block), values, starts[span])
        ranked[span] = (np.abs(skewness) > most_skew) & ~categorical[span]
        for variable in span.start + np.flatnonzero(ranked[span] | (widths[span] > 1)):
            column = block[variable - span.start]
            terms = _normal_scores(column) if ranked[variable] else _indicators(column)
            terms[:, np.isnan(column)] = np.nan
            standardise(terms, values, np.arange(*starts[variable : variable + 2]))
    return Gaussian(values, starts), ranked


def _normal_scores(column: Floats) -> Floats:
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    shares = (counts.cumsum() - counts / 2) / np.count_nonzero(~np.isnan(column))
    return ndtri(shares)[None, codes]


def _indicators(column: Floats) -> Floats:
    return (np.unique(column[~np.isnan(column)])[1:, None] == column).astype(float)
