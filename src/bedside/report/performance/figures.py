"""The figures of discrimination, calibration and clinical use."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bedside.metrics.grouped_calibration import RiskGroup
from bedside.metrics.performance import Performance
from bedside.report.chart.marks import stepped
from bedside.report.document import HALF, WIDE, Figure
from bedside.report.drawing import COLOURS, GREY, GUIDE, INK, as_percent, label, series_style
from bedside.report.format import decimal

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

Models = Mapping[str, Performance]
MOST_DRAWN = len(COLOURS)
_BAND: dict[str, Any] = {"alpha": 0.14, "linewidth": 0}


def _series(models: Models, risks_only: bool = False) -> Iterator[tuple[str, Performance, Any]]:
    """A model has the same colour in every figure."""
    for index, (name, model) in enumerate(models.items()):
        if model.is_risk or not risks_only:
            yield label(name, 24), model, series_style(index)


def _note_on_bands(models: Models, most: int) -> str:
    """Empty where more than `most` bands would hide one another."""
    banded = sum(model.is_risk for model in models.values()) <= most
    return ", with pointwise 95% bands" if banded else ""


def roc(models: Models) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        axes.plot([0, 1], [0, 1], **GUIDE)
        for name, model, style in _series(models):
            curve, text = model.ranking, f"{name}, AUC {decimal(model.auc.value)}"
            axes.plot(1 - curve.specificity, curve.sensitivity, label=text, clip_on=False, **style)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 − specificity", ylabel="Sensitivity")
        as_percent(axes.xaxis, axes.yaxis)
        axes.legend(loc="lower right")

    return Figure("roc", "ROC curve. The diagonal is what chance would give.", draw)


def precision_recall(models: Models) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        for name, model, style in _series(models):
            curve, area = model.ranking, decimal(model.average_precision.value)
            x, y = stepped(curve.sensitivity, curve.precision[1:]).T
            axes.plot(x, y, label=f"{name}, area {area}", **style)
        axes.axhline(model.event_rate, **GUIDE)
        axes.set(xlim=(0, 1), xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.01))
        as_percent(axes.xaxis, axes.yaxis)
        axes.legend(loc="best")

    caption = "Precision-recall curve. The level line is the event rate, which chance would give."
    return Figure("precision_recall", caption, draw)


def calibration(models: Models) -> Figure:
    bands = _note_on_bands(models, 3)

    def draw(canvas: "Canvas") -> None:
        axes, below = canvas.subplots(2, sharex=True, height_ratios=(5, 1))
        highest = 0.0
        for name, model, style in _series(models, risks_only=True):
            assert model.smooth is not None
            curve, edges, colour = model.smooth, model.histogram.edges, style["color"]
            observed = curve.observed.clip(0, 1)
            inner = np.unique(curve.risk.clip(*model.common_risks))
            axes.plot(curve.risk, observed, color=colour, linewidth=0.9, linestyle=":")
            marker = "o" if inner.size == 1 else ""
            axes.plot(
                inner, np.interp(inner, curve.risk, observed), marker=marker, label=name, **style
            )
            if bands and curve.risk.size > 1:
                axes.fill_between(curve.risk, curve.low, curve.high, color=colour, **_BAND)
            elif bands:
                axes.vlines(curve.risk, curve.low, curve.high, color=colour)
            rows = model.histogram.events + model.histogram.non_events
            below.stairs(rows, edges, color=colour, linewidth=0.9)
            highest = max(highest, np.interp(inner, curve.risk, observed).max())
        top = edges[-1]
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.set(xlim=(0, top), ylim=(0, min(1, max(top, 1.1 * highest))), ylabel="Observed risk")
        height = "Weight" if model.is_weighted else "Rows"
        below.set(xlabel="Predicted risk", ylabel=height, yticks=[])
        as_percent(below.xaxis, axes.yaxis)
        axes.legend(loc="upper left")

    caption = (
        f"Calibration. Smoothed observed risk{bands}, over the distribution of predicted risk. "
        "Calibrated risks follow the diagonal. Dotted ends rest on the outer 1% of rows."
    )
    return Figure("calibration", caption, draw)


def decision(models: Models) -> Figure:
    bands = _note_on_bands(models, 1)

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        last = 0.0
        for name, model, style in _series(models, risks_only=True):
            assert model.decision is not None
            curve, rate = model.decision, model.event_rate
            axes.plot(curve.threshold, curve.net_benefit, label=name, **style)
            if bands:
                axes.fill_between(
                    curve.threshold, curve.low, curve.high, color=style["color"], **_BAND
                )
            asked = [1.1 * point.threshold for point in model.thresholds]
            last = max(last, min(max(model.common_risks[1], 2 * rate), 0.9), *asked)
        axes.plot(curve.threshold, curve.treat_all, color=GREY, linewidth=1, label="Treat all")
        axes.axhline(0, color=INK, linewidth=1, linestyle=":", label="Treat none")
        axes.set(xlim=(0, min(last, 0.99)), ylim=(-0.15 * rate, 1.05 * rate))
        axes.set(xlabel="Threshold risk", ylabel="Net benefit")
        as_percent(axes.xaxis)
        axes.legend(loc="upper right" if rate < 0.6 else "lower left")

    caption = (
        f"Decision curve. Net benefit of treating at or above each threshold{bands}. "
        "A model helps where it lies above both treating all and treating none."
    )
    return Figure("decision_curve", caption, draw)


def by_outcome(models: Models) -> Figure:
    all_risks = all(model.is_risk for model in models.values())

    def draw(canvas: "Canvas") -> None:
        panels = canvas.subplots(len(models), sharex=all_risks)
        for axes, (name, model, style) in zip(panels, _series(models), strict=True):
            edges = model.histogram.edges
            up, down = model.histogram.events, model.histogram.non_events
            axes.stairs(up / max(up.max(), 1), edges, fill=True, color=style["color"])
            axes.stairs(-down / max(down.max(), 1), edges, fill=True, color="#B5B5B5")
            axes.set(xlim=edges[[0, -1]], ylim=(-1.08, 1.08))
            axes.set_yticks([-0.5, 0.5], ["No event", "Event"])
            axes.tick_params("y", length=0)
            axes.set_title(name, pad=2)
            if model.is_risk:
                as_percent(axes.xaxis)
        axes.set_xlabel("Predicted risk" if all_risks else "Score")

    caption = (
        f"{'Risk' if all_risks else 'Score'} by outcome. Events above, non-events below, each "
        "scaled to its own tallest bar. The end bars include any rows beyond the axis."
    )
    height = max(HALF[1], (0.72 if all_risks else 0.85) * len(models))
    return Figure("risk_by_outcome", caption, draw, (HALF[0], height))


def reliability(name: str, model: Performance, index: int) -> Figure:
    def draw(canvas: "Canvas") -> None:
        left, right = canvas.subplots(1, 2)
        _groups(left, model.deciles, COLOURS[index], "Deciles", None)
        _groups(right, model.fixed_bins, COLOURS[index], "Bins of width 10%", 1.0)

    caption = (
        f'Reliability of "{name}". Observed against mean predicted risk in each group, with its '
        "95% interval and its number of rows."
    )
    return Figure(f"reliability_{index + 1}", caption, draw, (WIDE[0], 3.2))


def _groups(
    axes: "Axes", groups: tuple[RiskGroup, ...], colour: str, title: str, top: float | None
) -> None:
    risk, rows = np.array([(group.mean_risk, group.n) for group in groups]).T
    observed, low, high = np.array(
        [(group.observed.value, group.observed.low, group.observed.high) for group in groups]
    ).T
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.vlines(risk, low, high, color=colour, linewidth=1)
    for x, y, size in zip(risk, observed, np.sqrt(6 + 24 * rows / rows.max()), strict=True):
        axes.plot(x, y, "o", color=colour, markersize=size, clip_on=False, zorder=3)
    if np.ptp(rows) <= max(1, 0.02 * rows.min()) and top is None:
        sizes = dict.fromkeys(f"{size:,.0f}" for size in (rows.min(), rows.max()))
        title += f": {' to '.join(sizes)} {'row' if rows.max() == 1 else 'rows'} each"
    else:
        for x, y, count in zip(risk, high, rows, strict=True):
            turn = 90 if rows.max() > 99_999 or top is None else 0
            axes.text(
                x, y, f"{count:,.0f}", (0, 4), size=7, rotation=turn, ha="center", va="bottom"
            )
    top = top or min(1.0, 1.12 * max(risk.max(), high.max()))
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Mean predicted risk", ylabel="Observed risk")
    axes.set_title(title, pad=12)
    as_percent(axes.xaxis, axes.yaxis)
