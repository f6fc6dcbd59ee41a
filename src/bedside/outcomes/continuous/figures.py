"""The figures of predicted amounts. They show groups of rows, and never one patient."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bedside.outcomes.continuous.measures import AmountPerformance
from bedside.report import naming
from bedside.report.document import Figure
from bedside.report.drawing import (
    BLUE,
    COLOURS,
    GUIDE,
    VERMILION,
    as_amounts,
    as_percent,
    label,
    series_style,
)

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_MOST_BANDS = 2


def calibration(models: Mapping[str, AmountPerformance], outcome: str) -> Figure:
    drawn = list(models.items())[: len(COLOURS)]
    first_name, first = drawn[0]

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        for index, (name, model) in enumerate(drawn):
            curve, style = model.curve, series_style(index)
            axes.plot(curve.predicted, curve.observed, label=label(name, 24), **style)
            if len(drawn) <= _MOST_BANDS:
                band = (curve.predicted, curve.low, curve.high)
                axes.fill_between(*band, color=style["color"], alpha=0.14, linewidth=0)
        predicted = [group.predicted for group in first.groups]
        observed, low, high = np.array([list(vars(g.observed).values()) for g in first.groups]).T
        axes.vlines(predicted, low, high, color=BLUE, linewidth=0.9)
        axes.plot(predicted, observed, "o", color=BLUE, markersize=3.5)
        ends = (*axes.get_xlim(), *axes.get_ylim())
        span = (min(ends), max(ends))
        axes.plot(span, span, **GUIDE)
        axes.set(xlim=span, ylim=span)
        axes.set(
            xlabel=f"Predicted {naming.in_figure(outcome)}",
            ylabel=f"Mean observed {naming.in_figure(outcome)}",
        )
        axes.locator_params(nbins=5)
        as_amounts(axes.xaxis, axes.yaxis)
        axes.legend(loc="upper left")

    bands = ", with pointwise 95% bands" if len(drawn) <= _MOST_BANDS else ""
    caption = (
        f"Calibration. The smoothed mean outcome at each prediction{bands}. Points are groups of "
        f'rows by the predictions of "{first_name}". Calibrated predictions follow the diagonal.'
    )
    return Figure("calibration", caption, draw)


def residuals(name: str, model: AmountPerformance, outcome: str) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        predicted = np.array([group.predicted for group in model.groups])
        lowest, low, middle, high, highest = np.array([g.residuals for g in model.groups]).T
        means = [group.observed.value - group.predicted for group in model.groups]
        axes.axhline(0, **GUIDE)
        axes.vlines(predicted, lowest, highest, color=BLUE, linewidth=0.9)
        axes.vlines(predicted, low, high, color=BLUE, linewidth=5, alpha=0.45)
        axes.plot(predicted, middle, "_", color=BLUE, markersize=8, label="Median")
        axes.plot(predicted, means, "o", color=VERMILION, markersize=3, label="Mean")
        axes.set(xlabel=f"Predicted {naming.in_figure(outcome)}", ylabel="Observed − predicted")
        axes.locator_params(nbins=5)
        as_amounts(axes.xaxis, axes.yaxis)
        canvas.legend(loc="upper right", ncols=2)

    caption = (
        f'Residuals of "{name}", in groups of rows by prediction. Bars span the middle half and '
        "lines the middle 90%. A funnel means that the errors grow with the prediction."
    )
    return Figure("residuals", caption, draw)


def coverage(name: str, model: AmountPerformance, outcome: str) -> Figure:
    def draw(canvas: "Canvas") -> None:
        left, right = canvas.subplots(1, 2)
        predicted = [group.predicted for group in model.groups]
        shares = [group.coverage for group in model.groups if group.coverage]
        inside, low, high = np.array([(share.value, share.low, share.high) for share in shares]).T
        left.axhline(0.95, **GUIDE)
        left.vlines(predicted, low, high, color=BLUE, linewidth=0.9)
        left.plot(predicted, inside, "o", color=BLUE, markersize=3.5, clip_on=False)
        left.set(ylim=(min(0.8, low.min() - 0.02), 1), ylabel="Inside their interval")
        right.plot(
            predicted,
            np.array([group.width for group in model.groups], float),
            "o-",
            markersize=3.5,
        )
        right.set(ylabel="Mean width of the interval")
        right.set_ylim(0, 1.1 * right.get_ylim()[1])
        for axes in (left, right):
            axes.set_xlabel(f"Predicted {naming.in_figure(outcome)}")
            axes.locator_params(nbins=5)
        as_percent(left.yaxis)
        as_amounts(left.xaxis, right.xaxis, right.yaxis)

    caption = (
        f'The 95% intervals of "{name}" for one patient, in groups of rows by prediction: how many '
        "rows they cover, with a 95% confidence interval, and how wide they are."
    )
    return Figure("coverage", caption, draw, (8.2, 3.0))
