"""A nomogram's axes, with marks far enough apart to be read."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats
from bedside.commands.fit.points.parts import Line, NoPoints, Part, roundest, tidy
from bedside.errors import listing
from bedside.learners.contrasts import Value

WIDEST = 100
CHARACTER = 1.15
"""The width of a digit, as a share in 100 of the longest axis."""
_MOST_RUNS, _MOST_MARKS = 8, 200
_FLAT = 1e-9
# In the order in which they get room.
_PERCENTS = (10, 50, 90, 1, 5, 20, 30, 70, 80, 95, 99, 0.1, 40, 60, 2, 0.5, 0.2, 0.3, 0.01)


@dataclass(frozen=True)
class Tick:
    value: Value
    points: float
    up_to: float | None = None
    """The end of a range of values that all have these points."""


@dataclass(frozen=True)
class Ruler:
    """A column has several if it interacts, or if its effect turns."""

    column: str
    when: dict[str, Value]
    marks: tuple[Tick, ...]
    is_continuous: bool
    """Whether values between two marks lie between them."""


@dataclass(frozen=True)
class Nomogram:
    """The equation's terms add up to `sum_at_zero` + total points / `points_per_unit`."""

    axes: tuple[Ruler, ...]
    points_per_unit: float
    sum_at_zero: float
    """Without the intercept."""
    totals: tuple[float, ...]
    scales: dict[str, tuple[Tick, ...]]
    """Round predictions, and the total points that give them."""


def nomogram(
    parts: Sequence[Part],
    sums: Floats,
    predict: Callable[[Floats], Mapping[str, Floats]],
    is_risk: bool,
) -> Nomogram:
    """The scale of totals reaches the patients' `sums`, which `predict` turns into predictions."""
    scale, zero = WIDEST / max(part.span for part in parts), sum(part.lowest for part in parts)
    axes = [
        axis for part in parts for line in part.lines for axis in _axes(line, part.lowest, scale)
    ]
    top = max(WIDEST, min(scale * sum(part.span for part in parts), scale * (sums.max() - zero)))
    step = next(size for size in (10, 20, 50, 100, 200) if top <= 15 * size)
    totals = step * np.arange(math.ceil(tidy(top / step)) + 1.0)
    fine = np.linspace(0, totals[-1], 20_001)
    scales = {
        title: _scale(fine, curve, is_risk) for title, curve in predict(zero + fine / scale).items()
    }
    return Nomogram(tuple(axes), scale, zero, tuple(totals.tolist()), scales)


def number_text(value: float) -> str:
    """Four digits take no thousands mark, since they may be a year."""
    return f"{value:z{',' * bool(abs(value) >= 1e4)}.10g}".replace("-", "−")


def _axes(line: Line, lowest: float, scale: float) -> Iterator[Ruler]:
    def marks(values: Sequence[float]) -> list[Tick]:
        points = scale * (line.effect(np.array(values)) - lowest)
        return [Tick(line.named(x), float(at)) for x, at in zip(values, points, strict=True)]

    grid, points = line.grid, scale * (line.effects - lowest)
    if line.is_listed:
        yield Ruler(line.column, line.when, tuple(marks(grid.tolist())), False)
        return
    rise = np.diff(points)
    signs = np.sign(rise) * (np.abs(rise) > _FLAT)
    turns = [0, *(np.flatnonzero(np.diff(signs)) + 1).tolist(), signs.size]
    # A lone step between level stretches is a jump, and no value lies on it.
    level = np.r_[True, signs == 0, True]
    runs = [(a, b) for a, b in pairwise(turns) if b - a > 1 or not (level[a] and level[b + 1])]
    if len(runs) > _MOST_RUNS:
        raise NoPoints(f"the effect of {listing([line.column])} turns too often to be drawn")
    ends = {at: _near(grid, points, at) for at in turns}
    ends |= {0: grid[0], signs.size: grid[-1]}
    if flats := [Tick(ends[a], float(points[a]), ends[b]) for a, b in runs if not signs[a]]:
        yield Ruler(line.column, line.when, tuple(flats), False)
    covered = {at for run in runs for at in run}
    if alone := [ends[at] for at in (0, signs.size) if at not in covered]:
        yield Ruler(line.column, line.when, tuple(marks(alone)), False)
    for low, high in ((ends[a], ends[b]) for a, b in runs if signs[a] and ends[a] < ends[b]):
        between = _round_numbers(low, high, whole=not (grid % 1).any())
        spaced = _spaced(marks([low, high]), marks(between) if between else [], 1)
        yield Ruler(line.column, line.when, spaced, True)


def _near(grid: Floats, points: Floats, at: int) -> float:
    """A round value that is as good as this one of the grid."""
    low, high = max(at - 8, 0), min(at + 8, grid.size - 1)
    alike = np.abs(points[low : high + 1] - points[at]) < 0.05
    close = np.abs(grid[low : high + 1] - grid[at]) < np.ptp(grid) / 200
    near = grid[low : high + 1][alike & close]
    return roundest(near.min(), near.max())


def _round_numbers(low: float, high: float, whole: bool = False) -> list[float]:
    """Between the two, the roundest first. Small ones come last, for an axis that is bent."""
    top = math.ceil(math.log10(high - low))
    steps = [factor * 10.0**power for power in range(top, top - 3, -1) for factor in (1, 0.5)]
    found = [
        tidy(step * count)
        for step in steps
        if high - low < _MOST_MARKS * step and step >= (high - low) / 25
        for count in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]
    found += [tidy(f * 10.0**power) for power in range(top, top - 5, -1) for f in (1, 2, 5, 3)]
    return [x for x in dict.fromkeys(found) if low < x < high and not (whole and x % 1)]


def _spaced(
    kept: list[Tick], wanted: Iterable[Tick], stretch: float, is_risk: bool = False
) -> tuple[Tick, ...]:
    """As many of the `wanted` as leave room for their labels. A point is `stretch` wide."""

    def room(mark: Tick) -> float:
        value = float(mark.value)
        return CHARACTER * (len(number_text(100 * value if is_risk else value)) + is_risk + 2)

    for mark in wanted:
        if all(stretch * abs(mark.points - x.points) >= (room(mark) + room(x)) / 2 for x in kept):
            kept.append(mark)
    return tuple(sorted(kept, key=lambda mark: float(mark.value)))


def _scale(totals: Floats, curve: Floats, is_risk: bool) -> tuple[Tick, ...]:
    low, high = float(curve[0]), float(curve[-1])
    usual = [tidy(each / 100) for each in _PERCENTS if is_risk and low < each / 100 < high]
    values = usual if len(usual) > 3 or low == high else [*usual, *_round_numbers(low, high)]
    marks = (Tick(value, float(np.interp(value, curve, totals))) for value in values)
    return _spaced([], marks, WIDEST / totals[-1], is_risk)
