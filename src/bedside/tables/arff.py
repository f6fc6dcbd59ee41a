"""Weka's ARFF. SciPy's reader takes no string attributes, and its errors name no line."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from bedside.errors import InputError, counted, shorten
from bedside.tables.codebook import Codebook
from bedside.tables.content import Content, survey, text_of
from bedside.tables.layout import column_names
from bedside.tables.limits import limits
from bedside.tables.numerals import Conventions
from bedside.tables.opened import Untyped
from bedside.tables.remarks import Remarks
from bedside.tables.rows import Row, RowBlock, extent
from bedside.tables.table import Origin

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*(?:%[^\n]*)?\n)*+[ \t]*@relation\s", re.I)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_BLOCK_CELLS = 500_000


def is_arff(content: Content) -> bool:
    """Pages of comments may come first."""
    return _START.match(next(content.pieces(), b"")) is not None


def open_arff(
    content: Content,
    origin: Origin,
    encoding: str | None,
    conventions: Conventions,
    remarks: Remarks,
) -> Untyped:
    lines = _lines(content, survey(content, encoding, remarks).encoding)
    titles, kinds = [], []
    for _, text in lines:
        if text.lower().startswith("@data"):
            break
        if declared := _ATTRIBUTE.fullmatch(text):
            titles.append(_unquoted(declared[1]))
            kinds.append(declared[2])
    if not titles:
        raise InputError(f"{content.name} has no @attribute line, and so no columns.")
    notes: list[str] = []
    names = column_names(titles, notes)
    remarks.add(*notes, "A question mark was taken as missing.")
    nominal = frozenset(name for name, kind in zip(names, kinds, strict=True) if kind[0] == "{")
    blocks = _blocks(lines, content.name, len(names))
    codebook = Codebook(nominal=nominal)
    return Untyped(tuple(names), origin, conventions, remarks, blocks, "line", codebook=codebook)


def _lines(content: Content, encoding: str) -> Iterator[tuple[int, str]]:
    with text_of(content, encoding) as text:
        for number, line in enumerate(map(str.strip, text), 1):
            if line and line[0] != "%":
                yield number, line


def _blocks(lines: Iterator[tuple[int, str]], name: str, width: int) -> Iterator[RowBlock]:
    done = 0
    while rows := [_row(*line, name, width) for line in islice(lines, 1 + _BLOCK_CELLS // width)]:
        limits().check_shape(name, done := done + len(rows), width)
        cells = pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
        yield RowBlock(cells, width, np.array([row.line for row in rows]))
    if not done:
        raise InputError(f"{name} has no rows below @data.")


def _row(line: int, text: str, name: str, width: int) -> Row:
    if text[0] == "{":
        raise InputError(
            f'{name}, line {line}: "{shorten(text)}" is a sparse row. Save the file as plain ARFF '
            "or as CSV."
        )
    typed = [cell.strip() for cell in _CELL.findall(text)]
    if len(typed) < width or extent(typed) > width:
        raise InputError(
            f"{name}, line {line}: this row has {counted(len(typed), 'field')}, and the file "
            f"declares {counted(width, 'attribute')}. Give it one for each, with ? where a value "
            "is missing."
        )
    return Row(line, ["" if cell == "?" else _unquoted(cell) for cell in typed[:width]])


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return re.sub(r"""\\(['"\\%])""", r"\1", text[1:-1])
    return text
