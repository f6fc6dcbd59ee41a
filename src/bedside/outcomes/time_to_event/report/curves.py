"""The risk over time by group, with the numbers at risk."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.metrics.survival.performance import GroupCurve, HorizonPerformance
from bedside.outcomes.time_to_event.durations import number, shown_in
from bedside.outcomes.time_to_event.target import FollowUpRecord
from bedside.report import naming
from bedside.report.chart.colours import WHITE
from bedside.report.document import WIDE, Figure
from bedside.report.drawing import COLOURS, GUIDE, MARKERS, as_percent, label, series_style

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

MOST_CURVES = len(COLOURS)
_MOST_BANDS = 4


def estimator(record: FollowUpRecord) -> str:
    return "Aalen-Johansen" if record.competing else "Kaplan-Meier"


def risk_over_time(
    name: str,
    subject: str,
    groups: Sequence[GroupCurve],
    record: FollowUpRecord,
    *,
    key: str,
    end: float,
    independent: bool,
) -> Figure:
    """`key` says what the groups are of. Bands are drawn only for rows that are `independent`."""
    banded = independent and len(groups) <= _MOST_BANDS
    unit, length = shown_in(record.unit, end)

    def draw(canvas: "Canvas") -> None:
        axes, below = canvas.subplots(2, sharex=True, height_ratios=(13, len(groups) + 0.3))
        for index, group in enumerate(groups):
            _curve(axes, group, index, end, length, banded)
            for time, count in zip(group.times, group.at_risk, strict=True):
                below.text(time / length, index, f"{count:,}", ha="center", va="center", size=8)
        axes.set(xlim=(0, 1.02 * end / length), ylim=(0, min(1.0, axes.get_ylim()[1])))
        ticks = groups[0].times / length
        axes.set_xticks(ticks, [number(round(tick, 2 if length > 1 else 9)) for tick in ticks])
        axes.xaxis.has_labels = True
        axes.set_xlabel(f"Follow-up ({unit or naming.in_figure(record.time[0])})")
        axes.set_ylabel("Observed risk")
        axes.grid(axis="y")
        as_percent(axes.yaxis)

        if len(groups) > 1:
            axes.legend(axes.keys[::-1], loc="upper left", title=label(key))
        _frame_counts(below, groups)

    diamonds = " Diamonds mark each group's mean predicted risk."
    caption = (
        f"{subject} {estimator(record)} estimates"
        f"{', with pointwise 95% bands' if banded else ''}."
        f"{'' if np.isnan(groups[0].mean_risk) else diamonds}"
    )
    return Figure(name, caption, draw, (WIDE[0], 3.5 + 0.2 * len(groups)))


def _curve(
    axes: "Axes", group: GroupCurve, index: int, end: float, length: float, banded: bool
) -> None:
    curve, style = group.curve, series_style(index)
    shown = int(np.searchsorted(curve.time, end * (1 + 1e-8), side="right"))
    # Both ends of each step, so that one without an interval takes no other's with it.
    time = np.r_[0, curve.time[:shown].repeat(2), min(end, curve.time[-1])] / length
    risk, low, high = (np.r_[0, y[:shown]].repeat(2) for y in (curve.risk, curve.low, curve.high))
    axes.plot(time, risk, label=label(group.label), **style)
    if banded:
        axes.fill_between(time, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.plot(
        end / length,
        group.mean_risk,
        "D",
        color=style["color"],
        edgecolor=WHITE,
        markersize=7,
        zorder=4,
    )


def _frame_counts(axes: "Axes", groups: Sequence[GroupCurve]) -> None:
    axes.set_yticks(range(len(groups)), [label(group.label) for group in groups])
    axes.set_ylim(-0.6, len(groups) - 0.4)
    axes.yaxis.emphasis = {index: {"color": COLOURS[index]} for index in range(len(groups))}
    axes.yaxis.pad = 12 + 3 * len(number(max(group.n for group in groups)))
    axes.xaxis.has_labels = False
    axes.tick_params(length=0)
    axes.hide_lines()
    axes.set_title("Number at risk", size=8, pad=2)


def grouped_calibration(models: Mapping[str, HorizonPerformance], when: str) -> Figure:
    """A check on the smooth curve that assumes no model."""

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        for index, (name, model) in enumerate(models.items()):
            if points := [(g.mean_risk, *vars(g.observed).values()) for g in model.deciles]:
                risk, observed, low, high = np.array(points).T
                colour = COLOURS[index]
                axes.vlines(risk, low, high, color=colour, linewidth=0.9)
                axes.plot(
                    risk,
                    observed,
                    MARKERS[index],
                    color=colour,
                    markersize=4,
                    label=label(name, 24),
                )
        top = min(1.0, max(axes.get_xlim()[1], axes.get_ylim()[1]))
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="Mean predicted risk", ylabel="Observed risk")
        as_percent(axes.xaxis, axes.yaxis)
        axes.legend(loc="lower right")

    caption = (
        f"Calibration by group at {when}. Observed against mean predicted risk in groups of about "
        "equal size, with 95% intervals."
    )
    return Figure("reliability", caption, draw)


def table(groups: Mapping[str, Sequence[GroupCurve]], heading: str) -> pl.DataFrame:
    """The curves at their round times alone, since each step would give a patient's time away."""
    parts = []
    for name, curves in groups.items():
        for group in curves:
            steps = np.searchsorted(group.curve.time, group.times * (1 + 1e-8), side="right")
            followed = (group.at_risk > 0) | (group.curve.risk[-1] == 1)
            values = {
                key: np.where(followed, np.r_[0, getattr(group.curve, key)][steps], np.nan)
                for key in ("risk", "low", "high")
            }
            keys = {heading: name, "group": group.label, "time": group.times}
            parts.append(pl.DataFrame(keys | {"at_risk": group.at_risk} | values))
    return pl.concat(parts).fill_nan(None)
