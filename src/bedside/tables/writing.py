"""Writing a CSV file that is safe to open in a spreadsheet."""

import codecs
import os
from collections.abc import Iterator
from typing import BinaryIO, Literal

import polars as pl

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_HARMLESS = r"^ *(?:[-+]?(?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? ?%?|[-+]+) *$"
_BYTES_MOVED_AT_ONCE = 2**22


def write_csv(frame: pl.DataFrame, file: BinaryIO, header: bool = True) -> None:
    """Text that would run as a formula gets an apostrophe before it. NaN is an empty cell.

    Excel reads UTF-8 only after a byte-order mark. Some other readers take that for part of the
    first name, so a file gets one only once it holds more than ASCII.
    """
    for text in _blocks(frame, header):
        if not text.isascii():
            _mark_as_utf8(file)
        file.write(text.encode())


def _mark_as_utf8(file: BinaryIO) -> None:
    """The first accent may come after many rows, which then move along to make room."""
    size, mark = file.tell(), codecs.BOM_UTF8
    file.seek(0)
    if file.read(len(mark)) != mark:
        for start in reversed(range(0, size, _BYTES_MOVED_AT_ONCE)):
            file.seek(start)
            block = file.read(min(_BYTES_MOVED_AT_ONCE, size - start))
            file.seek(start + len(mark))
            file.write(block)
        file.seek(0)
        file.write(mark)
    file.seek(0, os.SEEK_END)


def _blocks(frame: pl.DataFrame, header: bool) -> Iterator[str]:
    if header:
        names = pl.Series("names", frame.columns, dtype=pl.String)
        quoted = '"' + _defused(names).str.replace_all('"', '""', literal=True) + '"'
        shown = quoted.zip_with(names.str.contains(r'[,";\t\r\n]|^$'), _defused(names))
        yield ",".join(shown) + "\n"
    # polars takes a name such as * for a pattern.
    frame = frame.clone()
    frame.columns = [str(place) for place in range(frame.width)]
    worded = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    frame = frame.with_columns(worded) if frame.width else frame
    text = [column for column in frame if column.dtype == pl.String]
    if text and frame.height:
        # One long series, as an expression for each of 250,000 columns would take minutes.
        cells = pl.concat(text, rechunk=True)
        safe = _defused(cells).replace("", None)
        changed = safe.ne_missing(cells).arg_true() // frame.height
        frame = frame.with_columns(
            safe.slice(place * frame.height, frame.height).alias(text[place].name)
            for place in changed.unique()
        )
    frame = frame.with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(None))
    # A bare semicolon or tab would start a new cell in a spreadsheet that splits on those.
    exposed = bool(text) and frame.height and cells.str.contains(r"[;\t]\s*[=+\-@]").any()
    style: Literal["non_numeric", "necessary"] = "non_numeric" if exposed else "necessary"
    for part in frame.iter_slices(max(1, 2_000_000 // max(1, frame.width))):
        yield part.write_csv(include_header=False, quote_style=style)


def _defused(text: pl.Series) -> pl.Series:
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text) if risky.any() else text
