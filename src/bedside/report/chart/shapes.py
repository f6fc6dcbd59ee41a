"""All that a laid-out chart consists of, and so all that a format has to write."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.bottom - by, self.right + by, self.top + by)


def union(boxes: Iterable[Box]) -> Box:
    left, bottom, right, top = zip(*boxes, strict=True)
    return Box(min(left), min(bottom), max(right), max(top))


@dataclass(frozen=True)
class Outline:
    """Lines through `points`, which a row that is not finite parts. Filled ones are closed."""

    points: Floats
    fill: str | None = None
    stroke: str | None = None
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    alpha: float = 1.0
    clip: Box | None = None
    copies: Floats | None = None
    """Where to repeat it, as a marker whose `points` lie around zero."""
    is_crisp: bool = False
    """Without soft edges, which would show as seams between cells."""

    def pieces(self) -> Iterator[Floats]:
        breaks = np.flatnonzero(~np.isfinite(self.points).all(axis=1)).tolist()
        for before, after in zip([-1, *breaks], [*breaks, len(self.points)], strict=True):
            if after - before > 2:
                yield self.points[before + 1 : after]


@dataclass(frozen=True)
class TextLine:
    """One line of text, with `anchor` of its width before the point (x, y) of its baseline."""

    text: str
    x: float
    y: float
    anchor: float
    size: float
    colour: str
    is_bold: bool
    degrees: float


Shape = Outline | TextLine


def joined(pieces: Iterable[ArrayLike]) -> Floats:
    """Several lines as the points of one outline."""
    gap = np.full((1, 2), np.nan)
    return np.vstack([gap, *(part for piece in pieces for part in (piece, gap))])


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> Floats:
    return _interleaved(x0, y0, x1, y1)


def rectangles(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Floats:
    return _interleaved(left, bottom, right, bottom, right, top, left, top)


def _interleaved(*coordinates: ArrayLike) -> Floats:
    points = np.full((np.broadcast(*coordinates).size, len(coordinates) + 2), np.nan)
    for place, values in enumerate(coordinates):
        points[:, place] = values
    return points.reshape(-1, 2)


def polygon(sides: int, degrees: float = 0) -> Floats:
    """A regular one of radius 1, with its first corner in that direction."""
    angles = np.radians(degrees) + 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([np.cos(angles), np.sin(angles)])


def rounded(box: Box, radius: float) -> Floats:
    inner = box.grown(-radius)
    centres = rectangles(*inner)[[2, 3, 0, 1]]
    steps = 8 * np.arange(4)[:, None] + np.arange(9)
    return (centres[:, None] + radius * polygon(32)[steps % 32]).reshape(-1, 2)


def curve(start: Floats, pull: Floats, end: Floats, points: int) -> Floats:
    """A quadratic Bézier curve."""
    along = np.linspace(0, 1, points)[:, None]
    return (1 - along) ** 2 * start + 2 * along * (1 - along) * pull + along**2 * end
