"""Small charts, one for each series, and the epidemic curve that often fills them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.report import drawing
from bedside.report.chart.ticks import as_numbers
from bedside.report.document import WIDE, Figure
from bedside.report.series import time_axis
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

MOST_DRAWN = 12


def small_multiples(
    name: str,
    caption: str,
    panel: Panel,
    series: Integers,
    draw: "Callable[[int, Axes], None]",
    measure: str,
) -> Figure:
    """`draw` fills the chart of one series. `measure` names the vertical axis."""
    names = panel.series_names
    across = 1 if len(series) <= 3 else 2 if len(series) <= 8 else 3
    rows = -(-len(series) // across)

    def each(canvas: "Canvas") -> None:
        panels = canvas.wrapped(len(series), across)
        for place, (axes, one) in enumerate(zip(panels, series.tolist(), strict=True)):
            axes.locator_params(axis="y", nbins=4)
            draw(one, axes)
            axes.set_title(drawing.label(names[one], 90 // across) * (len(names) > 1))
            axes.set_ylabel(measure * (place % across == 0))
            (_week_axis if panel.timeline.spelling else time_axis)(
                axes, panel.timeline, 10 // across
            )
        canvas.legend(loc="upper center", ncols=5)

    return Figure(name, caption, each, (WIDE[0], 0.5 + (1.8 * rows if rows > 1 else 2.8)))


def _week_axis(axes: "Axes", timeline: Timeline, most_ticks: int) -> None:
    """In the file's own numbers, counted back from the latest week."""

    periods = np.flatnonzero(as_numbers(timeline.axis()) >= axes.get_xlim()[0])
    shown = periods[:: -max(2 * len(periods) // (most_ticks + 1), 1)]
    axes.set_xticks(timeline.axis(shown), [timeline.name(each) for each in shown], size=7)


def edges(timeline: Timeline, first: int, stop: int) -> np.ndarray:
    """The sides of a bar for each period."""
    time = timeline.axis(np.arange(first, stop + 1))
    return time - (time[1] - time[0]) / 2


def draw_bars(axes: "Axes", panel: Panel, series: int, shown: int) -> None:
    length, values = len(panel.timeline), np.nan_to_num(panel.by_series[-shown:, series])
    name = "Reported" if panel.reports is None else "Reported so far"
    sides = edges(panel.timeline, length - len(values), length)
    axes.stairs(values, sides, fill=True, color="#BBBBBB", label=name)
    axes.locator_params(axis="y", integer=bool(np.all(values == np.rint(values))))


def draw_estimates(
    axes: "Axes",
    timeline: Timeline,
    first: int,
    middle: tuple[str, Floats],
    bands: Mapping[str, tuple[Floats, Floats]],
    colours: tuple[str, str] = (drawing.BLUE, drawing.SKY),
) -> None:
    """A named line from period `first` on, over named intervals, the widest first."""
    name, values = middle
    stop = first + len(values)
    for depth, (band, (low, high)) in enumerate(bands.items(), 1):
        sides = edges(timeline, first, stop)
        axes.stairs(high, sides, low, fill=True, label=band, color=colours[1], alpha=0.3 * depth)
    time = timeline.axis(np.arange(first, stop))
    axes.plot(time, values, ".-", color=colours[0], linewidth=1, markersize=3, label=name)


def draw_completed(axes: "Axes", panel: Panel, draws: Floats, series: int, shown: int) -> None:
    """The bars, under any nowcast. `draws` are by the latest periods by series."""
    draw_bars(axes, panel, series, shown)
    if (latest := draws[:, -shown:, series]).size:
        middle, low, high = np.quantile(latest, [0.5, 0.025, 0.975], 0, method="inverted_cdf")
        first, bands = len(panel.timeline) - middle.size, {"95% interval": (low, high)}
        draw_estimates(axes, panel.timeline, first, ("Nowcast", middle), bands)
