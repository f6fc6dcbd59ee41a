"""What an equation says of two patients who differ in one column."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import stdtr, stdtrit

from bedside.arrays import Floats
from bedside.fitted.features import Features
from bedside.learners.equation import Equation
from bedside.metrics.estimate import Estimate
from bedside.unrecorded import Extensible

Value = float | str
"""A number, or a category's level."""

_FEW_VALUES = 10
_MOST_SETTINGS = 9
_MOST_LINES = 6
_MOST_LEVELS_DRAWN = 12
_GRID_POINTS = 61


@dataclass(frozen=True)
class Contrast(Extensible):
    """A patient whose `column` is `value`, less one whose `column` is `reference`.

    Its particular is the ratio, if the kind has one: `odds_ratio` or `hazard_ratio`.
    """

    column: str
    value: Value
    reference: Value
    at: dict[str, Value]
    """The values, for both patients, of the columns that this one interacts with."""
    difference: Estimate
    p: float


@dataclass(frozen=True, eq=False)
class ContrastCurves:
    """Differences from the reference patient, along one column, for each value of a `modifier`."""

    column: str
    values: tuple[Value, ...]
    modifier: str | None
    lines: dict[Value, Floats]
    """By point: the difference, and the ends of its interval."""


class Contrasts:
    """They need only the equation's coefficients and their covariance, which may be pooled ones.

    Numbers are held at their median in `features`, and categories at their reference level.
    """

    def __init__(self, equation: Equation, features: Features, strata: Collection[str] = ()):
        self._equation, self._encoding, self._strata = equation, equation.written, strata
        columns = self._encoding.columns
        self._levels = columns.levels
        numbers = zip(columns.names, columns.values_of(features).T, strict=True)
        self._known = {name: values[~np.isnan(values)] for name, values in numbers}
        self._quartiles = {
            name: _quartiles(known)
            for name, known in self._known.items()
            if name not in self._levels
        }
        self.reference: dict[str, Value] = {
            name: self._levels[name][0] if name in self._levels else self._quartiles[name][1]
            for name in columns.names
            if self._levels.get(name) != ()
        }
        self._subjects = [name for name in self.reference if name not in strata]

    @np.errstate(over="ignore")
    def listed(self, ratio_key: str | None) -> Iterator[Contrast]:
        """Of each number's upper quartile with its lower, and each level with the reference."""
        pairs = [
            (column, value, choices[0], at)
            for column in self._subjects
            for choices in [self._levels.get(column) or self._quartiles[column][::2]]
            for value in choices[1:]
            for at in self._settings(column)
            if value != choices[0]
        ]
        found = self._differences(
            [{**at, column: value} for column, value, _, at in pairs],
            [{**at, column: reference} for column, _, reference, at in pairs],
        )
        for pair, (*bounds, p) in zip(pairs, found.tolist(), strict=True):
            ratio = {ratio_key: Estimate(*np.exp(bounds))} if ratio_key else {}
            yield Contrast(*pair, Estimate(*bounds), p, particulars=ratio)

    def curves(self) -> Iterator[ContrastCurves]:
        """An interaction is drawn along each column that has many values, or else along one."""
        grids = {column: self._grid(column) for column in self._subjects}
        order = sorted(grids, key=lambda column: -len(grids[column]))
        for rank, column in enumerate(order):
            modifiers = self._modifiers(column)
            drawn = order[:rank] if len(grids[column]) < _GRID_POINTS else []
            for modifier in [name for name in modifiers if name not in drawn]:
                lines = {
                    value: self._line(column, grids[column], {modifier: value})
                    for value in self._usual_values(modifier)[:_MOST_LINES]
                }
                yield ContrastCurves(column, grids[column], modifier, lines)
            if not modifiers and len(grids[column]) > 1:
                line = self._line(column, grids[column], {})
                yield ContrastCurves(column, grids[column], None, {"": line})

    def _line(self, column: str, grid: tuple[Value, ...], at: dict[str, Value]) -> Floats:
        # Strata have no ratio to each other, so each has a reference patient of its own.
        own = {name: value for name, value in at.items() if name in self._strata}
        return self._differences([{**at, column: value} for value in grid], [own])[:, :3]

    def _grid(self, column: str) -> tuple[Value, ...]:
        if column in self._levels:
            return self._levels[column][:_MOST_LEVELS_DRAWN]
        known = self._known[column]
        if (distinct := np.unique(known)).size <= _FEW_VALUES:
            return tuple(distinct.tolist())
        low, high = np.quantile(known, [0.025, 0.975])
        ends = (low, high) if low < high else distinct[[0, -1]]
        return tuple(np.linspace(ends[0], ends[1], _GRID_POINTS).tolist())

    def _modifiers(self, column: str) -> list[str]:
        shared = (term.columns for term in self._encoding.terms if column in term.columns)
        return list(dict.fromkeys(name for names in shared for name in names if name != column))

    def _usual_values(self, column: str) -> tuple[Value, ...]:
        return self._levels.get(column) or tuple(dict.fromkeys(self._quartiles[column]))

    def _settings(self, column: str) -> list[dict[str, Value]]:
        """Every combination of its modifiers' usual values or, if those are many, one at a time."""
        values = {name: self._usual_values(name) for name in self._modifiers(column)}
        if math.prod(map(len, values.values())) <= _MOST_SETTINGS:
            return [dict(zip(values, each, strict=True)) for each in product(*values.values())]
        held = {name: self.reference[name] for name in values}
        others = (
            held | {name: value}
            for name, own in values.items()
            for value in own
            if value != held[name]
        )
        return [held, *others][: 2 * _MOST_SETTINGS]

    def _terms(self, patients: list[dict[str, Value]]) -> Floats:
        names = self._encoding.columns.names
        values = np.tile(self._coded(self.reference), (len(patients), 1))
        for row, patient in enumerate(patients):
            own = self._coded(patient)
            np.copyto(values[row], own, where=~np.isnan(own))
        return np.asarray(self._encoding.matrix(Features(names, values, self._levels)))

    def _coded(self, patient: Mapping[str, Value]) -> Floats:
        names = self._encoding.columns.names
        codes = np.full(len(names), np.nan)
        for name, value in patient.items():
            is_level = isinstance(value, str)
            codes[names.index(name)] = self._levels[name].index(str(value)) if is_level else value
        return codes

    def _differences(
        self, patients: list[dict[str, Value]], references: list[dict[str, Value]]
    ) -> Floats:
        """By patient: the difference, the ends of its interval, and p."""
        equation, own = self._equation, slice(self._equation.intercepts, None)
        change = self._terms(patients) - self._terms(references)
        difference, error = change @ equation.values[own], np.full(len(change), np.nan)
        if equation.covariance is not None and equation.se is not None:
            variance = np.sum(change @ equation.covariance[own, own] * change, axis=1)
            error = np.sqrt(np.maximum(variance, 0))
            difference[change[:, np.isnan(equation.se[own])].any(axis=1)] = np.nan
        df: Floats | float = equation.df
        if equation.pooled:
            sums = equation.pooled.of_sums(np.pad(change, ((0, 0), (equation.intercepts, 0))))
            df = np.nan_to_num(sums.df, nan=equation.df)
        margin = stdtrit(df, 0.975) * error
        p = 2 * stdtr(df, -np.abs(difference) / np.where(error > 0, error, np.nan))
        return np.c_[difference, difference - margin, difference + margin, p]


def _quartiles(known: Floats) -> tuple[float, ...]:
    """Where ties leave no room between the quartiles, wider quantiles stand in for them."""
    if not known.size:
        return (0.0, 0.0, 0.0)
    is_coarse = np.unique(known).size <= _FEW_VALUES
    for tail in (0.25, 0.05, 0.0):
        found = np.quantile(known, [tail, 0.5, 1 - tail], method="lower" if is_coarse else "linear")
        if found[0] < found[2]:
            break
    return tuple(found.tolist())
