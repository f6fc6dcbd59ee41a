"""`bedside.forecast(hub=...)`."""

import os
from collections.abc import Sequence
from typing import Any

from bedside.commands.forecast.hub.plan import plan_hub, with_backtest
from bedside.commands.forecast.hub.report.document import document
from bedside.commands.forecast.hub.report.tables import tables
from bedside.commands.forecast.hub.study import HubStudy, study_hub
from bedside.commands.forecast.hub.teams import read_submissions
from bedside.commands.forecast.options import ForecastOptions
from bedside.commands.result import Result
from bedside.studies.lists import listed
from bedside.studies.series import read_series
from bedside.tables import Origin, Source, read_table
from bedside.tables.panel import Panel


class HubForecast(Result, HubStudy):
    """`tables["hub"]` holds the rows to submit."""

    command = "forecast"
    _document = document
    _tables = tables


def forecast_for_hub(
    panel: Panel, inputs: tuple[Origin, ...], options: ForecastOptions, start: int | None
) -> HubForecast:
    people = None if options.populations is None else read_table(options.populations)
    truth, origins = None, tuple[Origin, ...]()
    if options.truth is not None:
        codes = options.reading.get("missing", ())
        truth, origins = read_series(options.truth, **options.layout(), missing=codes)
    plan = plan_hub(panel, options.hub or "", options.horizon, people, options.hub_target, truth)
    files = options.hub_files
    others = None if files is None else read_submissions(_each(files), plan.locations, plan.target)
    first_day = int(others.rows["day"].to_numpy().min()) if others else None
    plan = with_backtest(plan, start, first_day, options.refit_every)
    inputs = (*inputs, *([people.origin] if people else []), *origins)
    return HubForecast._of(study_hub(plan, inputs, others, options.seed, options.jobs), options)


def _each(files: Any) -> Sequence[Source]:
    if isinstance(files, str) and not os.path.exists(files):
        return listed(files) or [files]
    return files if isinstance(files, list | tuple) and files else [files]
