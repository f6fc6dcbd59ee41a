"""The epidemic curves of `bulletin`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Integers
from bedside.commands.bulletin.result import BulletinStudy, Situation
from bedside.report import drawing
from bedside.report.curves import (
    MOST_DRAWN,
    draw_completed,
    draw_estimates,
    in_figures,
    small_multiples,
)
from bedside.report.document import Figure

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes

MOST_CURVES = 5 * MOST_DRAWN
_SHOWN = {"day": 56, "week": 26, "month": 24}


def overall_curve(study: BulletinStudy) -> Iterator[Figure]:
    if study.overall is not None:
        shown = study.summed or study.situation
        series = np.array([at for at, each in enumerate(shown.standings) if each is study.overall])
        yield _curves("epidemic-curve", "All sites together", shown, series, 2)


def site_curves(study: BulletinStudy) -> Iterator[Figure]:
    drawn = np.array([at for at in study.ranking if study.sites[at] is not study.overall])
    for part, series in enumerate(in_figures(drawn[:MOST_CURVES]), 1):
        title = "Each site on its own scale" if len(drawn) > 1 else "The latest periods"
        yield _curves(f"curves-{part}", title, study.situation, series, 1)


def _curves(name: str, title: str, shown: Situation, series: Integers, longer: int) -> Figure:
    done, detection = shown.completed, shown.detection
    timeline, values = done.panel.timeline, done.middle.by_series
    periods = longer * _SHOWN.get(timeline.noun, 56)

    def draw(one: int, axes: "Axes") -> None:
        draw_completed(axes, done.panel, done.draws, one, periods)
        middle, low, high = shown.ahead[..., one]
        top = axes.get_ylim()[1]
        colours = drawing.GREEN, "#66C5AB"
        draw_estimates(
            axes, timeline, len(timeline), ("Outlook", middle), {"": (low, high)}, colours, "--"
        )
        if detection and (raised := np.flatnonzero(detection.raised[:, one])).size:
            points = timeline.axis(raised), values[raised, one]
            axes.plot(
                *points,
                "o",
                markersize=4.7,
                color=drawing.VERMILION,
                zorder=3,
                label="Recent alarm",
            )
        # The far end of a wide outlook must not flatten what has happened.
        limit = 1.5 * np.fmax.reduce(middle, initial=top)
        has_cases = np.any(values[-periods:, one] > 0)
        axes.set_ylim(0, min(axes.get_ylim()[1], limit) if has_cases else 2)
        if done.panel.percent:
            drawing.as_percent(axes.yaxis)

    caption = (
        f"{title}, by {timeline.noun}. Bands are 95% intervals, cut off where they pass the top."
    )
    return small_multiples(name, caption, done.panel, series, draw, f"Each {timeline.noun}")
