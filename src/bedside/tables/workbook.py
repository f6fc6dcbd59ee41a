"""A sheet of an Excel or OpenDocument workbook as rows of text cells."""

import io
import math
import re
import zipfile
import zlib
from dataclasses import replace
from typing import IO, TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl

from bedside.errors import InputError, counted, listing
from bedside.tables.cells import shortest
from bedside.tables.headers import is_number
from bedside.tables.layout import Layout
from bedside.tables.limits import limits
from bedside.tables.remarks import Remarks
from bedside.tables.rows import RowBlock
from bedside.tables.sheet_xml import CellPlace, SheetExtras, column_number, sheet_extras

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_MOST_SHEET_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb"""r=["']([A-Z]{1,7})([0-9]{1,10})["'][^<>]{0,150}(?<!/)>""")


def read_sheet(
    data: bytes, name: str, sheet: str | None, remarks: Remarks
) -> tuple[RowBlock, SheetExtras]:
    """The cells, and what else is known of them. Merged ranges count the block's columns."""
    import fastexcel

    zipped = data.startswith(b"PK")
    try:
        if zipped:
            _check_archive(data, name)
        book = fastexcel.read_excel(data)
        chosen = _chosen(book, name, sheet, remarks)
        extras = (
            sheet_extras(zipfile.ZipFile(io.BytesIO(data)), chosen) if zipped else SheetExtras()
        )
        cells, left = _cells(book, chosen)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged or incomplete. Copy or save it "
            "again."
        ) from error
    except (fastexcel.FastExcelError, RuntimeError, ParseError, KeyError) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook. If it has a password, remove that; otherwise "
            "open it, and save it again as .xlsx or CSV."
        ) from error
    errors = {
        row * cells.width + column - left: word for (row, column), word in extras.errors.items()
    }
    merged = [
        (CellPlace(first.row, first.column - left), CellPlace(last.row, last.column - left))
        for first, last in extras.merged
        if 0 <= first.column - left < cells.width and first.row < len(cells)
    ]
    return _with_cells(cells, errors), replace(extras, merged=merged)


def sheet_names(data: bytes) -> list[str]:
    """Empty if it is no workbook, or cannot be opened: reading it says why."""
    import fastexcel

    try:
        if data.startswith(b"PK"):
            _check_archive(data, "")
        return list(fastexcel.read_excel(data).sheet_names)
    except (InputError, zipfile.BadZipFile, zlib.error, EOFError, fastexcel.FastExcelError):
        return []


def filled_down(sheet: RowBlock, extras: SheetExtras, layout: Layout, remarks: Remarks) -> RowBlock:
    """A cell merged over several rows of data holds for each of them."""
    names = dict(zip(layout.kept, layout.names, strict=True))
    filling = {}
    for first, last in extras.merged:
        if first.row + 1 < layout.first_line or first.column not in names:
            continue
        value = sheet.cells[first.row * sheet.width + first.column]
        # A merged footnote has nothing beside it in its further rows, and these must stay empty.
        for row in range(first.row + 1, min(last.row + 1, len(sheet))):
            if value and any(sheet.row(row)):
                filling[row * sheet.width + first.column] = value
                sentence = "Merged cells gave their value to each of their rows in {}."
                remarks.add_column(sentence, names[first.column])
        across = [names[at] for at in names if first.column < at <= last.column]
        if value and sum(map(bool, sheet.row(first.row))) > 1:
            for name in across:
                sentence = "Cells merged with the one to their left were taken as missing in {}."
                remarks.add_column(sentence, name)
    return _with_cells(sheet, filling)


def _with_cells(sheet: RowBlock, cells: dict[int, str]) -> RowBlock:
    if not (places := sorted(cells)):
        return sheet
    return replace(sheet, cells=sheet.cells.clone().scatter(places, [cells[at] for at in places]))


def computed(rows: RowBlock, extras: SheetExtras, name: str) -> RowBlock:
    """Formulas outside the rows of data, as in a row of totals, need no value."""
    if cells := extras.uncomputed_in(set(rows.lines.tolist())):
        raise InputError(
            f"{name} has {counted(len(cells), 'formula')} with no stored value, the first in cell "
            f"{cells[0]}: the program that wrote the file did not compute them. Open the workbook "
            "in Excel or LibreOffice, and save it."
        )
    return rows


def _check_archive(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits().check_size(name, sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
        if not any(member.startswith(("xl/", "content.xml")) for member in members):
            raise InputError(f"{name} is a zip archive. Unpack it, and name the table inside.")
        for member in members:
            if "worksheets/" in member and member.endswith(".xml"):
                with archive.open(member) as sheet:
                    _check_corner(sheet, name)


def _check_corner(sheet: IO[bytes], name: str) -> None:
    """One stray cell far from the table makes the reader allocate all the space between."""
    row, letters, tail = 0, b"", b""
    while piece := sheet.read(1 << 22):
        if filled := _FILLED_CELL.findall(tail + piece):
            columns, rows = map(set, zip(*filled, strict=True))
            row = max(row, *map(int, rows))
            letters = max(letters, *columns, key=lambda column: (len(column), column))
        tail = piece[-200:]
    column = column_number(letters)
    most = min(_MOST_SHEET_CELLS, limits().cells)
    if row * column > most:
        raise InputError(
            f"{name} has a sheet that reaches to {letters.decode()}{row}, and the limit is "
            f"{most:,} cells. Delete what lies outside the table, or save it as CSV."
        )


def _chosen(book: "ExcelReader", name: str, sheet: str | None, remarks: Remarks) -> str:
    sheets = book.sheet_names
    if sheet is not None:
        wanted = str(sheet).strip().casefold()
        numbered = {str(place): title for place, title in enumerate(sheets, 1)}
        known = numbered | {title.strip().casefold(): title for title in sheets}
        if wanted not in known:
            raise InputError(f'--sheet: {name} has no sheet "{sheet}". It has {listing(sheets)}.')
        remarks.add(f"Read from the sheet {listing([known[wanted]])}.")
        return known[wanted]
    shapes = {}
    for title in sheets:
        loaded = book.load_sheet(title, header_row=None, n_rows=0, dtypes="string")
        if loaded.visible == "visible" and loaded.total_height:
            shapes[title] = (loaded.total_height, loaded.width)
    if not shapes:
        raise InputError(f"{name} is empty.")
    tables = [title for title, shape in shapes.items() if min(shape) > 1] or list(shapes)
    largest, *others = sorted(tables, key=lambda title: -math.prod(shapes[title]))
    rows, width = shapes[largest]
    # Notes and code books are small beside the data, and have other columns.
    if any(shapes[o][1] == width or 3 * math.prod(shapes[o]) > rows * width for o in others):
        raise InputError(f"{name} has the sheets {listing(tables)}. Choose one with --sheet.")
    rest = f", not from {listing(others)}" if others else ""
    remarks.add(f"Read from the sheet {listing([largest])}{rest}.")
    if alike := _with_same_columns(book, largest, others):
        remarks.warn(
            f"Only the sheet {listing([largest])} of {name} was read, though {listing(alike)} may "
            "hold more of its rows. Put them on one sheet, or choose with --sheet."
        )
    return largest


def _with_same_columns(book: "ExcelReader", sheet: str, others: list[str]) -> list[str]:
    """Those in which a row near the top has mostly the same words as one of this sheet."""

    def words(title: str) -> list[set[str]]:
        top = book.load_sheet(title, header_row=None, n_rows=10, dtypes="string").to_polars()
        return [{c.strip().casefold() for c in row if c and not is_number(c)} for row in top.rows()]

    # Even its first rows cost a reading of the whole sheet.
    own = words(sheet) if others else []
    return [
        title
        for title in others
        if any(len(one & row) > max(1, len(one) / 2) for row in words(title) for one in own)
    ]


def _cells(book: "ExcelReader", sheet: str) -> tuple[RowBlock, int]:
    """Also gives the number of empty columns to their left, which are not read."""
    as_text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    rows, width = as_text.height, as_text.width
    limits().check_shape(f'The sheet "{sheet}"', rows, width)
    if not rows * width:
        raise InputError(f'The sheet "{sheet}" is empty.')
    text = pl.concat(as_text.to_polars().get_columns()).fill_null("")
    # As text, a number is rounded to nine decimals; as a number, 007 loses its zeros.
    as_numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float")
    numbers = pl.concat(as_numbers.to_polars().get_columns())
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    text = shortest(numbers).zip_with(rounded, text)
    text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    by_rows = np.arange(rows * width).reshape(width, rows).T.ravel()
    left = as_text.selected_columns[0].absolute_index
    return RowBlock(text.gather(by_rows), width, np.arange(1, rows + 1)), left
