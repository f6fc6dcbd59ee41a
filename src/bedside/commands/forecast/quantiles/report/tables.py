"""The CSV files of a forecast of quantiles."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import polars as pl

from bedside.arrays import Floats
from bedside.commands.forecast.hub.rows import weekly_rows
from bedside.commands.forecast.quantiles.study import QuantileStudy
from bedside.report.series import number_column
from bedside.surveillance.quantiles.distribution import QUANTILES


def tables(study: QuantileStudy) -> dict[str, pl.DataFrame]:
    found, today = {}, pl.col("origin") == study.origin
    ours, plan = study.forecasts[study.model], study.plan
    if study.gives_quantiles:
        rows = _long(study, ours.quantiles, study.outcomes.values, ("quantile", "value"), QUANTILES)
        found["quantiles"] = (
            rows.filter(today).drop("observed").sort("site", "channel", maintain_order=True)
        )
        if not study.hub:
            found["quantiles_backtest"] = rows.drop_nulls("observed")
    if hub := study.hub:
        found["hub"] = found[PurePath(hub.file).stem] = hub.rows
        values = plan.panel.by_series
        past = weekly_rows(hub.plan, plan.origins, study.distributions, ours.categories, values)
        every = pl.concat([hub.rows.clear(), *past])
        found["hub_backtest"] = every.select(pl.lit(study.model).alias("model_id"), pl.all())
    if study.gives_categories:
        observed, names = study.outcomes.categories.astype(float), ("level", "probability")
        levels = pl.concat(
            _long(study, made.categories, observed, names).insert_column(
                6, pl.lit(name).alias("model")
            )
            for name, made in study.forecasts.items()
        )
        found["forecast"] = levels.filter(today, model=study.model).drop("model", "observed")
        found["backtest"] = levels.filter(pl.col("observed") >= 0)
    return found


def _long(
    study: QuantileStudy,
    values: Floats,
    observed: Floats,
    names: Sequence[str],
    ids: Floats | None = None,
) -> pl.DataFrame:
    panel = study.plan.panel
    origin, horizon, series, place = at = np.nonzero(~np.isnan(values))
    return pl.DataFrame(
        {
            "origin": pl.Series(panel.timeline.labels(study.plan.origins)).gather(origin),
            "site": pl.Series(panel.sites).gather(series // len(panel.channels)),
            "channel": pl.Series(panel.channels).gather(series % len(panel.channels)),
            "horizon": horizon + 1,
            names[0]: place if ids is None else ids[place],
            names[1]: values[at] if ids is None else number_column(values[at]),
            "observed": number_column(observed[origin, horizon, series]),
        }
    )
