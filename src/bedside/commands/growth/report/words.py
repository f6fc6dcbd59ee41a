"""Growth in words and cells, for its own page and for the bulletin."""

import math
from collections.abc import Iterator

import numpy as np

from bedside.arrays import Integers
from bedside.commands.growth.study import FALLING, GROWING, UNCLEAR, GrowthStudy, Trend
from bedside.errors import counted
from bedside.metrics.estimate import Estimate
from bedside.report.format import ABSENT, decimal, interval, joined, significant
from bedside.surveillance.growth.pooling import DRAWS
from bedside.surveillance.growth.trend import cycle_in

UNMEASURED = "too few data"
REFERENCES = {
    "trend": "Wallinga J, Lipsitch M. How generation intervals shape the relationship between "
    "growth rates and reproductive numbers. Proc R Soc B 2007;274:599-604.",
    "cori": "Cori A, Ferguson NM, Fraser C, Cauchemez S. A new framework and software to estimate "
    "time-varying reproduction numbers during epidemics. Am J Epidemiol 2013;178:1505-12.",
}


def ranked(study: GrowthStudy) -> Integers:
    """Growing, unclear, falling and unmeasured; in each, the surest growth first."""
    order = (GROWING, UNCLEAR, FALLING, UNMEASURED)
    groups = [order.index(shown_verdict(trend)) for trend in study.trends]
    return np.lexsort((-study.rates[1, -1], groups))


def shown_verdict(trend: Trend) -> str:
    return UNMEASURED if math.isnan(trend.rate.value) else trend.verdict


def change_span(study: GrowthStudy) -> tuple[int, str]:
    """The periods over which a change is quoted, and their name."""
    return (7, "week") if study.unit == "day" else (1, study.unit)


def changes(study: GrowthStudy, rates: np.ndarray) -> np.ndarray:
    return np.expm1(np.minimum(rates * change_span(study)[0], 50))


def change(study: GrowthStudy, trend: Trend) -> str:
    """`+41% (+20% to +66%)`."""
    rates = np.array([trend.rate.value, trend.rate.low, trend.rate.high])
    return interval(Estimate(*changes(study, rates)), 0, signed_percent)


def signed_percent(share: float, _: int = 0) -> str:
    if share >= 100:
        return "over +9,999%"
    return joined("+" * bool(share > 0), decimal(100 * share, int(0 < abs(share) < 0.005)), "%")


def pace(study: GrowthStudy, trend: Trend) -> str:
    """`doubles in 7.1 days (5.2 to 11)`. An unclear trend may take for ever."""
    if trend.verdict == UNCLEAR:
        return ABSENT
    rates = (trend.rate.value, *sorted((trend.rate.low, trend.rate.high), key=abs, reverse=True))
    time, soonest, latest = (significant(math.log(2) / abs(rate), 2) for rate in rates)
    verb = "doubles" if trend.verdict == GROWING else "halves"
    slowest = joined("to ", latest) if rates[2] / rates[0] > 0.05 else "or more"
    return joined(f"{verb} in ", time, f" {study.unit}s (", soonest, " ", slowest, ")")


def rt(trend: Trend) -> str:
    return interval(trend.rt, 2, lambda value, digits: decimal(value, digits * (value < 100)))


def methods(study: GrowthStudy) -> Iterator[str]:
    timeline = study.completed.panel.timeline
    weekdays = ""
    if timeline.days == 1:
        weekdays = ", with a level for each weekday"
        if cycle_in(study.window, True) == 1:
            weekdays = ", with each weekday's usual size in earlier weeks as an offset"
    yield (
        "The growth rate is the slope of a quasi-Poisson regression over the last "
        f"{counted(study.window, study.unit)}{weekdays}. It is their average, so it shows a turn "
        "late. A short window shares its dispersion with the windows before it. A series is "
        "growing or falling if the rate's 95% interval excludes 0, which by chance it does for "
        "about 1 in 20 steady series."
    )
    if serial := study.serial_interval:
        how = (
            f"Cori's posterior mean over {counted(study.rt_window or 0, 'day')}, from a gamma "
            "prior with mean 5 and standard deviation 5"
            if study.method == "cori"
            else "the number that steady growth at that rate implies, with an interval that also "
            "allows for chance cases infecting others"
        )
        yield (
            f"Rt is {how}. The serial interval, with a mean of {significant(serial.mean, 2)} days "
            f"and a standard deviation of {significant(serial.sd, 2)}, is taken as known, and "
            "every case as infected locally."
        )
    if study.completed.open_periods:
        yield (
            f"The latest counts were completed {DRAWS} times by a nowcast, and the estimates "
            "pooled by Rubin's rules."
        )
