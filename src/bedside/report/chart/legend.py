"""A legend: the pens that have labels, in columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.report.chart.lettering import ACROSS, Text
from bedside.report.chart.marks import Pen
from bedside.report.chart.shapes import Box, Shape, rectangles

_SIZE = 8
# In points: around it all, between rows, between columns, and from a key to its label.
_BORDER, _LEADING, _GUTTER, _GAP = 7.2, 4.0, 16.0, 6.4
_UP = {"lower": 0.0, "center": 0.5, "upper": 1.0}


@dataclass(frozen=True)
class Legend:
    keys: Sequence[Pen]
    loc: str
    """Such as "upper left" or "center right"."""
    ncols: int = 1
    title: str = ""

    def within(self, width: float) -> "Legend":
        """With fewer columns, if that is what it takes."""
        if self.ncols > 1 and self.size()[0] > width:
            return replace(self, ncols=self.ncols - 1).within(width)
        return self

    def size(self) -> tuple[float, float]:
        placed = list(self._entries())
        width = max(x + text.box().width for _, text, x, _ in placed)
        height = max(text.box().height - y for _, text, _, y in placed)
        return width + 2 * _BORDER, height + 2 * _BORDER

    def box(self, frame: Box) -> Box:
        (up, across), (width, height) = self.loc.split(), self.size()
        left = frame.left + ACROSS[across] * (frame.width - width)
        bottom = frame.bottom + _UP[up] * (frame.height - height)
        return Box(left, bottom, left + width, bottom + height)

    def shapes(self, frame: Box) -> Iterator[Shape]:
        box = self.box(frame).grown(-_BORDER)
        for pen, text, across, up in self._entries():
            x, y = box.left + across, box.top + up
            yield from text.shapes(x, y)
            if pen:
                left, right, middle = x - _GAP - self._key, x - _GAP, y - 0.41 * _SIZE
                if pen.is_area:
                    yield from pen.outlines(rectangles(left, middle - 2.8, right, middle + 2.8))
                else:
                    line = np.linspace([left, middle], [right, middle], 3)
                    yield from pen.outlines(line, marked=slice(1, 2))

    @property
    def _key(self) -> float:
        return 11.0 if all(pen.is_area for pen in self.keys) else 16.0

    def _entries(self) -> Iterator[tuple[Pen | None, Text, float, float]]:
        """Each text, and its upper left corner from that of the first."""
        left = top = 0.0
        if self.title:
            yield None, (title := Text(self.title, _SIZE, va="top")), left, top
            top -= title.box().height + _LEADING
        for column in np.array_split(range(len(self.keys)), min(self.ncols, len(self.keys))):
            x, y = left + self._key + _GAP, top
            for pen in (self.keys[place] for place in column):
                yield pen, (text := Text(pen.label, _SIZE, va="top")), x, y
                y -= text.box().height + _LEADING
                left = max(left, x + text.box().width + _GUTTER)
