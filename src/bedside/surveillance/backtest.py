"""Rolling-origin backtests: forecasts of past periods, each from what was known at the time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import generator, seeded_map
from bedside.surveillance.cases import Cases, Predictor
from bedside.surveillance.forecasters.names import FORECASTERS
from bedside.surveillance.known import Known, as_known, possible_origins
from bedside.surveillance.levels import LevelRule
from bedside.surveillance.series import Coding, Series, learn_coding
from bedside.surveillance.training import training_cases
from bedside.tables.panel import Panel

LATE_GROUPS = 3
"""At horizon 0 the sites are hidden in this many turns."""
_NOWCASTS = 5


@dataclass(frozen=True)
class Trial:
    """The forecasts of one horizon. Arrays are origins by series; -1 is an unknown level."""

    origins: Integers
    current: Integers
    observed: Integers
    """-1 too where no forecast was made."""
    probabilities: dict[str, Floats]


@dataclass(frozen=True)
class _Backtest:
    panel: Panel
    rule: LevelRule
    models: Sequence[str]
    seed: int
    known: dict[int, Known]
    """By origin, unless the past has never changed."""
    settled: int

    def before(self, origin: int) -> Panel:
        values = self.known[origin].values if self.known else self.panel.by_series
        past = self.panel.head(origin)
        return replace(past, values=values[:origin].reshape(past.values.shape))


def usual_span(per_year: float) -> int:
    """The periods that a backtest covers unless told: four years of weeks, a year of days."""
    return int(np.clip(np.nan_to_num(per_year), 208, 730))


def plan_blocks(panel: Panel, start: int, length: int | None = None) -> list[Integers]:
    """The origins from `start` on, in blocks before each of which everything is fitted afresh.

    Unless told, a block is a quarter as long as its past, up to a quarter of the usual span.
    """
    origins = np.array(list(possible_origins(panel)), np.int64)
    origins = origins[(origins >= start) & (origins < len(panel.timeline) - 1)]
    longest, blocks = -(-usual_span(panel.timeline.per_year) // 4), []
    while origins.size:
        end = origins[0] + (length or np.clip(origins[0] // 4, 4, longest))
        blocks.append(origins[origins < end])
        origins = origins[origins >= end]
    return blocks


def backtest(
    panel: Panel,
    rule: LevelRule,
    models: Sequence[str],
    horizons: Sequence[int],
    blocks: Sequence[Integers],
    seed: int = 0,
    jobs: int = 1,
    settled: int | None = None,
) -> dict[int, Trial]:
    """A horizon is left out if no block had a long enough past, or an outcome to score.

    Only the first `settled` periods are outcomes.
    """
    changing = panel.vintages is not None or panel.reports is not None
    known = as_known(panel, np.concatenate(blocks).tolist() * changing, seed, jobs, correct=False)
    job = _Backtest(panel, rule, models, seed, known, settled or len(panel.timeline))
    codings = seeded_map(_code, job, blocks, seed=seed, label="Fitting levels")
    tasks = [
        (*block, horizon) for block in zip(blocks, codings, strict=True) for horizon in horizons
    ]
    parts = seeded_map(_try, job, tasks, seed=seed, jobs=jobs, label="Backtesting", threads=True)
    trials = {}
    for number, horizon in enumerate(horizons):
        if made := [trial for part in parts[number :: len(horizons)] for trial in part]:
            trials[horizon] = Trial(
                np.concatenate([trial.origins for trial in made]),
                np.concatenate([trial.current for trial in made]),
                np.concatenate([trial.observed for trial in made]),
                {m: np.concatenate([trial.probabilities[m] for trial in made]) for m in models},
            )
    return trials


def _code(job: _Backtest, origins: Integers, _: np.random.Generator) -> Coding:
    return learn_coding(job.before(int(origins[0])), job.rule)


def _try(job: _Backtest, task: tuple[Integers, Coding, int], _: np.random.Generator) -> list[Trial]:
    origins, coding, horizon = task
    cut, panel = int(origins[0]), job.panel
    past = coding.apply(job.before(cut).values)
    # Streams go by period, so that no forecast depends on which other blocks or models there are.
    stream = (job.seed, cut, horizon)
    cases = training_cases(past, max(1, horizon), int(horizon == 0), generator(*stream))
    origins = origins[origins + horizon < job.settled]
    if cases is None or not origins.size:
        return []
    predictors = {
        name: FORECASTERS[name].train(cases, generator(*stream, 1)) for name in job.models
    }
    truth = coding.apply(panel.values[: origins[-1] + horizon + 1])
    trials = []
    for series, nowcasts, some in _as_they_stood(job.known, truth, origins):
        if horizon:
            new, current = [Cases(each, some, horizon) for each in nowcasts], series.levels[some]
            answers = {name: np.mean(list(map(p, new)), axis=0) for name, p in predictors.items()}
        else:
            current, answers = series.levels[some - 1], _estimate_in_turns(series, some, predictors)
        observed = np.where(current >= 0, truth.levels[some + horizon], -1)
        trials.append(Trial(some, current, observed, answers))
    return [trial for trial in trials if (trial.observed >= 0).any()]


def _as_they_stood(
    known: dict[int, Known], truth: Series, origins: Integers
) -> Iterator[tuple[Series, list[Series], Integers]]:
    """The best estimate of the past, the versions of it to forecast from, and their origins."""
    if not known:
        yield truth, [truth], origins
        return
    for origin in origins:
        then, code = known[origin], truth.coding.apply
        yield code(then.values), list(map(code, then.versions(_NOWCASTS))), np.array([origin])


def _estimate_in_turns(
    series: Series, periods: Integers, predictors: dict[str, Predictor]
) -> dict[str, Floats]:
    """Estimate each site's level with its report, and those of its group, held back."""
    nodes, channels = series.levels.shape[1], series.coding.channels
    units = np.arange(nodes) // (channels if nodes > channels else 1)
    groups = (units + periods[:, None]) % LATE_GROUPS
    answers = {name: np.zeros((*groups.shape, series.coding.rule.count)) for name in predictors}
    for group in range(LATE_GROUPS):
        late = groups == group
        cases = Cases(series, periods - 1, 1, 1, ~late & (series.levels[periods] >= 0))
        for name, predict in predictors.items():
            answers[name][late] = predict(cases)[late]
    return answers
