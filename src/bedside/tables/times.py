"""The columns that `--time` names, as one number for each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.errors import InputError, listing
from bedside.tables import weeks as calendars
from bedside.tables.dates import (
    CLOCK,
    DateCells,
    civil_days,
    exchanged_days,
    month_numbers,
    parse_dates,
)
from bedside.tables.misdated import packs_a_date, refuse_seasons, restored_zeros, runs_past_new_year
from bedside.tables.table import Table
from bedside.tables.timeline import DAY, Unit

_WEEK_NAME = re.compile(r"week|wk|woche|kw|semaine|semana|mmwr|epi$", re.IGNORECASE)
_MONTH_NAME = re.compile(r"mon|mois|mes|mth", re.IGNORECASE)
_QUARTER_NAME = re.compile(r"quarter|qtr|quartal|trimestre", re.IGNORECASE)
_COUNTER_NAME = re.compile(r"t|i|id|index|row|step|tick|sample|frame|sec.*|min.*|hours?", re.I)
# DHIS2 writes 2024W5 for an ISO week, and 2024WedW5 for one that starts on Wednesday.
_LETTERS = "w|q|kw|week|ew|" + "|".join(calendars.BY_FIRST_DAY)
YEAR_AND_PART = rf"^((?:1[89]|2[01])\d\d)[-/_. ]?({_LETTERS})?[- ]?(\d{{1,2}})$"
_USUAL_MONTH = r"^(?:\d{4}[-.]\d\d|\d\d?[-/.]\d{4})$"
_WHOLE = r"^-?\d{1,15}(?:\.0*)?$"
# Spreadsheets count days from the end of 1899; these are the years 1954 to 2064, and 1990 to 2040.
_SERIAL_DAYS, _RECENT_SERIAL_DAYS, _SERIAL_OF_1970 = (20_000, 60_000), (32_874, 51_136), 25_569


@dataclass(frozen=True)
class Times:
    unit: Unit
    ticks: Integers
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    spelling: str = ""
    """As in a `Timeline`."""
    zones: Integers | int = 0
    """As in `Dates`."""


@dataclass(frozen=True)
class Dating:
    """What the cells of time may leave open."""

    weeks: str | int | None = None
    date_order: str | None = None
    sparse: bool = False
    """Whether periods without a case may have no row."""
    years: Integers | None = None
    """Each row's year, where the one column of time holds only its week or month."""


def read_times(table: Table, columns: Sequence[str], dating: Dating) -> Times:
    system = None if dating.weeks is None else calendars.named_system(dating.weeks)
    if not 1 <= len(columns) <= 3:
        raise InputError(
            "--time takes a column of dates, a date and a time, a year and a week, a year and a "
            f"month, or a year, a month and a day. The columns are {listing(table.names)}."
        )
    texts = {name: filled_text(table, name) for name in columns}
    if dating.years is not None:
        return _within_years(table, dating.years, columns, system)
    if len(columns) == 1:
        return _one_column(table, columns[0], texts[columns[0]], system, dating.date_order)
    for name in columns:
        if _mostly(texts[name], r"^[12]\d{3}(?:\.0*)?$"):
            others = [other for other in columns if other != name]
            return _within_years(table, _years(table, name), others, system)
    if len(columns) == 2:
        return _date_and_clock(table, texts, dating.date_order)
    raise InputError(f"--time: none of {listing(columns)} holds years of four digits.")


def filled_text(table: Table, name: str) -> pl.Series:
    texts = table.text(name)
    if texts.has_nulls():
        raise InputError(
            f"{table.where(texts.is_null().arg_max() or 0, name)} is empty, so the row has no "
            "place in a series. Fill it in, or delete the row."
        )
    return texts


def read_dates(table: Table, name: str, texts: pl.Series, order: str | None) -> Times:
    distinct = texts.unique(maintain_order=True)
    which = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
    cells = DateCells(distinct, lambda index: table.where(int(np.argmax(which == index)), name))
    dates = parse_dates(cells, order)
    doubts = exchanged_days(cells, dates.seconds // DAY)
    return Times("second", dates.seconds[which], dates.notes, doubts, zones=dates.zones[which])


def is_fluview(table: Table) -> bool:
    return all(table.has(name) for name in ("REGION TYPE", "YEAR", "WEEK"))


def _one_column(
    table: Table, name: str, texts: pl.Series, system: str | None, order: str | None
) -> Times:
    cells = DateCells(texts, lambda row: table.where(row, name))
    texts = texts.str.replace(r"(?i)^(?:w|week) ?(\d\d?) (\d{4})$", "${2}w${1}")
    texts = restored_zeros(cells, texts.str.replace(r"^(\d\d?)[-/.](\d{4})$", "${2}-${1}"))
    whole = _mostly(texts, _WHOLE)
    if whole:
        texts = texts.str.replace(r"\.0*$", "")
    if _mostly(texts, f"(?i){YEAR_AND_PART}") and (
        not whole or _mostly(texts, r"^(?:1[89]|20)\d{4}$")
    ):
        year, letter, part = (
            texts.str.to_lowercase().str.extract_groups(YEAR_AND_PART).struct.unnest()
        )
        cells.refuse(year.is_null().to_numpy(), "is not spelt as the other periods are.")
        years, parts = year.cast(pl.Int64).to_numpy(), part.cast(pl.Int64).to_numpy()
        if letter.is_in(list(calendars.BY_FIRST_DAY)).any():
            usual = letter.drop_nulls().mode().sort()[0]
            odd = letter.ne_missing(usual).to_numpy()
            cells.refuse(odd, "starts on another weekday than the other weeks. Correct it.")
            system = calendars.BY_FIRST_DAY.get(usual, system)
        if not letter[0] and np.ptp(years) and np.all((years + 1) % 100 == parts):
            return Times("number", years, (f'"{name}" names seasons, each by its first year.',))
        refuse_seasons(cells, years, parts)
        if letter[0] == "q" or (not letter[0] and _QUARTER_NAME.search(name) and parts.max() <= 4):
            return _months(cells, years, 3 * parts - 2)
        if letter[0] or _counts_weeks(table, name, years, parts, system):
            weeks = _weeks(table, name, years, parts, system, lettered=letter[0] in ("w", "kw"))
            return replace(weeks, spelling=_spelling(cells.texts[int(parts.argmin())]))
        return _months(cells, years, parts)
    if not whole or _mostly(texts, r"^[12]\d{3}[01]\d[0-3]\d$"):
        return read_dates(table, name, texts, order)
    numbers = _whole_numbers(table, name)
    if runs_past_new_year(numbers):
        cells.refuse(
            numbers == 1,
            "starts again from 1 in the file's order, as at a new year. Add a column of years, and "
            "name both in --time.",
        )
    if days := _serial_days(name, numbers):
        return days
    if packs_a_date(numbers):
        cells.refuse(
            numbers == numbers[0],
            "looks like a date or a week without separators or century, which cannot be counted "
            "as a number. Write it like 2024-01-31 or 2024-W05.",
        )
    return Times("number", numbers, (f'"{name}" numbers the periods, so seasons are unknown.',))


def _serial_days(name: str, numbers: Integers) -> Times | None:
    is_named = "date" in name.lower()
    low, high = _SERIAL_DAYS if is_named else _RECENT_SERIAL_DAYS
    if _COUNTER_NAME.fullmatch(name) or numbers.min() < low or numbers.max() > high:
        return None
    ticks = DAY * (numbers - _SERIAL_OF_1970)
    said = f'"{name}" was read as a spreadsheet\'s day numbers, in which 43831 is 2020-01-01.'
    if not is_named:
        return Times("second", ticks, (), (f'{said} If it only counts periods, name it "step".',))
    if ticks.max() < 0:
        doubt = "That puts it before 1970. If Stata, SAS or R counted these days, export dates."
        return Times("second", ticks, (), (f"{said} {doubt}",))
    return Times("second", ticks, (said,))


def _spelling(typed: str) -> str:
    """From the lowest week's cell, which shows whether there is a leading zero."""
    year = re.sub(r"^\d{4}|\d{4}$", "{year}", re.sub(r"\.0*$", "", typed), count=1)
    week = re.sub(r"\d+", lambda found: "{1:02}" if len(found[0]) == 2 else "{1}", year)
    return week.replace("{year}", "{0}")


def _years(table: Table, year: str) -> Integers:
    years = _whole_numbers(table, year)
    DateCells(table.text(year), lambda row: table.where(row, year)).refuse(
        (years < 1000) | (years > 2999), "is not a year. Correct it."
    )
    return years


def _within_years(
    table: Table, years: Integers, others: Sequence[str], system: str | None
) -> Times:
    name, *day = sorted(others, key=lambda other: not _MONTH_NAME.search(other))
    cells = DateCells(table.text(name), lambda row: table.where(row, name))
    texts = cells.texts.str.to_lowercase().str.replace(r"\.0*$", "")
    parts = month_numbers(texts.str.replace(r"^(?:week|wk|w|kw|ew|q) ?", ""))
    cells.refuse(parts < 0, "is neither a week nor a month. Correct it.")
    if day:
        if not _MONTH_NAME.search(name):
            raise InputError(f'--time: name the column of months "month", not {listing(others)}.')
        days, real = civil_days(years, parts, _whole_numbers(table, day[0]))
        DateCells(table.text(day[0]), lambda row: table.where(row, day[0])).refuse(
            ~real, "is not a day of that row's month. Correct it."
        )
        return Times("second", DAY * days)
    refuse_seasons(cells, years, parts)
    if _QUARTER_NAME.search(name) or _mostly(texts, r"^q"):
        return _months(cells, years, 3 * parts - 2)
    if not _mostly(texts, r"^[a-z]+$") and _counts_weeks(table, name, years, parts, system):
        return _weeks(table, name, years, parts, system)
    return _months(cells, years, parts)


def _counts_weeks(
    table: Table, name: str, years: Integers, parts: Integers, system: str | None
) -> bool:
    if system or (_WEEK_NAME.search(name) and "month" not in name.lower()):
        return True
    if _MONTH_NAME.search(name):
        return False
    if np.unique(parts[parts > 12]).size > 1:
        return True
    if np.ptp(years) == 0 and not table.text(name).str.contains(_USUAL_MONTH).all():
        raise InputError(
            f'{table.origin.name}: column "{name}" may count weeks or months. Pass --weeks mmwr or '
            '--weeks iso for weeks, or name the column "month".'
        )
    return False


def _months(cells: DateCells, years: Integers, months: Integers) -> Times:
    days, real = civil_days(years, months, np.ones_like(months))
    cells.refuse(~real, "is not a month or quarter of the year. Correct it.")
    return Times("second", DAY * days)


def _weeks(
    table: Table,
    name: str,
    years: Integers,
    weeks: Integers,
    system: str | None,
    lettered: bool = False,
) -> Times:
    warnings: tuple[str, ...] = ()
    if system is None:
        if is_fluview(table) or "mmwr" in name.lower():
            system = "mmwr"
        elif "iso" in name.lower():
            system = "iso"
        elif len(possible := calendars.possible_systems(years, weeks)) == 1:
            system = possible[0]
        elif lettered:
            system = "iso"
        else:
            system = "mmwr"
            warnings = (
                "The file does not show how its weeks are numbered. They are dated as MMWR weeks, "
                "which start on Sunday; pass --weeks iso if they start on Monday.",
            )
    ticks = calendars.week_ticks(years, weeks, system, lambda row: table.where(row, name))
    notes = (f"Weeks were read as {calendars.described(system)}.",)
    return Times("week-of-52" if system == "52" else "day", ticks, notes, warnings, "{0} week {1}")


def _date_and_clock(table: Table, texts: dict[str, pl.Series], order: str | None) -> Times:
    def clocks(name: str) -> pl.Series:
        lower = texts[name].str.to_lowercase()
        # A whole hour, or a time that a spreadsheet has put on a day of its own.
        return lower.str.replace(r"^(\d{1,2})$", "$1:00").str.replace(r"^\d{4}-\d\d-\d\d[t ]", "")

    date, clock = sorted(
        texts, key=lambda name: (_mostly(clocks(name), f"^{CLOCK}"), clocks(name).n_unique())
    )
    DateCells(texts[clock], lambda row: table.where(row, clock)).refuse(
        ~clocks(clock).str.contains(f"^{CLOCK}").to_numpy(),
        "is not a time of day such as 14:30. Two --time columns are a date and a time, or a year "
        "and a week or month.",
    )
    days = texts[date].str.replace(r"[T ]00:00:00(?:\.0+)?$", "")
    return read_dates(table, date, days + " " + clocks(clock), order)


def _whole_numbers(table: Table, name: str) -> Integers:
    texts = table.text(name)
    DateCells(texts, lambda row: table.where(row, name)).refuse(
        ~texts.str.contains(_WHOLE).to_numpy(), "is not a whole number, as the others are."
    )
    return texts.str.replace(r"\.0*$", "").cast(pl.Int64).to_numpy()


def _mostly(texts: pl.Series, pattern: str) -> bool:
    """Most rows decide how a column is read, so that a message blames the odd one out."""
    return 2 * texts.str.contains(pattern).sum() > len(texts)
