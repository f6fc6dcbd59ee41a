"""A hub forecast's CSV files."""

import numpy as np
import polars as pl

from bedside.commands.forecast.hub.plan import RATE_CHANGE_TARGET
from bedside.commands.forecast.hub.study import HubStudy
from bedside.surveillance.hub.targets import CATEGORIES, QUANTILES


def tables(study: HubStudy) -> dict[str, pl.DataFrame]:
    every = _hub_rows(study)
    latest = pl.col("reference_date") == study.reference_date
    found = {
        "hub": every.filter(latest),
        "hub_backtest": every.select(pl.lit(study.model).alias("model_id"), pl.all()),
    }
    if study.plan.populations is not None:
        levels = pl.concat(_levels(study, model) for model in study.forecasts)
        today = levels.filter(pl.col("origin") == study.origin, pl.col("model") == study.model)
        found["forecast"] = today.drop("model", "observed")
        found["backtest"] = levels.filter(pl.col("observed") >= 0)
    return found


def _hub_rows(study: HubStudy) -> pl.DataFrame:
    plan, made = study.plan, study.forecasts[study.model]
    targets = [(plan.target, "quantile", [f"{q:g}" for q in QUANTILES], made.quantiles)]
    targets = targets * plan.quantiles
    if plan.populations is not None:
        targets.append((RATE_CHANGE_TARGET, "pmf", list(CATEGORIES), made.categories))
    dates, parts = plan.reference_days(plan.origins).astype("datetime64[D]"), []
    for target, kind, ids, values in targets:
        origin, horizon, site, place = at = np.nonzero(~np.isnan(values))
        columns = {
            "reference_date": np.datetime_as_string(dates[origin]),
            "target": target,
            "horizon": horizon,
            "target_end_date": np.datetime_as_string(dates[origin] + 7 * horizon),
            "location": pl.Series(plan.locations).gather(site),
            "output_type": kind,
            "output_type_id": pl.Series(ids).gather(place),
            "value": values[at],
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)


def _levels(study: HubStudy, model: str) -> pl.DataFrame:
    panel, chances = study.plan.panel, study.forecasts[model].categories
    origin, horizon, site, level = at = np.nonzero(~np.isnan(chances))
    return pl.DataFrame(
        {
            "origin": pl.Series(panel.timeline.labels(study.plan.origins)).gather(origin),
            "site": pl.Series(panel.sites).gather(site),
            "channel": panel.channels[0],
            "horizon": horizon + 1,
            "level": level,
            "probability": chances[at],
            "model": model,
            "observed": study.outcomes.categories[origin, horizon, site],
        }
    )
