"""The options of `simulate`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Declared, Form, NextStep, Option, Tour


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(shared.RunOptions):
    """Make surveillance data whose truth is known.

    It writes series.csv and neighbours.csv, which forecast, track and detect read as they are.
    For example:

        bedside simulate city --periods 400 --release 380 --out city
    """

    agents: int | None = Option("The city's population. By default 300,000.", "Population").default(
        None
    )
    periods: int | None = Option(
        "The number of days. By default 730 for city and 500 for lds.",
        "Days",
        hint="By default 730 for a city, and otherwise 500.",
        range=(2, 50_000),
    ).default(None)
    sites: int | None = Option(
        "The number of sites. By default 16 for city and 4 for lds.",
        "Sites",
        hint="By default 16 for a city, and otherwise 4.",
        range=(1, 10_000),
    ).default(None)
    release: str | int | None = Option(
        "The day of a deliberate release in the city, counted from 1; random (the default); "
        "or none.",
        "Day of the release",
    ).default(None)
    exposed: int | None = Option(
        "The people whom the release reaches. By default 1 in 1,000.", "People exposed"
    ).default(None)
    alpha: float | None = Option(
        "In lds, the weight of a site's own past against its neighbours, from 0 to 1. By "
        "default 0.5.",
        "Weight of a site's own past",
        hint="In a linear system, against its neighbours: from 0 to 1, by default 0.5.",
        range=(0, 1),
    ).default(None)


_SCENARIO = Option(
    "city, an epidemic over linked districts; or lds, a linear dynamic system.",
    "Scenario",
    hint="",
    choices={"city": "An epidemic in a city", "lds": "A linear dynamic system"},
    open=True,
)
COMMAND = Command(
    SimulateOptions,
    tours={"simulate": Tour("What does an outbreak look like when the truth is known?")},
    arguments=(Declared("scenario", _SCENARIO),),
    reads_tables=False,
    form=Form(
        "Simulate an outbreak",
        "Can I try this on an outbreak whose truth is known?",
        main=("scenario", "periods", "sites", "release"),
        downloads={"series.csv": "the series", "neighbours.csv": "the neighbours"},
        steps=(
            NextStep("Look for alarms in it", "detect", "series.csv"),
            NextStep("Forecast it", "forecast", "series.csv"),
        ),
    ),
)
