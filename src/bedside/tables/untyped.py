"""Opening a text file or a sheet, in which the table has first to be found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TextIO

import numpy as np
import polars as pl

from bedside import progress
from bedside.errors import InputError
from bedside.tables import delimited, separators
from bedside.tables.body import Body, Kept
from bedside.tables.content import Content, survey, text_of
from bedside.tables.layout import Layout, find_layout
from bedside.tables.limits import limits
from bedside.tables.numerals import WITH_COMMA, WITH_POINT, Conventions
from bedside.tables.opened import Untyped
from bedside.tables.options import ReadOptions
from bedside.tables.remarks import Remarks
from bedside.tables.rows import Row, RowBlock
from bedside.tables.table import Origin
from bedside.tables.workbook import computed, filled_down, read_sheet

_ANNOUNCED_BYTES = 100_000_000


def open_text(
    content: Content,
    origin: Origin,
    reading: ReadOptions,
    conventions: Conventions,
    remarks: Remarks,
    kept: Kept,
) -> Untyped:
    name, found = content.name, survey(content, reading.get("encoding"), remarks)
    with text_of(content, found.encoding) as text:
        lines = delimited.head_lines(text, name, reading.get("header") or 0)
    if not any(map(str.strip, lines)):
        raise InputError(f"{name} is empty.")
    if (typed := reading.get("separator")) is not None:
        separator = separators.named_separator(typed)
    else:
        separator = separators.find_separator(lines, name)
    splitter = delimited.Splitter(name, separator)
    head = splitter.head(lines)
    described = separators.SEPARATORS.get(separator, f'"{separator}"')
    remarks.add(f"Text in {found.encoding.upper()}, separated by {described}.")
    layout, conventions = _laid_out(head, name, reading, conventions, remarks, separator != ",")

    @contextmanager
    def below_header() -> Iterator[TextIO]:
        with text_of(content, found.encoding) as text:
            for _ in islice(text, layout.first_line - 1):
                pass
            yield text

    # Each cell takes a byte at least, so a smaller file cannot pass the limits.
    if found.size > min(limits().rows * len(layout.names), limits().cells):
        with below_header() as rest:
            splitter.check_length(rest, len(layout.names))

    def blocks() -> Iterator[RowBlock]:
        label = f"Reading {name}" if found.size > _ANNOUNCED_BYTES else ""
        with below_header() as text:
            for block in splitter.blocks(text, layout.first_line, layout.width):
                done = text.buffer.tell()
                progress.announce(label, done >> 20, found.size >> 20)
                yield block

    body = Body(name, layout, remarks, kept, may_be_short=separator.strip(" ") != "")
    origin = replace(origin, format="CSV" if separator in ",;" else "text", encoding=found.encoding)
    return Untyped(tuple(layout.names), origin, conventions, remarks, body.blocks(blocks()), "line")


def open_sheet(
    content: Content,
    origin: Origin,
    reading: ReadOptions,
    conventions: Conventions,
    remarks: Remarks,
    kept: Kept,
) -> Untyped:
    sheet, extras = read_sheet(content.whole(), content.name, reading.get("sheet"), remarks)
    filled = (sheet.cells != "").to_numpy().reshape(-1, sheet.width).any(axis=1)
    shown = np.flatnonzero(filled)[: 200 + (reading.get("header") or 0)]
    head = [Row(int(row) + 1, sheet.row(row)) for row in shown]
    layout, conventions = _laid_out(head, content.name, reading, conventions, remarks, False)
    sheet = filled_down(sheet, extras, layout, remarks)
    below = sheet.take(np.arange(layout.first_line - 1, len(sheet)))
    body = Body(content.name, layout, remarks, kept)
    blocks = (computed(block, extras, content.name) for block in body.blocks([below]))
    return Untyped(tuple(layout.names), origin, conventions, remarks, blocks, "row")


def _laid_out(
    head: list[Row],
    name: str,
    reading: ReadOptions,
    conventions: Conventions,
    remarks: Remarks,
    commas_likely: bool,
) -> tuple[Layout, Conventions]:
    titles = {cell.strip().upper() for row in head[:5] for cell in row.cells[:20]}
    codes = set(conventions.declared)
    if {"REGION TYPE", "YEAR", "WEEK"} <= titles:
        # CDC's FluView writes X for a value that was not reported.
        conventions = replace(conventions, built_in=conventions.built_in | {"x"})
        codes.add("x")
    layout = find_layout(head, name, reading.get("header"), codes, bool(reading.get("all_rows")))
    limits().check_shape(name, 0, len(layout.names))
    remarks.add(*layout.notes)
    if layout.units_line:
        remarks.leave_out(layout.units_line, "holds units")
    if commas_likely and conventions.decimal is None:
        data = [cell for row in head if row.line >= layout.first_line for cell in row.cells[:500]]
        cells = pl.Series(data, dtype=pl.String).str.strip_chars(" %")
        point, comma = cells.str.contains(WITH_POINT), cells.str.contains(WITH_COMMA)
        commas, points = (comma & ~point).sum(), (point & ~comma).sum()
        conventions = replace(conventions, commas_seen=commas > points, commas_possible=not points)
    return layout, conventions
