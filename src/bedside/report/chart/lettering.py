"""Text, measured and set as lines."""

import math
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, TypedDict

from PIL import ImageFont

from bedside.report.chart.colours import BLACK
from bedside.report.chart.shapes import Box, Outline, Shape, TextLine, rounded

# In ems: above and below the baseline, and from one line to the next.
_ASCENT, _DESCENT, _PITCH = 0.76, 0.22, 1.2
_UNITS_IN_EM = 2048
ACROSS = {"left": 0.0, "center": 0.5, "right": 1.0}


@dataclass(frozen=True)
class Badge:
    """A box with round corners behind a text."""

    fill: str
    edge: str
    linewidth: float = 1.0
    is_circle: bool = False


class TextStyle(TypedDict, total=False):
    size: float
    color: str
    bold: bool
    ha: str
    va: str
    """One of "top", "center", "center_baseline", "baseline" or "bottom"."""
    rotation: float
    rotation_mode: Literal["default", "anchor"]
    badge: Badge


@dataclass
class Text:
    text: str
    size: float = 9
    color: str = BLACK
    bold: bool = False
    ha: str = "left"
    va: str = "baseline"
    rotation: float = 0
    rotation_mode: str = "default"
    """With "anchor" it is aligned and then turned, and otherwise turned and then aligned."""
    badge: Badge | None = None

    def box(self, x: float = 0, y: float = 0) -> Box:
        return self._placed(x, y)[0]

    def shapes(self, x: float, y: float) -> list[Shape]:
        box, x, y, top = self._placed(x, y)
        sine, cosine = self._turn
        shapes: list[Shape] = [] if self.badge is None else [self._behind(self.badge, box)]
        for number, line in enumerate(self.text.split("\n")):
            up = top - self.size * (_ASCENT + number * _PITCH)
            place = x - sine * up, y + cosine * up, ACROSS[self.ha]
            if line:
                shapes.append(
                    TextLine(line, *place, self.size, self.color, self.bold, self.rotation)
                )
        return shapes

    @property
    def _turn(self) -> tuple[float, float]:
        return math.sin(math.radians(self.rotation)), math.cos(math.radians(self.rotation))

    def _placed(self, x: float, y: float) -> tuple[Box, float, float, float]:
        """Its box, the point that it turns about, and how far its top is above that."""
        lines = self.text.split("\n")
        width = self.size * max(ems(line, self.bold) for line in lines)
        height = self.size * (_ASCENT + _DESCENT + _PITCH * (len(lines) - 1))
        left, top = -ACROSS[self.ha] * width, self._above(height)
        if not self.rotation:
            return Box(x + left, y + top - height, x + left + width, y + top), x, y, top
        sine, cosine = self._turn
        corners = [(a, b) for a in (left, left + width) for b in (top - height, top)]
        xs = [a * cosine - b * sine for a, b in corners]
        ys = [a * sine + b * cosine for a, b in corners]
        if self.rotation_mode == "default":
            x -= min(xs) + ACROSS[self.ha] * (max(xs) - min(xs))
            y -= max(ys) - self._above(max(ys) - min(ys))
        return Box(x + min(xs), y + min(ys), x + max(xs), y + max(ys)), x, y, top

    def _above(self, height: float) -> float:
        baseline = height - _DESCENT * self.size
        if self.va in ("baseline", "center_baseline"):
            return baseline if self.va == "baseline" else baseline / 2
        return height * {"top": 0, "center": 0.5, "bottom": 1}[self.va]

    def _behind(self, badge: Badge, box: Box) -> Outline:
        box = box.grown(radius := 0.35 * self.size)
        if badge.is_circle:
            x, y = (box.left + box.right) / 2, (box.bottom + box.top) / 2
            box = Box(x, y, x, y).grown(radius := max(box.width, box.height) / 2)
        return Outline(rounded(box, radius), badge.fill, badge.edge, badge.linewidth)


@lru_cache(maxsize=1024)
def ems(line: str, bold: bool) -> float:
    return sum(_advance(letter, bold) for letter in line)


@cache
def _advance(letter: str, bold: bool) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0  # In whichever font supplies it.
    return font(_UNITS_IN_EM, bold).getlength(letter) / _UNITS_IN_EM


@cache
def font(pixels: float, bold: bool) -> ImageFont.FreeTypeFont:
    """The DejaVu Sans that comes with matplotlib, found without the wait for importing that."""
    package = find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(path, pixels, layout_engine=ImageFont.Layout.BASIC)
