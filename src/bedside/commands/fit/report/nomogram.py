"""The drawing of a nomogram."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bedside.commands.fit.points.nomogram import CHARACTER, WIDEST, Nomogram, Ruler, number_text
from bedside.learners.contrasts import Value
from bedside.report import naming
from bedside.report.document import WIDE, Figure
from bedside.report.drawing import BLUE, INK, label

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_ROW_INCHES, _TICK = 0.46, 0.11
_SHORT, _LONG = 18, 60
_LEFT, _RIGHT = -7, WIDEST + 4


@dataclass(frozen=True)
class _Tick:
    at: float
    text: str
    is_above: bool = True

    def touches(self, other: "_Tick") -> bool:
        room = CHARACTER * ((len(self.text) + len(other.text)) / 2 + 0.8)
        return self.is_above == other.is_above and abs(self.at - other.at) < room


@dataclass(frozen=True)
class _Row:
    title: str
    ticks: list[_Tick]
    is_ruler: bool = False


def value_text(column: str, value: Value) -> str:
    own = value if isinstance(value, str) else f"{value:.10g}"
    named = naming.level(column, own)
    return named if isinstance(value, str) or named != own else number_text(value)


def condition(when: Mapping[str, Value]) -> str:
    return ", ".join(f"{naming.column(n)} = {value_text(n, value)}" for n, value in when.items())


def figure(found: Nomogram, titles: Mapping[str, str], is_risk: bool) -> Figure:
    """`titles` are those of the scales."""
    stretch = WIDEST / found.totals[-1]
    rows = [_Row("Points", [_Tick(at, f"{at}") for at in range(0, WIDEST + 1, 10)], True)]
    rows += [row for axis in found.axes for row in _rows(axis)]
    predictors = len(rows)
    rows.append(_Row("Total points", [_Tick(stretch * x, f"{x:g}") for x in found.totals], True))
    for key, marks in found.scales.items():
        numbers = [(stretch * mark.points, float(mark.value)) for mark in marks]
        ticks = [_Tick(at, f"{100 * x:g}%" if is_risk else number_text(x)) for at, x in numbers]
        rows += [_Row(label(titles[key], 34), ticks)] if ticks else []

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        axes.vlines(range(0, WIDEST + 1, 10), 0, predictors - 0.5, color="#E9E9E9", linewidth=0.6)
        for height, row in enumerate(rows):
            places = [tick.at for tick in row.ticks]
            style: dict[str, Any] = {"color": BLUE if row.is_ruler else INK, "linewidth": 0.9}
            axes.hlines(height, min(places), max(places), **style)
            tips = [height + (-_TICK if tick.is_above else _TICK) for tick in row.ticks]
            axes.vlines(places, height, tips, **style)
            if row.is_ruler:
                fifths = [places[1] * part / 5 for part in range(5 * len(places) - 4)]
                axes.vlines(fifths, height, height - _TICK / 2, color=BLUE, linewidth=0.5)
            for tick, tip in zip(row.ticks, tips, strict=True):
                side, gap = ("bottom", -0.02) if tick.is_above else ("top", 0.05)
                axes.text(tick.at, tip + gap, tick.text, ha="center", va=side, size=7)
        axes.set(xlim=(_LEFT, _RIGHT), ylim=(len(rows) - 0.6, -0.6), xticks=[])
        axes.set_yticks(range(len(rows)), [row.title for row in rows])
        axes.tick_params("y", length=0)
        axes.hide_lines()

    several = " Where a predictor has several lines, use the one that fits the patient."
    caption = (
        "Nomogram. Find each of the patient's values, and read its points on the top line. Add "
        "them, find the sum under Total points, and read straight down."
        + several * (len({axis.column for axis in found.axes}) < predictors - 1)
        + " For a value beyond the end of its line, use the equation."
    )
    return Figure("nomogram", caption, draw, (WIDE[0], 0.3 + _ROW_INCHES * len(rows)))


def _rows(axis: Ruler) -> Iterator[_Row]:
    """Labels go above the line, then below it, and then on another."""
    short = {label(value_text(axis.column, mark.value), _SHORT) for mark in axis.marks}
    # Levels that would read alike when shortened keep more of their names.
    most = _SHORT if len(short) == len(axis.marks) else _LONG
    lines: list[list[_Tick]] = [[] for _ in axis.marks]
    for mark in axis.marks if axis.is_continuous else sorted(axis.marks, key=lambda m: m.points):
        text = label(value_text(axis.column, mark.value), most)
        text += "" if mark.up_to is None else f" to {number_text(mark.up_to)}"
        choices = ((line, _Tick(mark.points, text, up)) for line in lines for up in (True, False))
        line, tick = next(pair for pair in choices if not any(map(pair[1].touches, pair[0])))
        line.append(tick)
    title = naming.in_figure(axis.column, 24)
    title += f"\nif {label(condition(axis.when), 28)}" if axis.when else ""
    return (_Row(title, ticks) for ticks in lines if ticks)
