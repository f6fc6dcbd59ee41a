"""Rows of text cells, as a text file or a sheet holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from bedside.arrays import Integers


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class RowBlock:
    """Rows of one width, laid end to end: polars is slow with many short columns."""

    cells: pl.Series
    width: int
    lines: Integers
    fields: Integers | None = None
    """How many fields each row had before it was padded, if any had too few."""

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, row: int) -> list[str]:
        return self.cells.slice(row * self.width, self.width).str.strip_chars().to_list()

    def column(self, column: int) -> pl.Series:
        return self.cells.gather_every(self.width, column)

    def take(self, rows: Integers) -> "RowBlock":
        places = (rows[:, None] * self.width + np.arange(self.width)).ravel()
        fields = None if self.fields is None else self.fields[rows]
        return RowBlock(self.cells.gather(places), self.width, self.lines[rows], fields)

    def select(self, columns: Sequence[int]) -> "RowBlock":
        places = (np.arange(len(self))[:, None] * self.width + np.asarray(columns)).ravel()
        return RowBlock(self.cells.gather(places), len(columns), self.lines, self.fields)


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)
