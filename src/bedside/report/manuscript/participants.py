"""Who was studied: a diagram of their flow, and Table 1."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bedside.errors import counted, printable
from bedside.report import naming, table_one
from bedside.report.chart.colours import WHITE
from bedside.report.chart.shapes import rectangles
from bedside.report.document import Figure, Grid
from bedside.report.drawing import INK
from bedside.studies.table_one import TableOne

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_LINE, _PADDING, _GAP = 0.15, 0.16, 0.62
"""Inches: a line of text, what a box adds to its lines, and the space between two boxes."""
_LANE = 3.6


@dataclass(frozen=True)
class Stream:
    """The rows of one file, from reading it to what was done with them."""

    title: str
    kept: int
    left_out: int
    why: str
    ending: Sequence[str]
    """The text of each box after the first."""


def flow(*streams: Stream) -> Figure:
    lanes = [[_wrapped(text, 40) for text in (_opening(each), *each.ending)] for each in streams]
    heights = [[_LINE * (text.count("\n") + 1) + _PADDING for text in lane] for lane in lanes]
    width = _LANE * len(streams) + 0.8
    height = max(sum(own) + _GAP * (len(own) - 1) for own in heights) + 0.2

    def draw(canvas: "Canvas") -> None:

        sheet = canvas.sheet()

        def arrow(x: float, y: float, across: float, down: float) -> None:
            sheet.arrow(np.array([[x, y], [x + across, y - down]]), 0.025, color=INK, linewidth=0.8)

        for lane, (stream, texts, sizes) in enumerate(zip(streams, lanes, heights, strict=True)):
            middle, top = 1.5 + (_LANE + 0.4 / len(streams)) * lane, height - 0.1
            for place, (text, size) in enumerate(zip(texts, sizes, strict=True)):
                box = rectangles(middle - 1.4, top - size, middle + 1.4, top)
                sheet.fill(box, color=WHITE, edgecolor=INK, linewidth=0.8)
                sheet.text(middle, top - size / 2, text, ha="center", va="center", size=8.5)
                top -= size + _GAP
                if place < len(texts) - 1:
                    arrow(middle, top + _GAP, 0, _GAP)
                if place == 0 and stream.left_out:
                    arrow(middle, top + _GAP / 2, 0.4, 0)
                    gone = _wrapped(f"{stream.left_out:,} excluded: {stream.why}", 30)
                    sheet.text(middle + 0.47, top + _GAP / 2, gone, va="center", size=8)

    return Figure("flow", "Flow of participants.", draw, (width, height))


def _opening(stream: Stream) -> str:
    return f"{stream.title}\n{counted(stream.kept + stream.left_out, 'record')}"


def _wrapped(text: str, most: int) -> str:
    parts = (textwrap.wrap(printable(part), most, max_lines=6) for part in text.split("\n"))
    return "\n".join(line for lines in parts for line in lines)


def characteristics(
    table: TableOne, columns: int, is_weighted: bool, note: str = ""
) -> Grid | None:
    """`columns` is how many there were to describe."""
    if not table.characteristics:
        return None
    by = f", by {naming.column(table.by)}" if table.by else ""
    groups = tuple(naming.level(table.by or "", group) for group in table.groups)
    if all(re.search(r"[^\W\d]{4}", group) for group in groups):
        # Words need no more than the caption says, unlike 0 and 1, or yes and no.
        table = replace(table, by=None, groups=groups)
    grid = table_one.grid(table, f"Characteristics of the participants{by}", None)
    notes = [grid.note, note, "The figures are not weighted." * is_weighted]
    if columns > len(table.characteristics):
        notes.append(f"These are {len(table.characteristics)} of the {columns:,} variables.")
    return replace(
        grid, columns=["Characteristic", *grid.columns[1:]], note=" ".join(filter(None, notes))
    )
