"""The drawings of a forecast's series. Time runs along the numbers of the periods."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.report import words
from bedside.commands.forecast.result import ForecastStudy, SeriesOutlook
from bedside.report.chart.colours import WHITE, shades, to_hex, to_rgb
from bedside.report.chart.marks import swatch
from bedside.report.drawing import BLUE, GREY, GUIDE, INK, VERMILION, label

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

_NO_REPORT = "#BDBDBD"
_MOST_CHANNELS = 6


def _recent(study: ForecastStudy, most: int) -> Integers:
    return np.arange(len(study.panel.timeline))[-most:]


def _date_ticks(axes: "Axes", study: ForecastStudy, periods: Integers, count: int) -> None:
    """Ticks counted back from the origin, which always has one."""
    ticks = periods[:: -max(1, -(-len(periods) // count))][::-1]
    labels = [text.replace("T", "\n") for text in study.panel.timeline.labels(ticks)]
    axes.set_xticks(ticks, labels)


def _level_colours(study: ForecastStudy) -> Floats:
    """Cool below the elevated levels and warm from them on, darker as they rise."""

    calm, count = study.levels.elevated, study.levels.count
    return np.vstack(
        [
            shades("blues", np.linspace(0.06, 0.35, calm)),
            shades(
                "yellow-red", np.linspace(0.3, 0.95, count - calm) if count > calm + 1 else [0.55]
            ),
        ]
    )


def heat_map(study: ForecastStudy, series: Sequence[SeriesOutlook], canvas: "Canvas") -> None:

    nodes, horizons = [one.node for one in series], list(study.periods)
    shown, breadth, letters, ticks = (20, 5, 20, 1) if canvas.is_for_phone else (60, 17, 32, 5)
    periods = _recent(study, shown)
    colours = np.vstack([_level_colours(study), to_rgb([_NO_REPORT])])
    past, future = canvas.subplots(1, 2, width_ratios=[breadth, min(len(horizons), 8) + 0.5])
    cells = colours[study.coded.levels[periods][:, nodes].T]
    past.cells(cells, np.append(periods, periods[-1] + 1) - 0.5)
    past.set_yticks(range(len(nodes)), [label(words.name(study, one), letters) for one in series])
    past.set_title("Reported")
    _date_ticks(past, study, periods, ticks)

    chances = study.probabilities[horizons][:, nodes].transpose(1, 0, 2)
    likeliest = np.nan_to_num(chances).argmax(axis=2)
    cells = np.where(np.isnan(chances[..., :1]), 1.0, colours[likeliest])
    future.cells(cells)
    step = -(-len(horizons) // 8)
    future.set_xticks(
        range(0, len(horizons), step), [f"+{h}" if h else "late" for h in horizons[::step]]
    )
    future.set_yticks([])
    future.set_title("Forecast")
    for row, one in enumerate(series if step == 1 else []):
        for horizon, chance in one.elevated.items():
            column = horizons.index(horizon)
            ink = WHITE if cells[row, column].mean() < 0.45 else INK
            text = words.chance(chance).removesuffix("%")
            future.text(column, row, text, ha="center", va="center_baseline", size=7, color=ink)
    for axes in (past, future):
        axes.hide_lines()
        axes.set_ylim(len(nodes) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0, labelsize=7.5)
        axes.hlines(np.arange(len(nodes) - 1) + 0.5, *axes.get_xlim(), color=WHITE, linewidth=0.6)
    names = [*(f"Level {level}" for level in range(study.levels.count)), "No report"]
    handles = [swatch(name, to_hex(colour)) for colour, name in zip(colours, names, strict=True)]
    canvas.legend(handles, loc="upper right", ncols=6)


def small_multiples(
    study: ForecastStudy, series: Sequence[SeriesOutlook], canvas: "Canvas"
) -> None:
    columns = min(3, len(series))
    for axes, one in zip(canvas.wrapped(len(series), columns), series, strict=True):
        _one_series(axes, study, one, 2 if columns == 3 else 3)


def _one_series(axes: "Axes", study: ForecastStudy, one: SeriesOutlook, ticks: int) -> None:

    periods = _recent(study, 104)
    values, thresholds = study.coded.means[periods, one.node], np.array(one.thresholds)
    low, high = min(np.nanmin(values), thresholds[0]), max(np.nanmax(values), thresholds[-1])
    margin = 0.08 * (high - low) or 1
    bands = np.array([low - margin, *thresholds, high + margin])
    # The forecast takes a fifth of the width, however few periods it has.
    steps = periods[-1] + np.linspace(0, len(periods) / 4, len(study.probabilities))
    is_calm = np.arange(study.levels.count) < study.levels.elevated
    hues = to_rgb([BLUE if calm else VERMILION for calm in is_calm])
    depths = np.nan_to_num(study.probabilities[1:, one.node].T).clip(0, 1)
    depths *= np.where(is_calm, 0.38, 0.85)[:, None]
    axes.cells(1 - depths[..., None] * (1 - hues[:, None]), steps, bands)
    for colour, own in (GREY, is_calm[1:]), (VERMILION, ~is_calm[1:]):
        axes.hlines(thresholds[own], periods[0], steps[-1], color=colour, linewidth=0.6)
    axes.axvline(periods[-1], **GUIDE)
    axes.plot(periods, values, color=INK, linewidth=1)
    alone = np.isnan(np.append(np.nan, values[:-1])) & np.isnan(np.append(values[1:], np.nan))
    axes.plot(periods[alone], values[alone], ".", color=INK, markersize=2)
    axes.set(xlim=(periods[0], steps[-1]), ylim=(bands[0], bands[-1]))
    axes.set_title(label(words.name(study, one), 34), size=8.5)
    axes.locator_params("y", nbins=4)
    _date_ticks(axes, study, periods, ticks)
    axes.tick_params(labelsize=7)


def elevated_sites(study: ForecastStudy, canvas: "Canvas") -> None:

    panel, periods = study.panel, _recent(study, 60)
    shown = list(study.elevated_sites.items())[:_MOST_CHANNELS]
    columns = min(3, len(shown))
    panels = canvas.wrapped(len(shown), columns)
    for place, (axes, (channel, counts)) in enumerate(zip(panels, shown, strict=True)):
        levels = study.coded.levels[periods, panel.channels.index(channel) :: len(panel.channels)]
        so_far = (levels >= study.levels.elevated).sum(axis=1)
        so_far = np.where((levels >= 0).any(axis=1), so_far, np.nan)
        axes.plot(periods, so_far, color=INK, label="Reported")
        ahead = periods[-1] + np.array(list(counts))
        expected, low, high = np.array([[*vars(c.expected).values()] for c in counts.values()]).T
        axes.vlines(ahead, low, high, color=VERMILION, alpha=0.4, linewidth=5 / columns)
        axes.plot(ahead, expected, "o", color=VERMILION, markersize=3.5, label="Expected")
        axes.axvline(periods[-1], **GUIDE)
        axes.locator_params("y", nbins=5, integer=True)
        axes.set_title(label(channel) if len(panel.channels) > 1 else "")
        axes.set_ylabel("Elevated sites" if place % columns == 0 else "")
        axes.grid(axis="y")
        _date_ticks(axes, study, periods, 6 // columns)
    canvas.legend(axes.keys, loc="upper right", ncols=2)
