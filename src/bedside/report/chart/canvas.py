"""A whole chart: a grid of panels, with margins that just hold their text."""

from collections.abc import Sequence

import numpy as np

from bedside.arrays import Floats
from bedside.report.chart.axes import Axes
from bedside.report.chart.axis import AxisScale
from bedside.report.chart.frame import Frame
from bedside.report.chart.legend import Legend
from bedside.report.chart.lettering import Text
from bedside.report.chart.marks import Pen
from bedside.report.chart.shapes import Box, Shape

POINTS_IN_INCH = 72
_PAD, _GUTTER = 3.0, 3.0
# Margins change the ticks, whose labels change the margins, but hardly a third time.
_PASSES = 2


class Canvas:
    def __init__(self, inches: tuple[float, float], is_for_phone: bool = False) -> None:
        self.inches, self.is_for_phone = inches, is_for_phone
        self.box = Box(0, 0, POINTS_IN_INCH * inches[0], POINTS_IN_INCH * inches[1])
        self.panels: dict[tuple[int, int], Axes] = {}
        self._widths, self._heights = np.ones(1), np.ones(1)
        self._legend: Legend | None = None
        self._side_title = ""
        self._is_sheet = False

    def subplots(
        self,
        rows: int = 1,
        columns: int = 1,
        *,
        sharex: bool = False,
        sharey: bool = False,
        width_ratios: Sequence[float] | None = None,
        height_ratios: Sequence[float] | None = None,
    ) -> list[Axes]:
        """Row by row. Of panels that share an axis, only the outer ones label it."""
        self._widths = np.array(width_ratios or [1] * columns, float)
        self._heights = np.array(height_ratios or [1] * rows, float)
        across, up = AxisScale() if sharex else None, AxisScale() if sharey else None
        for row, column in np.ndindex(rows, columns):
            axes = self.panels[row, column] = Axes(across, up)
            axes.xaxis.has_labels = not sharex or row == rows - 1
            axes.yaxis.has_labels = not sharey or column == 0
        return list(self.panels.values())

    def subplot(self) -> Axes:
        return self.subplots()[0]

    def wrapped(self, count: int, columns: int, *, sharey: bool = False) -> list[Axes]:
        """So many panels, in as many rows as they need."""
        panels = self.subplots(-(-count // columns), columns, sharey=sharey)
        for spare in panels[count:]:
            spare.remove()
        return panels[:count]

    def sheet(self) -> Axes:
        """A panel that is the whole canvas, in inches and without axes."""
        axes, self._is_sheet = self.subplot(), True
        axes.set(xlim=(0, self.inches[0]), ylim=(0, self.inches[1]))
        axes.set_axis_off()
        return axes

    def legend(
        self, keys: Sequence[Pen] | None = None, *, loc: str, ncols: int = 1, title: str = ""
    ) -> None:
        """Outside the panels. By default it has the labelled marks of them all, each once."""
        if keys is None:
            keys = list(dict.fromkeys(key for axes in self.panels.values() for key in axes.keys))
        if keys:
            self._legend = Legend(keys, loc, ncols, title).within(self.box.width)

    def supylabel(self, text: str) -> None:
        self._side_title = text

    def shapes(self) -> list[Shape]:
        room, around = self._room()
        shown = {place: axes for place, axes in self.panels.items() if axes.is_visible}
        # Before and after each column, from the left, and each row, from the top.
        sides, ends = np.zeros((self._widths.size, 2)), np.zeros((self._heights.size, 2))
        for _ in range(0 if self._is_sheet else _PASSES):
            boxes = self._boxes(room, sides, ends)
            sides, ends = np.full_like(sides, _PAD), np.full_like(ends, _PAD)
            for (row, column), axes in shown.items():
                box = boxes[row, column]
                reach = Frame(axes, box).reach.grown(_PAD)
                sides[column] = np.maximum(sides[column], (box[0] - reach[0], reach[2] - box[2]))
                ends[row] = np.maximum(ends[row], (reach[3] - box[3], box[1] - reach[1]))
            sides[1:, 0] += 2 * _GUTTER
            ends[1:, 0] += _GUTTER
        boxes = self._boxes(room, sides, ends)
        frames = (Frame(axes, boxes[place]) for place, axes in shown.items())
        return [*(shape for frame in frames for shape in frame.shapes()), *around]

    def _room(self) -> tuple[Box, list[Shape]]:
        """What is left for the panels, and the shapes around it."""
        (left, bottom, right, top), around = self.box, list[Shape]()
        if self._legend:
            around += self._legend.shapes(self.box)
            taken, side = self._legend.box(self.box), self._legend.loc.split()[0]
            top = taken.bottom + _PAD if side == "upper" else top
            bottom = taken.top - _PAD if side == "lower" else bottom
            right = taken.left if side == "center" else right
        if self._side_title:
            title = Text(self._side_title, ha="center", va="top", rotation=90)
            title.rotation_mode = "anchor"
            around += title.shapes(_PAD, (bottom + top) / 2)
            left = title.box(_PAD).right + _PAD
        return Box(left, bottom, right, top), around

    def _boxes(self, room: Box, sides: Floats, ends: Floats) -> dict[tuple[int, int], Box]:
        across = (room.left + _share_out(room.width, self._widths, sides)).tolist()
        down = (room.top - _share_out(room.height, self._heights, ends)).tolist()
        return {
            (row, column): Box(left, bottom, right, top)
            for row, (top, bottom) in enumerate(down)
            for column, (left, right) in enumerate(across)
        }


def _share_out(length: float, ratios: Floats, margins: Floats) -> Floats:
    """Where each panel starts and ends. Text that needs nearly all the length does not get it."""
    margins = margins * min(1.0, 0.85 * length / max(margins.sum(), 1))
    lengths = (length - margins.sum()) * ratios / ratios.sum()
    ends = np.cumsum(lengths + margins.sum(axis=1)) - margins[:, 1]
    return np.column_stack([ends - lengths, ends])
