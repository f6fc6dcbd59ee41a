"""The options of `nowcast`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, Option, Tour
from bedside.errors import InputError


@dataclass(frozen=True, kw_only=True)
class NowcastOptions(shared.ReportedOptions):
    """Estimate the latest counts, while their reports are still coming in.

    For a list of cases with the dates of onset and of report:

        bedside nowcast cases.csv --time onset --reported reported --out nowcast
    """

    as_of: str | None = Option(
        "In place of --reported: the column with the date on which each version of a count was "
        "published.",
        "Date of publication",
        "column",
        hint="For versions of a series, in place of the date of report.",
        guess="versions",
    ).default(None)
    model: str = Option(
        "adaptive allows for weekdays, drift and the trend; chain-ladder is the plain method.",
        "Model",
        hint="",
        choices={"adaptive": "Adaptive", "chain-ladder": "Plain chain ladder"},
        unset="Recommended",
    ).default("adaptive")
    window: int | None = Option(
        "Learn the delays from only this many of the latest periods.",
        "Periods to learn from",
        range=(2, 100_000),
    ).default(None)
    scheduler: shared.Scheduler = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self._knows_delays():
            raise InputError(
                "A nowcast needs to know when each case became known. Name that column with "
                "--reported, or the dates of a series' versions with --as-of."
            )
        if self.as_of is not None and self.step is not None:
            raise InputError("--as-of takes the periods as they stand. Leave out --step.")

    def _knows_delays(self) -> bool:
        return self.reported is not None or self.as_of is not None


COMMAND = Command(
    NowcastOptions,
    tours={"nowcast": Tour("Are cases falling, or only their reports late?")},
    form=Form(
        "Nowcast",
        "How many cases have there been, counting those not reported yet?",
        main=("time", "reported", "site", "value", "line_list", "step"),
        needs="Cases or counts with two dates: when each began, and when it was reported.",
        suits="late reports",
        downloads={"estimates.csv": "the estimates"},
        steps=(shared.GROWTH, shared.ALARMS, shared.BULLETIN),
    ),
    examples={
        "cases": Example(
            "Allow for late reports",
            "A list of cases in three regions, whose latest days are incomplete.",
            "nowcast.example:write_cases",
            "simulated_cases.csv",
            {"time": ["onset"], "reported": ["reported"], "site": ["region"]},
        )
    },
)
