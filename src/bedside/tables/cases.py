"""The rows of a list of cases, and how they are to be counted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import counted
from bedside.tables.table import Table

NO_SITE = "(not given)"


@dataclass(frozen=True)
class Listing:
    """How the rows are to be counted. Columns are in the table's own spelling."""

    time: Sequence[str]
    site: Sequence[str] = ()
    value: Sequence[str] = ()
    reported: str | None = None
    step: str | None = None
    now: str | None = None
    max_delay: int | None = None
    cumulative: bool = False
    empty_is_zero: bool = False


@dataclass(frozen=True)
class CountedCases:
    """The rows that were known by now."""

    table: Table
    counts: Floats
    """Rows by columns of values."""
    site: Integers
    shape: tuple[int, int]
    """The number of periods, and of sites."""

    def total(self, rows: Flags) -> str:
        return counted(round(self.counts[rows].sum()), "case")

    def tally(self, rows: Flags, cell: Integers, each_period: int = 1) -> Floats:
        """Cells by series."""
        periods, sites = self.shape
        places, size = cell[rows] * sites + self.site[rows], periods * each_period * sites
        sums = [np.bincount(places, column, size) for column in self.counts[rows].T]
        return np.stack(sums, axis=-1, dtype=float).reshape(periods * each_period, -1)


def first_line(table: Table, rows: Flags) -> str:
    return table.where(int(np.argmax(rows))).rpartition(", ")[2]
