"""The options of `forecast`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, Option, Tour, flag
from bedside.errors import InputError
from bedside.studies.lists import Names, Numbers

if TYPE_CHECKING:
    from bedside.tables import Source

MOST_LEVELS = 10
_HUB = "For a forecast hub"
_LEVELS = {
    "sax+": "Standard deviations above the mean",
    "sax": "Equally likely bands",
    "mem": "Moving epidemic method",
    "mixture": "Mixture of normal distributions",
    "thresholds": "Your own thresholds",
}
_FOR_HUB = ("populations", "hub_target", "hub_model", "hub_files")
_FOR_QUANTILES = ("related", "truth")
_FOR_LEVELS = (
    "levels",
    "level_count",
    "thresholds",
    "site_thresholds",
    "elevated",
    "neighbours",
    "window",
)


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(shared.ReportedOptions):
    """Forecast alert levels, or counts and rates with intervals, and test that on the past.

    For a FluView export:

        bedside forecast ILINet.csv --time YEAR,WEEK --site REGION --value "%UNWEIGHTED ILI"
    """

    quantiles: bool = Option(
        "Forecast the counts or rates themselves, with intervals, instead of alert levels.",
        "Forecast the values, not alert levels",
        hint="Counts or rates, with intervals.",
    ).default(False)
    related: "Source | Sequence[Source] | None" = Option(
        "With --quantiles, files of longer or similar series to learn from, such as ILINet.",
        "Related series",
        "table",
        hint="For a forecast of values: a longer or similar series to learn from.",
    ).default(None)
    neighbours: "Source | None" = shared.NEIGHBOURS.default(None)
    horizon: int = Option(
        "How many periods ahead to forecast.", "Periods ahead", hint="", range=(1, 52)
    ).default(4)
    model: Names | None = Option(
        "ensemble (the default), ordinal, boosting, tm3n, tm3n-lp, m3n, crf, hmm, kalman, "
        "persistence, transition or seasonal. The first of several forecasts, and the others "
        "are tested beside it. With --quantiles: blend (the default), trend or persistence.",
        "Models",
        "names",
        hint="With none ticked, the ensemble for alert levels and the blend for values. Values "
        "can take blend, trend or persistence. Of several, the one that stands first in this list "
        "makes the forecast, and the others are tested beside it.",
        choices="bedside.commands.forecast.models:MODELS",
        open=True,
    ).default(None)
    levels: str | None = Option(
        "How values become levels: sax+ (the default: standard deviations above the mean), "
        "sax, mem (moving epidemic method), mixture or thresholds.",
        "How values become levels",
        hint="",
        choices=_LEVELS,
        unset="Recommended",
    ).default(None)
    level_count: int | None = Option(
        "The number of levels: 5 unless told, or 3 for a mixture.",
        "Number of levels",
        range=(2, MOST_LEVELS),
    ).default(None)
    window: int = Option(
        "Take the level of the mean of this many periods, such as 7 for daily data.",
        "Periods to average",
        range=(1, 366),
    ).default(1)
    thresholds: Numbers | None = Option(
        "Your own thresholds for all sites, in the data's units, such as 2,4,6.",
        "Your own thresholds",
    ).default(None)
    site_thresholds: "Source | None" = Option(
        "A table of your own thresholds, with the columns site, threshold and perhaps channel.",
        "Each site's own thresholds",
        "table",
    ).default(None)
    elevated: int | None = Option(
        "The lowest level that counts as elevated: 1 unless told, or the highest for sax and "
        "mixture.",
        "Lowest elevated level",
        hint="Levels are numbered from 0.",
    ).default(None)
    backtest_from: str | None = Option(
        "The first origin of the backtest, such as 2017-10-01 or 2017-W40.", "Test from"
    ).default(None)
    refit_every: int | None = Option(
        "Periods between the backtest's refits of thresholds and models.",
        "Periods between refits",
        range=(1, 10**6),
    ).default(None)
    as_of: str | None = Option(
        "The column with the date on which each version of a value was published.",
        "Date of publication",
        "column",
        guess="versions",
    ).default(None)
    hub: Names | None = Option(
        "Write the forecast for a hub. Any of quantiles, rate-change, samples and peak.",
        "Write for a hub",
        "names",
        hint="",
        choices=("quantiles", "rate-change", "samples", "peak"),
        open=True,
        group=_HUB,
    ).default(None)
    hub_tasks: "str | os.PathLike[str] | None" = Option(
        "The hub's tasks.json. It names the targets, and the file is checked against it.",
        "The hub's tasks",
        "table",
        group=_HUB,
    ).default(None)
    hub_model: str | None = Option(
        "Your name at the hub, as TEAM-MODEL, with which to name the file to submit.",
        "Your name at the hub",
        group=_HUB,
    ).default(None)
    populations: "Source | None" = Option(
        "A table with each site's population, such as the hub's locations.csv.",
        "Populations",
        "table",
        group=_HUB,
    ).default(None)
    hub_target: str | None = Option(
        "The hub's name for the values, if it is neither FluSight's nor clear from --hub-tasks.",
        "The hub's name for the values",
        group=_HUB,
    ).default(None)
    hub_files: "Source | Sequence[Source] | None" = Option(
        "Other teams' files, or folders of them, to score beside ours.",
        "Another team's forecasts",
        "table",
        hint="To score beside yours.",
        group=_HUB,
    ).default(None)
    truth: "Source | None" = Option(
        "A later version of the data, to score quantiles against.",
        "Later version of the data",
        "table",
    ).default(None)
    scheduler: shared.Scheduler = None

    def __post_init__(self) -> None:
        """Alert levels, quantiles and a hub each have options that mean nothing to the others."""
        super().__post_init__()
        asked = "--hub" if self.for_hub else "--quantiles"
        for names, allowed, fault in (
            (_FOR_HUB, self.for_hub, "needs --hub, such as --hub quantiles, or --hub-tasks."),
            (_FOR_QUANTILES, self.for_values, "needs --quantiles or --hub."),
            (
                _FOR_LEVELS,
                not self.for_values,
                f"is for alert levels, and {asked} forecasts the values. Leave one out.",
            ),
        ):
            if not allowed and (name := next(filter(self.is_set, names), None)):
                raise InputError(f"{flag(name)} {fault}")

    @property
    def for_hub(self) -> bool:
        return self.hub is not None or self.hub_tasks is not None

    @property
    def for_values(self) -> bool:
        return self.quantiles or self.for_hub


COMMAND = Command(
    ForecastOptions,
    tours={
        "forecast": Tour("Which districts will be elevated next?"),
        "quantiles": Tour("How many visits should we expect?", "example_of_quantiles"),
        "hub": Tour("What do we send to the forecast hub?", "example_of_hub"),
    },
    form=Form(
        "Forecast",
        "Which sites will be elevated in the coming weeks?",
        main=("time", "value", "site", "horizon", "thresholds", "quantiles"),
        needs="Dated counts or rates, for one site or many, with enough history to test on.",
        suits="series",
        downloads={
            "forecast.csv": "the forecast",
            "quantiles.csv": "the values and intervals",
            "hub.csv": "the hub's file",
        },
        steps=(shared.ALARMS, shared.GROWTH, shared.BULLETIN),
    ),
    examples={
        "city": Example(
            "Forecast an outbreak",
            "Daily emergency visits in nine districts, as an epidemic begins.",
            "simulate.example:example",
            "simulated_city.csv",
            {"time": ["time"], "site": ["site"], "value": ["emergency_visits"]},
        )
    },
)
