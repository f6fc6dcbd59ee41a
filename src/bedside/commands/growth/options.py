"""The options of `growth`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, Option, Tour
from bedside.errors import InputError

if TYPE_CHECKING:
    from bedside.studies.lists import Numbers
    from bedside.tables import Source


@dataclass(frozen=True, kw_only=True)
class TrendOptions(shared.ReportedOptions):
    """For a command that says how fast its series are growing."""

    window: int | None = Option(
        "The periods over which growth is measured. By default 14 days, or 4 weeks or months.",
        "Periods to measure growth over",
        range=(1, 120),
    ).default(None)
    serial_interval: "Numbers | Source | None" = Option(
        "For Rt: the days from one case's onset to the next, as MEAN,SD or as a table of days and "
        "probabilities.",
        "Serial interval",
        "numbers",
        hint="For Rt: its mean and standard deviation in days, such as 4.7,2.9; or a table of "
        "days and probabilities.",
    ).default(None)


@dataclass(frozen=True, kw_only=True)
class GrowthOptions(TrendOptions):
    """Say whether counts are growing or falling, how fast, and with what Rt.

    For a list of cases whose latest reports are not in yet:

        bedside growth cases.csv --time onset --reported reported --serial-interval 4.7,2.9
    """

    method: str = Option(
        "For Rt: trend takes it from the growth rate, and allows for overdispersion; cori is "
        "EpiEstim's, over 7 days unless --window is given.",
        "Method for Rt",
        hint="",
        choices={"trend": "From the growth rate", "cori": "Cori's, as in EpiEstim"},
        unset="Recommended",
    ).default("trend")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "cori" and self.serial_interval is None:
            raise InputError(
                "--method cori estimates Rt, so it needs --serial-interval: its mean and standard "
                "deviation in days, such as 4.7,2.9, or a table of days and probabilities."
            )


COMMAND = Command(
    GrowthOptions,
    tours={"growth": Tour("How fast is it growing?")},
    form=Form(
        "Growth",
        "Are cases growing or falling, and how fast?",
        main=("time", "site", "value", "line_list", "reported", "serial_interval"),
        needs=shared.SERIES_FILE,
        suits="short series",
        downloads={"growth.csv": "the rates"},
        steps=(shared.ALARMS, shared.FORECAST, shared.BULLETIN),
    ),
    examples={
        "growing": Example(
            "Measure an outbreak's growth",
            "A list of cases in three regions, one of which doubles every week.",
            "nowcast.example:write_cases",
            "simulated_cases.csv",
            {
                "time": ["onset"],
                "reported": ["reported"],
                "site": ["region"],
                "serial_interval": ["4.7,2.9"],
            },
        )
    },
)
