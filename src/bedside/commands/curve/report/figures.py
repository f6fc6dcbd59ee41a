"""Each measure against the training size."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.curve.result import CurveStudy
from bedside.metrics.estimate import Estimate
from bedside.report.document import Figure
from bedside.report.drawing import (
    GUIDE,
    MARKERS,
    as_percent,
    as_plain_numbers,
    label,
    series_style,
)

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

# More bands than this hide one another, and become bars side by side.
_MOST_BANDS = 3
_BARS_WIDTH = 0.06
_MOST_TICKS = 7
_LOWEST_SLOPE, _STEEPEST_SLOPE = -0.5, 2.5


def figures(study: CurveStudy) -> Iterator[Figure]:
    banded = len(study.models) <= _MOST_BANDS
    shape = "bands" if banded else "bars"
    means = f"Means over the repeats, with 95% {shape}."
    medians = f"Medians, with {shape} for the middle half of the repeats."

    def figure(
        measure: str, title: str, caption: str, finish: "Callable[[Axes], object]"
    ) -> Figure:
        def draw(canvas: "Canvas") -> None:
            axes = canvas.subplot()
            _lines(axes, study, measure, banded)
            axes.set_ylabel(title)
            finish(axes)
            canvas.legend(loc="upper center", ncols=3)

        return Figure(f"curve_{measure}", caption, draw)

    scales = study.scales
    aim = "Discrimination" if scales.chance else scales.score
    caption = f"{aim}; higher is better. {means}"
    yield figure(scales.score_key, scales.score, caption, lambda axes: None)
    if not study.unlabelled:
        yield figure(
            scales.loss_key,
            scales.loss,
            f"{scales.loss}; lower is better. {means} The level line is the {scales.null}'s score.",
            lambda axes: axes.axhline(study.null_loss, **GUIDE),
        )
    if not np.isnan([point.slope.median for point in study.points]).all():
        caption = f"Calibration slope: below 1, the {study.prediction}s are too extreme. {medians}"
        yield figure("slope", "Calibration slope", caption, _finish_slope)
    if not np.isnan([point.hosmer_lemeshow_passed.value for point in study.points]).all():
        caption = (
            f"The share of repeats that pass the Hosmer-Lemeshow test, with 95% {shape}. A perfect "
            "model passes 95%. With more test rows, the test finds smaller faults."
        )
        yield figure("hosmer_lemeshow_passed", "Repeats that pass", caption, _finish_share)
    yield figure("seconds", "Seconds", f"The time of one fit. {medians}", _finish_time)


def _lines(axes: "Axes", study: CurveStudy, measure: str, banded: bool) -> None:
    for index, (name, model) in enumerate(study.models.items()):
        found = [getattr(point, measure) for point in model.points]
        ends = np.array([astuple(each) for each in found]).T
        low, middle, high = ends[[1, 0, 2]] if isinstance(found[0], Estimate) else ends
        style, marker = series_style(index), MARKERS[index % len(MARKERS)]
        aside = 0 if banded else _BARS_WIDTH * (index / (len(study.models) - 1) - 0.5)
        sizes = np.array(study.sizes) * (study.sizes[-1] / study.sizes[0]) ** aside
        axes.plot(sizes, middle, marker=marker, markersize=3.5, label=label(name, 16), **style)
        if banded:
            axes.fill_between(sizes, low, high, color=style["color"], alpha=0.14, linewidth=0)
        else:
            axes.vlines(sizes, low, high, color=style["color"], alpha=0.5, linewidth=0.8)
    # Set outright, since a panel may have no finite value to find its limits from.
    margin = max(study.sizes[-1] / study.sizes[0], 2) ** 0.07
    axes.set_xlim(study.sizes[0] / margin, study.sizes[-1] * margin)
    axes.set(xscale="log", xlabel="Training rows")
    axes.set_xticks(_ticks(study.sizes))
    as_plain_numbers(axes.xaxis)

    axes.grid(axis="y")


def _ticks(sizes: tuple[int, ...]) -> list[int]:
    """From the largest size down, each that is far enough from the last to be read."""
    least, ticks = (sizes[-1] / sizes[0]) ** (1 / _MOST_TICKS), [sizes[-1]]
    for size in reversed(sizes):
        if ticks[-1] / size >= least:
            ticks.append(size)
    return ticks


def _finish_slope(axes: "Axes") -> None:
    axes.axhline(1, **GUIDE)
    low, high = axes.get_ylim()
    axes.set_ylim(max(_LOWEST_SLOPE, min(0, low)), min(_STEEPEST_SLOPE, max(1.2, high)))


def _finish_share(axes: "Axes") -> None:
    axes.axhline(0.95, **GUIDE)
    axes.set_ylim(-0.02, 1.02)
    as_percent(axes.yaxis)


def _finish_time(axes: "Axes") -> None:
    low, high = axes.yaxis.scale.least, axes.yaxis.scale.greatest
    if 0 < 20 * low < high:
        axes.set(yscale="log")
        as_plain_numbers(axes.yaxis)
    else:
        axes.set_ylim(bottom=0)
