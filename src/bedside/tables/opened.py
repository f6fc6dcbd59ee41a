"""A source whose columns are known and whose rows are yet to be read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bedside.tables import frames
from bedside.tables.cells import MOST_SEPARATE_COLUMNS, Cells, as_columns, as_grid
from bedside.tables.codebook import Codebook
from bedside.tables.numerals import Conventions
from bedside.tables.remarks import Remarks
from bedside.tables.rows import RowBlock
from bedside.tables.table import Origin, Table

_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class Opened:
    names: tuple[str, ...]
    origin: Origin
    conventions: Conventions
    remarks: Remarks
    codebook: Codebook = field(default=Codebook(), kw_only=True)

    def table_of(self, cells: Cells, row_word: str) -> Table:
        return Table(
            self.names, cells, self.origin, self.conventions, self.remarks, row_word, self.codebook
        )


@dataclass(frozen=True)
class Untyped(Opened):
    """A text file or a sheet."""

    blocks: Iterator[RowBlock]
    row_word: str

    def table(self, blocks: Iterable[RowBlock]) -> Table:
        if len(self.names) <= MOST_SEPARATE_COLUMNS:
            cells = as_columns(blocks, len(self.names))
        else:
            cells = as_grid(blocks, len(self.names), self.conventions)
            assert cells.grid is not None
            cells.grid.count_codes(self.remarks)
        return self.table_of(cells, self.row_word)


@dataclass(frozen=True)
class TypedSource(Opened):
    """A frame, or a file that records the type of each column."""

    columns: list[pl.Series] | pl.LazyFrame
    rows: int

    def slice(self, start: int, length: int) -> list[pl.Series]:
        if isinstance(self.columns, list):
            return [column.slice(start, length) for column in self.columns]
        with frames.reading_parquet(self.origin.name):
            return [
                frames.usable(each, self.remarks)
                for each in self.columns.slice(start, length).collect()
            ]

    def table(self, columns: list[pl.Series], start: int) -> Table:
        cells = Cells(columns, range(start + 1, start + len(columns[0]) + 1))
        return self.table_of(cells, "row")

    def chunks(self) -> Iterator[Table]:
        step = max(1_000, _CHUNK_CELLS // len(self.names))
        return (self.table(self.slice(start, step), start) for start in range(0, self.rows, step))

    def as_text(self) -> Iterator[RowBlock]:
        width = len(self.names)
        step = max(1, _CHUNK_CELLS // width)
        for start in range(0, self.rows, step):
            text = pl.concat([column.cast(pl.String) for column in self.slice(start, step)])
            rows = len(text) // width
            by_rows = np.arange(len(text)).reshape(width, rows).T.ravel()
            yield RowBlock(text.gather(by_rows).fill_null(""), width, np.arange(rows) + start + 1)
