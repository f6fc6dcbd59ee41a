"""A column as a set of labels, whatever the letter case and spacing of each cell."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.tables.cells import shortest

_TYPOGRAPHY = str.maketrans("‘’–−", "''--", "\0\u200b\ufeff")
_WHOLE = re.compile(r"([-+]?\d+)(?:\.0*|,00?)")
_DECIMAL = re.compile(r"([-+]?\d+)[.,](\d*[1-9])0*")
_DIGITS = re.compile(r"([0-9]{1,30})")


def category_key(text: str) -> str:
    """What is left of a label without its letter case, its spacing and its trailing zeros."""
    return _without_zeros(spelling_key(text))


def spelling_key(text: str) -> str:
    """Trailing zeros count, as between the diagnoses 250.1 and 250.10."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    key = " ".join(text.casefold().split())
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    return key.replace(",", ".") if "," in key and _DECIMAL.fullmatch(key) else key


def _without_zeros(key: str) -> str:
    if "." not in key and "," not in key:
        return key
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    return f"{parts[1]}.{parts[2]}" if (parts := _DECIMAL.fullmatch(key)) else key


class LabelIndex:
    """Finds a label as it is spelt; or else with other trailing zeros, if just one label fits."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._spelt = {spelling_key(label): place for place, label in enumerate(labels)}
        self._loose: dict[str, int | None] = {}
        for spelling, place in self._spelt.items():
            key = _without_zeros(spelling)
            self._loose[key] = None if key in self._loose else place

    def place(self, label: str) -> int | None:
        key = spelling_key(label)
        return self._spelt[key] if key in self._spelt else self._loose.get(_without_zeros(key))


@dataclass(frozen=True)
class Categories:
    codes: Integers
    """Each row's place among the labels, or -1 where it is missing."""
    labels: tuple[str, ...]
    stored: tuple[str, ...] = ()
    """The file's code for each label, where it has both."""

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def code(self, value: object) -> int | None:
        """The place of a label, or else of the file's code for one."""
        places = (index.place(str(value)) for index in self._indexes)
        return next((place for place in places if place is not None), None)

    @cached_property
    def _indexes(self) -> tuple[LabelIndex, ...]:
        return LabelIndex(self.labels), LabelIndex(self.stored)


def of_numbers(values: Floats) -> Categories:
    levels = pl.Series(values).drop_nans().unique().sort() + 0.0
    codes = np.where(np.isnan(values), -1, np.searchsorted(levels.to_numpy(), values))
    return Categories(codes, tuple(shortest(levels)))


def of_decimals(values: Floats, text: pl.Series) -> Categories | None:
    """Numbers as they were typed, unless they are not all plain decimals."""
    spelt = text.str.replace(",", ".", literal=True).set(pl.Series(np.isnan(values)), None)
    levels = spelt.drop_nulls().unique()
    numbers = spelt.cast(pl.Float64, strict=False).to_numpy()
    plain = levels.str.contains(r"^-?\d+(?:\.\d+)?$").all()
    if not (plain and np.array_equal(numbers, values, equal_nan=True)):
        return None
    order = np.lexsort((levels.str.len_bytes().to_numpy(), levels.cast(pl.Float64).to_numpy()))
    levels = levels.gather(order)
    codes = spelt.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(-1)
    return Categories(codes.to_numpy(), tuple(levels))


def of_text(text: pl.Series) -> tuple[Categories, bool]:
    """Each label is its commonest spelling. Also says whether any spellings were merged."""
    counts = text.drop_nulls().alias("text").value_counts()
    spellings = counts.sort("count", "text", descending=[True, False])["text"]
    # Where no cell has a fraction, 1.0 is only another way to write 1.
    fractions = spellings.str.contains(r"^[-+]?\d+[.,]\d*[1-9]0*$").any()
    keys = list(map(spelling_key if fractions else category_key, spellings))
    labels = dict(zip(reversed(keys), spellings.reverse(), strict=True))
    order = sorted(labels, key=_natural)
    places = {key: place for place, key in enumerate(order)}
    new = pl.Series([places[key] for key in keys], dtype=pl.Int64)
    codes = text.replace_strict(spellings, new, default=-1, return_dtype=pl.Int64).to_numpy()
    return Categories(codes, tuple(labels[key] for key in order)), len(order) < len(keys)


def _natural(key: str) -> tuple[str, str]:
    """Region 2 comes before Region 10."""
    return _DIGITS.sub(lambda digits: digits[1].zfill(30), key), key
