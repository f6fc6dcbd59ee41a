"""A panel set in a box on the page: its marks, its axes and the text around them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bedside.arrays import Floats
from bedside.report.chart.axes import Axes
from bedside.report.chart.axis import Axis
from bedside.report.chart.colours import BLACK
from bedside.report.chart.legend import Legend
from bedside.report.chart.lettering import Text
from bedside.report.chart.marks import Mark
from bedside.report.chart.shapes import Box, Outline, Shape, segments, union

_LINE, _GRID, _THIN, _TITLE_PAD = "#555555", "#E6E6E6", 0.8, 4.0
_GRID_ORDER, _AXIS_ORDER = 0.5, 2.5
_ENDLESS = 1e100
_PLACES = ("upper right", "upper left", "lower left", "lower right", "center right", "upper center")


class Frame:
    def __init__(self, axes: Axes, room: Box) -> None:
        self._axes, self._box = axes, _to_scale(axes, room) if axes.is_to_scale else room
        self._texts: list[tuple[Text, float, float]] = []
        self._reach = [self._box]
        self._xs, self._ys = self._label_across(axes.xaxis), self._label_up(axes.yaxis)
        self._write(axes.title, self._box.left, self._box.top + axes.title_pad, is_title=True)
        if axes.notes:
            places = self._on_page(np.array([(note.x, note.y) for note in axes.notes], float))
            for note, (x, y) in zip(axes.notes, places.tolist(), strict=True):
                y = self._box.top if note.y is None else y
                if np.isfinite(x + y):
                    self._write(note.text, x + note.offset[0], y + note.offset[1])

    @property
    def reach(self) -> Box:
        """With all its text."""
        return union(self._reach)

    def shapes(self) -> Iterator[Shape]:
        layers = list(self._rules())
        for mark in self._axes.marks:
            outlines = mark.pen.outlines(self._points(mark), self._box, mark.marked or slice(None))
            layers += [(mark.pen.zorder, outline) for outline in outlines]
        yield from (outline for _, outline in sorted(layers, key=lambda layer: layer[0]))
        for text, x, y in self._texts:
            yield from text.shapes(x, y)
        if legend := self._axes.own_legend:
            legend = legend.within(self._box.width)
            yield from (self._clearest(legend) if legend.loc == "best" else legend).shapes(
                self._box
            )

    def _write(self, text: Text, x: float, y: float, is_title: bool = False) -> None:
        if text.text:
            self._texts.append((text, x, y))
            box = text.box(x, y).grown(0.35 * text.size * bool(text.badge))
            # Narrowing the frame would not help a title that is longer than it.
            if is_title and text.rotation:
                box = box._replace(bottom=y, top=y)
            elif is_title:
                box = box._replace(left=x, right=x)
            self._reach.append(box)

    def _label_across(self, axis: Axis) -> Floats:
        box, (side, sign) = self._box, (3, 1) if axis.is_on_top else (1, -1)
        shares, labels, footnote = _ticks(axis, int(box.width / (3 * axis.lettering.size)))
        places, edge = box.left + shares * box.width, box[side]
        for x, text in zip(places.tolist(), labels, strict=False):
            text.va = "bottom" if axis.is_on_top else text.va
            self._write(text, x, edge + sign * (axis.tick_length + axis.pad))
        if places.size:
            self._reach.append(box._replace(bottom=box.bottom - axis.tick_length))
        beyond = self.reach[side] + sign * _TITLE_PAD
        title = Text(axis.title, ha="center", va="bottom" if axis.is_on_top else "top")
        self._write(title, (box.left + box.right) / 2, beyond, is_title=True)
        if labels and axis.has_footnote:
            self._write(
                Text(footnote, axis.lettering.size, ha="right", va="top"), box.right, beyond
            )
        return places

    def _label_up(self, axis: Axis) -> Floats:
        box, before = self._box, len(self._reach)
        shares, labels, _ = _ticks(axis, int(box.height / (2 * axis.lettering.size)))
        places = box.bottom + shares * box.height
        self._reach.append(box._replace(left=box.left - axis.tick_length * bool(places.size)))
        for y, text in zip(places.tolist(), labels, strict=False):
            self._write(text, box.left - axis.tick_length - axis.pad, y)
        title = Text(axis.title, ha="center", va="bottom", rotation=90, rotation_mode="anchor")
        beyond = union(self._reach[before:]).left - _TITLE_PAD
        self._write(title, beyond, (box.bottom + box.top) / 2, is_title=True)
        return places

    def _rules(self) -> Iterator[tuple[float, Outline]]:
        (left, bottom, right, top), xs, ys = self._box, self._xs, self._ys
        across, up, corner = self._axes.xaxis, self._axes.yaxis, _THIN / 2
        for is_drawn, order, colour, ends in (
            (across.has_grid, _GRID_ORDER, _GRID, (xs, bottom, xs, top)),
            (up.has_grid, _GRID_ORDER, _GRID, (left, ys, right, ys)),
            (across.tick_length, _GRID_ORDER, BLACK, (xs, bottom, xs, bottom - across.tick_length)),
            (up.tick_length, _GRID_ORDER, BLACK, (left, ys, left - up.tick_length, ys)),
            (across.has_line, _AXIS_ORDER, _LINE, (left - corner, bottom, right + corner, bottom)),
            (up.has_line, _AXIS_ORDER, _LINE, (left, bottom - corner, left, top + corner)),
        ):
            if is_drawn:
                yield order, Outline(segments(*ends), None, colour, _THIN)

    def _points(self, mark: Mark) -> Floats:
        points = mark.points.clip(-_ENDLESS, _ENDLESS) if mark.is_range else mark.points
        return self._on_page(points, mark.spans)

    def _on_page(self, points: Floats, spans: int | None = None) -> Floats:
        box, shares = self._box, points.copy()
        for direction, axis in enumerate((self._axes.xaxis, self._axes.yaxis)):
            if direction != spans:
                shares[:, direction] = axis.scale.shares(points[:, direction])
        return shares * (box.width, box.height) + (box.left, box.bottom)

    def _clearest(self, legend: Legend) -> Legend:
        """In the place where it hides least."""
        lines = [self._points(mark) for mark in self._axes.marks]
        along = [np.linspace(line[:-1], line[1:], 8).reshape(-1, 2) for line in lines]
        x, y = np.vstack([*lines, *along]).T

        def hidden(placed: Legend) -> int:
            left, bottom, right, top = placed.box(self._box).grown(-3)
            return int(np.sum((left < x) & (x < right) & (bottom < y) & (y < top)))

        return min((replace(legend, loc=place) for place in _PLACES), key=hidden)


def _ticks(axis: Axis, room: int) -> tuple[Floats, list[Text], str]:
    """Of those within the frame: how far along each is, and any labels."""
    values, labels, footnote = axis.scale.marks(room)
    shares = axis.scale.shares(values)
    inside = np.flatnonzero(np.abs(shares - 0.5) <= 0.5 + 1e-6)
    texts = [
        replace(axis.lettering, text=labels[place], **axis.emphasis.get(place, {}))
        for place in (inside.tolist() if axis.has_labels else ())
    ]
    return shares[inside], texts, footnote


def _to_scale(axes: Axes, room: Box) -> Box:
    """The largest box in which a unit is as long across as up."""
    across, up = (abs(end - start) for start, end in (axes.get_xlim(), axes.get_ylim()))
    unit = min(room.width / across, room.height / up)
    x, y = (room.width - unit * across) / 2, (room.height - unit * up) / 2
    return Box(room.left + x, room.bottom + y, room.right - x, room.top - y)
