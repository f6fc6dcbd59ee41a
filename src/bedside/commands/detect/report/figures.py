"""The figures of `detect`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Integers
from bedside.commands.detect.result import DetectionStudy
from bedside.report import curves, drawing
from bedside.report.chart.colours import WHITE, to_rgb
from bedside.report.chart.marks import stepped
from bedside.report.chart.ticks import as_numbers
from bedside.report.document import WIDE, Figure
from bedside.report.series import name_rows, time_axis, time_extent

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

MOST_SERIES_DRAWN = 144
RECENT_PERIODS = 104
_MAP_COLUMNS, _MAP_ROWS = 400, 200


def series_figures(study: DetectionStudy) -> Iterator[Figure]:
    drawn = study.ranking[:MOST_SERIES_DRAWN]
    periods = min(RECENT_PERIODS, len(study.upper) - study.first)
    for number, series in enumerate(curves.in_figures(drawn), 1):
        yield curves.series_figure(
            f"series-{number}",
            f"The last {periods} {study.panel.timeline.noun}s against the bound. Series with the "
            "most recent alarms come first, and each has its own scale.",
            len(series),
            partial(_draw_series, study, series, periods),
        )


def history_figure(study: DetectionStudy) -> Figure:
    height = 2.2 + (study.series > 1) * min(4.0, 0.5 + 0.13 * len(study.panel.sites))
    return Figure(
        "history",
        "Alarms over the whole series. "
        + ("Below, a site is marked where any of its channels raised one." * (study.series > 1)),
        partial(_draw_history, study),
        (WIDE[0], height),
    )


def _draw_series(study: DetectionStudy, chosen: Integers, periods: int, canvas: "Canvas") -> None:
    timeline = study.panel.timeline
    time = timeline.axis()[-periods:]
    values = study.panel.values.reshape(study.upper.shape)[-periods:]
    sides = as_numbers(curves.edges(timeline, len(timeline) - periods, len(timeline)))
    panels, across = curves.series_panels(canvas, len(chosen))
    for axes, series in zip(panels, chosen, strict=True):
        observed, upper = values[:, series], study.upper[-periods:, series]
        raised = study.raised[-periods:, series]
        x, y = stepped(sides, upper).T
        axes.plot(x, y, color="#A0A0A0", linewidth=0.7, label="Bound")
        reported = study.completed.panel.by_series[-periods:, series]
        axes.plot(time, reported, color=drawing.BLUE, linewidth=1, label="Observed")
        if unsure := min(study.completed.open_periods, periods):
            low, high = np.quantile(study.completed.draws[:, -unsure:, series], [0.025, 0.975], 0)
            axes.fill_between(time[-unsure:], low, high, color=drawing.SKY, alpha=0.35, linewidth=0)
            axes.plot(
                time[-unsure:],
                observed[-unsure:],
                "--",
                color=drawing.BLUE,
                linewidth=1,
                label="Nowcast",
            )
        axes.plot(
            time[raised],
            observed[raised],
            "o",
            color=drawing.VERMILION,
            markersize=3.5,
            label="Alarm",
        )
        axes.set_title(drawing.label(study.name_of(series), 100 // across), size=8.5, pad=3)
        known = observed[~np.isnan(observed)]
        if known.size and (top := known.max()) > 0:
            # A bound far above the data must not flatten them.
            axes.set_ylim(
                min(known.min(), -0.03 * top), min(axes.get_ylim()[1], 2 * top + 2 * (top >= 1))
            )
        axes.set_xlim(*time_extent(timeline, len(timeline) - periods - 1, len(timeline) + 2))
        axes.locator_params(axis="y", nbins=3)
        time_axis(axes, timeline, 12 // across)
        axes.tick_params(labelsize=7)
    canvas.legend(axes.keys, loc="upper center", ncols=4)


def _draw_history(study: DetectionStudy, canvas: "Canvas") -> None:

    panel, timeline = study.panel, study.panel.timeline
    raised = study.raised[study.first :]
    extent = time_extent(timeline, study.first, len(timeline))
    # Long series are shown in blocks by their worst period, so that no alarm falls between pixels.
    starts = np.unique(np.linspace(0, len(raised), _MAP_COLUMNS, endpoint=False).astype(int))
    edges = extent[0] + np.append(starts, len(raised)) * (extent[1] - extent[0]) / len(raised)
    ratios = [1.5, canvas.inches[1] - 2.2] if study.series > 1 else [1]
    counts, *below = canvas.subplots(len(ratios), sharex=True, height_ratios=ratios)
    counts.stairs(
        np.maximum.reduceat(raised.sum(axis=1), starts), edges, fill=True, color=drawing.VERMILION
    )
    counts.set(ylabel="Series in alarm", xlim=extent)
    counts.locator_params(axis="y", integer=True, nbins=4)
    time_axis(counts, timeline)
    for axes in below:
        shape = (len(raised), len(panel.sites), -1)
        tested = ~np.isnan(study.upper[study.first :].reshape(shape) + panel.values[study.first :])
        state = np.maximum.reduceat(
            tested.any(axis=2) * 1 + raised.reshape(shape).any(axis=2), starts
        )
        rows = np.arange(0, len(panel.sites), -(-len(panel.sites) // _MAP_ROWS))
        colours = to_rgb([WHITE, "#E8E8E8", drawing.VERMILION])
        cells = colours[np.maximum.reduceat(state, rows, axis=1).T]
        axes.cells(cells, edges, np.append(rows, len(panel.sites)) - 0.5)
        name_rows(axes, list(panel.sites))
        axes.set_xlabel("Grey: tested, no alarm. White: not tested.")
