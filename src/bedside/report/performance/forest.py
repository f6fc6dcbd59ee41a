"""A forest plot: estimates with intervals, in labelled rows, one panel for each measure."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bedside.metrics.estimate import Estimate
from bedside.report.document import WIDE, Figure
from bedside.report.drawing import COLOURS, GUIDE, INK, MARKERS, label

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas


@dataclass(frozen=True)
class ForestPanel:
    title: str
    guide: float
    """Where the reference line stands."""
    estimates: Mapping[str, Sequence[Estimate]]
    """For each model, an estimate for each row. The first panel has every model."""
    widest: tuple[float, float] = (-math.inf, math.inf)
    """The axis stops here, so that one wild interval does not flatten the rest."""


def forest(
    name: str, caption: str, rows: Sequence[str], panels: Sequence[ForestPanel], summaries: int = 0
) -> Figure:
    """Pass users' text in `rows` through `label`. The last `summaries` of them stand apart."""
    models = list(panels[0].estimates)

    def draw(canvas: "Canvas") -> None:
        every = canvas.subplots(1, len(panels), sharey=True)
        for axes, panel in zip(every, panels, strict=True):
            _panel(axes, panel, models)
            for row in range(1, len(rows), 2):
                axes.axhspan(row - 0.5, row + 0.5, color="#F3F5F6", zorder=0, linewidth=0)
            if summaries:
                axes.axhline(len(rows) - summaries - 0.5, color=INK, linewidth=0.8)
        every[0].set_yticks(range(len(rows)), rows)
        every[0].yaxis.emphasis = {len(rows) - 1 - row: {"bold": True} for row in range(summaries)}
        every[0].set_ylim(len(rows) - 0.5, -0.5)
        if len(models) > 1:
            canvas.legend(every[0].keys, loc="lower center", ncols=min(4, len(models)))

    height = 1.0 + len(rows) * max(0.26, 0.11 * len(models))
    return Figure(name, caption, draw, (WIDE[0], height))


def _panel(axes: "Axes", panel: ForestPanel, models: list[str]) -> None:
    axes.axvline(panel.guide, **GUIDE)
    for model, estimates in panel.estimates.items():
        index = models.index(model)
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
        rows = np.arange(value.size) + 0.75 * ((index + 0.5) / len(models) - 0.5)
        low, high = np.clip([low, high], *panel.widest)
        value[(value < panel.widest[0]) | (value > panel.widest[1])] = np.nan
        axes.hlines(rows, low, high, color=COLOURS[index], linewidth=1.1)
        axes.plot(
            value, rows, MARKERS[index], color=COLOURS[index], markersize=3.5, label=label(model)
        )
    left, right = axes.get_xlim()
    axes.set_xlim(max(left, panel.widest[0]), min(right, panel.widest[1]))
    axes.set_title(panel.title)
    axes.tick_params("y", length=0)
    axes.locator_params("x", nbins=5)
