"""`bedside.forecast`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from bedside.commands.forecast import planning as options
from bedside.commands.forecast.hub.function import HubForecast, forecast_for_hub
from bedside.commands.forecast.report.document import document
from bedside.commands.forecast.report.tables import tables
from bedside.commands.forecast.result import ForecastStudy
from bedside.commands.forecast.study import study_forecast
from bedside.commands.result import Result, recorded_options
from bedside.commands.simulate import function as simulate
from bedside.parallel import on_cluster
from bedside.report.document import Document
from bedside.studies.lists import Names, Numbers
from bedside.studies.series import read_series
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions
from bedside.tables.periods import find_period


class Forecast(Result, ForecastStudy):
    command = "forecast"

    def _document(self) -> Document:
        return document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return tables(self)


def forecast(
    data: Source,
    *,
    time: Names,
    site: str | None = None,
    value: Names | None = None,
    neighbours: "Source | None" = None,
    horizon: int = 4,
    model: Names | None = None,
    levels: str | None = None,
    level_count: int | None = None,
    window: int = 1,
    thresholds: Numbers | None = None,
    site_thresholds: "Source | None" = None,
    elevated: int | None = None,
    backtest_from: str | None = None,
    refit_every: int | None = None,
    as_of: str | None = None,
    hub: Names | None = None,
    populations: "Source | None" = None,
    hub_target: str | None = None,
    hub_files: "Source | Sequence[Source] | None" = None,
    truth: "Source | None" = None,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Forecast | HubForecast:
    """Forecast each series' alert level, and test the same forecast on the past.

    The options are those of `bedside forecast`. The first of several `model` names forecasts,
    and the others are tested beside it. With `hub`, the result is a forecast for a hub instead.

        result = bedside.forecast("visits.csv", time="week", site="district", value="visits")
        result.tables["forecast"]
        result.backtest[result.model][1].rps
    """
    recorded = recorded_options(locals(), "data")
    options.refuse_mixed_targets(locals())
    horizon = options.within(horizon, 1, options.MOST_HORIZONS, "--horizon")
    models = options.chosen_models(model)
    read = partial(
        read_series, time=time, site=site, value=value, weeks=weeks, date_order=date_order
    )
    panel, inputs = read(data, neighbours=neighbours, as_of=as_of, **reading)
    codes, start = reading.get("missing", ()), None
    if backtest_from is not None:
        start = find_period(panel.timeline, str(backtest_from), "--backtest-from", weeks)
    with on_cluster(scheduler):
        if hub is not None:
            return forecast_for_hub(
                panel,
                inputs,
                recorded,
                targets=hub,
                horizon=horizon,
                populations=populations,
                target=hub_target,
                files=hub_files,
                read_truth=None if truth is None else partial(read, truth, missing=codes),
                start=start,
                refit_every=refit_every,
                seed=seed,
                jobs=jobs,
            )
        by_site = None if site_thresholds is None else read_table(site_thresholds)
        rule = options.level_rule(panel, levels, level_count, window, thresholds, by_site)
        study = study_forecast(
            panel,
            inputs if by_site is None else (*inputs, by_site.origin),
            rule=rule,
            elevated=options.lowest_elevated(rule, elevated),
            models=models,
            horizon=horizon,
            blocks=options.backtest_blocks(panel, rule, horizon, len(models), start, refit_every),
            seed=seed,
            jobs=jobs,
        )
    return Forecast._of(study, recorded)


def example(folder: Path) -> Result:
    """Emergency visits in a simulated city, eight days into an outbreak."""
    simulate.example(folder)
    return forecast(
        folder / "simulated_city.csv",
        time="time",
        site="site",
        value="emergency_visits",
        neighbours=folder / "simulated_city_neighbours.csv",
        window=7,
    )
