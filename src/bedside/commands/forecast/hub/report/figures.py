"""A hub forecast's pictures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.forecast.hub.study import HubStudy, SiteOutlook
from bedside.report.drawing import BLUE, INK, MARKERS, as_percent, label, series_style
from bedside.report.series import time_axis
from bedside.surveillance.hub.targets import CATEGORIES, QUANTILES

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_WEEKS_SHOWN = 20
_CATEGORY_COLOURS = ("#0072B2", "#9CCBE8", "#DDDDDD", "#F2B880", "#D55E00")


def category_name(category: str) -> str:
    return category.replace("_", " ").capitalize()


def chances(study: HubStudy, sites: Sequence[SiteOutlook], canvas: "Canvas") -> None:
    horizons = sorted({1, study.plan.horizon})
    panels = canvas.subplots(1, len(horizons), sharey=True, squeeze=False)[0]
    for axes, ahead in zip(panels, horizons, strict=True):
        left = np.zeros(len(sites))
        for category, colour in zip(CATEGORIES, _CATEGORY_COLOURS, strict=True):
            widths = [site.categories[ahead][category] for site in sites]
            name = category_name(category) if ahead == 1 else None
            axes.barh(range(len(sites)), widths, 0.85, left, color=colour, label=name)
            left = left + widths
        axes.set(title=f"{ahead} week{'s' * (ahead > 1)} ahead", xlim=(0, 1))
        axes.tick_params(axis="y", length=0)
        as_percent(axes.xaxis)
    names = [label(study.plan.names[site.place], 22) for site in sites]
    panels[0].set_yticks(range(len(sites)), names, fontsize=7)
    panels[0].set_ylim(len(sites) - 0.5, -0.5)
    canvas.legend(loc="outside upper center", ncols=len(CATEGORIES))


def fans(study: HubStudy, sites: Sequence[SiteOutlook], canvas: "Canvas") -> None:
    panel, columns = study.plan.panel, min(3, len(sites))
    last = len(panel.timeline) - 1
    past = np.arange(max(0, last - _WEEKS_SHOWN), last + 1)
    future = panel.timeline.axis(last + np.arange(study.plan.horizon + 1))
    grid = canvas.subplots(-(-len(sites) // columns), columns, sharex=True, squeeze=False)
    for axes in grid.flat[len(sites) :]:
        axes.set_visible(False)
    for axes, site in zip(grid.flat, sites, strict=False):
        ahead = study.forecasts[study.model].quantiles[-1, :, site.place]
        quantiles = np.vstack([np.full(len(QUANTILES), site.value), ahead])
        outer, inner, median, *upper = (
            quantiles[:, np.abs(QUANTILES - level).argmin()]
            for level in (0.025, 0.25, 0.5, 0.75, 0.975)
        )
        for low, high in zip((inner, outer), upper, strict=True):
            axes.fill_between(future, low, high, color=BLUE, alpha=0.22, linewidth=0)
        axes.plot(future, median, color=BLUE)
        axes.plot(
            panel.timeline.axis(past),
            panel.values[past, site.place, 0],
            ".-",
            color=INK,
            linewidth=1,
            markersize=3,
        )
        axes.set(title=label(study.plan.names[site.place]), ylim=(0, None))
        time_axis(axes, panel.timeline, 5)


def scores(study: HubStudy, models: list[str], measure: str, title: str, canvas: "Canvas") -> None:
    axes = canvas.subplots()
    for number, model in enumerate(models):
        by_horizon = study.backtest[model]
        values = [getattr(one, measure).value for one in by_horizon.values()]
        style = {**series_style(number), "marker": MARKERS[number], "markersize": 4}
        axes.plot(list(by_horizon), values, label=label(model, 22), **style)
    axes.set_xticks(range(1, study.plan.horizon + 1))
    axes.set(xlabel="Weeks ahead", ylabel=title, ylim=(0, None))
    canvas.legend(loc="outside upper center", ncols=2)
