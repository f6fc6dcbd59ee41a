"""An equation as a sum of parts, each of which can be read along one column."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.errors import listing
from bedside.fitted.features import Features
from bedside.fitted.terms import TermEncoding
from bedside.learners.contrasts import Value

MOST_LINES = 24
_FEW_VALUES, _MOST_LEVELS = 6, 20
_GRID_POINTS = 2_000
_TAIL = 0.005


class NoPoints(Exception):
    """Why a model cannot be put into points, as the end of a sentence."""


@dataclass(frozen=True, eq=False)
class Line:
    """What a part adds to the sum along `column`, for the patients described by `when`."""

    column: str
    when: dict[str, Value]
    levels: tuple[str, ...] | None
    grid: Floats
    """Rising values of the column, or places among `levels`."""
    is_listed: bool
    """Whether the grid holds every value that the column takes."""
    effect: Callable[[Floats], Floats]
    values: Floats
    """Of every row."""
    applies: Flags
    """The rows that fit `when` and have a value."""

    @cached_property
    def effects(self) -> Floats:
        return self.effect(self.grid)

    def named(self, value: float) -> Value:
        return _named(self.levels, value)


@dataclass(frozen=True)
class Part:
    """The terms that share columns. Each patient is on one of its lines."""

    lines: tuple[Line, ...]

    @property
    def lowest(self) -> float:
        return min(float(line.effects.min()) for line in self.lines)

    @property
    def span(self) -> float:
        return max(float(line.effects.max()) for line in self.lines) - self.lowest


def parts_of(encoding: TermEncoding, weights: Floats, features: Features) -> list[Part]:
    """For patients who have every value. `features` give each column its range."""
    columns = encoding.columns
    values = dict(zip(columns.names, columns.values_of(features).T, strict=True))
    used = [
        at
        for at, term in enumerate(encoding.terms)
        if weights[at] and not any(factor.operation == "missing" for factor in term.factors)
    ]
    groups = _joined([encoding.terms[at].columns for at in used], columns.names)
    if len(groups) > MOST_LINES:
        raise NoPoints(f"it has more than {MOST_LINES} predictors, too many to add up by hand")

    def effect(terms: list[int], name: str, fixed: dict[str, float], along: Floats) -> Floats:
        rows = np.full((along.size, len(columns.names)), np.nan)
        for column, value in (*fixed.items(), (name, along)):
            rows[:, columns.names.index(column)] = value
        matrix = encoding.with_gaps(Features(columns.names, rows, columns.levels))
        return matrix[:, terms] @ weights[terms]

    def lines(group: list[str]) -> Iterator[Line]:
        terms = [at for at in used if encoding.terms[at].columns[0] in group]
        grids = {name: _grid(name, values[name], columns.levels.get(name)) for name in group}
        if len(amounts := [name for name in group if not grids[name][1]]) > 1:
            raise NoPoints(
                f"{listing(amounts)} are numbers that act together, so neither has points of its "
                "own. Group one of them, or work out their joint term as a new column"
            )
        name = amounts[0] if amounts else max(group, key=lambda name: grids[name][0].size)
        others = {other: grids[other][0] for other in group if other != name}
        if math.prod(grid.size for grid in others.values()) > MOST_LINES:
            raise NoPoints(f"the interactions of {listing(group)} need over {MOST_LINES} lines")
        grid, is_listed = grids[name]
        for setting in product(*others.values()):
            fixed = dict(zip(others, setting, strict=True))
            along = partial(effect, terms, name, fixed)
            if not np.isfinite(along(grid)).all():
                raise NoPoints(f"a term is undefined for some values of {listing([name])}")
            when = {other: _named(columns.levels.get(other), at) for other, at in fixed.items()}
            fits = [~np.isnan(values[name]), *(values[other] == at for other, at in fixed.items())]
            levels, applies = columns.levels.get(name), np.all(fits, axis=0)
            yield Line(name, when, levels, grid, is_listed, along, values[name], applies)

    parts = [part for group in groups if (part := Part(tuple(lines(group)))).span > 1e-12]
    if not parts:
        raise NoPoints("it gives everyone the same prediction")
    if sum(len(part.lines) for part in parts) > MOST_LINES:
        raise NoPoints(f"it would need more than {MOST_LINES} lines, too many to add up by hand")
    return parts


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`; of several, the most central."""
    if low <= 0 <= high:
        return 0.0
    middle, top = (low + high) / 2, math.ceil(math.log10(max(abs(low), abs(high))))
    steps = (factor * 10.0**power for power in range(top, top - 12, -1) for factor in (1, 0.5))
    found = (tidy(round(middle / step) * step) for step in steps)
    return next((number for number in found if low <= number <= high), tidy(high))


def tidy(number: float) -> float:
    """Without the dust of binary arithmetic."""
    return float(f"{number:.12g}")


def _named(levels: tuple[str, ...] | None, value: float) -> Value:
    return tidy(value) if levels is None else levels[int(value)]


def _joined(terms: Sequence[Sequence[str]], order: Sequence[str]) -> list[list[str]]:
    """The sets of columns that some chain of terms links."""
    group: dict[str, set[str]] = {}
    for columns in terms:
        together = {other for name in columns for other in group.get(name, {name})}
        group |= dict.fromkeys(together, together)
    found = (tuple(sorted(group[name], key=order.index)) for name in order if name in group)
    return [list(names) for names in dict.fromkeys(found)]


def _grid(name: str, values: Floats, levels: tuple[str, ...] | None) -> tuple[Floats, bool]:
    """A number's range ends at round values, and stops short of far outliers."""
    if levels is not None:
        if len(levels) > _MOST_LEVELS:
            raise NoPoints(f"{listing([name])} has more than {_MOST_LEVELS} levels")
        return np.arange(len(levels), dtype=float), True
    known = np.sort(values[~np.isnan(values)])
    if (distinct := np.unique(known)).size <= _FEW_VALUES:
        return distinct, True
    tail = int(_TAIL * known.size)
    low, high = known[[tail, -1 - tail]] if known[tail] < known[-1 - tail] else known[[0, -1]]
    slack = (high - low) / 10
    low = roundest(max(known[0], low - slack), low)
    high = roundest(high, min(known[-1], high + slack))
    inside = distinct[(distinct > low) & (distinct < high)]
    even = np.linspace(low, high, _GRID_POINTS + 1)
    even = even if (distinct % 1).any() else even.round()
    grid = np.r_[even, inside[:: 1 + inside.size // _GRID_POINTS]]
    return np.unique(list(map(tidy, grid))), False
