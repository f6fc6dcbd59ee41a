"""Learning how to fill gaps and turn categories and text into terms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.encoding import NUMBER, WAS_MISSING, Encoding, Vocabulary, words
from bedside.fitted.features import Columns, Features
from bedside.solvers.standardised import column_blocks

# A column gets a "was missing" term once this many rows lack it and this many have it.
FEWEST_GAPS = 10
# A column with more than MANY_LEVELS keeps the commonest of those with enough rows.
MANY_LEVELS = 30
FEWEST_ROWS_OF_LEVEL = 5
MOST_LEVELS = 200
MOST_WORDS = 50_000


def learn_encoding(
    features: Features,
    *,
    reference: bool = False,
    raw: bool = False,
    weights: Floats | None = None,
    flag_gaps: bool = True,
) -> Encoding:
    """Numbers are filled with their median, and a missing category with the levels' shares.

    With `reference`, a category's first level gets no term. With `raw`, nothing is changed.
    Sampling `weights` move the medians and shares. What has enough rows is still told by counting.
    """
    if weights is not None and not weights.all():
        features, weights = features.take(np.flatnonzero(weights)), weights[weights > 0]
    count = len(features.names)
    position = {name: j for j, name in enumerate(features.names) if name in features.levels}
    levels = {
        name: _kept_levels(features.values[:, j], features.levels[name])
        for name, j in position.items()
    }
    columns = Columns.of(features, levels)
    if raw:
        return Encoding(columns, np.arange(count), np.full(count, NUMBER), np.full(count, np.nan))

    terms = [(j, NUMBER) for j in np.flatnonzero(~columns.categorical).tolist()]
    for name, j in position.items():
        size = len(levels[name])
        first = int(size > 1 and (reference or size == 2))
        terms += [(j, level) for level in range(first, size)]
    if flag_gaps and count < len(features):
        present = np.sum(~np.isnan(features.values), axis=0)
        flagged = np.flatnonzero(np.minimum(present, len(features) - present) >= FEWEST_GAPS)
        terms += [(j, WAS_MISSING) for j in flagged.tolist()]
    source, level = np.array(terms, dtype=np.int64).reshape(-1, 2).T
    order = np.argsort(source, kind="stable")
    vocabularies = tuple(learn_vocabulary(text) for text in features.texts.values())
    encoding = Encoding(columns, source[order], level[order], np.zeros(order.size), vocabularies)
    return replace(encoding, fill=fills(encoding.with_gaps(features), encoding.level, weights))


def fills(terms: Floats, level: Integers, weights: Floats | None = None) -> Floats:
    """What stands in for a gap in each term: a number's median, a level's share, or else 0."""
    fill = np.zeros(level.size)
    counts = np.ones(len(terms)) if weights is None else weights
    for block in column_blocks(terms):
        places = np.arange(*block.indices(level.size))
        numbers, flags = places[level[block] == NUMBER], places[level[block] >= 0]
        fill[numbers] = np.nan_to_num(_medians(terms, numbers, weights))
        levels = terms.T[flags]
        known = ~np.isnan(levels) @ counts
        fill[flags] = (levels == 1) @ counts / np.where(known > 0, known, 1)
    return fill


def _medians(terms: Floats, which: Integers, weights: Floats | None) -> Floats:
    """Of the known values in these columns. A weight of 2 does what a repeated value does."""
    if weights is not None:
        return np.array([_weighted_median(terms[:, term], weights) for term in which])
    ordered = terms.T[which]
    ordered.sort(axis=1)
    present = np.sum(~np.isnan(ordered), axis=1)
    middle = [np.maximum(present - 1, 0) // 2, present // 2]
    return ordered[np.arange(len(ordered)), middle].mean(axis=0)


def _weighted_median(column: Floats, weights: Floats) -> float:
    rows = np.flatnonzero(~np.isnan(column) & (weights > 0))
    if not rows.size:
        return np.nan
    return median_of_sorted(column, rows[np.argsort(column[rows])], weights)


def median_of_sorted(column: Floats, rows: Integers, weights: Floats) -> float:
    """The weighted median of these rows, which are in rising order of value."""
    ordered = weights.take(rows)
    # If a value ends at the half, rounding aside, the median lies between it and the next.
    halves = ordered.sum() / 2 * np.array([1 - 1e-10, 1 + 1e-10])
    # Running totals are slow, and are nearly always needed only about the middle.
    first, last = len(rows) * 9 // 20, len(rows) * 11 // 20 + 1
    running = ordered[:first].sum() + np.cumsum(ordered[first:last])
    if not running[0] < halves[0] < halves[1] <= running[-1]:
        first, running = 0, np.cumsum(ordered)
    below, above = rows[first + np.searchsorted(running, halves)]
    return float(column[below] + column[above]) / 2


def learn_vocabulary(texts: Iterable[str]) -> Vocabulary:
    """The words of two or more texts. One that a single text holds could identify its patient."""
    rows, found = 0, Counter[str]()
    for text in texts:
        rows += 1
        found.update(set(words(text)))
    shared = sorted((-count, word) for word, count in found.items() if count > 1)
    kept = sorted(word for _, word in shared[:MOST_WORDS])
    counts = np.array([found[word] for word in kept], dtype=float)
    return Vocabulary(tuple(kept), np.log((1 + rows) / (1 + counts)) + 1)


def _kept_levels(codes: Floats, labels: tuple[str, ...]) -> tuple[str, ...]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(labels))
    kept = np.flatnonzero(counts)
    if kept.size > MANY_LEVELS:
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        kept = np.sort(commonest[counts[commonest] >= FEWEST_ROWS_OF_LEVEL])
    return tuple(labels[code] for code in kept)
