"""The figures of `nowcast`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Integers
from bedside.commands.nowcast.study import HIGH, LOW, MEDIAN, NowcastStudy
from bedside.errors import counted
from bedside.report import drawing
from bedside.report.curves import (
    MOST_DRAWN,
    draw_bars,
    draw_estimates,
    ranked_multiples,
    small_multiples,
)
from bedside.report.document import WIDE, Figure

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

_QUARTILES = 6, -7
_FEWEST_PERIODS = {"day": 42}


def ranked(study: NowcastStudy) -> Integers:
    """The series, with the most recent cases first."""
    return np.argsort([-each.estimate.value for each in study.recent], kind="stable")


def nowcast_figures(study: NowcastStudy) -> Iterator[Figure]:
    noun = study.completed.panel.timeline.noun
    caption = f"Cases by {noun}: those reported so far, and the estimate of the complete count."
    draw = partial(_draw_cases, _draw_nowcast, study)
    return ranked_multiples("nowcast", caption, study.completed.panel, ranked(study), draw, "Cases")


def backtest_figures(study: NowcastStudy) -> Iterator[Figure]:
    noun = study.completed.panel.timeline.noun
    caption = (
        f"The nowcast of each {noun} when it was the latest, which is the hardest to make, beside "
        f"the count that {'it came to' if study.backtest_is_final else 'is known today'}."
    )
    if len(study.recent) > MOST_DRAWN:
        caption += f" The {MOST_DRAWN} series with the most cases are drawn."
    if len(study.earlier.origins) > 1:
        series, draw = ranked(study)[:MOST_DRAWN], partial(_draw_cases, _draw_earlier, study)
        yield small_multiples("backtest", caption, study.completed.panel, series, draw, "Cases")


def delay_figure(study: NowcastStudy) -> Figure:
    noun = study.completed.panel.timeline.noun
    caption = (
        f"Of the cases reported within {counted(study.max_delay, noun)}, the share that is in by "
        "each delay. It allows for the recent cases whose long delays cannot have been seen yet."
    )
    return Figure("delays", caption, partial(_draw_delays, study), (WIDE[0], 2.8))


def _draw_cases(
    draw: Callable[[NowcastStudy, int, "Axes"], None],
    study: NowcastStudy,
    series: int,
    axes: "Axes",
) -> None:
    axes.locator_params(axis="y", integer=True)
    draw(study, series, axes)
    axes.set_ylim(bottom=0)


def _draw_nowcast(study: NowcastStudy, series: int, axes: "Axes") -> None:
    done, timeline = study.completed, study.completed.panel.timeline
    shown = max(done.open_periods + 7, _FEWEST_PERIODS.get(timeline.noun, 20))
    draw_bars(axes, done.panel, series, shown)
    quantiles = study.quantiles[:, series].T
    bands = {
        f"{name} interval": (quantiles[low], quantiles[high])
        for name, (low, high) in {"95%": (LOW, HIGH), "50%": _QUARTILES}.items()
    }
    first = len(timeline) - done.open_periods
    draw_estimates(axes, timeline, first, ("Nowcast", quantiles[MEDIAN]), bands)


def _draw_earlier(study: NowcastStudy, series: int, axes: "Axes") -> None:
    earlier, quantiles = study.earlier, study.earlier_quantiles[:, 0, series]
    time = study.completed.panel.timeline.axis(earlier.origins)
    low, high = quantiles[:, LOW], quantiles[:, HIGH]
    axes.plot(
        time, earlier.reported[:, 0, series], color=drawing.GREY, linewidth=1, label="Reported then"
    )
    axes.fill_between(
        time, low, high, color=drawing.SKY, alpha=0.3, linewidth=0, label="95% interval"
    )
    axes.plot(time, quantiles[:, MEDIAN], color=drawing.BLUE, linewidth=1, label="Nowcast then")
    axes.plot(
        time,
        earlier.later[:, 0, series],
        "o",
        color=drawing.INK,
        markersize=2.5,
        label="Known later",
    )


def _draw_delays(study: NowcastStudy, canvas: "Canvas") -> None:
    axes, panel = canvas.subplot(), study.completed.panel
    drawn = ranked(study)[: len(drawing.COLOURS)]
    for place, series in enumerate(drawn):
        name, shares = panel.series_names[series], study.completed.delay_shares[:, series]
        axes.plot(
            range(len(shares)),
            shares,
            label=drawing.label(name),
            linewidth=1.2,
            **drawing.series_style(place),
        )
    axes.set(
        xlabel=f"Delay in {panel.timeline.noun}s", ylabel="Reported", xlim=(0, study.max_delay)
    )
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    drawing.as_percent(axes.yaxis)
    if len(drawn) > 1:
        axes.legend(loc="lower right", ncols=2)
