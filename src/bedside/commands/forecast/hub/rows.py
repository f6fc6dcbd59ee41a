"""A forecast in the hubs' eight columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.hub.plan import HubPlan, reference_days
from bedside.surveillance.quantiles.distribution import at_levels
from bedside.surveillance.quantiles.paths import Peak
from bedside.surveillance.quantiles.rate_change import CATEGORIES
from bedside.surveillance.quantiles.units import as_observable


def weekly_rows(
    hub: HubPlan, origins: Integers, forecasts: Floats, categories: Floats, past: Floats
) -> Iterator[pl.DataFrame]:
    """Both arrays are origins by horizons by sites by something."""
    if "quantiles" in hub.outputs:
        values = _tidy(at_levels(forecasts, np.array(hub.levels, float)), past, hub.highest)
        yield _rows(hub, origins, hub.target, "quantile", hub.levels, values)
    if "rate-change" in hub.outputs:
        yield _rows(hub, origins, hub.change_target, "pmf", CATEGORIES, categories)


def sample_rows(hub: HubPlan, origin: Integers, paths: Floats, past: Floats) -> pl.DataFrame:
    """A path's name is the same at every horizon, and no other location has it."""
    numbers = [str(path + 1) for path in range(paths.shape[-1])]
    rows = _rows(hub, origin, hub.target, "sample", numbers, _tidy(paths, past, hub.highest)[None])
    first = pl.col("location").replace_strict(hub.locations, range(len(hub.locations))) * len(
        numbers
    )
    return rows.with_columns((pl.col("output_type_id").cast(int) + first).cast(pl.String))


def peak_rows(hub: HubPlan, origin: Integers, peak: Peak, past: Floats) -> Iterator[pl.DataFrame]:
    assert hub.peak is not None
    size, week = hub.peak.size, hub.peak.week
    levels = sorted(size.ids, key=float)
    sizes = _tidy(at_levels(peak.size, np.array(levels, float)), past, size.highest)
    for target, ids, values in ((size, levels, sizes), (week, week.ids, peak.week)):
        rows = _rows(hub, origin, target.name, target.kind, ids, values[None, None])
        yield rows.with_columns(
            horizon=pl.lit(None, pl.Int64), target_end_date=pl.lit(None, pl.String)
        )


def _tidy(values: Floats, past: Floats, highest: float) -> Floats:
    return np.minimum(as_observable(values, past), highest)


def _rows(
    hub: HubPlan, origins: Integers, target: str, kind: str, ids: Sequence[str], values: Floats
) -> pl.DataFrame:
    origin, horizon, site, place = at = np.nonzero(~np.isnan(values) & hub.taken[:, None])
    dates = pl.Series(reference_days(hub.timeline, origins)).gather(origin)
    return pl.DataFrame(
        {
            "reference_date": dates.cast(pl.Date).cast(pl.String),
            "target": pl.Series([target]).gather(0 * origin),
            "horizon": horizon,
            "target_end_date": (dates + 7 * pl.Series(horizon)).cast(pl.Date).cast(pl.String),
            "location": pl.Series(hub.locations).gather(site),
            "output_type": pl.Series([kind]).gather(0 * origin),
            "output_type_id": pl.Series(ids).gather(place),
            "value": values[at],
        }
    )
