"""The figures of `effect`."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.effect.comparability import BINS, IMBALANCE
from bedside.commands.effect.graph import CausalGraph
from bedside.commands.effect.report import words
from bedside.commands.effect.study import EffectStudy
from bedside.metrics.estimate import Estimate
from bedside.report import drawing, naming
from bedside.report.chart.colours import WHITE
from bedside.report.document import WIDE, Figure
from bedside.report.graph import figure as graphs
from bedside.report.performance.forest import ForestPanel, forest

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_MOST_BALANCED = 30
_UNMEASURED = graphs.Look(WHITE, drawing.GREY, drawing.GREY)


def estimates(study: EffectStudy) -> Figure:
    scale, title = (1, "Difference") if study.events is None else (100, "Risk difference (points)")
    found = [own.difference for own in study.methods.values()]
    scaled = [Estimate(scale * e.value, scale * e.low, scale * e.high) for e in found]
    panels = [ForestPanel(title, 0, {"": scaled})]
    if ratios := [own.ratio for own in study.methods.values() if own.ratio]:
        panels.append(ForestPanel("Risk ratio", 1, {"": ratios}, (0, 20)))
    caption = "The treated against the untreated by each method, with 95% intervals."
    return forest("estimates", caption, list(words.METHODS.values()), panels, summaries=1)


def overlap(study: EffectStudy) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes, (untreated, treated) = canvas.subplot(), study.overlap.histogram
        middles = (np.arange(BINS) + 0.5) / BINS
        for counts, is_treated, colour in (
            (treated, True, drawing.VERMILION),
            (-untreated, False, drawing.BLUE),
        ):
            name = drawing.label(words.arm(study, is_treated), 50)
            axes.bar(middles, counts, 0.9 / BINS, color=colour, label=name)
        axes.axhline(0, color=drawing.INK, linewidth=0.8)
        axes.set(xlim=(0, 1), xlabel="Chance of being treated", ylabel="Patients")
        axes.yaxis.set_major_formatter(lambda value: f"{abs(value):,g}")
        drawing.as_percent(axes.xaxis)
        canvas.legend(loc="upper right", ncols=2)

    caption = (
        "The propensities of the treated, above, and of the untreated, below. Where only one arm "
        "has patients, there is no one to compare them with."
    )
    return Figure("overlap", caption, draw, (WIDE[0], 3.0))


def balance(study: EffectStudy) -> Figure:
    worst = sorted(study.balance, key=lambda row: -max(abs(row.before), abs(row.after)))
    rows = sorted(worst[:_MOST_BALANCED], key=lambda row: -abs(row.before))

    def draw(canvas: "Canvas") -> None:
        axes, places = canvas.subplot(), range(len(rows))
        axes.axvspan(-IMBALANCE, IMBALANCE, color="#EEF1F3", zorder=0)
        axes.axvline(0, **drawing.GUIDE)
        before, after = [row.before for row in rows], [row.after for row in rows]
        axes.hlines(places, before, after, color="#C8CDD2", linewidth=1, zorder=1)
        axes.plot(
            before, places, "o", color=drawing.GREY, markerfacecolor=WHITE, label="Before weighting"
        )
        axes.plot(after, places, "o", color=drawing.BLUE, label="After")
        axes.set_yticks(places, [drawing.label(words.row_name(row), 44) for row in rows])
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Standardised difference")
        axes.tick_params("y", length=0)
        canvas.legend(loc="upper right", ncols=2)

    caption = f"The treated less the untreated, in standard deviations. The band is ±{IMBALANCE}."
    if len(rows) < len(worst):
        caption += f" These are the {len(rows)} largest of {len(worst):,}."
    return Figure("balance", caption, draw, (WIDE[0], 1.1 + 0.22 * len(rows)))


def causes(study: EffectStudy, graph: CausalGraph) -> Figure:
    doors = graph.doors
    marks = {
        doors.treatment: (graphs.STRONG, "treatment"),
        doors.outcome: (graphs.TARGET, "outcome"),
        **{graph.names.index(name): (graphs.MARKED, "adjusted") for name in study.adjusted_for},
        **{graph.names.index(name): (_UNMEASURED, "unmeasured") for name in graph.unmeasured},
    }
    arcs = [(p, child) for child, family in enumerate(doors.pattern.member()) for p in family]
    shown = graphs.Graph(
        [naming.column(name) for name in graph.names],
        arcs,
        {(parent, child) for parent, child in arcs if child in doors.pattern.open[parent]},
        {node: look for node, (look, _) in marks.items()},
        {node: remark for node, (_, remark) in marks.items()},
    )
    return graphs.graph_figure("graph", "The causal graph, with the effect to be measured.", shown)
