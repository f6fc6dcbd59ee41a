"""Round numbers and dates for an axis, and their labels."""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats

_EPOCH, _DAY = np.datetime64(0, "s"), np.timedelta64(1, "D")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Each unit's length in days, and its multiples that are round.
_UNITS: dict[Any, tuple[float, tuple[int, ...]]] = {
    "Y": (365.25, (1, 2, 4, 5, 10, 20, 50, 100, 200, 500, 1000)),
    "M": (30.44, (1, 2, 3, 4, 6, 12)),
    "D": (1, (1, 2, 4, 7, 14, 31)),
    "h": (1 / 24, (1, 2, 3, 4, 6, 12, 24)),
    "m": (1 / 1440, (1, 5, 10, 15, 30, 60)),
    "s": (1 / 86400, (1, 5, 10, 15, 30, 60)),
}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # Of the years 1 to 9999.


def as_numbers(values: ArrayLike) -> Floats:
    """Dates become days since 1970."""
    array = np.asarray(values)
    return (array - _EPOCH) / _DAY if array.dtype.kind == "M" else array.astype(float)


def round_numbers(low: float, high: float, most_steps: int, whole: bool) -> list[float]:
    """At least two. They are `whole` only if two whole numbers lie in the range."""
    least = (high - low) / most_steps
    power = 10.0 ** math.floor(math.log10(least))
    steps = [power * step for step in (0.1, 0.2, 0.25, 0.5, 1, 2, 2.5, 5, 10)]
    if whole and math.floor(high) > math.ceil(low):
        steps = [step for step in steps if step > 0.9 and abs(step - round(step)) < 1e-6] or [1]
    first = next(step for step in steps if step >= least * (1 - 1e-9))
    for step in reversed(steps[: steps.index(first) + 1]):
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(multiples) > 1:
            break
    return [step * multiple for multiple in multiples]


def round_ratios(low: float, high: float, most_steps: int) -> list[float]:
    """For a log axis: 1, 2 and 5 in each decade, or fewer or more to suit its range."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leading in (1, 2, 5), (1,):
        every = (digit * 10.0**decade for decade in decades for digit in leading)
        ticks = [tick for tick in every if low * (1 - 1e-9) <= tick <= high * (1 + 1e-9)]
        if len(ticks) <= most_steps + 1:
            break
    if len(ticks) < 2:
        return [tick for tick in round_numbers(low, high, min(most_steps, 4), False) if tick > 0]
    stride = math.ceil(len(ticks) / (most_steps + 1))
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def number_labels(ticks: Sequence[float]) -> list[str]:
    """All with as many decimals as any needs."""
    largest = max(map(abs, ticks), default=0)
    slack = 1e-4 * min(np.abs(np.diff(ticks)), default=largest)
    exact = (n for n in range(9) if all(abs(round(tick, n) - tick) <= slack for tick in ticks))
    decimals = next(exact, None)
    form = f"{',' * (largest >= 10_000)}.{decimals}f"
    if decimals is None or largest >= 1e12:
        form = ".12g"
    return [f"{tick:z{form}}".replace("-", "−") for tick in ticks]


@lru_cache(maxsize=64)
def round_dates(low: float, high: float, most: int) -> tuple[list[float], list[str], str]:
    """The ticks, their short labels, and whatever of the last one's date those leave unsaid.

    Every panel of a figure asks for the same ones, in each pass of its layout.
    """
    low, high = max(low, _FIRST_DAY), min(high, _LAST_DAY)
    unit = next((unit for unit, (days, _) in _UNITS.items() if high - low >= 3 * days), "s")
    days, multiples = _UNITS[unit]
    count = (high - low) // days
    every = next((each for each in multiples if count <= each * (most - 1)), multiples[-1])
    first, last = (
        np.datetime64(round(86400 * end), "s").astype(f"M8[{unit}]") for end in (low, high)
    )
    moments = np.arange(first.astype(int), last.astype(int) + 1).astype(first.dtype)
    if unit == "D":
        day = (moments - moments.astype("M8[M]")).astype(int)
        # One that is late in a month would crowd the next month's first.
        is_round = (day % every == 0) & (day <= 31 - 0.75 * every)
    else:
        is_round = (moments.astype(int) + 1970 * (unit == "Y")) % every == 0
    moments = moments[is_round].astype("M8[s]")
    moments = moments[(low <= as_numbers(moments)) & (as_numbers(moments) <= high)]
    dates: list[datetime] = moments.tolist()
    labels = [_date_label(date, unit) for date in dates]
    return as_numbers(moments).tolist(), labels, _unsaid(dates, unit) if dates else ""


def _date_label(date: datetime, unit: str) -> str:
    month = _MONTHS[date.month - 1]
    if unit in "YM":
        return month if date.month > 1 else str(date.year)
    if unit == "D":
        return f"{date.day:02}" if date.day > 1 else month
    if date.hour == date.minute == date.second == 0:
        return f"{date.day} {month}"
    return f"{date:%H:%M:%S}" if unit == "s" else f"{date:%H:%M}"


def _unsaid(dates: list[datetime], unit: str) -> str:
    last = dates[-1]
    if unit in "YM":
        return "" if any(date.month == 1 for date in dates) else str(last.year)
    return f"{last.day} " * (unit != "D") + f"{_MONTHS[last.month - 1]} {last.year}"
