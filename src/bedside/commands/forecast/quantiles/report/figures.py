"""The pictures of a forecast of quantiles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.commands.forecast.quantiles.study import QuantileStudy, ValueOutlook
from bedside.errors import counted
from bedside.report.curves import series_panels
from bedside.report.drawing import BLUE, INK, MARKERS, as_percent, label, series_style
from bedside.report.series import time_axis
from bedside.surveillance.quantiles.distribution import QUANTILES
from bedside.surveillance.quantiles.rate_change import CATEGORIES

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

_PERIODS_SHOWN, _DAYS_SHOWN = 24, 42
_EDGES = [np.abs(QUANTILES - level).argmin() for level in (0.025, 0.25, 0.5, 0.75, 0.975)]
_CATEGORY_COLOURS = ("#0072B2", "#9CCBE8", "#DDDDDD", "#F2B880", "#D55E00")


def category_name(category: str) -> str:
    return category.replace("_", " ").capitalize()


def chances(study: QuantileStudy, sites: Sequence[ValueOutlook], canvas: "Canvas") -> None:
    horizons = sorted({1, study.plan.task.horizon})
    panels = canvas.subplots(1, len(horizons), sharey=True)
    for axes, ahead in zip(panels, horizons, strict=True):
        left = np.zeros(len(sites))
        for category, colour in zip(CATEGORIES, _CATEGORY_COLOURS, strict=True):
            widths = [site.categories[ahead][category] for site in sites]
            name = category_name(category) if ahead == 1 else ""
            axes.barh(range(len(sites)), widths, 0.85, left, color=colour, label=name)
            left = left + widths
        axes.set(title=f"{ahead} week{'s' * (ahead > 1)} ahead", xlim=(0, 1))
        axes.tick_params(axis="y", length=0)
        as_percent(axes.xaxis)
    names = [label(study.plan.names[site.place], 22) for site in sites]
    panels[0].set_yticks(range(len(sites)), names, size=7)
    panels[0].set_ylim(len(sites) - 0.5, -0.5)
    canvas.legend(loc="upper center", ncols=len(CATEGORIES))


def fans(study: QuantileStudy, series: Sequence[ValueOutlook], canvas: "Canvas") -> None:
    plan = study.plan
    timeline, last, horizon = plan.panel.timeline, int(plan.origins[-1]), plan.task.horizon
    shown = max(_DAYS_SHOWN if plan.task.stride > 1 else _PERIODS_SHOWN, 2 * horizon)
    past = np.arange(max(0, last - shown), last + 1)
    for axes, one in zip(series_panels(canvas, len(series))[0], series, strict=True):
        ahead = study.forecasts[study.model].quantiles[-1, :, one.place][:, _EDGES]
        so_far = np.quantile(plan.today.draws[..., one.place], QUANTILES[_EDGES], axis=0).T
        if not len(so_far):
            so_far = np.full((1, len(_EDGES)), one.value)
        edges = np.vstack([so_far[-len(past) :], ahead])
        _bands(axes, timeline.axis(last + horizon - np.arange(len(edges))[::-1]), edges)
        _observed(axes, timeline.axis(past), plan.panel.by_series[past, one.place])
        axes.axvline(timeline.axis([last])[0], color=INK, linewidth=0.5, linestyle=":")
        axes.set_title(label(plan.names[one.place]), 9, 3)
        _finish(axes, study, 5)


def earlier(study: QuantileStudy, one: ValueOutlook, horizons: list[int], canvas: "Canvas") -> None:
    timeline, origins = study.plan.panel.timeline, study.plan.origins[:-1]
    panels = canvas.subplots(1, len(horizons), sharey=True)
    for axes, ahead in zip(panels, horizons, strict=True):
        edges = study.forecasts[study.model].quantiles[:-1, ahead - 1, one.place][:, _EDGES]
        _bands(axes, timeline.axis(origins + ahead), edges)
        periods = np.arange(origins[0], origins[-1] + ahead + 1)
        _observed(axes, timeline.axis(periods), study.plan.truth[periods, one.place])
        axes.set(title=f"{counted(ahead, timeline.noun)} ahead")
    for axes in panels:
        _finish(axes, study, 6)


def _bands(axes: "Axes", times: np.ndarray, edges: Floats) -> None:
    for outer in (0, 1):
        low, high = edges[:, outer], edges[:, -1 - outer]
        axes.fill_between(times, low, high, color=BLUE, alpha=0.22, linewidth=0)
    axes.plot(times, edges[:, 2], color=BLUE)


def _observed(axes: "Axes", times: np.ndarray, values: Floats) -> None:
    axes.plot(times, values, ".-", color=INK, linewidth=0.8, markersize=3)


def _finish(axes: "Axes", study: QuantileStudy, ticks: int) -> None:
    axes.set_ylim(0, max(axes.get_ylim()[1], float(study.plan.counts.all())))
    if study.plan.panel.percent:
        as_percent(axes.yaxis)
    elif study.plan.counts.all():
        axes.locator_params(axis="y", integer=True, nbins=4)
    timeline = study.plan.panel.timeline
    time_axis(axes, timeline, 7 if timeline.unit == "second" else ticks)


def scores(
    study: QuantileStudy, models: list[str], measure: str, title: str, canvas: "Canvas"
) -> None:
    axes = canvas.subplot()
    for number, model in enumerate(models):
        by_horizon = study.backtest[model]
        values = [getattr(one, measure).value for one in by_horizon.values()]
        style = {**series_style(number), "marker": MARKERS[number], "markersize": 4}
        axes.plot(list(by_horizon), values, label=label(model, 22), **style)
    axes.locator_params(axis="x", integer=True)
    axes.set(
        xlabel=f"{study.plan.panel.timeline.noun.capitalize()}s ahead", ylabel=title, ylim=(0, None)
    )
    canvas.legend(loc="upper center", ncols=2)
