"""Periods that would be put in the wrong place if their numbers were taken as they stand."""

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.tables.dates import DateCells


def restored_zeros(cells: DateCells, texts: pl.Series) -> pl.Series:
    """Once it has been saved as a number, 2023.10 is 2023.1."""
    if not texts.str.contains(r"^\d{4}\.\d\d?$").all():
        return texts
    if texts.str.contains(r"\.0\d").any():
        return texts if texts.str.ends_with("0").any() else texts.str.pad_end(7, "0")
    if texts.str.contains(r"\.\d\d").any() and not texts.str.ends_with("0").any():
        cells.refuse(
            texts.str.ends_with(".1").to_numpy(),
            "may be the first or the tenth of its year, since no period ends in 0. Write months "
            "like 2024-10, and weeks like 2024-W10.",
        )
    return texts


def packs_a_date(numbers: Integers) -> bool:
    """From 2352 to 2401 is one week, and from 31012024 to 1022024 is one day."""
    hundreds, last = np.divmod(np.unique(numbers), 100)
    if hundreds.size < 8 or hundreds[0] < 1 or hundreds[0] == hundreds[-1]:
        return False
    if hundreds[0] >= 10**4 and hundreds[-1] < 10**6 and np.isin(hundreds % 100, (19, 20)).all():
        return True
    in_a_row = np.mean(np.diff(last) == 1) > 0.5
    return bool(last.max() <= 53 and (in_a_row or (last.max() <= 31 and np.unique(last).size > 7)))


def refuse_seasons(cells: DateCells, years: Integers, parts: Integers) -> None:
    """Weeks 40 to 52 and then 1 to 39 under one year would put the season's end first."""
    # With the latest season first, a year's end comes before its start, and both are right.
    turned = set(years[1:][(np.diff(years) == 1) & (parts[1:] == 1) & (parts[:-1] >= 12)])
    for year in np.unique(years):
        if year not in turned and runs_past_new_year(parts[years == year]):
            cells.refuse(
                (years == year) & (parts == 1),
                f"comes after the end of {year} in the file's order, but has that year, as if it "
                "named a season. Give each row its calendar year, or a date.",
            )


def runs_past_new_year(parts: Integers) -> bool:
    return _starts_again(parts) or _starts_again(parts[::-1])


def _starts_again(parts: Integers) -> bool:
    """Whether the periods, as they first appear, rise to a year's end and then rise from 1."""
    order = parts[np.sort(np.unique(parts, return_index=True)[1])]
    falls = np.flatnonzero(np.diff(order) < 0)
    if order.size < 6 or falls.size != 1 or order[-1] > order[0]:
        return False
    last, first = order[falls[0] : falls[0] + 2]

    def steps(before: int, after: int) -> int:
        return int(np.sum((parts[:-1] == before) & (parts[1:] == after)))

    # Where the first site merely starts late, the others pass through its first period.
    ends_a_year = last == order.max() and last in (12, 52, 53) and first == 1
    return bool(ends_a_year and steps(last, first) > steps(order[-1], order[0]))
