"""The two ways in which a table's cells are held: column by column, or as one matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats, Integers
from bedside.tables.numerals import CODE, Conventions, may_group_by_points
from bedside.tables.remarks import Remarks
from bedside.tables.rows import RowBlock

MOST_SEPARATE_COLUMNS = 256
_MOST_CELLS_KEPT_AS_TEXT = 5_000_000
_SPARSE = {"row": pl.Int64, "column": pl.Int64, "text": pl.String, "missing": pl.Boolean}


@dataclass(frozen=True)
class CellGrid:
    """A wide table of mostly numbers. As columns of text it would take ten times the memory."""

    numbers: Floats
    others: pl.DataFrame
    """The cells that hold something other than a plain number, in the order of their columns."""
    decimal: str
    typed: pl.Series | None
    """Every cell as typed, row after row, unless there are too many."""
    plain: Flags
    """The columns that `numbers` holds in full."""
    empty: Flags

    @classmethod
    def of(
        cls, numbers: Floats, others: pl.DataFrame, decimal: str, typed: pl.Series | None
    ) -> "CellGrid":
        plain = np.ones(numbers.shape[1], dtype=bool)
        plain[others.filter(~pl.col("missing"))["column"].to_numpy()] = False
        empty = np.isnan(np.fmax.reduce(numbers, axis=0))
        numbers.flags.writeable = False
        return cls(numbers, others.sort("column"), decimal, typed, plain, empty)

    def column(self, column: int) -> pl.Series:
        if self.typed is not None:
            return self.typed.gather_every(self.numbers.shape[1], column)
        text = shortest(pl.Series(self.numbers[:, column]))
        text = text.str.replace(".", self.decimal, literal=True)
        start, end = self.others["column"].search_sorted(pl.Series([column, column + 1]), "left")
        others = self.others[start:end]
        return text.scatter(others["row"], others["text"])

    def transposed(self, first: int) -> "CellGrid":
        """Rows become columns, without the columns before `first`."""
        others = self.others.filter(pl.col("column") >= first).with_columns(
            row=pl.col("column") - first, column="row"
        )
        return CellGrid.of(self.numbers[:, first:].T, others, self.decimal, None)

    def count_codes(self, remarks: Remarks) -> None:
        codes = self.others.filter(self.plain[self.others["column"].to_numpy()])["text"]
        remarks.codes.update(dict(codes.value_counts().iter_rows()))


@dataclass(frozen=True)
class Cells:
    """Each column is a series of its own, or the number of a column of `grid`."""

    columns: Sequence[pl.Series | int]
    lines: Integers | range
    grid: CellGrid | None = None

    def column(self, column: int) -> pl.Series:
        held = self.columns[column]
        if isinstance(held, pl.Series):
            return held
        assert self.grid is not None
        return self.grid.column(held)

    def plain_column(self, column: int) -> int | None:
        """The column of the grid's numbers that is all there is to this one."""
        held = self.columns[column]
        return held if isinstance(held, int) and self.grid and self.grid.plain[held] else None

    def with_column(self, place: int, column: pl.Series) -> "Cells":
        return replace(self, columns=[*self.columns[:place], column, *self.columns[place:]])


def shortest(numbers: pl.Series) -> pl.Series:
    """Numbers as text, with 1 for 1.0."""
    if numbers.dtype.is_float():
        return numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return numbers.cast(pl.String)


def as_columns(blocks: Iterable[RowBlock], width: int) -> Cells:
    parts: list[list[pl.Series]] = [[] for _ in range(width)]
    lines = []
    for block in blocks:
        lines.append(block.lines)
        for column, part in enumerate(parts):
            part.append(block.column(column))
    return Cells([pl.concat(part, rechunk=False) for part in parts], _joined(lines))


def as_grid(blocks: Iterable[RowBlock], width: int, conventions: Conventions) -> Cells:
    decimal = conventions.decimal or ("," if conventions.commas_seen else ".")
    # A bytearray grows in place, where joining arrays would hold the matrix twice.
    numbers = bytearray()
    others, lines, rows = [pl.DataFrame(schema=_SPARSE)], [], 0
    typed: list[pl.Series] = []
    for block in blocks:
        values, text, places = _plain_numbers(block.cells, decimal, conventions)
        numbers += values.data
        codes = [*conventions.built_in, *conventions.declared]
        missing = text.str.to_lowercase().is_in(codes) | text.cast(pl.Float64, strict=False).is_in(
            conventions.declared_numbers().tolist()
        ).fill_null(False)
        found = [rows + places // width, places % width, text, missing]
        others.append(pl.DataFrame(dict(zip(_SPARSE, found, strict=True))).filter(text != ""))
        lines.append(block.lines)
        rows += len(block)
        typed = [*typed, block.cells] if rows * width <= _MOST_CELLS_KEPT_AS_TEXT else []
    matrix = np.frombuffer(numbers).reshape(rows, width)
    kept = pl.concat(typed, rechunk=True) if typed else None
    grid = CellGrid.of(matrix, pl.concat(others), decimal, kept)
    if kept is not None and may_group_by_points(kept, matrix.ravel(), conventions):
        grid = replace(grid, plain=np.zeros(width, bool))
    return Cells(range(width), _joined(lines), grid)


def _plain_numbers(
    cells: pl.Series, decimal: str, conventions: Conventions
) -> tuple[Floats, pl.Series, Integers]:
    """The cells that are plain numbers; then the text and the places of the others."""
    text = cells
    if decimal == ",":
        text = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > len(numbers) // 8:
        text = text.str.strip_chars()
        numbers = text.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    odd = ~np.isfinite(values) | np.isin(values, conventions.declared_numbers())
    whole = np.flatnonzero(values == np.rint(values))
    odd[whole] |= text.gather(whole).str.contains(CODE).to_numpy()
    places = np.flatnonzero(odd)
    values[places] = np.nan
    # Adding nothing copies the text, which frees the block that it came from.
    return values, cells.gather(places).str.strip_chars() + "", places


def _joined(lines: list[Integers]) -> Integers | range:
    first, last = int(lines[0][0]), int(lines[-1][-1])
    if last - first + 1 == sum(map(len, lines)):
        return range(first, last + 1)
    return np.concatenate(lines)
