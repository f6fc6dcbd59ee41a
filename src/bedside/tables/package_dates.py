"""SPSS, Stata and SAS store a date as a number, which only its display format explains."""

import re
from datetime import datetime

import polars as pl

_DAY = 86_400
_1960, _1582 = datetime(1960, 1, 1), datetime(1582, 10, 14)

_SAS_CLOCK = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(?:E|AP)|(?:[BE]|IS)8601(?:TM|TZ|LZ)"
_SAS_MOMENT = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|EURDFDT"
    r"|(?:[BE]|IS)8601(?:DT|DN|DZ|DX|LX)"
)
_SAS_DATE = (
    r"DATE|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|JULDAY|YEAR|QTRR?"
    r"|MONTH|MONNAME|DAY|DOWNAME|WEEK(?:DAY|DAT[EX]|[UVW])|WORDDAT[EX]|NLDATE[A-Z]*"
    r"|EURDF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)|(?:[BE]|IS)8601DA"
)
_WIDTH = r"[\d.]*"

# A format, the seconds in one of its units, and the moment that 0 stands for, if it is one.
_COUNTED: dict[str, tuple[tuple[str, float, datetime | None], ...]] = {
    "Stata": (
        (r"%-?t[cC][Hh]{2}[^CcYyNnDdJj]*", 0.001, None),
        (r"%-?t[cC].*", 0.001, _1960),
        (r"%-?t?d.*", _DAY, _1960),
    ),
    "SPSS": (
        (rf"[DM]?TIME{_WIDTH}", 1, None),
        (rf"(?:[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}", 1, _1582),
    ),
    "SAS": (
        (rf"(?i:{_SAS_CLOCK}){_WIDTH}", 1, None),
        (rf"(?i:{_SAS_MOMENT}){_WIDTH}", 1, _1960),
        (rf"(?i:{_SAS_DATE}){_WIDTH}", _DAY, _1960),
    ),
}
_STATA_PERIOD = re.compile(r"%-?t([wmqh]).*")
_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def as_formatted(column: pl.Series, package: str, format: str) -> pl.Series | None:
    """The dates or times that the numbers stand for, or None if they stand for none."""
    if package == "Stata" and (period := _STATA_PERIOD.fullmatch(format)):
        return _periods(column, _IN_A_YEAR[period[1]])
    for pattern, unit, origin in _COUNTED[package.split()[0]]:
        if re.fullmatch(pattern, format):
            seconds = column.cast(pl.Float64).fill_nan(None) * unit
            return _clock(seconds) if origin is None else _moments(seconds, origin)
    return None


def _within(values: pl.Series, low: float, high: float) -> bool:
    return bool(values.is_between(low, high, closed="left").all())


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds * 1000).round().cast(pl.Int64) * 1000


def _moments(seconds: pl.Series, origin: datetime) -> pl.Series | None:
    low, high, epoch = (
        (moment - origin).total_seconds()
        for moment in (datetime.min, datetime.max, datetime(1970, 1, 1))
    )
    if not _within(seconds, low, high):
        return None
    return _microseconds(seconds - epoch).cast(pl.Datetime("us"))


def _clock(seconds: pl.Series) -> pl.Series | None:
    """Beyond a day, a time is a length of time."""
    if _within(seconds, 0, _DAY):
        return (_microseconds(seconds) % (_DAY * 10**6) * 1000).cast(pl.Time)
    if _within(seconds, -1e12, 1e12):
        return _microseconds(seconds).cast(pl.Duration("us"))
    return None


def _periods(column: pl.Series, in_a_year: int) -> pl.Series | None:
    """Each as its first day. Stata's weeks, always 52 a year, keep their numbers."""
    counts = column.cast(pl.Float64).fill_nan(None).floor()
    if not _within(counts, -960 * in_a_year, 8040 * in_a_year):
        return None
    counts = counts.cast(pl.Int64)
    years, part = (1960 + counts // in_a_year).cast(pl.String), counts % in_a_year
    if in_a_year == 52:
        return years + "w" + (part + 1).cast(pl.String).str.zfill(2)
    return years + "-" + (part * (12 // in_a_year) + 1).cast(pl.String).str.zfill(2) + "-01"
