"""A score in whole points, made from the equation alone: no outcome is looked at again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.fit.points.parts import Line, Part, roundest
from bedside.learners.contrasts import Value

_WIDTHS = (10, 15, 20)
_MOST_VARIANCE_LOST = 0.04
# An edge may move to a round number while the effect stays this near it, in points.
_LEEWAY = 0.3


@dataclass(frozen=True, kw_only=True)
class ScoreItem:
    """The points for one `value`, or for a number from `at_least` to `below`. None is no limit."""

    column: str
    when: dict[str, Value]
    value: Value | None = None
    at_least: float | None = None
    below: float | None = None
    points: int


@dataclass(frozen=True, eq=False)
class Sheet:
    items: tuple[ScoreItem, ...]
    unit: float
    """What one point adds to the equation's sum."""
    highest: int
    totals: Floats
    """Of the complete rows."""


def sheet(parts: Sequence[Part], rows: Integers, sums: Floats) -> Sheet:
    """The coarsest that follows the `sums` of the complete `rows` closely, or else the finest."""
    for width in _WIDTHS:
        found = _with_unit(parts, rows, max(part.span for part in parts) / width)
        if np.var(sums - found.unit * found.totals) <= _MOST_VARIANCE_LOST * np.var(sums):
            break
    return found


def _with_unit(parts: Sequence[Part], rows: Integers, unit: float) -> Sheet:
    items: list[ScoreItem] = []
    totals, highest = np.zeros(parts[0].lines[0].values.size), 0
    for part in parts:
        edges = [_edges(line, part.lowest, unit) for line in part.lines]
        means = list(map(_band_means, part.lines, edges))
        zero = min(each.min() for each in means)
        points = [np.rint(_in_points(each - zero, unit)).astype(np.int64) for each in means]
        own = np.full(totals.size, np.nan)
        for line, cuts, each in zip(part.lines, edges, points, strict=True):
            own[line.applies] = each[np.digitize(line.values[line.applies], cuts)]
            items += _items(line, cuts, each)
        totals += own
        highest += int(max(each.max() for each in points))
    return Sheet(tuple(items), unit, highest, totals[rows])


def _in_points(effects: Floats, unit: float) -> Floats:
    """A straight effect often falls on half a point, where its last digit must not decide."""
    return np.round(effects / unit, 9)


def _edges(line: Line, lowest: float, unit: float) -> Floats:
    """Where each band but the first starts: round numbers near where the whole points change."""
    grid, exact = line.grid, _in_points(line.effects - lowest, unit)
    if line.is_listed:
        return grid[1:]
    whole, edges = np.rint(exact), []
    for at in np.flatnonzero(np.diff(whole)):
        far = np.abs(exact - (whole[at] + whole[at + 1]) / 2) > _LEEWAY
        first = np.flatnonzero(far[: at + 1]).max(initial=0) + 1
        last = np.flatnonzero(far[at + 1 :]).min(initial=grid.size - at - 2) + at + 1
        edges.append(roundest(grid[first], grid[last]))
    return np.unique(edges)


def _band_means(line: Line, edges: Floats) -> Floats:
    """The mean effect of a band's patients; where it has none, that of its middle."""
    if line.is_listed:
        return line.effects
    values, size = line.values[line.applies].clip(*line.grid[[0, -1]]), edges.size + 1
    bands = np.digitize(values, edges)
    counts = np.bincount(bands, minlength=size)
    sums = np.bincount(bands, np.interp(values, line.grid, line.effects), size)
    middles = np.convolve(np.r_[line.grid[0], edges, line.grid[-1]], [0.5, 0.5], "valid")
    return np.where(counts, sums / counts.clip(1), np.interp(middles, line.grid, line.effects))


def _items(line: Line, edges: Floats, points: Integers) -> Iterator[ScoreItem]:
    if line.is_listed:
        for value, own in zip(line.grid, points.tolist(), strict=True):
            yield ScoreItem(column=line.column, when=line.when, value=line.named(value), points=own)
        return
    changes = np.flatnonzero(np.diff(points))
    limits = pairwise([None, *edges[changes].tolist(), None])
    for (low, high), own in zip(limits, points[np.r_[0, changes + 1]].tolist(), strict=True):
        yield ScoreItem(column=line.column, when=line.when, at_least=low, below=high, points=own)
