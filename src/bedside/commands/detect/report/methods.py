"""The methods paragraph of `detect`, and its references."""

import math

from bedside.commands.detect.late import DRAWS, SURE
from bedside.commands.detect.result import DetectionStudy
from bedside.errors import counted
from bedside.report.document import Block, Bullets, Paragraph
from bedside.report.format import percent
from bedside.surveillance.alarms.baseline import WEEKDAY_WEEKS
from bedside.surveillance.alarms.cusum import ALLOWANCE, Cusum
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import Farrington
from bedside.surveillance.alarms.joint import (
    CARRIED_SHARE,
    LONGEST_CHANCE_RUN,
    RECENT_WEIGHT,
    SITES_FOR_CONTRAST,
    SITES_FOR_MEDIAN,
    Joint,
)
from bedside.version import __version__

TITLES = {
    "ears-c1": "EARS C1",
    "ears-c2": "EARS C2",
    "ears-c3": "EARS C3",
    "ears-c3-r": "EARS C3 as in R",
    "cusum": "CUSUM",
    "farrington": "Farrington's method",
    "joint": "pooled evidence (joint)",
}
_HUTWAGNER = (
    "Hutwagner L, Thompson W, Seeman GM, Treadwell T. The bioterrorism preparedness and response "
    "Early Aberration Reporting System (EARS). J Urban Health 2003;80:i89-i96."
)
_SALMON = (
    "Salmon M, Schumacher D, Höhle M. Monitoring count time series in R: aberration detection in "
    "public health surveillance. J Stat Softw 2016;70(10)."
)
_NOUFAILY = (
    "Noufaily A, Enki DG, Farrington P, Garthwaite P, Andrews N, Charlett A. An improved algorithm "
    "for outbreak detection in multiple surveillance systems. Stat Med 2013;32:1206-1222."
)
_BY_SIMULATION = (
    " The rate of alarms by chance was found by running the same rule on simulated steady noise: "
    "Poisson at each series' recent mean for counts, and otherwise normal. Seasons give more."
)
_PAGE = "Page ES. Continuous inspection schemes. Biometrika 1954;41:100-115."


def methods(study: DetectionStudy) -> list[Block]:
    settings, noun = study.settings, study.panel.timeline.noun
    if isinstance(settings, Ears):
        text, references = _ears(settings, noun), [_HUTWAGNER, _SALMON]
    elif isinstance(settings, Farrington):
        text, references = _farrington(settings, noun), [_NOUFAILY, _SALMON]
    elif isinstance(settings, Cusum):
        text, references = _cusum(settings, noun), [_PAGE]
    else:
        text, references = _joint(settings, noun), []
    if study.weekdays:
        text += f" Weekday effects were estimated from the {WEEKDAY_WEEKS} weeks before each day."
    if study.completed.open_periods:
        text += (
            f" The last {counted(study.completed.open_periods, noun)} were completed {DRAWS} times "
            "from a nowcast, and each completion was tested. Their bounds were raised so that an "
            f"alarm needs {SURE:.0%} of the completions to raise one."
        )
    text += (
        " Each test used earlier periods only, and a missing report was never taken as zero. "
        f"The analysis used bedside {__version__}."
    )
    return [Paragraph(text), *([Bullets(references, numbered=True)] if references else [])]


def _ears(method: Ears, noun: str) -> str:
    gap = "just before it" if method.variant == "c1" else f"that ended 3 {noun}s before it"
    floor = f" (at least {method.min_sigma:g})" if method.min_sigma else ""
    summed = "excesses over 1 standard deviation"
    statistic = {
        "c3": f"the sum of the {summed} in that {noun} and the two before it",
        "c3-r": f"the sum of the {summed} in the two {noun}s before it",
    }.get(method.variant, "the standardised value")
    return (
        f"Each value was standardised by the mean and standard deviation{floor} of the "
        f"{method.baseline} {noun}s {gap}. An alarm was raised where {statistic} passed the "
        f"normal quantile for a one-sided level of {method.alpha:g}.{_BY_SIMULATION}"
    )


def _farrington(method: Farrington, noun: str) -> str:
    years = (
        counted(method.years, "year") if method.years else "5 years (3 or 4 where it had no more)"
    )
    trend = {0: "no trend", 1: "a trend unless it led beyond the past counts"}.get(
        method.trend_p,  # type: ignore[call-overload]
        f"a trend where its p-value was below {method.trend_p:g}",
    )
    weights = (
        f"Past counts with an Anscombe residual above {method.outlier_limit:g} were weighted down. "
        * math.isfinite(method.outlier_limit)
    )
    return (
        f"For each {noun}, a quasi-Poisson regression was fitted to the past {years}, without the "
        f"last {counted(method.skip_recent, noun)}. It had {counted(method.seasons, 'level')} for "
        f"the time of year, a window of {counted(method.window, noun)} on each side, and {trend}. "
        f"{weights}The bound was the one-sided {100 * (1 - method.alpha):g}% limit "
        f"({method.bound}). No test was made with fewer than {counted(method.min_cases, 'case')} "
        f"in the last {counted(method.min_cases_window, noun)}."
    )


def _residuals(method: Cusum | Joint, noun: str) -> str:
    return (
        f"Each value was compared, on a square-root scale, with the mean of the {method.baseline} "
        f"{noun}s that ended 3 {noun}s before it, and standardised by the spread of such "
        f"departures over the last {method.memory} {noun}s."
    )


def _cusum(method: Cusum, noun: str) -> str:
    return (
        f"{_residuals(method, noun)} The residuals, less {ALLOWANCE:g}, were summed, and the sum "
        f"was kept from falling below zero. It raised an alarm above {method.limit:.2f}, which "
        f"independent normal residuals pass once in {1 / method.alpha:,.0f} {noun}s, and then "
        f"restarted.{_BY_SIMULATION}"
    )


def _joint(method: Joint, noun: str) -> str:
    return (
        f"{_residuals(method, noun)} That spread was moved {RECENT_WEIGHT:.0%} of the way, on a "
        "log scale, towards the spread within the baseline. "
        "Residuals were summed over groups: each series, each site's "
        "channels, each site with its neighbours, and all series. With at least "
        f"{SITES_FOR_CONTRAST} sites, the rise that they shared was taken out of the local groups; "
        f"with {SITES_FOR_MEDIAN} to {SITES_FOR_CONTRAST - 1}, their median was, as far as they "
        "had moved together. "
        f"Each sum kept {CARRIED_SHARE:.0%} of the one before and was divided by its own past "
        "spread. The threshold was the level that the strongest group had passed in "
        f"{percent(method.false_alarms)} of earlier {noun}s, leaving out runs of more than "
        f"{LONGEST_CHANCE_RUN} alarms. A series is named when its group "
        "passes the threshold and it lies over 1 standard deviation above its own baseline. Its "
        "bound is the value at which that would happen, with the other series as they were."
    )
