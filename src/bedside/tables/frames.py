"""Tables whose columns have types already: frames, and Parquet, SPSS, Stata and SAS files."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from bedside.errors import InputError, shorten
from bedside.tables.limits import limits
from bedside.tables.remarks import Remarks

_TICKS_A_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_MOST_DAYS = 3_000_000


def from_pandas(frame: Any) -> list[pl.Series]:
    """Column by column, since polars would need pyarrow for anything but NumPy's types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, column in frame.items():
        title = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        if getattr(column.dtype, "tz", None) is not None:
            column = column.dt.tz_localize(None)
        kind = getattr(column.dtype, "kind", "O")
        if kind == "f" and getattr(column.dtype, "itemsize", 8) == 4:
            column = column.astype("float32")
        if type(column.dtype).__module__.startswith("numpy") and kind in "biufMm":
            values = column.to_numpy()
            values = values.astype(f"{kind}8[us]") if kind in "Mm" else values
            columns.append(pl.Series(title, values))
        else:
            cells = zip(column.tolist(), column.isna().tolist(), strict=True)
            text = [None if absent else _written(cell) for cell, absent in cells]
            columns.append(pl.Series(title, text, dtype=pl.String))
    return columns


def usable(column: pl.Series, remarks: Remarks) -> pl.Series:
    """Lists, objects and the like become text, so that a column nobody uses stops nothing."""
    if column.dtype == pl.Duration:
        remarks.add_column("Durations were read as days in {}.", column.name)
        return column.dt.total_microseconds() / _TICKS_A_DAY["us"]
    if column.dtype in (pl.Date, pl.Datetime):
        return _within_the_calendar(column, remarks)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        cells = [None if cell is None else _written(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    return column


def _within_the_calendar(column: pl.Series, remarks: Remarks) -> pl.Series:
    """Databases write "never" as the largest date that fits, which cannot be spelt."""
    ticks = 1 if column.dtype == pl.Date else _TICKS_A_DAY[column.dtype.time_unit]  # type: ignore[attr-defined]
    beyond = (column.to_physical() / ticks).abs() > _MOST_DAYS
    if not beyond.any():
        return column
    remarks.add_column("Dates beyond any calendar were taken as missing in {}.", column.name)
    return column.clone().scatter(beyond.arg_true(), None)


def _written(cell: object) -> str:
    """Older programs store text as bytes. Bytes that are no text, such as keys, stay distinct."""
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def widened(column: pl.Series) -> pl.Series:
    """0.7 in single precision is 0.69999999, and would fall below a threshold of 0.7."""
    exact = column.cast(pl.Float64)
    return exact.zip_with(exact == exact.floor(), column.cast(pl.String).cast(pl.Float64))


def digest(columns: list[pl.Series]) -> str:
    """A SHA-256 of the names and values."""
    hashed = hashlib.sha256()
    for column in columns:
        hashed.update(repr((column.name, len(column))).encode())
        if column.dtype.is_float() or column.dtype.is_integer():
            hashed.update(column.cast(pl.Float64).to_numpy().astype("<f8").tobytes())
        else:
            hashed.update(column.cast(pl.String).fill_null("\1").str.join("\0").item().encode())
    return hashed.hexdigest()


def scan_parquet(source: str | bytes, name: str) -> tuple[pl.LazyFrame, int]:
    """The file, not yet read, and its number of rows."""
    with reading_parquet(name):
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        rows = frame.select(pl.len()).collect().item()
        limits().check_shape(name, rows, len(frame.collect_schema()))
    return frame, rows


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(
            name, "Parquet", error, broken="PAR1" in str(error) or "footer" in str(error)
        ) from error


def unreadable(name: str, format: str, error: BaseException, *, broken: bool) -> InputError:
    """A reader also fails on sound files that use what it does not know."""
    if broken:
        return InputError(
            f"{name} cannot be read as a {format} file: it is damaged or incomplete. "
            "Save it again, or export it as CSV."
        )
    reason = shorten(str(error).strip().partition("\n")[0].rstrip("."), 200)
    return InputError(
        f'{name} is a {format} file that the reader cannot take in: "{reason}". Export it as CSV '
        "from the program that wrote it."
    )
