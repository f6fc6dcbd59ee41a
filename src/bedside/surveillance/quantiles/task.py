"""The one interface of the forecasters of quantiles."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.cycles import cycle_length
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline


@dataclass(frozen=True)
class Task:
    timeline: Timeline
    channels: int
    horizon: int
    related: tuple[Panel, ...] = ()

    @property
    def cycle(self) -> int:
        return cycle_length(self.timeline)

    @property
    def stride(self) -> int:
        """Days and hours are too noisy to be described singly."""
        return 1 if self.timeline.noun == "month" else self.cycle

    def cut_at(self, origin: int) -> "Task":
        """With the related series as they stood a period before, which allows for slower ones."""
        before, after = self.timeline.moments([origin - 1, origin + 1])
        cut = (_as_it_stood(panel, before, after) for panel in self.related)
        return replace(self, related=tuple(panel for panel in cut if panel is not None))


def _as_it_stood(panel: Panel, moment: np.datetime64, published: np.datetime64) -> Panel | None:
    """Up to `moment`; and if it has versions, in one that is dated before `published`."""
    if panel.vintages is not None and panel.timeline.dated:
        if not (dates := panel.vintages.dates[panel.vintages.dates < published]).size:
            return None
        panel = panel.as_of(dates[-1])
    length = int(np.searchsorted(panel.timeline.moments(), moment, side="right"))
    return None if np.isnan(panel.values[:length]).all() else panel.head(length)


Predictor = Callable[[Known, np.random.Generator], Floats]
"""Gives horizons by series by `LEVELS`; NaN where there is no forecast."""

Trainer = Callable[[Task, Floats, np.random.Generator], Predictor]
"""Learns from periods by series."""
