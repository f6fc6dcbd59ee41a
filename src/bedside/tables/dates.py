"""Dates and times in the spellings that people use, read a whole column at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from bedside.arrays import Flags, Integers
from bedside.errors import InputError, choose, shorten
from bedside.tables.timeline import DAY

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:letters]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for letters in (3, 4, 9)
}
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

IN_UTC = "Times were converted to UTC."
CLOCK = (
    r"(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
_GAP = r"[-/., ]*"
_DAY_NUMBER = r"(?<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?<year>\d{4}|\d\d)"
_PLAIN_SPELLINGS = (
    r"(?<year>\d{4})[-/. ]+(?<month>\d{1,2}|[a-z]+)(?:[-/. ]+(?<day>\d{1,2})\.?)?",
    r"(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)",
    r"(?<year>\d{4})-?m(?<month>\d{1,2})",
    r"(?<month>\d{1,2})[-/.](?<year>\d{4})",
    rf"{_DAY_NUMBER}{_GAP}(?:of )?(?<month>[a-z]+){_GAP}{_YEAR}",
    rf"(?<month>[a-z]+){_GAP}{_DAY_NUMBER}[-/., ]+{_YEAR}",
    rf"(?<month>[a-z]+){_GAP}{_YEAR}",
)
_FEWEST_SURE_DAYS = 5
_OPEN_SPELLING = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)$"


@dataclass(frozen=True)
class DateCells:
    """The distinct texts of a column, in order of appearance, and how to point at one."""

    texts: pl.Series
    where: Callable[[int], str]

    def describe(self, faulty: Flags) -> str:
        first = int(np.argmax(faulty))
        return f'{self.where(first)}: "{shorten(self.texts[first])}"'

    def refuse(self, faulty: Flags, complaint: str) -> None:
        if faulty.any():
            raise InputError(f"{self.describe(faulty)} {complaint}")


@dataclass(frozen=True)
class Dates:
    seconds: Integers
    """Since the start of 1970."""
    notes: tuple[str, ...]
    zones: Integers
    """The seconds that were taken off each time, to put them all on one clock."""


def parse_dates(cells: DateCells, order: str | None = None) -> Dates:
    """Read each text as a date, with or without a time. A month stands for its first day."""
    if order is not None:
        order = choose({name: name for name in ORDERS}, order, "--date-order")
    texts = cells.texts.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(_WEEKDAY, "")
    days, notes = _days(cells, texts.str.replace(rf"(?:t|,? |:){CLOCK}", ""), order)
    clock = texts.str.extract_groups(rf"(?:t| |:){CLOCK}").struct.unnest()
    hour, minute, second, zone_hour, zone_minute = (
        _whole(clock[name], 0) for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = clock["half"].fill_null("").to_numpy()
    impossible = (hour > np.where(half == "", 24, 12)) | (minute > 59) | (second > 60)
    cells.refuse(impossible, "is not a time of day. Correct it.")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    of_day = 3600 * hour + 60 * minute + second
    sign = np.where(clock["sign"].fill_null("+").to_numpy() == "-", -1, 1)
    zone = sign * (3600 * zone_hour + 60 * zone_minute)
    # Daily rows keep their dates across a change to summer time; hourly rows need one clock.
    if np.ptp(zone) and np.ptp(of_day):
        return Dates(DAY * days + of_day - zone, (*notes, IN_UTC), zone)
    return Dates(DAY * days + of_day, notes, np.zeros_like(zone))


def civil_days(year: Integers, month: Integers, day: Integers) -> tuple[Integers, Flags]:
    """Days since 1970, and which of the dates exist."""
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    return days.astype(np.int64), real


def month_numbers(texts: pl.Series) -> Integers:
    """Months by name or number; -1 for anything else."""
    return _whole(texts.replace({name: str(number) for name, number in MONTHS.items()}), -1)


def _days(
    cells: DateCells, texts: pl.Series, order: str | None
) -> tuple[Integers, tuple[str, ...]]:
    # Times of day make many distinct cells out of few dates.
    distinct = texts.unique(maintain_order=True)
    which = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
    days, read = np.zeros(len(distinct), np.int64), np.zeros(len(distinct), bool)
    dayless = np.zeros_like(read)
    for spelling in _PLAIN_SPELLINGS:
        parts = distinct.str.extract_groups(f"^{spelling}$").struct.unnest()
        day = _whole(parts["day"], 1) if "day" in parts.columns else np.ones_like(days)
        found, real = civil_days(_years(parts["year"]), month_numbers(parts["month"]), day)
        dayless |= real & ~read & ("day" not in parts.columns or parts["day"].is_null().to_numpy())
        days, read = np.where(real & ~read, found, days), read | real

    first, second, third = distinct.str.extract_groups(_OPEN_SPELLING).struct.unnest()
    unordered = first.is_not_null().to_numpy()
    cells.refuse(~(read | unordered)[which], "is not a date. Write dates like 2024-01-31.")
    if _lack_their_year(distinct):
        cells.refuse(
            read[which],
            "is ambiguous: its number may be a day without a year, or a year. Write dates like "
            "2024-01-31, or months like 2024-01.",
        )
    if not unordered.any():
        _refuse_months_among_days(cells, days[which], dayless[which])
        return days[which], ()
    fields = {"dmy": (third, second, first), "mdy": (third, first, second)}
    fields["ymd"] = (first, second, third)
    readings = {}
    for name, (year, month, day_text) in fields.items():
        found, real = civil_days(_years(year), _whole(month, -1), _whole(day_text, -1))
        readings[name] = np.where(unordered, found, days)[which], (real | ~unordered)[which]
    order = order or _only_order(cells, readings)
    days, real = readings[order]
    cells.refuse(
        ~real, f"is not a date with the {ORDERS[order]}, as the others are read. Correct it."
    )
    _refuse_months_among_days(cells, days, dayless[which])
    return days, (f"Dates were read with the {ORDERS[order]}.",)


def _refuse_months_among_days(cells: DateCells, days: Integers, dayless: Flags) -> None:
    """Cases whose day is unknown would pile up on the first of the month."""
    if dayless.any() and _month_and_day(days)[1].max() > 1:
        cells.refuse(
            dayless, "has no day, as other dates have. Correct it, or declare it with --missing."
        )


def exchanged_days(cells: DateCells, days: Integers) -> tuple[str, ...]:
    """A spreadsheet set for another country turns 03/04 round, and leaves 23/04 as it was."""
    month, day = _month_and_day(days)
    if np.unique(sure := days[day > 12]).size < _FEWEST_SURE_DAYS:
        return ()
    low, high = sure.min(), sure.max()
    outside = (days < low - 31) | (days > high + 31)
    turned = civil_days(1970 + month[outside] // 12, day[outside], month[outside] % 12 + 1)[0]
    if np.unique(turned).size < 3 or np.any((turned < low - 15) | (turned > high + 15)):
        return ()
    return (
        f"{cells.describe(outside)} lies apart from the other dates, but would lie among them with "
        f"its day and month exchanged, as would {np.unique(turned).size - 1} more. A spreadsheet "
        "may have turned them round. They were used as they stand: restore them from the original.",
    )


def _month_and_day(days: Integers) -> tuple[Integers, Integers]:
    """Months since 1970, and the day of each month."""
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    return months.astype(np.int64), days - months.astype("datetime64[D]").astype(np.int64) + 1


def _lack_their_year(texts: pl.Series) -> bool:
    """Jan 24 is a month, unless Jan 25 follows it, or the numbers run through a month's days."""
    month, number = texts.str.extract_groups(rf"^([a-z]+){_GAP}(\d\d)$").struct.unnest()
    days = _whole(number, 0)
    if not ((days >= 1) & (days <= 31)).all() or np.ptp(days) < 7:
        return False
    # Months that were sorted by name follow each other too, but share each year.
    in_a_row = np.mean(np.diff(month_numbers(month)) == 0) >= 0.5 and np.bincount(days).max() < 4
    return bool(np.ptp(days) >= 27 or in_a_row)


def _only_order(cells: DateCells, readings: dict[str, tuple[Integers, Flags]]) -> str:
    possible = {name: days for name, (days, real) in readings.items() if real.all()}
    if not possible:
        return max(readings, key=lambda name: readings[name][1].sum())
    # Nearly every 31/12/24 could be in 2031. That counts only if it brings the dates closer.
    spans = {name: np.ptp(days) for name, days in possible.items()}
    if "ymd" in spans and spans["ymd"] >= min((spans[n] for n in spans if n != "ymd"), default=1e9):
        del possible["ymd"]
    (name, days), *others = possible.items()
    for other, other_days in others:
        cells.refuse(
            days != other_days,
            f"is ambiguous: no row shows whether dates have the {ORDERS[name]} or the "
            f"{ORDERS[other]}. Pass --date-order {name} or --date-order {other}.",
        )
    return name


def _whole(texts: pl.Series, absent: int) -> Integers:
    return texts.cast(pl.Int64, strict=False).fill_null(absent).to_numpy()


def _years(texts: pl.Series) -> Integers:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    years = _whole(texts, -1)
    short = (texts.str.len_chars() == 2).fill_null(False).to_numpy()
    return np.where(short, 1969 + (years - 69) % 100, years)
