"""From a file, standard input or a frame to a table."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, Union, Unpack

import polars as pl

from bedside.errors import InputError, listing
from bedside.tables import frames
from bedside.tables.arff import is_arff, open_arff
from bedside.tables.body import Kept
from bedside.tables.cells import Cells, as_grid
from bedside.tables.content import Content, content_of
from bedside.tables.layout import column_names
from bedside.tables.limits import limits
from bedside.tables.numerals import Conventions
from bedside.tables.opened import TypedSource, Untyped
from bedside.tables.options import ReadOptions, column_and_code, missing_codes
from bedside.tables.packages import read_package
from bedside.tables.remarks import Remarks
from bedside.tables.roles.totals import is_total
from bedside.tables.rows import RowBlock
from bedside.tables.table import Origin, Table
from bedside.tables.untyped import open_sheet, open_text

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Union[
    str, os.PathLike[str], pl.DataFrame, pl.LazyFrame, "pandas.DataFrame", Table
]

_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Excel",
    rb"PAR1[\x00-\x08\x0e-\x1f]": "Parquet",
    rb"\$FL[23]": "SPSS",
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01": "Stata",
    rb"\x00{12}\xc2\xea\x81\x60": "SAS",
    rb"HEADER RECORD\*{7}LIB": "SAS transport",
}
_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "an archive of another kind than gzip",
    rb"RD[XA][23]\n|X\n\x00\x00": "one of R's own files",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"': "JSON",
}


def read_table(source: Source, **reading: Unpack[ReadOptions]) -> Table:
    if isinstance(source, Table):
        return source
    opened = _opened(source, reading)
    if isinstance(opened, TypedSource):
        return opened.table(opened.slice(0, opened.rows), 0)
    return opened.table(opened.blocks)


def read_chunks(source: Source, **reading: Unpack[ReadOptions]) -> Iterator[Table]:
    """The rows in order, a few megabytes at a time. The last chunk's origin has all the notes."""
    if isinstance(source, Table):
        yield source
        return
    opened = _opened(source, reading)
    if isinstance(opened, TypedSource):
        yield from opened.chunks()
    else:
        for block in opened.blocks:
            yield opened.table([block])


def read_transposed(source: Source, **reading: Unpack[ReadOptions]) -> Table:
    """A file with a row for each variable, named in its first column.

    The first column of the result, `sample`, holds the names in the file's header.
    """
    opened = _opened(source, reading, rows_are_variables=True)
    blocks = opened.as_text() if isinstance(opened, TypedSource) else opened.blocks
    if len(opened.names) < 2:
        raise InputError(
            f"--transpose: {opened.origin.name} needs a column of names and one for each sample."
        )
    titles: list[str] = []

    def noting_titles() -> Iterator[RowBlock]:
        for block in blocks:
            titles.extend(block.column(0))
            limits().check_shape(opened.origin.name, len(opened.names), len(titles))
            yield block

    grid = as_grid(noting_titles(), len(opened.names), opened.conventions).grid
    assert grid is not None
    grid = grid.transposed(1)
    grid.count_codes(opened.remarks)
    notes = ["Rows and columns were exchanged."]
    names = column_names(["sample", *titles], notes)
    opened.remarks.add(*notes)
    samples = pl.Series(opened.names[1:], dtype=pl.String)
    cells = Cells([samples, *range(len(titles))], range(2, len(samples) + 2), grid)
    table = Table(tuple(names), cells, opened.origin, opened.conventions, opened.remarks, "field")
    totals = [name for name in opened.names[1:] if is_total(name)]
    if not totals or len(totals) == table.rows or reading.get("all_rows"):
        return table
    table.warn(
        f"In {opened.origin.name}, {listing(totals)} seems to hold totals and not a sample, and "
        "was left out. Pass --all-rows to keep it."
    )
    return table.take(~samples.is_in(totals).to_numpy())


def _opened(
    source: Any, reading: ReadOptions, *, rows_are_variables: bool = False
) -> TypedSource | Untyped:
    conventions, remarks = _conventions(reading), Remarks()
    if not isinstance(source, str | os.PathLike):
        columns, format = _frame_columns(source)
        columns = [frames.usable(column, remarks) for column in columns]
        origin = Origin("data frame", None, frames.digest(columns), format)
        return _typed(columns, origin, conventions, remarks)
    content = content_of(source)
    format = _format(content)
    origin = Origin(content.name, content.path, content.sha256(), format)
    if content.packed:
        remarks.add("Unpacked from gzip.")
    if reading.get("sheet") is not None and format != "Excel":
        raise InputError(f"--sheet: {content.name} is not a workbook, so it has no sheets.")
    kept = Kept(totals=rows_are_variables, everything=bool(reading.get("all_rows")))
    if format == "text":
        return open_text(content, origin, reading, conventions, remarks, kept)
    if format == "Excel":
        return open_sheet(content, origin, reading, conventions, remarks, kept)
    if format == "Parquet":
        on_disk = content.path and not content.packed and os.path.isfile(content.path)
        frame, rows = frames.scan_parquet(
            str(content.path) if on_disk else content.whole(), origin.name
        )
        names = _names(frame.collect_schema().names(), rows, origin, remarks)
        return TypedSource(names, origin, conventions, remarks, frame, rows)
    if format == "ARFF":
        return open_arff(content, origin, reading.get("encoding"), conventions, remarks)
    columns, codebook = read_package(content, format, reading.get("encoding"), remarks)
    columns = [frames.usable(column, remarks) for column in columns]
    return replace(_typed(columns, origin, conventions, remarks), codebook=codebook)


def _conventions(reading: ReadOptions) -> Conventions:
    if unknown := set(reading) - set(ReadOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {listing(sorted(unknown))}")
    header = reading.get("header")
    if header is not None and (not isinstance(header, int) or not 0 <= header <= 10_000):
        raise InputError(
            f"--header must be a line number up to 10,000, or 0 for no header, not {header}."
        )
    decimal = reading.get("decimal")
    marks = {None: None, ".": ".", ",": ",", "point": ".", "comma": ","}
    if decimal not in marks:
        raise InputError(f'--decimal must be "." or ",", not "{decimal}".')
    codes: dict[str, frozenset[str]] = {}
    for column, code in map(column_and_code, missing_codes(reading)):
        codes[column] = codes.get(column, frozenset()) | {code.lower()}
    return Conventions(codes.pop("", frozenset()), decimal=marks[decimal], declared_in=codes)


def _format(content: Content) -> str:
    start = content.start()
    for signature, description in _NOT_TABLES.items():
        if re.match(signature, start):
            raise InputError(f"{content.name} is {description}. Export the table as CSV or Excel.")
    found = (name for signature, name in _SIGNATURES.items() if re.match(signature, start))
    return next(found, "ARFF" if is_arff(content) else "text")


def _frame_columns(source: Any) -> tuple[list[pl.Series], str]:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = source.collect() if isinstance(source, pl.LazyFrame) else source
        return frame.get_columns(), "polars"
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        return frames.from_pandas(source), "pandas"
    raise InputError(
        f"The data must be a path, or a pandas or polars frame, not a {type(source).__name__}."
    )


def _names(titles: list[str], rows: int, origin: Origin, remarks: Remarks) -> tuple[str, ...]:
    if not titles or not rows:
        raise InputError(
            f"{origin.name} has {'column names and no rows' if titles else 'no columns'}."
        )
    limits().check_shape(origin.name, rows, len(titles))
    notes: list[str] = []
    names = column_names(titles, notes)
    remarks.add(*notes)
    return tuple(names)


def _typed(
    columns: list[pl.Series], origin: Origin, conventions: Conventions, remarks: Remarks
) -> TypedSource:
    rows = len(columns[0]) if columns else 0
    names = _names([column.name for column in columns], rows, origin, remarks)
    return TypedSource(names, origin, conventions, remarks, columns, rows)
