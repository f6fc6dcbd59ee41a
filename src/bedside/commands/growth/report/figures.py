"""The figures of `growth`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.commands.growth.report.words import change_span, changes, ranked, signed_percent
from bedside.commands.growth.study import GrowthStudy
from bedside.errors import counted
from bedside.report import drawing
from bedside.report.curves import (
    MOST_DRAWN,
    draw_completed,
    edges,
    ranked_multiples,
    small_multiples,
)
from bedside.report.document import Figure

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes

_SHOWN = {"day": 120, "week": 52, "month": 36}
_LOG_STEPS = (1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 100)


def figures(study: GrowthStudy) -> Iterator[Figure]:
    done, unit, span = study.completed, study.unit, change_span(study)[1]
    series, shown = ranked(study)[:MOST_DRAWN], min(_SHOWN.get(unit, 120), len(done.so_far))
    some = f" The first {MOST_DRAWN} series are drawn." * (len(study.trends) > MOST_DRAWN)

    # Side by side, the latest window would be a sliver.
    narrow = max(_SHOWN.get(unit, 120) // 2, 2 * study.window)
    recent = min(shown, narrow) if len(series) > 2 else shown

    def curve(one: int, axes: "Axes") -> None:
        draw_completed(axes, done.panel, done.draws, one, recent)
        start = edges(done.panel.timeline, len(done.so_far) - study.window, len(done.so_far))[0]
        axes.axvline(
            start,
            color=drawing.INK,
            linewidth=0.8,
            linestyle=":",
            label="Start of the latest window",
        )
        axes.set_ylim(bottom=0)

    caption = f"The last {counted(recent, unit)}. Each series has its own scale."
    yield from ranked_multiples("counts", caption, done.panel, ranked(study), curve, f"Each {unit}")
    yield small_multiples(
        "growth",
        f"The change each {span}, on a log scale. Each point sums up the "
        f"{counted(study.window, unit)} that end there.{some}",
        done.panel,
        series,
        partial(_draw, study, 1 + changes(study, study.rates), shown, True),
        f"Change each {span}",
    )
    if study.rts is not None:
        yield small_multiples(
            "rt",
            f"Rt, on a log scale, over the {counted(study.rt_window or 0, unit)} that end at each "
            f"point. Above 1, each case leads to more than one other.{some}",
            done.panel,
            series,
            partial(_draw, study, study.rts, shown, False),
            "Rt",
        )


def _draw(
    study: GrowthStudy, ratios: Floats, shown: int, as_change: bool, series: int, axes: "Axes"
) -> None:
    time = study.completed.panel.timeline.axis()[-shown:]
    value, low, high = np.log(ratios[:, -shown:, series].clip(1e-9, 1e9))
    axes.axhline(0, **drawing.GUIDE)
    axes.fill_between(
        time, low, high, color=drawing.SKY, alpha=0.35, linewidth=0, label="95% interval"
    )
    axes.plot(
        time,
        value,
        "o-",
        color=drawing.BLUE,
        linewidth=1.2,
        markersize=3,
        marked=slice(-1, None),
        label="Estimate",
    )
    # The wild intervals of the first few cases must not flatten the rest.
    sizes = np.fmax(np.abs(low), np.abs(high))
    usual = np.quantile(sizes[sizes > 0], 0.85) if np.any(sizes > 0) else 0.0
    reach = min(1.1 * np.fmax.reduce([usual, sizes[-1], 0.1]), np.log(200))
    step = max(step for step in _LOG_STEPS if np.log(step) <= 0.9 * reach)
    ticks = np.array([1 / step, 1, step])
    names = [signed_percent(tick - 1) if as_change else f"{tick:.3g}" for tick in ticks]
    axes.set_yticks(np.log(ticks), names)
    axes.set(ylim=(-reach, reach))
