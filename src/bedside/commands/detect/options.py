"""The options of `detect`."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bedside.commands import shared_options as shared
from bedside.commands.declaration import (
    Command,
    ExitFlag,
    Form,
    Option,
    Tour,
    declared,
)

if TYPE_CHECKING:
    from bedside.tables import Source

METHODS = ("ears-c1", "ears-c2", "ears-c3", "ears-c3-r", "cusum", "farrington", "joint")
_SETTINGS = "Settings of the methods"


def _setting(help: str, label: str, lowest: float, highest: float) -> Option:
    return Option(help, label, range=(lowest, highest), group=_SETTINGS)


@dataclass(frozen=True, kw_only=True)
class DetectOptions(shared.ReportedOptions):
    """Raise alarms where counts exceed what the past would predict.

    Every period is tested against the periods before it. For example:

        bedside detect cases.csv --time year,week --method farrington --out alarms
    """

    neighbours: "Source | None" = replace(shared.NEIGHBOURS, recorded=False).default(None)
    method: str | None = Option(
        "ears-c1, ears-c2, ears-c3, ears-c3-r, cusum, farrington or joint. By default joint "
        "where there are neighbours or several channels to pool, and otherwise ears-c2.",
        "Method for alarms",
        hint="Farrington's allows for the season, and needs three years of history.",
        unset="Usual",
        choices=METHODS,
    ).default(None)
    since: str | None = Option(
        "Test only from this date or week on. Earlier periods still serve as history.", "Test since"
    ).default(None)
    weekdays: bool | None = Option(
        "Allow for the day of the week. By default cusum and joint do, on daily data.",
        "Allow for the day of the week",
        hint="",
        unset="Where it is usual",
    ).default(None)
    alpha: float | None = _setting(
        "The level of each test: 0.001, but 0.025 for C3 and 0.05 for farrington.",
        "Level of each test",
        1e-12,
        0.5,
    ).default(None)
    baseline: int | None = _setting(
        "The periods in the moving baseline of EARS, cusum and joint.",
        "Periods in the baseline",
        3,
        400,
    ).default(None)
    min_sigma: float | None = _setting(
        "EARS: a floor on the baseline's standard deviation (0).",
        "Floor on the baseline's spread",
        0,
        10**15,
    ).default(None)
    false_alarms: float | None = _setting(
        "joint: the share of periods in which chance may raise an alarm anywhere (0.02).",
        "Share of false alarms",
        0.0001,
        0.5,
    ).default(None)
    years: int | None = _setting(
        "farrington: past years (5, or 3 or 4 where there are no more).", "Past years", 1, 30
    ).default(None)
    window: int | None = _setting(
        "farrington: periods on each side of the same time of year (3 weeks).",
        "Periods on each side",
        0,
        182,
    ).default(None)
    seasons: int | None = _setting(
        "farrington: levels for the time of year (10); 1 uses the windows alone.", "Seasons", 1, 52
    ).default(None)
    skip_recent: int | None = _setting(
        "farrington: recent periods left out of the fit (26 weeks).",
        "Recent periods to skip",
        0,
        3650,
    ).default(None)
    outlier_limit: float | None = _setting(
        "farrington: the residual above which a past count is weighted down (2.58); inf for none.",
        "Limit for outliers",
        0.1,
        math.inf,
    ).default(None)
    trend_p: float | None = _setting(
        "farrington: keep the trend if its p-value is below this (1); 0 for no trend.",
        "P-value for a trend",
        0,
        1,
    ).default(None)
    bound: str | None = Option(
        "farrington: plug-in (the default), muan, delta, delta-sqrt or delta-plain.",
        "Upper bound",
        hint="For farrington.",
        unset="Usual",
        choices=("plug-in", "muan", "delta", "delta-sqrt", "delta-plain"),
        group=_SETTINGS,
    ).default(None)
    min_cases: int | None = _setting(
        "farrington: make no test with fewer recent cases than this (5).",
        "Fewest recent cases",
        0,
        10**9,
    ).default(None)
    min_cases_window: int | None = _setting(
        "farrington: the periods in which those cases are counted (4 weeks).",
        "Periods for those cases",
        1,
        365,
    ).default(None)
    scheduler: shared.Scheduler = None

    def settings(self) -> dict[str, Any]:
        """The options that are fields of the methods. They are None where none was given."""
        named = declared(type(self)).items()
        return {name: getattr(self, name) for name, each in named if each.option.group == _SETTINGS}


COMMAND = Command(
    DetectOptions,
    tours={"detect": Tour("Is something happening now?")},
    exit_flag=ExitFlag(
        "fail_on_alarm",
        "Exit with status 3 if the latest period has an alarm, and 4 if it could not be tested.",
        "bedside.commands.detect.result:exit_status",
    ),
    form=Form(
        "Raise alarms",
        "Are the latest counts unusual?",
        main=("time", "site", "value", "line_list", "reported", "method"),
        needs=shared.SERIES_FILE,
        downloads={"alarms.csv": "the alarms"},
        steps=(shared.GROWTH, shared.FORECAST, shared.BULLETIN),
    ),
)
