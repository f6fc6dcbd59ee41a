"""The baseline: no change, give or take as much as the series has changed before."""

import numpy as np
from scipy.special import stdtrit

from bedside.arrays import Floats
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.cycles import coming_factors
from bedside.surveillance.quantiles.distribution import LEVELS
from bedside.surveillance.quantiles.network import FREEDOM
from bedside.surveillance.quantiles.task import Task
from bedside.surveillance.quantiles.terms import POWER, SiteHistory
from bedside.surveillance.quantiles.trend import can_forecast
from bedside.surveillance.quantiles.units import without_corrections

_STRIDES_USED = 260


def persistence_quantiles(task: Task, known: Known, _: np.random.Generator) -> Floats:
    values = without_corrections(known.values)
    history = SiteHistory.of(values[:, None], task.cycle, task.stride)
    now, later = (
        each[-_STRIDES_USED * task.stride :, 0] ** POWER for each in (history.level, history.even)
    )
    spreads = [np.zeros(values.shape[1])]
    for ahead in range(1, task.horizon + 1):
        sizes = np.abs(later[ahead:] - now[:-ahead])
        mean = np.nansum(sizes, axis=0) / np.sum(~np.isnan(sizes), axis=0).clip(1)
        spreads.append(np.maximum(mean, spreads[-1]))
    heights = now[-1, :, None] + np.array(spreads[1:])[..., None] * stdtrit(FREEDOM, LEVELS)
    even = (heights.clip(0) ** (1 / POWER) - history.offset.T).clip(0)
    factors = coming_factors(values, task.cycle, task.horizon)
    return even * np.where(can_forecast(values), factors, np.nan)[..., None]
