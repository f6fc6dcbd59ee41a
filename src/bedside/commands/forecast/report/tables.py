"""A forecast's CSV files."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.result import ForecastStudy


def tables(study: ForecastStudy) -> dict[str, pl.DataFrame]:
    horizons, nodes = np.nonzero(~np.isnan(study.probabilities[..., 0]))
    origins = np.full(len(nodes), len(study.panel.timeline) - 1)
    chances = study.probabilities[horizons, nodes]
    elevated = chances[:, study.levels.elevated :].sum(axis=1).clip(max=1)
    forecast = _long(study, origins, nodes, horizons, chances).with_columns(
        period=pl.col("horizon").replace_strict({0: study.origin} | study.periods),
        chance_elevated=np.repeat(elevated, study.levels.count),
    )
    return {
        "forecast": forecast.sort("site", "channel", "horizon", maintain_order=True),
        "backtest": pl.concat(
            _backtest(study, model, horizon) for model in study.backtest for horizon in study.trials
        ),
        "thresholds": pl.DataFrame(
            [
                (one.site, one.channel, level, threshold)
                for one in sorted(study.series, key=lambda one: one.node)
                for level, threshold in enumerate(one.thresholds, 1)
            ],
            schema=["site", "channel", "level", "threshold"],
            orient="row",
        ),
        **_learnt_neighbours(study),
    }


def _learnt_neighbours(study: ForecastStudy) -> dict[str, pl.DataFrame]:
    if not (study.neighbours.learnt and study.neighbours.pairs):
        return {}
    pairs = pl.DataFrame(study.neighbours.pairs, schema=["site", "neighbour"], orient="row")
    return {"learnt_neighbours": pairs}


def _backtest(study: ForecastStudy, model: str, horizon: int) -> pl.DataFrame:
    trial = study.trials[horizon]
    rows, nodes = np.nonzero(trial.observed >= 0)
    probabilities = trial.probabilities[model][rows, nodes]
    frame = _long(study, trial.origins[rows], nodes, np.full(len(rows), horizon), probabilities)
    return frame.with_columns(
        model=pl.lit(model), observed=np.repeat(trial.observed[rows, nodes], study.levels.count)
    )


def _long(
    study: ForecastStudy, origins: Integers, nodes: Integers, horizons: Integers, chances: Floats
) -> pl.DataFrame:
    panel, count = study.panel, study.levels.count

    def named(names: Sequence[str], numbers: Integers) -> pl.Series:
        return pl.Series(names, dtype=pl.String).gather(np.repeat(numbers, count))

    distinct, which = np.unique(origins, return_inverse=True)
    return pl.DataFrame(
        {
            "origin": named(panel.timeline.labels(distinct), which),
            "site": named(panel.sites, nodes // len(panel.channels)),
            "channel": named(panel.channels, nodes % len(panel.channels)),
            "horizon": np.repeat(horizons, count),
            "level": np.tile(np.arange(count), len(nodes)),
            "probability": chances.ravel(),
        }
    )
