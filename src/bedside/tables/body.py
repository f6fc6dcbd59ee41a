"""Which rows below the header are data: not empty rows, repeated headers, totals or footnotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bedside.errors import InputError, counted
from bedside.tables.delimited import END_OF_DATA, extra_field
from bedside.tables.headers import is_number
from bedside.tables.layout import Layout
from bedside.tables.limits import limits
from bedside.tables.remarks import SURE_HABIT, Remarks
from bedside.tables.roles.totals import is_statistic, is_total
from bedside.tables.rows import RowBlock
from bedside.tables.subtotals import subtotal_rows

_FOOTNOTE = re.compile(
    r"[#*†]|```|\(\d+ rows?\b|(?:sources?|notes?|generated|exported|printed|created|end of)\b",
    re.IGNORECASE,
)
_LONGEST_FOOTER = 40


@dataclass(frozen=True)
class Kept:
    """Rows that stay, although they do not look like data."""

    totals: bool = False
    everything: bool = False


@dataclass
class Body:
    name: str
    layout: Layout
    remarks: Remarks
    kept: Kept
    may_be_short: bool = True
    """Whether a row may leave out empty fields at its end."""
    _rows: int = field(default=0, init=False)

    def blocks(self, blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
        """The rows of data, with the layout's columns."""
        held = None
        for block in filter(len, map(self._without_fillers, blocks)):
            if held is not None:
                yield self._checked(self._without_subtotals(held))
            held = self._without_leading_total(block) if held is None else block
        if held is not None and len(held := self._without_footer(held)):
            yield self._checked(self._without_subtotals(held))
        if not self._rows:
            raise InputError(f"{self.name} has a header and no rows.")

    def _without_fillers(self, block: RowBlock) -> RowBlock:
        lead = self.layout.kept[0]
        first = block.column(lead).str.strip_chars(" \t\u00a0\ufeff")
        dropped = np.zeros(len(block), dtype=bool)
        if len(suspects := np.flatnonzero((first == "").to_numpy())):
            empty = block.take(suspects).cells.str.strip_chars() == ""
            dropped[suspects] = empty.to_numpy().reshape(-1, block.width).all(axis=1)
            self.remarks.count_left_out("empty row", int(dropped.sum()))
        if (header := self.layout.header) and len(self.layout.kept) > 1:
            suspects = np.flatnonzero((first == header[lead]).to_numpy() & ~dropped)
            second = self.layout.kept[1]
            same = block.cells.gather(suspects * block.width + second).str.strip_chars()
            for row in suspects[(same == header[second]).to_numpy()]:
                if block.row(row)[lead + 1 : len(header)] == header[lead + 1 : block.width]:
                    dropped[row] = True
                    self.remarks.count_left_out("repeated header", 1)
        return block.take(np.flatnonzero(~dropped)) if dropped.any() else block

    def _without_leading_total(self, block: RowBlock) -> RowBlock:
        if len(block) < 3 or not self._is_total(block, 0):
            return block
        self.remarks.leave_out(int(block.lines[0]), "holds totals")
        return block.take(np.arange(1, len(block)))

    def _without_subtotals(self, block: RowBlock) -> RowBlock:
        if self.kept.totals or self.kept.everything:
            return block
        if not len(rows := subtotal_rows(block, self.layout)):
            return block
        self.remarks.warn(
            f"Left out of {self.name}: {counted(len(rows), 'row')} of subtotals, the first on line "
            f"{block.lines[rows[0]]}. Pass --all-rows to read them as data."
        )
        return block.take(np.delete(np.arange(len(block)), rows))

    def _without_footer(self, block: RowBlock) -> RowBlock:
        if self.kept.everything:
            return block
        block = self._without_notes(block)
        end = len(block)
        for row in range(end - 1, max(0, end - _LONGEST_FOOTER), -1):
            cells = block.row(row)
            filled = [(place, cell) for place, cell in enumerate(cells) if cell]
            if self._is_total(block, row):
                self.remarks.leave_out(int(block.lines[row]), "holds totals")
            elif self._is_footnote(block, row, filled):
                self.remarks.leave_out(int(block.lines[row]), "is a footnote")
            else:
                break
            end = row
        if end < len(block):
            block = block.take(np.arange(end))
        if not self._rows and not self.kept.totals:
            self._refuse_unlabelled_total(block)
        return block

    def _without_notes(self, block: RowBlock) -> RowBlock:
        # In a lone column, nothing tells notes from data.
        if block.fields is None or len(self.layout.kept) == 1:
            return block
        ends = (block.column(0) == END_OF_DATA).arg_true()
        if ends.is_empty() or (block.fields[ends[0] :] > 1).any():
            return block
        self.remarks.add(f"The notes from line {block.lines[ends[0]]} on were left out.")
        return block.take(np.arange(ends[0]))

    def _is_total(self, block: RowBlock, row: int) -> bool:
        if self.kept.totals or self.kept.everything:
            return False
        place, label = next(((at, cell) for at, cell in enumerate(block.row(row)) if cell), (0, ""))
        below_a_total = (
            row > max(0, len(block) - _LONGEST_FOOTER)
            and is_statistic(label)
            and self._is_total(block, row - 1)
        )
        if not (is_total(label) or below_a_total):
            return False
        # A region named Total, with a row in every period, is data.
        return (block.column(place).str.strip_chars() == label).sum() == 1

    def _is_footnote(self, block: RowBlock, row: int, filled: list[tuple[int, str]]) -> bool:
        if not filled or len(self.layout.kept) == 1:
            return False
        place, text = filled[0]
        if place > self.layout.kept[0] or any(is_number(cell) for _, cell in filled):
            return False
        short = block.fields is not None and block.fields[row] < len(self.layout.kept)
        if len(filled) > 1:
            return bool(short and _FOOTNOTE.match(text))
        among_numbers = place in self.layout.numeric or short
        return bool(_FOOTNOTE.match(text) or (" " in text and text[0].isalpha() and among_numbers))

    def _refuse_unlabelled_total(self, block: RowBlock) -> None:
        """Chance makes one column add up to its last cell, but not every column."""
        if len(block) < 5:
            return
        last, sums = block.row(len(block) - 1), 0
        for place in self.layout.numeric:
            if place >= block.width or not is_number(last[place]):
                continue
            text = block.column(place).str.strip_chars().str.replace(",", ".", literal=True)
            values = text.cast(pl.Float64, strict=False).to_numpy()
            above = values[:-1][np.isfinite(values[:-1])]
            if not np.isclose(above.sum(), values[-1], rtol=1e-4):
                return
            sums += int(np.count_nonzero(above) > 2)
        if sums > 1:
            raise InputError(
                f"{self.name}, line {block.lines[-1]}: each number is the sum of those above it, "
                "like a row of totals. Delete the line, or pass --all-rows if it is data."
            )

    def _checked(self, block: RowBlock) -> RowBlock:
        kept = self.layout.kept
        self._rows += len(block)
        limits().check_shape(self.name, self._rows, len(kept))
        most = limits().cell_length
        if (block.cells.str.len_bytes() > most).any():
            for place in (block.cells.str.len_chars() > most).arg_true():
                raise limits().long_cell(f"{self.name}, line {block.lines[place // block.width]}")
        if block.fields is not None:
            self._note_short_rows(block, block.fields)
        if len(kept) == block.width:
            return block
        unused = np.setdiff1d(np.arange(block.width), kept).tolist()
        for place in (block.select(unused).cells.str.strip_chars() != "").arg_true():
            row, extra = divmod(place, len(unused))
            fields = max(unused[extra], len(kept)) + 1
            raise extra_field(self.name, block.lines[row], fields, len(kept))
        return block.select(kept)

    def _note_short_rows(self, block: RowBlock, fields: np.ndarray) -> None:
        needed = self.layout.kept[-1] + 1
        short = np.flatnonzero(fields < needed)
        # Some programs drop every empty field at the end of a row. Otherwise one was lost, and
        # nothing tells which.
        full = np.flatnonzero(fields >= needed)
        ends_empty = (block.cells.gather(full * block.width + needed - 1) == "").any()
        habit = self.remarks.short_rows or len(short) >= (SURE_HABIT if ends_empty else 2)
        if not len(short):
            return
        if not ((habit or self.kept.everything) and self.may_be_short):
            raise InputError(
                f"{self.name}, line {block.lines[short[0]]}: this row has "
                f"{counted(int(fields[short[0]]), 'field')}, and the table has "
                f"{counted(needed, 'column')}. Give it a field for each, with NA where a value "
                "is missing."
            )
        self.remarks.first_short_line = self.remarks.first_short_line or int(block.lines[short[0]])
        self.remarks.short_rows += len(short)
