"""The figures of `nowcast`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Integers
from bedside.commands.nowcast.study import HIGH, LOW, MEDIAN, NowcastStudy
from bedside.errors import counted
from bedside.report import drawing
from bedside.report.document import WIDE, Figure
from bedside.report.series import time_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MOST_DRAWN = 12
_QUARTILES = 6, -7
_FEWEST_PERIODS = {"day": 42}


def ranked(study: NowcastStudy) -> Integers:
    """The series, with the most recent cases first."""
    return np.argsort([-each.estimate.value for each in study.recent], kind="stable")


def nowcast_figure(study: NowcastStudy) -> Figure:
    noun = study.completed.panel.timeline.noun
    caption = f"Cases by {noun}: those reported so far, and the estimate of the complete count."
    return _panels("nowcast", caption, study, _draw_nowcast)


def backtest_figures(study: NowcastStudy) -> Iterator[Figure]:
    noun = study.completed.panel.timeline.noun
    caption = (
        f"The nowcast of each {noun} when it was the latest, which is the hardest to make, beside "
        f"the count that {'it came to' if study.backtest_is_final else 'is known today'}."
    )
    if len(study.earlier.origins) > 1:
        yield _panels("backtest", caption, study, _draw_earlier)


def delay_figure(study: NowcastStudy) -> Figure:
    noun = study.completed.panel.timeline.noun
    caption = (
        f"Of the cases reported within {counted(study.max_delay, noun)}, the share that is in by "
        "each delay. It allows for the recent cases whose long delays cannot have been seen yet."
    )
    return Figure("delays", caption, partial(_draw_delays, study), (WIDE[0], 2.8))


def _panels(
    name: str, caption: str, study: NowcastStudy, draw: Callable[[NowcastStudy, int, "Axes"], None]
) -> Figure:
    series, names = ranked(study)[:MOST_DRAWN], study.completed.panel.series_names
    across = 1 if len(series) <= 3 else 2 if len(series) <= 8 else 3
    rows = -(-len(series) // across)

    def each(canvas: "Canvas") -> None:
        for place, one in enumerate(series.tolist()):
            axes = canvas.add_subplot(rows, across, place + 1)
            draw(study, one, axes)
            axes.set_title(drawing.label(names[one], 90 // across) * (len(names) > 1), y=1)
            axes.set_ylim(bottom=0)
            axes.set_ylabel("Cases" * (place % across == 0))
            axes.locator_params(axis="y", nbins=4, integer=True)
            time_axis(axes, study.completed.panel.timeline, 10 // across)
        canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)

    if len(names) > MOST_DRAWN:
        caption += f" The {MOST_DRAWN} series with the most cases are drawn."
    return Figure(name, caption, each, (WIDE[0], 0.5 + (1.8 * rows if rows > 1 else 2.8)))


def _draw_nowcast(study: NowcastStudy, series: int, axes: "Axes") -> None:
    done, timeline = study.completed, study.completed.panel.timeline
    shown = min(len(timeline), max(done.open_periods + 7, _FEWEST_PERIODS.get(timeline.noun, 20)))
    time = timeline.axis(np.arange(len(timeline) - shown, len(timeline) + 1))
    edges = time - (time[1] - time[0]) / 2
    counts = np.nan_to_num(done.panel.by_series[-shown:, series])
    quantiles, open_edges = study.quantiles[:, series], edges[-done.open_periods - 1 :]
    axes.stairs(counts, edges, fill=True, color="#BBBBBB", label="Reported so far")
    for (low, high), alpha, name in ((LOW, HIGH), 0.3, "95%"), (_QUARTILES, 0.6, "50%"):
        bottom, top = quantiles[:, low], quantiles[:, high]
        band = axes.stairs(top, open_edges, baseline=bottom, fill=True, label=f"{name} interval")
        band.set(color=drawing.SKY, alpha=alpha, linewidth=0)
    median = quantiles[:, MEDIAN]
    axes.plot(
        time[-len(median) - 1 : -1], median, ".-", c=drawing.BLUE, lw=1, ms=3, label="Nowcast"
    )


def _draw_earlier(study: NowcastStudy, series: int, axes: "Axes") -> None:
    earlier, quantiles = study.earlier, study.earlier_quantiles[:, 0, series]
    time = study.completed.panel.timeline.axis(earlier.origins)
    low, high = quantiles[:, LOW], quantiles[:, HIGH]
    axes.plot(time, earlier.reported[:, 0, series], c=drawing.GREY, lw=1, label="Reported then")
    axes.fill_between(time, low, high, color=drawing.SKY, alpha=0.3, lw=0, label="95% interval")
    axes.plot(time, quantiles[:, MEDIAN], c=drawing.BLUE, lw=1, label="Nowcast then")
    axes.plot(time, earlier.later[:, 0, series], "o", c=drawing.INK, ms=2.5, label="Known later")


def _draw_delays(study: NowcastStudy, canvas: "Canvas") -> None:
    axes, panel = canvas.add_subplot(), study.completed.panel
    drawn = ranked(study)[: len(drawing.COLOURS)]
    for place, series in enumerate(drawn):
        name, shares = panel.series_names[series], study.completed.delay_shares[:, series]
        axes.plot(shares, label=drawing.label(name), lw=1.2, **drawing.series_style(place))
    axes.set(
        xlabel=f"Delay in {panel.timeline.noun}s", ylabel="Reported", xlim=(0, study.max_delay)
    )
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    drawing.as_percent(axes.yaxis)
    if len(drawn) > 1:
        axes.legend(loc="lower right", ncols=2)
