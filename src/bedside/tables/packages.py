"""Files of SPSS, Stata and SAS, with their labels, levels of measurement and dates."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from bedside.errors import InputError, listing
from bedside.tables.cells import shortest
from bedside.tables.codebook import Codebook, distinct_labels
from bedside.tables.content import Content
from bedside.tables.frames import unreadable
from bedside.tables.limits import limits
from bedside.tables.package_dates import as_formatted
from bedside.tables.remarks import Remarks

_READERS = {
    "SPSS": "read_sav",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}
_BROKEN = re.compile(r"Invalid file|Unable to (?:read|seek)|expected number of|expected length")
_MISENCODED = re.compile(r"encoding|character set|codec", re.IGNORECASE)
# SPSS marks whole numbers as nominal unasked up to about here, and some programs mark them all.
_MOST_UNLABELLED_LEVELS = 24


def read_package(
    content: Content, format: str, encoding: str | None, remarks: Remarks
) -> tuple[list[pl.Series], Codebook]:
    """Values that the file declares missing are missing. The cells keep their codes."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{content.name} is a {format} file. To read it, install the extra: "
            'pip install "bedside[stats]". Or export it as CSV.'
        ) from None
    read, data = getattr(pyreadstat, _READERS[format]), content.whole()
    options = {"output_format": "polars", "disable_datetime_conversion": True, "encoding": encoding}
    with _explained(content.name, format):
        _, about = read(io.BytesIO(data), metadataonly=True, **options)
        limits().check_shape(content.name, about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data), **options)
    remarks.add("Values that the file declares missing were taken as missing.")
    meanings = about.variable_value_labels
    if format.startswith("SAS") and (catalog := _catalog_beside(content)):
        meanings = _from_catalog(catalog, about.original_variable_types, encoding, remarks)
    columns = [_as_stored(column, format, about) for column in frame]
    return columns, _codebook(columns, meanings, about, remarks)


@contextmanager
def _explained(name: str, format: str) -> Iterator[None]:
    from pyreadstat import PyreadstatError, ReadstatError

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ReadstatError, PyreadstatError, UnicodeError, OSError, pl.exceptions.PolarsError) as e:
        if _MISENCODED.search(str(e)):
            raise InputError(
                f"{name} holds text that is not in the encoding that it was read with. "
                "Pass --encoding, such as utf-8, cp1252 or latin1."
            ) from e
        raise unreadable(name, format, e, broken=bool(_BROKEN.search(str(e)))) from e


def _catalog_beside(content: Content) -> Path | None:
    """SAS keeps the labels of codes in a file of their own."""
    if content.path is None:
        return None
    own = Path(content.path)
    return next(
        filter(Path.is_file, (own.with_suffix(".sas7bcat"), own.with_name("formats.sas7bcat"))),
        None,
    )


def _from_catalog(
    catalog: Path, formats: Mapping[str, str | None], encoding: str | None, remarks: Remarks
) -> dict[str, dict[Any, str]]:
    import pyreadstat

    try:
        with _explained(catalog.name, "SAS catalog"):
            _, about = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")
    except InputError:
        remarks.warn(f"{catalog.name} could not be read, so codes stand without their labels.")
        return {}
    remarks.add(f"The labels of codes were read from {catalog.name}.")
    known = {name.upper(): labels for name, labels in about.value_labels.items()}
    bare = {name: (format or "").upper().rstrip("0123456789.") for name, format in formats.items()}
    return {name: known[format] for name, format in bare.items() if format in known}


def _as_stored(column: pl.Series, package: str, about: Any) -> pl.Series:
    if not column.dtype.is_numeric():
        return column
    dated = as_formatted(column, package, about.original_variable_types.get(column.name) or "")
    if dated is not None:
        return dated
    # pyreadstat widens Stata's float, which hides that only seven digits of it are meant.
    single = about.readstat_variable_types.get(column.name) == "float"
    return column.cast(pl.Float32) if single else column


def _codebook(
    columns: list[pl.Series], meanings: Mapping[str, dict[Any, str]], about: Any, remarks: Remarks
) -> Codebook:
    value_labels = {
        name: distinct_labels(
            {_spelt(code): " ".join(label.split()) for code, label in labels.items()}
        )
        for name, labels in meanings.items()
    }
    nominal = [
        column.name
        for column in columns
        if column.dtype.is_numeric()
        and _is_nominal(
            column, value_labels.get(column.name, {}), about.variable_measure.get(column.name)
        )
    ]
    if nominal:
        remarks.add(f"The file marks {listing(nominal)} as categories.")
    titles = {name: title for name, title in about.column_names_to_labels.items() if title}
    return Codebook(titles, value_labels, frozenset(nominal))


def _spelt(code: object) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code).strip()


def _is_nominal(column: pl.Series, labels: Mapping[str, str], measure: str | None) -> bool:
    """Stata and SAS record no level of measurement, so there a label on every value decides."""
    if measure == "scale" or not (labels or measure == "nominal"):
        return False
    codes = shortest(column.unique()).drop_nulls()
    if all(code in labels for code in codes):
        return len(codes) > 0
    whole = not codes.str.contains(".", literal=True).any()
    few = len(codes) <= min(_MOST_UNLABELLED_LEVELS, len(column) / 2)
    # Two values are the same model either way, and 0 is the reference that users expect.
    return measure == "nominal" and whole and few and len(codes) > 2
