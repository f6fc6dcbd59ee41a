"""The forecasters of quantiles, by name."""

from functools import partial

import numpy as np

from bedside.arrays import Floats
from bedside.surveillance.quantiles.blend import blend
from bedside.surveillance.quantiles.persistence import persistence_quantiles
from bedside.surveillance.quantiles.task import Predictor, Task, Trainer
from bedside.surveillance.quantiles.trend import trend_quantiles

DEFAULT, BASELINE = "blend", "persistence"


def _trend(task: Task, past: Floats, rng: np.random.Generator) -> Predictor:
    return partial(trend_quantiles, task)


def _persistence(task: Task, past: Floats, rng: np.random.Generator) -> Predictor:
    return partial(persistence_quantiles, task)


FORECASTERS: dict[str, Trainer] = {DEFAULT: blend, "trend": _trend, BASELINE: _persistence}
