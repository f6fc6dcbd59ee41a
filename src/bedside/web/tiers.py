"""Columns in order of time. A form gives each column a period; a choice is a line of CSV a tier."""

import csv
import io
from collections.abc import Mapping

from bedside.errors import InputError


def entered(form: Mapping[str, object], name: str) -> list[str]:
    """From controls named NAME:COLUMN, the earliest period first."""
    periods: dict[str, list[str]] = {}
    for key, period in form.items():
        if key.startswith(f"{name}:") and isinstance(period, str) and period:
            periods.setdefault(period, []).append(key.partition(":")[2])
    return [_line(periods[period]) for period in sorted(periods, key=lambda own: (len(own), own))]


def columns_of(lines: list[str]) -> list[list[str]]:
    try:
        return [next(csv.reader([line], skipinitialspace=True)) for line in lines]
    except csv.Error:
        raise InputError("--tier takes the names of columns, with commas between them.") from None


def periods_of(lines: list[str]) -> dict[str, int]:
    return {name: period for period, tier in enumerate(columns_of(lines), 1) for name in tier}


def _line(columns: list[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(columns)
    return line.getvalue().removesuffix("\r\n")
