"""The drawings of a forecast's series. Time runs along the numbers of the periods."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.report import words
from bedside.commands.forecast.result import ForecastStudy, SeriesOutlook
from bedside.report.drawing import BLUE, GREY, GUIDE, INK, VERMILION, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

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
    from matplotlib import colormaps

    calm, count = study.levels.elevated, study.levels.count
    return np.vstack(
        [
            colormaps["Blues"](np.linspace(0.06, 0.35, calm)),
            colormaps["YlOrRd"](
                np.linspace(0.3, 0.95, count - calm) if count > calm + 1 else [0.55]
            ),
        ]
    )


def heat_map(study: ForecastStudy, series: Sequence[SeriesOutlook], canvas: "Canvas") -> None:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Patch

    nodes, periods, horizons = [one.node for one in series], _recent(study, 60), list(study.periods)
    colours = np.vstack([_level_colours(study), to_rgba(_NO_REPORT)])
    past, future = canvas.subplots(1, 2, width_ratios=[17, min(len(horizons), 8) + 0.5])
    edges = (periods[0] - 0.5, periods[-1] + 0.5, len(nodes) - 0.5, -0.5)
    cells = colours[study.coded.levels[periods][:, nodes].T]
    past.imshow(cells, aspect="auto", interpolation="none", extent=edges)
    past.set_yticks(range(len(nodes)), [label(words.name(study, one), 32) for one in series])
    past.set_title("Reported")
    _date_ticks(past, study, periods, 5)

    chances = study.probabilities[horizons][:, nodes].transpose(1, 0, 2)
    likeliest = np.nan_to_num(chances).argmax(axis=2)
    cells = np.where(np.isnan(chances[..., :1]), 1.0, colours[likeliest])
    future.imshow(cells, aspect="auto", interpolation="none")
    step = -(-len(horizons) // 8)
    future.set_xticks(
        range(0, len(horizons), step), [f"+{h}" if h else "late" for h in horizons[::step]]
    )
    future.set_yticks([])
    future.set_title("Forecast")
    for row, one in enumerate(series if step == 1 else []):
        for horizon, chance in one.elevated.items():
            column = horizons.index(horizon)
            ink = "white" if cells[row, column, :3].mean() < 0.45 else INK
            text = words.chance(chance).removesuffix("%")
            future.text(column, row, text, ha="center", va="center_baseline", size=7, color=ink)
    for axes in (past, future):
        axes.spines[:].set_visible(False)
        axes.tick_params(axis="y", length=0, labelsize=7.5)
        axes.hlines(np.arange(len(nodes) - 1) + 0.5, *axes.get_xlim(), color="white", linewidth=0.6)
    names = [*(f"Level {level}" for level in range(study.levels.count)), "No report"]
    handles = [Patch(color=colour, label=name) for colour, name in zip(colours, names, strict=True)]
    canvas.legend(handles=handles, loc="outside upper right", ncols=6, handlelength=1.2)


def small_multiples(
    study: ForecastStudy, series: Sequence[SeriesOutlook], canvas: "Canvas"
) -> None:
    columns = min(3, len(series))
    grid = canvas.add_gridspec(-(-len(series) // columns), columns)
    for place, one in enumerate(series):
        _one_series(canvas.add_subplot(grid[place]), study, one, 2 if columns == 3 else 3)


def _one_series(axes: "Axes", study: ForecastStudy, one: SeriesOutlook, ticks: int) -> None:
    from matplotlib.colors import to_rgb
    from matplotlib.ticker import MaxNLocator

    periods = _recent(study, 104)
    values, thresholds = study.coded.means[periods, one.node], np.array(one.thresholds)
    low, high = min(np.nanmin(values), thresholds[0]), max(np.nanmax(values), thresholds[-1])
    margin = 0.08 * (high - low) or 1
    bands = np.array([low - margin, *thresholds, high + margin])
    # The forecast takes a fifth of the width, however few periods it has.
    steps = periods[-1] + np.linspace(0, len(periods) / 4, len(study.probabilities))
    shades = np.empty((study.levels.count, len(steps) - 1, 4))
    shades[..., :3] = to_rgb(BLUE)
    shades[study.levels.elevated :, :, :3] = to_rgb(VERMILION)
    shades[..., 3] = 0.85 * study.probabilities[1:, one.node].T.clip(0, 1)
    shades[: study.levels.elevated, :, 3] *= 0.45
    axes.pcolormesh(steps, bands, shades)
    colours = np.where(np.arange(1, study.levels.count) < study.levels.elevated, GREY, VERMILION)
    axes.hlines(thresholds, periods[0], steps[-1], colors=list(colours), linewidth=0.6)
    axes.axvline(periods[-1], **GUIDE)
    axes.plot(periods, values, color=INK, linewidth=1)
    alone = np.isnan(np.append(np.nan, values[:-1])) & np.isnan(np.append(values[1:], np.nan))
    axes.plot(periods[alone], values[alone], ".", color=INK, markersize=2)
    axes.set(xlim=(periods[0], steps[-1]), ylim=(bands[0], bands[-1]))
    axes.set_title(label(words.name(study, one), 34), size=8.5, y=1)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    _date_ticks(axes, study, periods, ticks)
    axes.tick_params(labelsize=7)


def elevated_sites(study: ForecastStudy, canvas: "Canvas") -> None:
    from matplotlib.ticker import MaxNLocator

    panel, periods = study.panel, _recent(study, 60)
    shown = list(study.elevated_sites.items())[:_MOST_CHANNELS]
    columns = min(3, len(shown))
    grid = canvas.add_gridspec(-(-len(shown) // columns), columns)
    for place, (channel, counts) in enumerate(shown):
        axes = canvas.add_subplot(grid[place])
        levels = study.coded.levels[periods, panel.channels.index(channel) :: len(panel.channels)]
        so_far = (levels >= study.levels.elevated).sum(axis=1)
        so_far = np.where((levels >= 0).any(axis=1), so_far, np.nan)
        axes.plot(periods, so_far, color=INK, label="Reported")
        ahead = periods[-1] + np.array(list(counts))
        expected, low, high = np.array([[*vars(c.expected).values()] for c in counts.values()]).T
        axes.vlines(ahead, low, high, color=VERMILION, alpha=0.4, linewidth=5 / columns)
        axes.plot(ahead, expected, "o", color=VERMILION, markersize=3.5, label="Expected")
        axes.axvline(periods[-1], **GUIDE)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set_title(label(channel) if len(panel.channels) > 1 else "")
        axes.set_ylabel("Elevated sites" if place % columns == 0 else "")
        axes.grid(axis="y")
        _date_ticks(axes, study, periods, 6 // columns)
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
