"""The figure of a defined model: what each term adds for the worked patient."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.define.study import DefinitionStudy
from bedside.fitted.equations import linear_parts
from bedside.report import drawing
from bedside.report.document import WIDE, Figure
from bedside.report.format import exact

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_MOST_BARS = 12


def contributions(study: DefinitionStudy) -> Figure:
    parts = linear_parts(study.saved.model.formula)
    assert parts is not None
    line, terms = parts.lines[0], study.example.terms
    # Of several classes, the first is the reference, to which nothing adds.
    several = line.intercept.size > 1
    names = ["(intercept)", *terms]
    adds = np.vstack([line.intercept, line.weights * np.array([*terms.values()])[:, None]])
    adds = adds[:, several:]
    rows, classes = np.arange(not line.intercept.any(), len(names)), adds.shape[1]
    largest = np.argsort(-np.abs(adds[rows]).max(axis=1), kind="stable")
    shown = np.sort(rows[largest[: max(1, _MOST_BARS // classes)]])

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        for place, own in enumerate(adds[shown].T):
            heights = np.arange(len(shown)) + 0.7 * ((place + 0.5) / classes - 0.5)
            name = drawing.label(study.outcome.labels[place + 1]) if several else ""
            colour = drawing.COLOURS[place % len(drawing.COLOURS)]
            axes.barh(heights, own, 0.7 / classes, color=colour, label=name)
            for height, value in zip(heights, own, strict=True):
                axes.text(max(value, 0), height, exact(value, 4), (4, 0), size=8, va="center")
        axes.axvline(0, **drawing.GUIDE)
        axes.set_yticks(range(len(shown)), [drawing.label(names[row]) for row in shown])
        low, high = min(0, adds[shown].min()), max(0, adds[shown].max())
        axes.set(
            xlabel="Adds to the sum" if parts.is_whole else "Points",
            xlim=(1.03 * low, high + 0.25 * (high - low)),
            ylim=(len(shown) - 0.5, -0.5),
        )
        axes.tick_params(axis="y", length=0)
        canvas.legend(loc="upper center", ncols=4)

    caption = "What each term adds for this patient."
    if len(shown) < len(rows):
        caption += f" These are the {len(shown)} largest of {len(rows):,}."
    height = 0.8 + 0.3 * several + 0.22 * max(3, len(shown) * classes)
    return Figure("terms", caption, draw, (WIDE[0], height))
