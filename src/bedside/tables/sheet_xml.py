"""What an .xlsx sheet knows beyond its values: merged cells, errors, formulas never computed."""

import posixpath
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

_TAG = rb"(?:\w+:)?"
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}):([A-Z]{1,3}\d{1,7})""")
_PLACE = re.compile(rb"""\sr=["']([A-Z]{1,3}\d{1,7})["']""")
_ERROR = re.compile(rb"""t=["']e["']""")
_FORMULA = re.compile(rb"<%sf[\s>/]" % _TAG)
_CELL = re.compile(rb"<%sc(\s[^<>]*)(?<!/)>(.*?)</%sc>" % (_TAG, _TAG), re.DOTALL)
_VALUE = re.compile(rb"<%sv(?:\s[^<>]*)?>([^<]+)" % _TAG)
_TEXT = re.compile(rb"""t=["'](?:str|inlineStr)["']""")


class CellPlace(NamedTuple):
    """Both count from 0."""

    row: int
    column: int


@dataclass
class SheetExtras:
    merged: list[tuple[CellPlace, CellPlace]] = field(default_factory=list)
    errors: dict[CellPlace, str] = field(default_factory=dict)
    uncomputed: list[str] = field(default_factory=list)
    """As Excel names them, such as C2."""

    def uncomputed_in(self, rows: Container[int]) -> list[str]:
        """`rows` count from 1."""
        return [name for name in self.uncomputed if _place(name.encode()).row + 1 in rows]


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def sheet_extras(archive: ZipFile, title: str) -> SheetExtras:
    """fastexcel reads all of these as empty cells."""
    extras = SheetExtras()
    if "xl/workbook.xml" not in archive.namelist():
        return extras
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    zeros, computed = [], False
    for piece in _whole_rows(archive, _member(archive, book, title)):
        extras.merged += [(_place(first), _place(last)) for first, last in _MERGED.findall(piece)]
        if not (_ERROR.search(piece) or _FORMULA.search(piece)):
            continue
        for attributes, inside in _CELL.findall(piece):
            failed = _ERROR.search(attributes)
            if not (failed or _FORMULA.search(inside)) or not (name := _PLACE.search(attributes)):
                continue
            if (value := _VALUE.search(inside)) is None and not _TEXT.search(attributes):
                extras.uncomputed.append(name[1].decode())
            elif value and failed:
                extras.errors[_place(name[1])] = value[1].decode(errors="replace")
            elif value and value[1] == b"0":
                zeros.append(name[1].decode())
            else:
                computed = True
    # XlsxWriter stores 0 for every formula, and asks Excel to compute them on opening.
    pending = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book)
    if pending and not computed:
        extras.uncomputed += zeros
    return extras


def _member(archive: ZipFile, book: ElementTree.Element, title: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {
        sheet.get("name"): targets[value]
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return posixpath.normpath(posixpath.join("/xl", sheets[title])).lstrip("/")


def _whole_rows(archive: ZipFile, member: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(member) as sheet:
        while more := sheet.read(1 << 22):
            whole, _, rest = (rest + more).rpartition(b"row>")
            yield whole
    yield rest


def _place(name: bytes) -> CellPlace:
    letters = name.rstrip(b"0123456789")
    return CellPlace(int(name[len(letters) :]) - 1, column_number(letters) - 1)
