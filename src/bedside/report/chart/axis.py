"""One direction of a panel: its range and ticks, which panels may share, and their look."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats
from bedside.report.chart import ticks
from bedside.report.chart.lettering import Text

# Formats lose their precision further from the page than this many frames.
_FURTHEST = 1e5
_LEAST_ON_LOG = 1e-150


@dataclass
class AxisScale:
    is_log: bool = False
    margin: float = 0.05
    fixed: tuple[float, float] | None = None
    least: float = math.inf
    least_positive: float = math.inf
    greatest: float = -math.inf
    stops: list[float] = field(default_factory=list)
    """Values that the margin does not pass, such as the foot of a bar."""
    ticks: list[float] | None = None
    labels: list[str] | None = None
    formatter: Callable[[float], str] | None = None
    most_steps: int | None = None
    is_whole: bool = False
    is_dated: bool = False

    def include(self, values: Floats) -> None:
        if (known := values[np.isfinite(values)]).size:
            self.least = min(self.least, float(known.min()))
            self.greatest = max(self.greatest, float(known.max()))
            self.least_positive = float(known.min(where=known > 0, initial=self.least_positive))

    def limits(self) -> tuple[float, float]:
        if self.fixed and not (self.is_log and min(self.fixed) <= 0):
            return self.fixed
        if self.is_log:
            known = self.least_positive <= self.greatest
            ends = (self.least_positive, self.greatest) if known else (1, 10)
            low, high = map(math.log, _apart(*(max(end, _LEAST_ON_LOG) for end in ends)))
            room = self.margin * (high - low)
            return math.exp(low - room), math.exp(high + room)
        low, high = _apart(self.least, self.greatest) if self.least <= self.greatest else (0, 1)
        room, near = self.margin * (high - low), 1e-5 * (high - low)
        low = max([low - room, *(stop for stop in self.stops if stop <= low + near)])
        high = min([high + room, *(stop for stop in self.stops if stop >= high - near)])
        return min([low, *(self.ticks or ())]), max([high, *(self.ticks or ())])

    def fix(self, start: float | None, end: float | None) -> None:
        """An end that is None, or not finite, stays where it is."""
        first, second = (
            float(new) if new is not None and math.isfinite(new) else old
            for new, old in zip((start, end), self.limits(), strict=True)
        )
        self.fixed = _apart(first, second)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies."""
        (start, end), numbers = self.limits(), np.asarray(values, float)
        if self.is_log:
            start, end, numbers = math.log(start), math.log(end), np.log(numbers.clip(1e-300))
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        return ((numbers - start) / (end - start)).clip(-_FURTHEST, _FURTHEST)

    def marks(self, room: int) -> tuple[list[float], list[str], str]:
        """Ticks in at most `room` steps unless told otherwise, their labels, and a footnote."""
        low, high = sorted(self.limits())
        most = self.most_steps or min(max(room, 1), 9)
        if self.ticks is not None:
            values = self.ticks
        elif self.is_dated:
            return ticks.round_dates(low, high, max(most, 5))
        elif self.is_log:
            values = ticks.round_ratios(low, high, most)
        else:
            values = ticks.round_numbers(low, high, most, self.is_whole)
        if self.labels is not None:
            return values, self.labels, ""
        labels = map(self.formatter, values) if self.formatter else ticks.number_labels(values)
        return values, list(labels), ""


def _apart(start: float, end: float) -> tuple[float, float]:
    """Ends that differ by rounding alone count as equal: no label could tell them apart."""
    if abs(end - start) > 1e-9 * max(abs(start), abs(end), 1e-200):
        return start, end
    room = 0.05 * (abs(start) if abs(start) > 1e-200 else 1)
    return start - room, end + room


@dataclass
class Axis:
    scale: AxisScale
    lettering: Text
    """The look of the ticks' labels."""
    title: str = ""
    tick_length: float = 3.5
    pad: float = 3.5
    has_line: bool = True
    has_labels: bool = True
    has_footnote: bool = True
    has_grid: bool = False
    is_on_top: bool = False
    emphasis: dict[int, dict[str, Any]] = field(default_factory=dict)
    """What differs in the lettering of single ticks, by their places."""

    def set_major_formatter(self, formatter: Callable[[float], str]) -> None:
        self.scale.formatter, self.scale.labels = formatter, None

    def set_ticks(self, values: ArrayLike, labels: Iterable[str] | None) -> None:
        scale = self.scale
        scale.ticks = ticks.as_numbers(values).tolist()
        scale.labels = None if labels is None else list(labels)
        if scale.fixed:
            reach = min([*scale.fixed, *scale.ticks]), max([*scale.fixed, *scale.ticks])
            scale.fixed = reach if scale.fixed[0] < scale.fixed[1] else reach[::-1]
