"""The options of `detect`."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from bedside.commands import shared_options as shared
from bedside.commands.declaration import (
    Command,
    ExitFlag,
    Option,
    Tour,
    declared,
)

if TYPE_CHECKING:
    from bedside.tables import Source

METHODS = ("ears-c1", "ears-c2", "ears-c3", "ears-c3-r", "cusum", "farrington", "joint")
_SETTINGS = "Settings of the methods"


def _setting(help: str, lowest: float, highest: float) -> Option:
    return Option(help, range=(lowest, highest), group=_SETTINGS)


@dataclass(frozen=True, kw_only=True)
class DetectOptions(shared.SeriesOptions):
    """Raise alarms where counts exceed what the past would predict.

    Every period is tested against the periods before it. For example:

        bedside detect cases.csv --time year,week --method farrington --out alarms
    """

    neighbours: Annotated["Source | None", replace(shared.NEIGHBOURS, recorded=False)] = None
    method: Annotated[
        str | None,
        Option(
            "ears-c1, ears-c2, ears-c3, ears-c3-r, cusum, farrington or joint. By default joint "
            "where there are neighbours or several channels to pool, and otherwise ears-c2.",
            choices=METHODS,
        ),
    ] = None
    since: Annotated[
        str | None,
        Option("Test only from this date or week on. Earlier periods still serve as history."),
    ] = None
    weekdays: Annotated[
        bool | None,
        Option("Allow for the day of the week. By default cusum and joint do, on daily data."),
    ] = None
    alpha: Annotated[
        float | None,
        _setting(
            "The level of each test: 0.001, but 0.025 for C3 and 0.05 for farrington.", 1e-12, 0.5
        ),
    ] = None
    baseline: Annotated[
        int | None, _setting("The periods in the moving baseline of EARS, cusum and joint.", 3, 400)
    ] = None
    min_sigma: Annotated[
        float | None, _setting("EARS: a floor on the baseline's standard deviation (0).", 0, 10**15)
    ] = None
    false_alarms: Annotated[
        float | None,
        _setting(
            "joint: the share of periods in which chance may raise an alarm anywhere (0.02).",
            0.0001,
            0.5,
        ),
    ] = None
    years: Annotated[
        int | None,
        _setting("farrington: past years (5, or 3 or 4 where there are no more).", 1, 30),
    ] = None
    window: Annotated[
        int | None,
        _setting("farrington: periods on each side of the same time of year (3 weeks).", 0, 182),
    ] = None
    seasons: Annotated[
        int | None,
        _setting("farrington: levels for the time of year (10); 1 uses the windows alone.", 1, 52),
    ] = None
    skip_recent: Annotated[
        int | None, _setting("farrington: recent periods left out of the fit (26 weeks).", 0, 3650)
    ] = None
    outlier_limit: Annotated[
        float | None,
        _setting(
            "farrington: the residual above which a past count is weighted down (2.58); inf for "
            "none.",
            0.1,
            math.inf,
        ),
    ] = None
    trend_p: Annotated[
        float | None,
        _setting(
            "farrington: keep the trend if its p-value is below this (1); 0 for no trend.", 0, 1
        ),
    ] = None
    bound: Annotated[
        str | None,
        Option(
            "farrington: plug-in (the default), muan, delta, delta-sqrt or delta-plain.",
            choices=("plug-in", "muan", "delta", "delta-sqrt", "delta-plain"),
            group=_SETTINGS,
        ),
    ] = None
    min_cases: Annotated[
        int | None,
        _setting("farrington: make no test with fewer recent cases than this (5).", 0, 10**9),
    ] = None
    min_cases_window: Annotated[
        int | None,
        _setting("farrington: the periods in which those cases are counted (4 weeks).", 1, 365),
    ] = None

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
)
