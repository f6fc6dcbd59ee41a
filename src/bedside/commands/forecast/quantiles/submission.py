"""Today's file for the hub, checked against its rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from bedside.arrays import Floats
from bedside.commands.forecast.hub.plan import HubPlan, reference_date
from bedside.commands.forecast.hub.rows import peak_rows, sample_rows, weekly_rows
from bedside.commands.forecast.hub.tasks import breaches
from bedside.commands.forecast.quantiles.peaks import PeakRecord, forecast_peaks
from bedside.commands.forecast.quantiles.plan import QuantilePlan
from bedside.parallel import generator
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.paths import Peak, sample_paths
from bedside.surveillance.quantiles.rolling import Rolled
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True)
class Submission:
    file: str
    targets: tuple[str, ...]
    checked: bool
    """Against tasks.json."""
    problems: tuple[str, ...]
    peak_backtest: PeakRecord | None
    plan: Unrecorded[HubPlan]
    rows: Unrecorded[pl.DataFrame]
    peak: Unrecorded[Peak | None]


def submission(
    plan: QuantilePlan,
    hub: HubPlan,
    known: Mapping[int, Known],
    rolled: Rolled,
    categories: Floats,
    seed: int,
    jobs: int,
) -> Submission:
    origin, forecasts, past = (
        plan.origins[-1:],
        rolled.forecasts[plan.models[0]],
        plan.panel.by_series,
    )
    parts = list(weekly_rows(hub, origin, forecasts[-1:], categories[-1:], past))
    if "samples" in hub.outputs:
        rng = generator(seed, origin[0], 3)
        paths = sample_paths(forecasts[-1], rolled.blends[-1].correlation, hub.samples, rng)
        parts.append(sample_rows(hub, origin, paths, past))
    peak = record = None
    if hub.peak:
        peak, record = forecast_peaks(plan, hub.peak, known, forecasts, seed, jobs)
        parts += peak_rows(hub, origin, peak, past)
    rows = pl.concat(parts)
    problems = tuple(dict.fromkeys(breaches(rows, hub.rules))) if hub.rules else ()
    # A file that the hub would refuse does not get the name under which it could be sent.
    name = f"{reference_date(hub.timeline)}-{hub.team}" if hub.team and not problems else "hub"
    targets = tuple(rows["target"].unique(maintain_order=True))
    return Submission(f"{name}.csv", targets, bool(hub.rules), problems, record, hub, rows, peak)
