"""A column of cells as numbers: decimal marks, percent signs and codes for missing values."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats

BUILT_IN_MISSING = frozenset({"na", "n/a", "nan", "null", "."})

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_SPACED = r"^[-+]?[0-9]{1,3}(?:[ '’\u{a0}\u{202f}\u{2009}][0-9]{3})+(?:[.,][0-9]+)?$"
_THOUSANDS = r"^\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*$"
_NEAR, _FAR = 5, 50
CODE = r"^(?:0[0-9]+|[0-9]{16,})$"
"""Digits that a number would not keep: leading zeros, or more than a float can hold."""


def _written_with(decimal: str, grouping: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+"
    return rf"^[-+]?(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"


WITH_POINT = _written_with(".", ",")
WITH_COMMA = _written_with(",", ".")


@dataclass(frozen=True)
class Conventions:
    declared: frozenset[str] = frozenset()
    """The user's codes for a missing value, in lower case."""
    built_in: frozenset[str] = BUILT_IN_MISSING
    decimal: str | None = None
    commas_seen: bool = False
    """The file has decimal commas, so that 1.234 may be above a thousand."""
    commas_possible: bool = False
    """Neither its separator nor its first rows speak against decimal commas."""
    marks: dict[str, str] = field(default_factory=dict)
    """The decimal mark that a column showed in an earlier chunk."""
    declared_in: dict[str, frozenset[str]] = field(default_factory=dict)
    """The codes that hold for one column only, by its name as the user typed it."""

    def declared_numbers(self) -> Floats:
        codes = pl.Series(sorted(self.declared), dtype=pl.String)
        return codes.cast(pl.Float64, strict=False).drop_nulls().drop_nans().to_numpy()


@dataclass(frozen=True)
class Numerals:
    values: Floats
    strays: Flags | None = None
    """Cells that are neither a number nor missing."""
    unclear: Flags | None = None
    """Cells such as 1,234."""
    bare: Flags | None = None
    """Cells such as 30 in a column of percentages."""
    fractions: Flags | None = None
    """Cells such as 0.5 in a column of percentages, which may mean 0.5% or 50%."""
    percent: bool = False
    commas: bool = False
    grouped: bool = False
    coded: bool = False
    codes: Counter[str] = field(default_factory=Counter)


def numerals(cells: pl.Series, name: str, conventions: Conventions) -> Numerals:
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    if cells.dtype != pl.String:
        infinite = np.isinf(values)
        large = cells.dtype.is_integer() and bool((np.abs(values) >= 1e15).any())
        strays = infinite if infinite.any() else None
        values = values if strays is None else np.where(infinite, np.nan, values)
        return _without_declared(Numerals(values, strays, coded=large), conventions)
    odd = ~np.isfinite(values)
    codes: Counter[str] = Counter()
    if odd.any():
        others = cells.filter(odd).str.strip_chars().fill_null("")
        if not _is_missing(others, conventions).all():
            return _without_declared(_spelt(cells, name, conventions), conventions)
        codes = _tally(others, conventions)
    has_commas = conventions.decimal == "," or conventions.commas_seen
    if has_commas or may_group_by_points(cells, values, conventions):
        return _without_declared(_spelt(cells, name, conventions), conventions)
    whole = bool(((values == np.rint(values)) | odd).all())
    coded = whole and bool(cells.str.contains(CODE).any())
    return _without_declared(Numerals(values, coded=coded, codes=codes), conventions)


def may_group_by_points(cells: pl.Series, values: Floats, conventions: Conventions) -> bool:
    """As in 987 and 1.050: always three digits after the point, beside counts without one."""
    if conventions.decimal or not 2 <= np.fmax.reduce(values, initial=0) < 1000:
        return False
    known, pointed = np.isfinite(values), cells.str.contains(".", literal=True).fill_null(False)
    marked = cells.filter(pointed.to_numpy() & known)
    if not (
        len(marked) and all(part.str.contains(_THOUSANDS).all() for part in (marked[:9], marked))
    ):
        return False
    bare = np.abs(values[known & ~pointed.to_numpy() & (values != 0)])
    if not ((bare >= 100).any() or len(bare) > 4 * len(marked)):
        return False
    decimals = np.abs(values[known & pointed.to_numpy()])
    if not conventions.commas_possible and 1000 * decimals.min() > _NEAR * bare.max():
        return False
    # An imputed 54.321 lies among the other ages, and as thousands would lie far above them. One
    # whole number that recurs among decimals is a limit, such as the end of follow-up.
    far = 1000 * decimals.min() > _FAR * bare.max() or not np.ptp(bare)
    return not (far and 2 * decimals.max() >= bare.min())


def _is_missing(text: pl.Series, conventions: Conventions) -> pl.Series:
    return text.str.to_lowercase().is_in([*conventions.built_in, *conventions.declared, ""])


def _tally(missing: pl.Series, conventions: Conventions) -> Counter[str]:
    codes = missing.filter(missing != "").alias("code")
    return Counter(dict(codes.value_counts().iter_rows())) if len(codes) else Counter()


def _without_declared(found: Numerals, conventions: Conventions) -> Numerals:
    """999 also stands for 999.0."""
    if not conventions.declared:
        return found
    values = found.values.copy()
    for code in conventions.declared_numbers():
        if (hits := values == code).any():
            values[hits] = np.nan
            found.codes[f"{code:.15g}"] += int(hits.sum())
    return replace(found, values=values)


def _spelt(cells: pl.Series, name: str, conventions: Conventions) -> Numerals:
    """Read numbers in every spelling that people and spreadsheets use."""
    text = cells.str.strip_chars().fill_null("")
    missing = _is_missing(text, conventions)
    codes = _tally(text.filter(missing), conventions)
    if not text.filter(~missing).str.contains(r"^[-+−–]?[.,]?[0-9]").any():
        strays = ~missing.to_numpy()
        return Numerals(np.full(len(text), np.nan), strays if strays.any() else None, codes=codes)
    percent = text.str.ends_with("%")
    text = text.str.strip_suffix("%").str.strip_chars_end().str.replace("^[−–]", "-")
    if (spaced := text.str.contains(_SPACED)).any():
        text = text.str.replace_all(r"[^-+.,0-9]", "").zip_with(spaced, text)
    point = text.str.contains(WITH_POINT) & ~missing
    comma = text.str.contains(WITH_COMMA) & ~missing
    has_comma = text.str.contains(",", literal=True)
    has_point = text.str.contains(".", literal=True)
    mark = conventions.decimal or _shown_mark(point, comma) or conventions.marks.get(name)
    unclear = point & comma & (has_comma | has_point)
    if mark in (".", ","):
        conventions.marks[name] = mark
        unclear = unclear & False
    elif mark is None and not conventions.commas_seen and not (unclear & has_comma).any():
        numbers = text.set(missing, None).cast(pl.Float64, strict=False).to_numpy()
        unclear = unclear & may_group_by_points(text, numbers, conventions)
    by_comma = comma & (~point | (mark == ","))
    plain = (
        text.str.replace_all(".", "", literal=True)
        .str.replace(",", ".", literal=True)
        .zip_with(by_comma, text.str.replace_all(",", "", literal=True))
    )
    values = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    readable = (point | comma).to_numpy() & np.isfinite(values)
    values[~readable] = np.nan
    signed = percent.to_numpy() & readable
    bare = fractions = None
    if signed.any():
        # Moving the exponent gives the float nearest to 0.007, which 0.7 / 100 does not.
        moved = (plain + "e-2").cast(pl.Float64, strict=False).to_numpy()
        bare = ~signed & (np.abs(values) > 1)
        fractions = ~signed & ~bare & (np.abs(values) > 0)
        values = np.where(signed, np.where(np.isnan(moved), values / 100, moved), values)
    return Numerals(
        values,
        strays=_if_any(~readable & ~missing.to_numpy()),
        unclear=_if_any(unclear.to_numpy()),
        bare=_if_any(bare),
        fractions=_if_any(fractions),
        percent=bool(signed.any()),
        commas=bool((by_comma & has_comma & ~unclear).any()),
        grouped=bool((((by_comma & has_point) | (point & ~by_comma & has_comma)) & ~unclear).any()),
        coded=not (has_comma | has_point).any() and bool(text.str.contains(CODE).any()),
        codes=codes,
    )


def _shown_mark(point: pl.Series, comma: pl.Series) -> str | None:
    """The decimal marks that some cell can only be read with."""
    return "." * bool((point & ~comma).any()) + "," * bool((comma & ~point).any()) or None


def _if_any(flags: Flags | None) -> Flags | None:
    return flags if flags is not None and flags.any() else None
