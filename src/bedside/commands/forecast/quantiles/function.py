"""`bedside.forecast(quantiles=True)`, and `hub=...`, which writes the same forecast for a hub."""

import os
from collections.abc import Sequence
from typing import Any

from bedside.commands.completed import completed
from bedside.commands.forecast.hub.plan import plan_hub
from bedside.commands.forecast.hub.teams import read_submissions
from bedside.commands.forecast.options import ForecastOptions
from bedside.commands.forecast.planning import chosen_models
from bedside.commands.forecast.quantiles import plan as planning
from bedside.commands.forecast.quantiles.related import read_related
from bedside.commands.forecast.quantiles.report.document import document
from bedside.commands.forecast.quantiles.report.tables import tables
from bedside.commands.forecast.quantiles.study import QuantileStudy, study_quantiles
from bedside.commands.result import Result
from bedside.errors import InputError
from bedside.studies.lists import listed
from bedside.studies.series import read_series
from bedside.surveillance.quantiles.names import BASELINE, DEFAULT, FORECASTERS
from bedside.surveillance.quantiles.task import Task
from bedside.tables import Origin, Source
from bedside.tables.panel import Panel
from bedside.tables.total_sites import total_sites


class QuantileForecast(Result, QuantileStudy):
    """`tables["quantiles"]` holds the forecast, and `tables["hub"]` any rows to submit."""

    command = "forecast"
    _document = document
    _tables = tables


def forecast_quantiles(
    panel: Panel, inputs: tuple[Origin, ...], options: ForecastOptions, start: int | None
) -> QuantileForecast:
    models = chosen_models(options.model, FORECASTERS, DEFAULT, [BASELINE])
    if options.related is not None and DEFAULT not in models:
        raise InputError(f"Only --model {DEFAULT} learns from --related. Leave one out.")
    hub = plan_hub(panel, options, models[0]) if options.for_hub else None
    horizon = hub.horizon if hub else options.horizon
    planning.check_series(panel, horizon)
    related = list(read_related(_each(options.related), panel, options))
    inputs += (*(hub.inputs if hub else ()), *(origin for _, origin in related))
    later = None
    if options.truth is not None:
        layout, codes = options.layout(), options.reading.get("missing", ())
        layout["now"] = None
        later = completed(*read_series(options.truth, **layout, missing=codes), options.seed)
        inputs += later.inputs
    others, asked_to_test = None, start is not None
    if hub and options.hub_files is not None:
        others = read_submissions(_each(options.hub_files), hub)
        start = hub.origin_before(others.first_day) if start is None else start

    today = completed(panel, inputs, options.seed)
    task = Task(panel.timeline, len(panel.channels), horizon, tuple(each for each, _ in related))
    truth = planning.outcomes_known(today, later, horizon)
    plan = planning.QuantilePlan(
        today,
        task,
        tuple(models),
        hub.names if hub else tuple(panel.series_names),
        total_sites(panel.values, hub.locations if hub else panel.sites).ravel(),
        truth,
        planning.quantile_blocks(panel, task, truth, start, options.refit_every),
    )
    study = study_quantiles(plan, hub, others, options.seed, options.jobs)
    if (asked_to_test or others) and study.backtest_period is None:
        raise InputError(
            "No past forecast could be tested. Give a longer history, an earlier --backtest-from, "
            "or the later periods with --truth."
        )
    return QuantileForecast._of(study, options)


def _each(files: Any) -> Sequence[Source]:
    if files is None:
        return []
    if isinstance(files, str) and not os.path.exists(files):
        return listed(files) or [files]
    return files if isinstance(files, list | tuple) and files else [files]
