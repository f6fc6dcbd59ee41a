"""The section on the permutation test."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.fit.result import FitStudy
from bedside.metrics.estimate import Estimate
from bedside.report.document import Figure, Section
from bedside.report.drawing import GREY, VERMILION
from bedside.report.performance import grids

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas


def section(study: FitStudy) -> Section:
    if (test := study.permutation_test) is None:
        return Section("", [])

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        counts, edges = np.histogram(test.shuffled, "sturges")
        axes.stairs(counts, edges, fill=True, color=GREY, label="Shuffled outcomes")
        axes.axvline(test.score, color=VERMILION, label="Real outcomes")
        axes.set(xlabel=study.kind.words.score)
        axes.set(ylabel="Shuffles", ylim=(0, 1.25 * axes.get_ylim()[1]))
        axes.locator_params("y", integer=True)
        axes.legend(loc="upper left")

    caption = (
        f"Permutation test. The whole procedure was validated on {test.permutations:,} shuffles of "
        f"the outcome, and once more on the real one: {grids.p_phrase(test.p)}. The least that so "
        f"many shuffles can give is {grids.small(Estimate(1 / (test.permutations + 1)))}."
    )
    return Section("Could it be chance?", [Figure("permutations", caption, draw, (4.0, 2.8))])
