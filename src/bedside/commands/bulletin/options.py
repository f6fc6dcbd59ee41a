"""The options of `bulletin`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, ExitFlag, Form, Option, Tour
from bedside.commands.detect.options import METHODS
from bedside.commands.growth.options import TrendOptions

if TYPE_CHECKING:
    from bedside.tables import Source


@dataclass(frozen=True, kw_only=True)
class BulletinOptions(TrendOptions):
    """Write the week's page: each site's count, alarm, growth and outlook.

    For a list of cases whose latest reports are not in yet:

        bedside bulletin cases.csv --time onset --reported reported --site district --out week
    """

    map: str | Path | None = Option(
        "A GeoJSON file with the sites' outlines, or us for a tile for each state. Sites that are "
        "all states get the tiles unasked.",
        "Map",
        "table",
        hint="A GeoJSON file with the sites' outlines. States of the US need none.",
    ).default(None)
    neighbours: "Source | None" = replace(shared.NEIGHBOURS, recorded=False).default(None)
    method: str | None = Option(
        "The method for alarms, as in detect.",
        "Method for alarms",
        hint="",
        choices=METHODS,
        unset="Usual",
    ).default(None)
    weekdays: bool | None = Option(
        "Let alarms allow for the day of the week. By default they do, on daily data.",
        "Allow for the day of the week",
        hint="",
        unset="Where it is usual",
    ).default(None)
    min_sigma: float | None = Option(
        "For alarms by EARS: a floor on the baseline's standard deviation (0).",
        "Floor on the baseline's spread",
        range=(0, 10**15),
    ).default(None)
    scheduler: shared.Scheduler = None


COMMAND = Command(
    BulletinOptions,
    tours={"bulletin": Tour("Which sites need attention this week?")},
    exit_flag=ExitFlag(
        "fail_on_alarm",
        "Exit with status 3 if an alarm is current, and 4 if nothing could be tested.",
        "bedside.commands.bulletin.result:exit_status",
    ),
    form=Form(
        "Bulletin",
        "Which sites need attention this week?",
        main=("time", "site", "value", "line_list", "reported", "step", "map"),
        needs=shared.SERIES_FILE,
        suits="cases",
        downloads={"bulletin.csv": "the table"},
        steps=(shared.ALARMS, shared.GROWTH, shared.FORECAST),
    ),
    examples={
        "week": Example(
            "Write the week's bulletin",
            "Counts, alarms, growth and an outlook for three regions.",
            "nowcast.example:write_cases",
            "simulated_cases.csv",
            {"time": ["onset"], "reported": ["reported"], "site": ["region"]},
        )
    },
)
