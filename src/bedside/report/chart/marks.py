"""What is plotted, in the data's own units, and the pen that it is drawn with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from bedside.arrays import Floats
from bedside.report.chart.colours import BLUE
from bedside.report.chart.shapes import Box, Outline, polygon

Dashes = str | tuple[float, ...]
_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1.0, 1.65)}
_ARM = np.array([[3, -1], [3, 1], [1, 1]]) / 6
_PLUS = np.vstack([_ARM, _ARM[:, ::-1] * [-1, 1], -_ARM, _ARM[:, ::-1] * [1, -1]])
_TRIANGLE = np.array([[0, 1], [-1, -1], [1, -1]]) / 2
_MARKERS = {
    "o": polygon(24) / 2,
    ".": polygon(24) / 4,
    "s": polygon(4, 45) * 0.5**0.5,
    "D": polygon(4) * 0.5**0.5,
    "^": _TRIANGLE,
    "v": -_TRIANGLE,
    ">": _TRIANGLE[:, ::-1],
    "<": -_TRIANGLE[:, ::-1],
    "P": _PLUS,
    "X": _PLUS @ np.array([[0.75, 0.75], [-0.75, 0.75]]),
    "_": np.array([[-0.5, 0], [0.5, 0]]),
}


class Style(TypedDict, total=False):
    color: str
    edgecolor: str
    alpha: float
    linewidth: float
    linestyle: Dashes
    marker: str
    markersize: float
    markerfacecolor: str
    markeredgewidth: float
    label: str
    zorder: float
    clip_on: bool


@dataclass(frozen=True)
class Pen:
    is_area: bool = False
    color: str = BLUE
    edgecolor: str | None = None
    """Of an area or a marker. Without it an area has no edge."""
    alpha: float = 1.0
    linewidth: float = 1.5
    linestyle: Dashes = "-"
    """One of "-", "--", ":", "" for no line, or the lengths of dashes and gaps in line widths."""
    marker: str = ""
    markersize: float = 6.0
    markerfacecolor: str | None = None
    markeredgewidth: float = 1.0
    label: str = ""
    zorder: float = 2
    clip_on: bool = True
    is_crisp: bool = False

    def outlines(
        self, points: Floats, clip: Box | None = None, marked: slice = slice(None)
    ) -> Iterator[Outline]:
        width, alpha, clip = self.linewidth, self.alpha, clip if self.clip_on else None
        if self.is_area:
            edge = self.edgecolor if width else None
            yield Outline(points, self.color, edge, width, (), alpha, clip, None, self.is_crisp)
        elif self.linestyle and width:
            lengths = _DASHES[self.linestyle] if isinstance(self.linestyle, str) else self.linestyle
            dashes = tuple(width * length for length in lengths)
            yield Outline(points, None, self.color, width, dashes, alpha, clip)
        if self.marker:
            places = points[marked][np.isfinite(points[marked]).all(axis=1)]
            fill = self.markerfacecolor or self.color
            edge = (self.edgecolor or self.color) if self.markeredgewidth else None
            shape = self.markersize * _MARKERS[self.marker]
            yield Outline(shape, fill, edge, self.markeredgewidth, (), alpha, clip, places)


@dataclass(frozen=True)
class Mark:
    points: Floats
    pen: Pen
    spans: int | None = None
    """The coordinate, if any, that is a share of the frame and not in the data's units."""
    marked: slice | None = None
    """The points that get the pen's marker, if not all."""
    is_range: bool = False
    """An infinite end then runs off the frame. Elsewhere it is a gap."""


def swatch(label: str, color: str, edgecolor: str | None = None) -> Pen:
    """A legend's key for an area."""
    return Pen(True, color, edgecolor, linewidth=0.4, label=label)


def stepped(edges: Floats, heights: Floats) -> Floats:
    return np.column_stack([edges.repeat(2)[1:-1], heights.repeat(2)])


def between_gaps(points: Floats) -> Floats:
    """The points that have no neighbour to draw a line to."""
    known = np.pad(np.isfinite(points).all(axis=1), 1)
    return points[known[1:-1] & ~known[:-2] & ~known[2:]]


def between(upper: Floats, lower: Floats) -> Iterator[Floats]:
    """A ring for each stretch in which both lines are known."""
    known = np.isfinite(upper).all(axis=1) & np.isfinite(lower).all(axis=1)
    for start, stop in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2):
        yield np.vstack([upper[start:stop], lower[start:stop][::-1]])
