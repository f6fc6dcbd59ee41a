"""What to tell the user about cells that cannot be taken as they stand."""

import re
from collections.abc import Sequence

import polars as pl

from bedside.errors import InputError, counted, in_words, listing, shorten

_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = (
    rf"(?i)^(?:\d{{1,2}}[-. ]+{_MONTH}|{_MONTH}[-. ]+\d{{1,2}}|\d{{4}}-\d\d-\d\d.*"
    r"|\d\d?/\d\d?/\d{2,4})$"
)
_ACCOUNTANTS_MINUS = r"^(?:\([0-9.,]+\)|[0-9.,]+-)$"
_RANGE = r"^(?:\d{1,3} ?(?:[-–]|to) ?\d{1,3}|[<>≤≥]=? ?\d{1,3}|\d{1,3} ?\+)$"
_HETEROZYGOUS = re.compile(r"[A-Z][a-z]|[a-z][A-Z]")
_MOST_RANGES = 100


def strays(place: str, cells: pl.Series, lines: list[int], row_word: str) -> str:
    values = cells.unique(maintain_order=True)
    message = f"{place}: {listing(cells[:1])} is not a number."
    if len(cells) > 1:
        later = [str(line) for line in lines[1:]]
        more = [f"{len(cells) - len(lines):,} more"] * (len(cells) > len(lines))
        message += (
            f" The column has {counted(len(cells), 'such cell')}, holding {listing(values, 6)}"
            f"; see also {row_word}{'s' * (len(later) > 1)} {in_words(later + more)}."
        )
    them = "it" if len(cells) == 1 else "them"
    if values[:200].str.contains(_DATE).any():
        return (
            f"{message} A spreadsheet seems to have turned ranges such as 1-3 into dates. "
            f"Restore {them} from the original."
        )
    if values[:200].str.contains(_ACCOUNTANTS_MINUS).any():
        return f"{message} Write a negative number with its minus sign first."
    if len(values) > 6:
        return f"{message} Write each as a bare number, or leave this column out."
    codes = ",".join(map(shorten, values))
    return f'{message} Correct {them}, or pass --missing "{codes}".'


def ranges_as_dates(file: str, name: str, labels: Sequence[str]) -> str | None:
    """Excel turns 5-9 into 9-May, and leaves 15-19 alone."""
    if len(labels) > _MOST_RANGES:
        return None
    dates = [label for label in labels if re.match(_DATE, label)]
    ranges = [label for label in labels if re.match(_RANGE, label)]
    if not (dates and ranges):
        return None
    return (
        f"{file}, column {listing([name])} holds {listing(dates)} beside ranges such as "
        f"{listing(ranges[:1])}. A spreadsheet seems to have turned ranges into dates. Each is "
        "still a category; restore them from the original."
    )


def refuse_genotypes(place: str, text: pl.Series) -> None:
    spellings = text.drop_nulls().unique().sort().to_list()
    for mixed in filter(_HETEROZYGOUS.fullmatch, spellings):
        alike = [each for each in spellings if each.lower() == mixed.lower()]
        if mixed[0].swapcase() == mixed[1] and len(alike) > 1:
            raise InputError(
                f"{place} holds {listing(alike)}, which may be genotypes, but letter case does not "
                "tell labels apart. Recode them as 0, 1 and 2, or spell them alike if they are one "
                "label."
            )


def unclear(place: str, cells: pl.Series, lines: list[int], row_word: str) -> str:
    return (
        f"{place}: {listing(cells[:1])} is ambiguous, as its mark may set off decimals or "
        'thousands, and the column does not settle which. Pass --decimal "," or --decimal ".".'
    )


def bare(place: str, cells: pl.Series, lines: list[int], row_word: str) -> str:
    return (
        f"{place}: {listing(cells[:1])} has no percent sign, where other cells of the column have "
        "one. Write them all in the same way."
    )


def fraction(place: str, value: float) -> str:
    return (
        f"{place}: {value:g} has no percent sign, where other cells of the column have one. It was "
        f"taken as {100 * value:g}%. If it means {value:g}%, add the sign."
    )
