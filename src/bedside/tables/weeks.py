"""A year and a week number: MMWR weeks, ISO weeks, or always 52 a year."""

from collections.abc import Callable

import numpy as np

from bedside.arrays import Integers
from bedside.errors import InputError, choose
from bedside.tables.timeline import WEEKDAYS, week_starts

SYSTEMS = {
    "mmwr": "MMWR weeks, which start on Sunday",
    "iso": "ISO weeks, which start on Monday",
    "52": "52 in every year, each dated by the Monday of that ISO week",
}
BY_FIRST_DAY = {f"{day[:3].lower()}w": day for day in WEEKDAYS} | {"monw": "iso", "sunw": "mmwr"}


def described(system: str) -> str:
    return SYSTEMS.get(system, f"starting on {system}, the first being the one with 4 January")


def named_system(name: str | int) -> str:
    return choose({key: key for key in SYSTEMS}, str(name), "--weeks")


def possible_systems(years: Integers, weeks: Integers) -> list[str]:
    """The numberings that fit best where years end. They all put the weeks in the same order."""
    present = np.unique(100 * years + weeks)
    long_years = present[present % 100 == 53] // 100
    ends = present[present % 100 == 52] // 100
    short_years = np.setdiff1d(ends[np.isin(100 * ends + 101, present)], long_years)
    fitting = [name for name in ("mmwr", "iso") if np.all(weeks_in(long_years, name) == 53)]
    whole = [name for name in fitting if np.all(weeks_in(short_years, name) == 52)]
    if long_years.size == 0:
        return whole or ["52"]
    return whole or fitting or ["mmwr"]


def weeks_in(years: Integers, system: str) -> Integers:
    if system == "52":
        return np.full_like(years, 52)
    first = np.ones_like(years)
    return (week_starts(years + 1, first, system) - week_starts(years, first, system)) // 7


def week_ticks(
    years: Integers, weeks: Integers, system: str, where: Callable[[int], str]
) -> Integers:
    """Days since 1970; or, with 52 a year, weeks since 1970."""
    most = weeks_in(years, system)
    if (wrong := np.flatnonzero((weeks < 1) | (weeks > most))).size:
        row = int(wrong[0])
        numbered, remedy = f"are numbered as {system}", ", or pass --weeks mmwr, iso or 52"
        if system in WEEKDAYS:
            numbered, remedy = f"start on {system}", ""
        raise InputError(
            f"{where(row)}: {years[row]} has no week {weeks[row]} when weeks {numbered}, only 1 "
            f"to {most[row]}. Correct it{remedy}."
        )
    return 52 * (years - 1970) + weeks - 1 if system == "52" else week_starts(years, weeks, system)
