"""`bedside.forecast`."""

import os
from collections.abc import Sequence
from typing import Unpack

from bedside.commands.completed import completed
from bedside.commands.forecast import planning
from bedside.commands.forecast.options import ForecastOptions
from bedside.commands.forecast.quantiles.function import QuantileForecast, forecast_quantiles
from bedside.commands.forecast.report.document import document
from bedside.commands.forecast.report.tables import tables
from bedside.commands.forecast.result import ForecastStudy
from bedside.commands.forecast.study import study_forecast
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names, Numbers
from bedside.studies.series import read_series
from bedside.surveillance.forecasters.names import BASELINES, DEFAULT, FORECASTERS
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions
from bedside.tables.periods import find_period


class Forecast(Result, ForecastStudy):
    command = "forecast"
    _document = document
    _tables = tables


def _forecast(data: Source, options: ForecastOptions) -> Forecast | QuantileForecast:
    panel, inputs = read_series(
        data,
        **options.layout(),
        neighbours=options.neighbours,
        as_of=options.as_of,
        **options.reading,
    )
    start = None
    if (first := options.backtest_from) is not None:
        start = find_period(panel.timeline, str(first), "--backtest-from", options.weeks)
    if options.for_values:
        return forecast_quantiles(panel, inputs, options, start)
    models = planning.chosen_models(options.model, FORECASTERS, DEFAULT, BASELINES)
    by_site = None if options.site_thresholds is None else read_table(options.site_thresholds)
    rule = planning.level_rule(panel, options, by_site)
    today = completed(
        panel, (*inputs, *(() if by_site is None else [by_site.origin])), options.seed
    )
    study = study_forecast(
        today,
        rule=rule,
        elevated=planning.lowest_elevated(rule, options.elevated),
        models=models,
        horizon=options.horizon,
        blocks=planning.backtest_blocks(
            today, rule, options.horizon, len(models), start, options.refit_every
        ),
        seed=options.seed,
        jobs=options.jobs,
    )
    return Forecast._of(study, options)


@twin(ForecastOptions, _forecast)
def forecast(
    data: Source,
    *,
    time: Names | None = None,
    site: Names | None = None,
    value: Names | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    line_list: bool = False,
    step: str | None = None,
    now: str | None = None,
    reported: str | None = None,
    max_delay: int | None = None,
    quantiles: bool = False,
    related: "Source | Sequence[Source] | None" = None,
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
    hub_tasks: "str | os.PathLike[str] | None" = None,
    hub_model: str | None = None,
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
) -> Forecast | QuantileForecast:
    """Forecast each series' alert level, and test the same forecast on the past.

    The options are those of `bedside forecast`. The first of several `model` names forecasts,
    and the others are tested beside it. With `quantiles` or `hub`, the values themselves are
    forecast instead.

        result = bedside.forecast("visits.csv", time="week", site="district", value="visits")
        result.tables["forecast"]
        result.backtest[result.model][1].rps
    """
