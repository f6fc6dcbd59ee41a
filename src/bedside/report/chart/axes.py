"""One panel of a chart, as its figure describes it. `frame.py` sets it on the page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats
from bedside.report.chart.axis import Axis, AxisScale
from bedside.report.chart.colours import WHITE, to_hex
from bedside.report.chart.legend import Legend
from bedside.report.chart.lettering import Text, TextStyle
from bedside.report.chart.marks import Mark, Pen, Style, between, between_gaps, stepped
from bedside.report.chart.shapes import joined, rectangles, segments
from bedside.report.chart.ticks import as_numbers

Which = Literal["x", "y", "both"]
Limits = Sequence[float | None] | Floats
# More cells than this, down and across, are finer than a page shows.
_MOST_CELLS = 400, 1200
_ARROWHEAD = 0.075


@dataclass(frozen=True)
class Note:
    text: Text
    x: float
    y: float | None
    """None is the top of the frame."""
    offset: tuple[float, float]


class Axes:
    def __init__(self, across: AxisScale | None = None, up: AxisScale | None = None) -> None:
        self.xaxis = Axis(across or AxisScale(), Text("", 8, ha="center", va="top"))
        self.yaxis = Axis(up or AxisScale(), Text("", 8, ha="right", va="center_baseline"))
        self.marks: list[Mark] = []
        self.notes: list[Note] = []
        self.title, self.title_pad = Text(""), 0.0
        self.own_legend: Legend | None = None
        self.is_visible, self.is_to_scale = True, False

    def plot(
        self,
        x: ArrayLike,
        y: ArrayLike,
        form: str = "-",
        marked: slice | None = None,
        **style: Unpack[Style],
    ) -> None:
        """`form` is a marker, a line's style or both, as in "o", "--" and "o-"."""
        marker = form.rstrip("-:")
        pen = replace(Pen(marker=marker, linestyle=form.removeprefix(marker)), **style)
        points = np.column_stack([as_numbers(x), as_numbers(y)])
        self._add(Mark(points, pen, marked=marked))
        if not pen.marker and (lone := between_gaps(points)).size:
            dot = replace(pen, marker="o", markersize=pen.linewidth, linestyle="", label="")
            self._add(Mark(lone, dot))

    def fill(self, points: Floats, **style: Unpack[Style]) -> None:
        self._add(Mark(points, replace(Pen(is_area=True, zorder=1), **style)))

    def arrow(self, route: Floats, wing: float, **style: Unpack[Style]) -> None:
        """On a sheet. Its head stands out by `wing` to either side."""
        heading = (step := route[-1] - route[-2]) / np.hypot(*step)
        neck, aside = route[-1] - _ARROWHEAD * heading, wing * heading[::-1] * (-1, 1)
        pen = Pen(**style)
        self._add(Mark(np.vstack([route[:-1], neck]), pen))
        head = np.array([route[-1], neck + aside, neck - aside])
        self.fill(head, color=pen.color)

    def fill_between(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Unpack[Style]
    ) -> None:
        upper, lower = (np.column_stack([as_numbers(x), as_numbers(y)]) for y in (high, low))
        self.fill(joined(between(upper, lower)), **style)

    def vlines(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Unpack[Style]) -> None:
        self._add(Mark(segments(*map(as_numbers, (x, low, x, high))), Pen(**style), is_range=True))

    def hlines(self, y: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Unpack[Style]) -> None:
        self._add(Mark(segments(*map(as_numbers, (low, y, high, y))), Pen(**style), is_range=True))

    def axhline(self, y: ArrayLike, **style: Unpack[Style]) -> None:
        self._add(Mark(segments(0, y, 1, y), Pen(**style), spans=0))

    def axvline(self, x: ArrayLike, **style: Unpack[Style]) -> None:
        self._add(Mark(segments(as_numbers(x), 0, as_numbers(x), 1), Pen(**style), spans=1))

    def axhspan(self, low: float, high: float, **style: Unpack[Style]) -> None:
        self._add(Mark(rectangles(0, low, 1, high), replace(Pen(True, zorder=1), **style), spans=0))

    def axvspan(self, low: float, high: float, **style: Unpack[Style]) -> None:
        self._add(Mark(rectangles(low, 0, high, 1), replace(Pen(True, zorder=1), **style), spans=1))

    def stairs(
        self,
        heights: ArrayLike,
        edges: ArrayLike,
        baseline: Floats | None = None,
        fill: bool = False,
        **style: Unpack[Style],
    ) -> None:
        sides, tops = as_numbers(edges), as_numbers(heights)
        upper = stepped(sides, tops)
        lower = stepped(sides, np.zeros(tops.size) if baseline is None else baseline)
        if baseline is None:
            self.yaxis.scale.stops.append(0)
        if fill:
            self.fill(joined(between(upper, lower)), **style)
        else:
            line = np.vstack([lower[:1], upper, lower[-1:]])
            self._add(Mark(line, replace(Pen(linewidth=1, zorder=1), **style)))

    def bar(self, x: ArrayLike, heights: ArrayLike, width: float, **style: Unpack[Style]) -> None:
        middles = as_numbers(x)
        self.yaxis.scale.stops.append(0)
        self.fill(rectangles(middles - width / 2, 0, middles + width / 2, heights), **style)

    def barh(
        self,
        y: ArrayLike,
        widths: ArrayLike,
        height: float = 0.8,
        left: ArrayLike = 0,
        **style: Unpack[Style],
    ) -> None:
        middles, right = as_numbers(y), as_numbers(left) + as_numbers(widths)
        self.xaxis.scale.stops.append(0)
        self.fill(rectangles(left, middles - height / 2, right, middles + height / 2), **style)

    def cells(
        self,
        colours: Floats,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        gap: float = 0,
    ) -> None:
        """`colours` is rows by columns by red, green and blue.

        The edges are by default halfway between whole numbers. `gap` is in points.
        """
        x = np.arange(colours.shape[1] + 1) - 0.5 if x is None else x
        y = np.arange(colours.shape[0] + 1) - 0.5 if y is None else y
        down, across = (
            np.unique(np.linspace(0, count, most + 1).astype(int))
            for count, most in zip(colours.shape, _MOST_CELLS, strict=False)
        )
        xs, ys = as_numbers(x)[across], as_numbers(y)[down]
        colours = colours[down[:-1]][:, across[:-1]]
        codes = np.rint(255 * colours) @ [65536, 256, 1]
        # Neighbours of one colour in a row are one rectangle, and each colour is one outline.
        rows, starts = np.nonzero(np.diff(codes, prepend=-1))
        stops = np.where(np.roll(starts, -1) > 0, np.roll(starts, -1), codes.shape[1])
        for code in np.unique(codes):
            own = codes[rows, starts] == code
            row, start, stop = rows[own], starts[own], stops[own]
            pen = Pen(True, to_hex(colours[row[0], start[0]]), zorder=0, is_crisp=True)
            self._add(Mark(rectangles(xs[start], ys[row], xs[stop], ys[row + 1]), pen))
        if gap:
            self.vlines(xs, ys[0], ys[-1], color=WHITE, linewidth=gap)
            self.hlines(ys, xs[0], xs[-1], color=WHITE, linewidth=gap)
        self.xaxis.scale.stops += xs[[0, -1]].tolist()
        self.yaxis.scale.stops += ys[[0, -1]].tolist()

    def _add(self, mark: Mark) -> None:
        self.marks.append(mark)
        for direction, axis in enumerate((self.xaxis, self.yaxis)):
            if direction != mark.spans:
                axis.scale.include(mark.points[:, direction])

    def text(
        self,
        x: float,
        y: float | None,
        text: str,
        offset: tuple[float, float] = (0, 0),
        **style: Unpack[TextStyle],
    ) -> None:
        """`offset` is in points. A `y` of None is the top of the frame."""
        self.notes.append(Note(Text(text, **style), x, y, offset))

    @property
    def keys(self) -> list[Pen]:
        return [mark.pen for mark in self.marks if mark.pen.label]

    def legend(
        self, keys: Sequence[Pen] | None = None, loc: str = "best", ncols: int = 1, title: str = ""
    ) -> None:
        if keys := self.keys if keys is None else keys:
            self.own_legend = Legend(keys, loc, ncols, title)

    def set(
        self,
        *,
        xlim: Limits | None = None,
        ylim: Limits | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        xticks: ArrayLike | None = None,
        yticks: ArrayLike | None = None,
        xscale: Literal["log"] | None = None,
        yscale: Literal["log"] | None = None,
        title: str | None = None,
    ) -> None:
        for axis, limits, label, ticks, scale in (
            (self.xaxis, xlim, xlabel, xticks, xscale),
            (self.yaxis, ylim, ylabel, yticks, yscale),
        ):
            axis.scale.is_log |= scale == "log"
            if limits is not None:
                axis.scale.fix(*limits)
            if label is not None:
                axis.title = label
            if ticks is not None:
                axis.set_ticks(ticks, None)
        if title is not None:
            self.set_title(title)

    def set_title(self, text: str, size: float = 9.5, pad: float = 6) -> None:
        self.title, self.title_pad = Text(text, size), pad

    def set_xlabel(self, text: str) -> None:
        self.xaxis.title = text

    def set_ylabel(self, text: str) -> None:
        self.yaxis.title = text

    def get_xlim(self) -> tuple[float, float]:
        return self.xaxis.scale.limits()

    def get_ylim(self) -> tuple[float, float]:
        return self.yaxis.scale.limits()

    def set_xlim(self, left: float | None = None, right: float | None = None) -> None:
        self.xaxis.scale.fix(left, right)

    def set_ylim(self, bottom: float | None = None, top: float | None = None) -> None:
        self.yaxis.scale.fix(bottom, top)

    def set_xticks(
        self, values: ArrayLike, labels: Iterable[str] | None = None, **style: Any
    ) -> None:
        self.xaxis.set_ticks(values, labels)
        self.xaxis.lettering = replace(self.xaxis.lettering, **style)

    def set_yticks(
        self, values: ArrayLike, labels: Iterable[str] | None = None, **style: Any
    ) -> None:
        self.yaxis.set_ticks(values, labels)
        self.yaxis.lettering = replace(self.yaxis.lettering, **style)

    def locator_params(
        self, axis: Which = "both", nbins: int | None = None, integer: bool | None = None
    ) -> None:
        for scale in (each.scale for each in self._chosen(axis)):
            scale.most_steps = nbins or scale.most_steps
            scale.is_whole = scale.is_whole if integer is None else integer

    def tick_params(
        self, axis: Which = "both", length: float | None = None, labelsize: float | None = None
    ) -> None:
        for each in self._chosen(axis):
            each.tick_length = each.tick_length if length is None else length
            each.lettering.size = labelsize or each.lettering.size

    def grid(self, axis: Which) -> None:
        for each in self._chosen(axis):
            each.has_grid = True

    def hide_lines(self, axis: Which = "both") -> None:
        for each in self._chosen(axis):
            each.has_line = False

    def set_axis_off(self) -> None:
        self.hide_lines()
        self.set(xticks=[], yticks=[])

    def remove(self) -> None:
        self.is_visible = False

    def _chosen(self, which: Which) -> list[Axis]:
        return {"x": [self.xaxis], "y": [self.yaxis], "both": [self.xaxis, self.yaxis]}[which]
