"""Series as forecasters see them: as levels and positions, on a graph learnt from the past."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.surveillance.graph import learn_neighbours, series_graph
from bedside.surveillance.levels import LevelRule, Scale, fit_scale, window_means
from bedside.surveillance.markov.network import MarkovNetwork
from bedside.tables.panel import Panel


@dataclass(frozen=True)
class Coding:
    """All that is learnt from the past before any model is."""

    rule: LevelRule
    scale: Scale
    channels: int
    neighbours: Integers
    graph: MarkovNetwork
    year: float
    """Periods in a year, or 0 if the past is too short to show the seasons."""
    cycle: int
    """Periods in a week of daily data or a day of finer data; 0 for any other."""

    def apply(self, values: Floats) -> "Series":
        """Code periods by sites by channels. No period's result depends on a later period."""
        values = values.reshape(len(values), -1)
        means = window_means(values, self.rule.window)
        heights = np.arcsinh(self.scale.positions(means))
        latest = np.where(np.isnan(heights), 0, np.arange(len(heights))[:, None])
        carried = np.take_along_axis(heights, np.maximum.accumulate(latest, axis=0), axis=0)
        return Series(self, values, means, self.scale.levels(means), heights, carried)


@dataclass(frozen=True)
class Series:
    """Arrays of periods by series, where series `site * channels + channel` is one node."""

    coding: Coding
    values: Floats
    means: Floats
    """Over the window that ends at each period."""
    levels: Integers
    """-1 where unknown."""
    heights: Floats
    """asinh of the position among the thresholds: for SAX+, of the z-score. NaN where unknown."""
    carried: Floats
    """The heights, with the last report carried over each gap."""


def learn_coding(past: Panel, rule: LevelRule) -> Coding:
    periods, sites, channels = past.values.shape
    timeline = past.timeline
    scale = fit_scale(past.values, rule, timeline.per_year)
    neighbours = past.neighbours
    if neighbours is None:
        positions = scale.positions(past.values.reshape(periods, -1))
        neighbours = learn_neighbours(np.arcsinh(positions).reshape(past.values.shape))
    seasonal = 4 <= timeline.per_year <= periods / 1.9
    cycle = 7.0 if timeline.days == 1 else 1 / timeline.days
    cyclic = 2 <= cycle <= periods / 3 and abs(cycle - round(cycle)) < 1e-6
    return Coding(
        rule,
        scale,
        channels,
        neighbours,
        series_graph(sites, channels, neighbours),
        year=timeline.per_year if seasonal else 0.0,
        cycle=round(cycle) if cyclic else 0,
    )
