"""The forecast from the latest period, with estimates for the series that have not reported it."""

from collections.abc import Sequence

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import seeded_map
from bedside.surveillance.cases import Cases
from bedside.surveillance.forecasters.names import FORECASTERS
from bedside.surveillance.series import Series
from bedside.surveillance.training import training_cases

LONGEST_DELAY = 3
"""A series whose last report is older than this gets no forecast."""


def delays(series: Series) -> Integers:
    """The periods since each series' level was last known; the whole length if it never was."""
    known = series.levels[::-1] >= 0
    return np.where(known.any(axis=0), known.argmax(axis=0), max(len(known), LONGEST_DELAY + 1))


def outlook(
    series: Series,
    model: str,
    horizon: int,
    seed: int = 0,
    jobs: int = 1,
    nowcasts: Sequence[Series] = (),
) -> Floats:
    """Horizons from 0 by series by levels; NaN where there is no forecast.

    Only a late series has a horizon 0. It is forecast from its own last report and from how the
    punctual series have moved since. With `nowcasts`, the forecast is the mean of theirs.
    """
    late_by = delays(series)
    tasks = [
        (int(delay), ahead)
        for delay in np.unique(late_by[late_by <= LONGEST_DELAY])
        for ahead in range(0 if delay else 1, horizon + 1)
    ]
    answers = seeded_map(
        _forecast,
        (series, nowcasts or [series], model),
        tasks,
        seed=seed,
        jobs=jobs,
        label="Forecasting",
        threads=True,
    )
    probabilities = np.full((horizon + 1, len(late_by), series.coding.rule.count), np.nan)
    for (delay, ahead), answer in zip(tasks, answers, strict=True):
        if answer is not None:
            probabilities[ahead, late_by == delay] = answer[late_by == delay]
    probabilities[:, np.isnan(probabilities[1:]).any(axis=(0, 2))] = np.nan
    return probabilities


def _forecast(
    job: tuple[Series, Sequence[Series], str], task: tuple[int, int], rng: np.random.Generator
) -> Floats | None:
    (series, versions, model), (delay, horizon) = job, task
    if (past := training_cases(series, delay + horizon, delay, rng)) is None:
        return None
    origin = np.array([len(series.levels) - 1 - delay])
    punctual = series.levels[-1:] >= 0 if delay else None
    predict = FORECASTERS[model].train(past, rng)
    cases = (Cases(each, origin, delay + horizon, delay, punctual) for each in versions)
    return np.mean([predict(each)[0] for each in cases], axis=0)
