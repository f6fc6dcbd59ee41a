"""Text into rows of cells: splitting it by its separator."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TextIO

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.errors import InputError, counted
from bedside.tables.limits import limits
from bedside.tables.rows import Row, RowBlock, extent

SPACES, GAPS = " ", "  "

END_OF_DATA = "---"
"""CDC WONDER writes this line, and pages of notes below it."""
BLOCK_CHARACTERS = 4 << 20
_HEAD_LINES = 200
_HEAD_CHARACTERS = 1 << 20
_LONGEST_LINE = 100_000_000
_GAP = re.compile(r"\s{2,}|\t")
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def head_lines(text: TextIO, name: str, beyond: int) -> list[str]:
    """Enough lines past line `beyond` to tell the separator and the header by."""
    lines: list[str] = []
    filled = size = 0
    while filled < _HEAD_LINES and (size < _HEAD_CHARACTERS or filled < 6):
        if not (line := _line(text, name)):
            break
        if filled > 1 and line.strip() == f'"{END_OF_DATA}"':
            break
        limits().check_shape(name, len(lines), 0)
        lines.append(line if lines else line.lstrip("\ufeff"))
        if len(lines) > beyond and line.strip(" \t\n,;"):
            filled += 1
            size += len(line)
    return lines


def _line(text: TextIO, name: str) -> str:
    most = min(_LONGEST_LINE, limits().cell_length * limits().columns)
    line = text.readline(most)
    if len(line) == most:
        raise InputError(f"{name} has a line of more than {most:,} characters, which is the limit.")
    return line


@dataclass(frozen=True)
class Splitter:
    name: str
    separator: str

    def head(self, lines: list[str]) -> list[Row]:
        if DECLARED.fullmatch(lines[0]):
            lines = ["\n", *lines[1:]]
        for line in lines:
            if self.separator not in (SPACES, GAPS) and '"' not in line:
                limits().check_shape(self.name, 0, line.count(self.separator))
        return list(self._rows(lines, 1))

    def blocks(self, text: TextIO, line: int, width: int) -> Iterator[RowBlock]:
        """The rest of `text`, which begins at `line`."""
        pieces = self._pieces(text)
        for piece in pieces:
            if self._needs_parsing(piece):
                block, count = self._parsed(piece, pieces, line, width)
            else:
                block, count = self._split(piece.replace('"', ""), line, width)
            line += count
            yield block

    def check_length(self, text: TextIO, width: int) -> None:
        """Count the rows that hold something, far faster than they can be split."""
        rows, quoted = 0, 0
        blank = f" \t{self.separator}".encode()
        for piece in self._pieces(text):
            marks = np.frombuffer(b"\n" + piece.encode().translate(None, blank), np.uint8)
            breaks = marks == ord("\n")
            ends = breaks[1:] & ~breaks[:-1]
            if quoted or '"' in piece:
                inside = np.bitwise_xor.accumulate(marks[1:] == ord('"')) ^ bool(quoted)
                ends, quoted = ends & ~inside, int(inside[-1])
            rows += int(np.count_nonzero(ends))
            limits().check_shape(self.name, rows, width)

    def _pieces(self, text: TextIO) -> Iterator[str]:
        """Whole lines. The last piece is never a small one, so it holds any footer whole."""
        ahead = ""
        while piece := ahead + text.read(BLOCK_CHARACTERS):
            piece += _line(text, self.name)
            ahead = text.read(BLOCK_CHARACTERS // 64)
            if len(ahead) < BLOCK_CHARACTERS // 64:
                piece, ahead = (piece + ahead).rstrip("\x1a\0"), ""
            yield piece if piece.endswith("\n") else piece + "\n"

    def _needs_parsing(self, piece: str) -> bool:
        """Quotation marks that only wrap a cell, as R writes them, can simply be dropped."""
        if self.separator == GAPS or '"' not in piece:
            return self.separator == GAPS
        mark = f"\\x{ord(self.separator):02x}"
        cell = rf'[^"\n{mark}]*'
        wrapped = rf'^(?:(?:{cell}|"{cell}")[\n{mark}])*$'
        return self.separator == SPACES or not pl.Series([piece]).str.contains(wrapped).item()

    def _split(self, piece: str, line: int, width: int) -> tuple[RowBlock, int]:
        """Cut at every separator. Also gives the number of lines."""
        lines = _flat(pl.Series([piece[:-1]]).str.split("\n"))
        if self.separator == SPACES:
            lines = lines.str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
        filled = (lines != "") | (width == 1)
        numbers = line + np.flatnonzero(filled.to_numpy())
        rows = lines.filter(filled).str.split(self.separator)
        fields = rows.list.len().to_numpy().astype(np.int64)
        return self._fitted(_flat(rows), fields, numbers, width), len(lines)

    def _fitted(self, cells: pl.Series, fields: Integers, lines: Integers, width: int) -> RowBlock:
        """Rows that are too short are padded. Those too long may only end in empty fields."""
        if (fields == width).all():
            return RowBlock(cells, width, lines)
        limits().check_shape(self.name, len(fields), width)
        starts = np.cumsum(fields) - fields
        beyond = np.flatnonzero(np.arange(len(cells)) - np.repeat(starts, fields) >= width)
        for place in (cells.gather(beyond).str.strip_chars() != "").arg_true():
            row = int(np.searchsorted(starts, beyond[place], "right")) - 1
            own = cells.slice(int(starts[row]), int(fields[row])).to_list()
            raise extra_field(self.name, int(lines[row]), extent(own), width)
        columns = np.arange(width)
        places = np.where(columns < fields[:, None], starts[:, None] + columns, len(cells))
        padded = pl.concat([cells, pl.Series([""])]).gather(places.ravel())
        return RowBlock(padded, width, lines, fields if (fields < width).any() else None)

    def _parsed(
        self, piece: str, pieces: Iterator[str], line: int, width: int
    ) -> tuple[RowBlock, int]:
        """A quoted cell that runs past the piece draws in the next one."""
        lines = _lines_of(piece)

        def further() -> Iterator[str]:
            for more in pieces:
                lines.extend(added := _lines_of(more))
                yield from added

        cells, fields, numbers = [], [], []
        for row in self._rows(chain(lines.copy(), further()), line, whole=lines):
            if row.cells:
                cells += row.cells
                fields.append(len(row.cells))
                numbers.append(row.line)
        text = pl.Series(cells, dtype=pl.String)
        block = self._fitted(text, np.array(fields, np.int64), np.array(numbers, np.int64), width)
        return block, len(lines)

    def _rows(
        self, lines: Iterable[str], first: int, whole: list[str] | None = None
    ) -> Iterator[Row]:
        """With `whole`, stop at the end of those lines, and refuse a quotation left open."""
        if self.separator == GAPS:
            for line, text in enumerate(whole or lines, first):
                yield Row(line, [cell.strip('"') for cell in _GAP.split(text.strip())])
            return
        if self.separator == SPACES:
            lines = (text.strip().replace("\t", " ") + "\n" for text in lines)
        csv.field_size_limit(max(csv.field_size_limit(), limits().cell_length))
        reader = csv.reader(chain(lines, ["\n"]), delimiter=self.separator, skipinitialspace=True)
        done = 0
        try:
            for cells in reader:
                if whole is not None and reader.line_num > done + 1:
                    self._check_quotes(whole, done, reader.line_num, first)
                yield Row(first + done, cells)
                done = reader.line_num
                if whole is not None and done == len(whole):
                    return
        except csv.Error as error:
            raise limits().long_cell(f"{self.name}, line {first + done}") from error

    def _check_quotes(self, lines: list[str], start: int, end: int, first: int) -> None:
        """A stray quotation mark would swallow the rows that follow it."""
        try:
            list(csv.reader(lines[start:end], delimiter=self.separator, strict=True))
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {first + start}: a quotation mark opens a cell and is not "
                "closed at its end. Remove it, or close it."
            ) from error


def _lines_of(piece: str) -> list[str]:
    return [line + "\n" for line in piece[:-1].split("\n")]


def _flat(lists: pl.Series) -> pl.Series:
    return lists.reshape((-1,)) if len(lists) else pl.Series(dtype=pl.String)


def extra_field(name: str, line: int, fields: int, expected: int) -> InputError:
    return InputError(
        f"{name}, line {line}: this row has {counted(fields, 'field')}, and the table has "
        f"{counted(expected, 'column')}. Remove the extra one, or put a value that holds the "
        "separator in quotation marks. If the header or the separator was found wrongly, pass "
        "--header or --separator."
    )
