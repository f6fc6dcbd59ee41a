"""`bedside.forecast(hub=...)`."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bedside.commands.forecast.hub.plan import plan_hub, with_backtest
from bedside.commands.forecast.hub.report.document import document
from bedside.commands.forecast.hub.report.tables import tables
from bedside.commands.forecast.hub.study import HubStudy, study_hub
from bedside.commands.forecast.hub.teams import read_submissions
from bedside.commands.result import Result
from bedside.files import write_files
from bedside.parallel import generator
from bedside.report.document import Document
from bedside.studies.lists import Names, listed
from bedside.tables import Origin, Source, read_table, write_csv
from bedside.tables.panel import Panel


class HubForecast(Result, HubStudy):
    """`tables["hub"]` holds the rows to submit."""

    command = "forecast"

    def _document(self) -> Document:
        return document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return tables(self)


def forecast_for_hub(
    panel: Panel,
    inputs: tuple[Origin, ...],
    recorded: Mapping[str, Any],
    *,
    targets: Names,
    horizon: int,
    populations: "Source | None",
    target: str | None,
    files: "Source | Sequence[Source] | None",
    read_truth: Callable[[], tuple[Panel, tuple[Origin, ...]]] | None,
    start: int | None,
    refit_every: int | None,
    seed: int,
    jobs: int,
) -> HubForecast:
    people = None if populations is None else read_table(populations)
    truth, origins = read_truth() if read_truth else (None, ())
    plan = plan_hub(panel, targets, horizon, people, target, truth)
    others = None if files is None else read_submissions(_each(files), plan.locations, plan.target)
    first_day = int(others.rows["day"].to_numpy().min()) if others else None
    plan = with_backtest(plan, start, first_day, refit_every)
    inputs = (*inputs, *([people.origin] if people else []), *origins)
    return HubForecast._of(study_hub(plan, inputs, others, seed, jobs), recorded)


def _each(files: Any) -> Sequence[Source]:
    if isinstance(files, str) and not os.path.exists(files):
        return listed(files) or [files]
    return files if isinstance(files, list | tuple) and files else [files]


def example(folder: Path) -> Result:
    """Simulated weekly admissions in twelve regions, as their fourth winter's wave builds."""
    from bedside.commands.forecast.function import forecast

    rng, weeks, regions = generator(0), 178, 12
    people = rng.integers(5, 120, regions) * 100_000
    peaks = (
        27
        + 52 * np.arange(4)[:, None]
        + rng.normal(0, 2, (4, 1))
        + rng.normal(0, 1.5, (4, regions))
    )
    waves = np.exp(-0.5 * ((np.arange(weeks)[:, None, None] - peaks) / 4.5) ** 2)
    rates = 0.2 + (waves * rng.lognormal(2, 0.3, peaks.shape)).sum(axis=1)
    names = np.array([f"Region {number + 1}" for number in range(regions)])
    series = pl.DataFrame(
        {
            "date": (np.datetime64("2022-07-02") + np.arange(weeks, dtype="m8[W]")).repeat(regions),
            "location": np.tile(names, weeks),
            "value": rng.poisson(rates * people / 1e5 * rng.gamma(80, 1 / 80, rates.shape)).ravel(),
        }
    )
    locations = pl.DataFrame({"location": names, "population": people})
    data, populations = folder / "simulated_admissions.csv", folder / "simulated_locations.csv"
    write_files({data: partial(write_csv, series), populations: partial(write_csv, locations)})
    return forecast(
        data,
        time="date",
        site="location",
        hub="rate-change,quantiles",
        populations=populations,
        refit_every=26,
    )
