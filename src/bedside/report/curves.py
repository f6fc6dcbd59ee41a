"""Small charts, one for each series, and the epidemic curve that often fills them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.report import drawing
from bedside.report.chart.ticks import as_numbers
from bedside.report.document import WIDE, Block, Figure, Folded
from bedside.report.series import time_axis
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

MOST_DRAWN = 12
_MOST_IN_OPENING = 6
Series = TypeVar("Series", bound="Sequence[Any] | Integers")


def in_figures(series: Series) -> list[Series]:
    """The first figure has only as many as fit on the first screen, under the verdict."""
    starts = [0, *range(_MOST_IN_OPENING, len(series), MOST_DRAWN), len(series)]
    return [cast(Series, series[start:stop]) for start, stop in pairwise(starts)]


def with_the_rest_folded(figures: Sequence[Figure], title: str) -> list[Block]:
    """The opening figure and the next are shown."""
    return [*figures[:2], *[Folded(title, figures[2:])] * (len(figures) > 2)]


def series_figure(name: str, caption: str, count: int, draw: "Callable[[Canvas], None]") -> Figure:
    """Sized for the `series_panels` of so many series."""
    rows = -(-count // _across(count))
    height = 0.55 + (1.42 * rows if rows > 1 else 2.6 if count == 1 else 2.0)
    return Figure(name, caption, draw, (WIDE[0], height), 0.8 + max(2.2, 1.25 * count))


def series_panels(canvas: "Canvas", count: int) -> tuple[list["Axes"], int]:
    """With how many of them the width of a page holds. The lowest label the time for all."""
    across = 1 if canvas.is_for_phone else _across(count)
    panels = canvas.wrapped(count, across)
    for place, axes in enumerate(panels):
        axes.xaxis.has_labels = place + across >= count
        axes.xaxis.has_footnote = place == count - 1
    return panels, 2 if canvas.is_for_phone else across


def _across(count: int) -> int:
    return 1 if count <= 2 else 2 if count == 4 else 3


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

    def each(canvas: "Canvas") -> None:
        panels, across = series_panels(canvas, len(series))
        for axes, one in zip(panels, series.tolist(), strict=True):
            axes.locator_params(axis="y", nbins=4)
            draw(one, axes)
            axes.set_title(drawing.label(names[one], 90 // across) * (len(names) > 1), 9, 3)
            (_week_axis if panel.timeline.spelling else time_axis)(
                axes, panel.timeline, 10 // across
            )
        canvas.supylabel(measure)
        canvas.legend(loc="upper center", ncols=5)

    return series_figure(name, caption, len(series), each)


def ranked_multiples(
    name: str,
    caption: str,
    panel: Panel,
    ranked: Integers,
    draw: "Callable[[int, Axes], None]",
    measure: str,
) -> Iterator[Figure]:
    """The first `MOST_DRAWN` series, of which the very first can open a page."""
    first, *others = in_figures(ranked[:MOST_DRAWN])
    which = f" These are the first {len(first)} series of {len(ranked):,}." * bool(others)
    yield small_multiples(name, caption + which, panel, first, draw, measure)
    for series in others:
        yield small_multiples(
            f"{name}-2", f"The next series. {caption}", panel, series, draw, measure
        )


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
    axes.stairs(values, sides, fill=True, color=drawing.PALE_GREY, label=name)
    axes.locator_params(axis="y", integer=bool(np.all(values == np.rint(values))))


def draw_estimates(
    axes: "Axes",
    timeline: Timeline,
    first: int,
    middle: tuple[str, Floats],
    bands: Mapping[str, tuple[Floats, Floats]],
    colours: tuple[str, str] = (drawing.BLUE, drawing.SKY),
    form: str = ".-",
) -> None:
    """A named line from period `first` on, over named intervals, the widest first."""
    name, values = middle
    stop = first + len(values)
    for depth, (band, (low, high)) in enumerate(bands.items(), 1):
        sides = edges(timeline, first, stop)
        axes.stairs(high, sides, low, fill=True, label=band, color=colours[1], alpha=0.3 * depth)
    time = timeline.axis(np.arange(first, stop))
    axes.plot(time, values, form, color=colours[0], linewidth=1, markersize=3, label=name)


def draw_completed(axes: "Axes", panel: Panel, draws: Floats, series: int, shown: int) -> None:
    """The bars, under any nowcast. `draws` are by the latest periods by series."""
    draw_bars(axes, panel, series, shown)
    if (latest := draws[:, -shown:, series]).size:
        middle, low, high = np.quantile(latest, [0.5, 0.025, 0.975], 0, method="inverted_cdf")
        first, bands = len(panel.timeline) - middle.size, {"95% interval": (low, high)}
        draw_estimates(axes, panel.timeline, first, ("Nowcast", middle), bands)
