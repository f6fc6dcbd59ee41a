"""Quantiles from many origins, each from what was known then."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import generator, seeded_map
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.blend import Blend
from bedside.surveillance.quantiles.names import FORECASTERS
from bedside.surveillance.quantiles.task import Task


@dataclass(frozen=True)
class Rolled:
    forecasts: dict[str, Floats]
    """By model: origins by horizons by series by `LEVELS`; NaN where there is none."""
    blends: tuple[Blend, ...]
    """Each block's, if that model was asked for."""


@dataclass(frozen=True)
class _Rolling:
    task: Task
    known: Mapping[int, Known]
    models: Sequence[str]
    seed: int


def rolling_forecasts(
    task: Task,
    known: Mapping[int, Known],
    models: Sequence[str],
    blocks: Sequence[Integers],
    seed: int,
    jobs: int,
    label: str = "Backtesting",
) -> Rolled:
    """Each model is fitted at the first origin of each block."""
    job = _Rolling(task, known, models, seed)
    parts = seeded_map(_block, job, blocks, seed=seed, jobs=jobs, label=label)
    return Rolled(
        {name: np.concatenate([part.forecasts[name] for part in parts]) for name in models},
        tuple(fitted for part in parts for fitted in part.blends),
    )


def _block(job: _Rolling, origins: Integers, _: np.random.Generator) -> Rolled:
    first, made, blends = int(origins[0]), {}, []
    for name in job.models:
        # Streams go by period, so that no forecast depends on which other blocks there are.
        train, past = FORECASTERS[name], job.known[first].values
        predict = train(job.task.cut_at(first), past, generator(job.seed, first))
        made[name] = np.stack(
            [predict(job.known[at], generator(job.seed, at, 1)) for at in origins]
        )
        if isinstance(predict, Blend):
            blends.append(predict)
    return Rolled(made, tuple(blends))
