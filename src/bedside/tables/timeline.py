"""Evenly spaced periods: their dates, their names, and where they fall in the year."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bedside.arrays import Floats, Integers
from bedside.errors import counted

Moments = NDArray[np.datetime64]
Unit = Literal["second", "day", "week-of-52", "month", "number"]

DAY = 86_400
YEAR_IN_DAYS = 365.2425
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAMED_SPANS = {
    "second": {3600: "hour", 60: "minute", 1: "second"},
    "day": {7: "week", 1: "day"},
    "week-of-52": {1: "week"},
    "month": {12: "year", 1: "month"},
}


@dataclass(frozen=True)
class Timeline:
    """`length` periods, `step` units apart. Every method also takes periods past the end."""

    unit: Unit
    start: int
    """Units since the start of 1970, or the first period's own number."""
    step: int
    length: int
    day_of_month: int = 1
    """The day that names a month's period; 31 stands for the last."""
    stamps: tuple[Integers, Integers] | None = field(default=None, compare=False, repr=False)
    """Where a clock ran unevenly: the periods that were recorded, and their exact ticks."""
    spelling: str = field(default="", compare=False, repr=False)
    """Where the file numbers its weeks: how it writes a year and a week, as in `{0}-W{1:02}`."""

    @classmethod
    def regular(cls, first_day: str, days: int, length: int) -> "Timeline":
        """Periods of `days` days from an ISO date."""
        return cls("day", int(np.datetime64(first_day, "D").astype(np.int64)), days, length)

    def __len__(self) -> int:
        return self.length

    def head(self, length: int) -> "Timeline":
        return replace(self, length=length)

    @property
    def dated(self) -> bool:
        """False where the input only numbers its periods."""
        return self.unit != "number"

    @property
    def days(self) -> float:
        """The length of a period in days; NaN without dates."""
        days = {"second": 1 / DAY, "day": 1, "week-of-52": 7, "month": YEAR_IN_DAYS / 12}
        return self.step * days.get(self.unit, np.nan)

    @property
    def per_year(self) -> float:
        """Periods in a year; NaN without dates."""
        return 52 / self.step if self.unit == "week-of-52" else YEAR_IN_DAYS / self.days

    @property
    def noun(self) -> str:
        """What one period is called: `week`, `day`, or just `period`."""
        return _NAMED_SPANS.get(self.unit, {}).get(self.step, "period")

    @property
    def spacing(self) -> str:
        """The step in words: `1 week`, `30 seconds`."""
        for size, name in _NAMED_SPANS.get(self.unit, {}).items():
            if self.step % size == 0:
                return counted(self.step // size, name)
        return f"{self.step:,}"

    def ticks(self, periods: ArrayLike | None = None) -> Integers:
        """Periods (all, by default) in the timeline's own unit."""
        numbers = np.arange(self.length) if periods is None else np.asarray(periods, np.int64)
        if self.stamps is None:
            return self.start + self.step * numbers
        recorded, exact = self.stamps
        before = np.maximum(np.searchsorted(recorded, numbers, side="right") - 1, 0)
        return exact[before] + self.step * (numbers - recorded[before])

    def moments(self, periods: ArrayLike | None = None) -> Moments:
        """When each period is dated. Undated periods count as days, to keep their order."""
        ticks = self.ticks(periods)
        if self.unit == "second":
            return ticks.astype("datetime64[s]")
        if self.unit == "week-of-52":
            ticks = week_starts(1970 + ticks // 52, 1 + ticks % 52, "iso")
        elif self.unit == "month":
            ticks = np.minimum(_first_days(ticks) + self.day_of_month, _first_days(ticks + 1)) - 1
        return ticks.astype("datetime64[D]").astype("datetime64[s]")

    def axis(self, periods: ArrayLike | None = None) -> Moments | Integers:
        """What to plot periods against: dates, or the input's own numbers."""
        return self.moments(periods) if self.dated else self.ticks(periods)

    def labels(self, periods: ArrayLike | None = None) -> list[str]:
        """Periods as every output writes them: ISO dates, or date-times for steps under a day."""
        if not self.dated:
            return [str(tick) for tick in self.ticks(periods)]
        unit: Literal["s", "D"] = "s" if self.unit == "second" else "D"
        return np.datetime_as_string(self.moments(periods), unit=unit).tolist()

    def label(self, period: int) -> str:
        return self.labels([period])[0]

    def name(self, period: int) -> str:
        """A period as the file would write it if it numbers its weeks, and otherwise its date."""
        tick = int(self.ticks([period])[0])
        if self.spelling and self.unit == "week-of-52":
            return self.spelling.format(1970 + tick // 52, 1 + tick % 52)
        if self.spelling:
            # In every numbering, a week belongs to the year of its fourth day.
            fourth = (date(1970, 1, 4) + timedelta(tick)).timetuple()
            return self.spelling.format(fourth.tm_year, (fourth.tm_yday + 6) // 7)
        return self.label(period)[: 7 if self.noun == "month" else None]

    def season(self, periods: ArrayLike | None = None) -> Floats:
        """The share of the calendar year that has passed, from 0 to 1; all 0 without dates."""
        moments = self.moments(periods)
        years = moments.astype("datetime64[Y]")
        first = years.astype(moments.dtype)
        following = (years + np.timedelta64(1, "Y")).astype(moments.dtype)
        return (moments - first) / (following - first) * self.dated

    def weekdays(self, periods: ArrayLike | None = None) -> Integers:
        """Monday is 0."""
        return (self.moments(periods).astype("datetime64[D]").astype(np.int64) + 3) % 7


def week_starts(years: Integers, weeks: Integers, system: str) -> Integers:
    """The first day of each week, in days since 1970. `system` is iso, mmwr or a weekday."""
    if system in WEEKDAYS:
        # As in both of the others, week 1 is the first with four days in its year.
        fourth = _first_days(12 * (years - 1970)) + 3
        return fourth - (fourth + 3 - WEEKDAYS.index(system)) % 7 + 7 * (weeks - 1)
    from epiweeks import Year

    distinct, which = np.unique(years, return_inverse=True)
    name = "iso" if system == "iso" else "cdc"
    firsts = np.array([Year(int(year), name).startdate() for year in distinct], "datetime64[D]")
    return firsts.astype(np.int64)[which] + 7 * (weeks - 1)


def _first_days(months: Integers) -> Integers:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
