"""What separates the fields of a text file."""

import re
from collections import Counter
from itertools import dropwhile

from bedside.errors import InputError
from bedside.tables.delimited import DECLARED, GAPS, SPACES, Splitter
from bedside.tables.rows import extent

SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    GAPS: "runs of spaces",
    SPACES: "spaces",
}
_NAMED = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": SPACES}
_ONE_NUMBER = re.compile(r"\s*[-+−]?\d+,\d+(?:[eE][-+]?\d+)?\s*%?\s*")
_DIGIT = re.compile(r"\d")


def named_separator(typed: str) -> str:
    separator = _NAMED.get(typed.lower(), _NAMED.get(typed.lower().removesuffix("s"), typed))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f'--separator must be one character, or tab, comma, semicolon or space, not "{typed}".'
        )
    return separator


def find_separator(lines: list[str], name: str) -> str:
    """The separator that cuts most lines into the same number of fields."""
    if declared := DECLARED.fullmatch(lines[0]):
        return named_separator(declared[1])
    filled = [line for line in lines if line.strip()]
    if "," not in filled[0] and all(map(_ONE_NUMBER.fullmatch, filled[1:])):
        return next((mark for mark in "\t;|" if mark in filled[0]), ";")
    fits = {mark: _fit(lines, mark, name) for mark in "\t;|,"}
    best = max(fits, key=lambda mark: fits[mark][0])
    if best == "," and _only_decimal_commas(filled) and _fit(lines, SPACES, name)[0] == 1:
        return SPACES
    # Decimal commas split every row of numbers evenly, but not the header.
    if fits[best][0] >= 0.5:
        close = [mark for mark in "\t;|" if fits[mark][0] >= max(0.5, fits[best][0] - 0.2)]
        if best == "," and close and fits[close[0]][1]:
            return close[0]
        if fits[best][1] or best != ",":
            return best
    for mark in (GAPS, SPACES):
        share, headed = fits[mark] = _fit(lines, mark, name)
        wordy = not _DIGIT.search(filled[-1])
        if share >= max(0.5, fits[best][0]) and headed and (share == 1 or not wordy):
            return SPACES if _fit(lines, SPACES, name)[0] >= share else mark
    return best if fits[best][0] > 0 else ","


def _only_decimal_commas(lines: list[str]) -> bool:
    words = (word for line in lines for word in line.split(maxsplit=500) if "," in word)
    return "," in lines[-1] and all(map(_ONE_NUMBER.fullmatch, words))


def _fit(lines: list[str], separator: str, name: str) -> tuple[float, bool]:
    """The share of lines with the usual number of fields, and whether a header could fit them."""
    if not any(separator in line for line in lines):
        return 0.0, False
    rows = [row.cells for row in Splitter(name, separator).head(lines) if extent(row.cells)]
    below_titles = list(dropwhile(lambda cells: len(cells) == 1, rows))
    if separator.strip(" ") and len(below_titles) > 2 and len(below_titles) < len(rows) - 1:
        rows = below_titles
    counts = Counter(len(cells) for cells in rows)
    width = max(counts, key=lambda count: (counts[count], count), default=1)
    if width == 1:
        return 0.0, False
    first = next(place for place, cells in enumerate(rows) if len(cells) == width)
    words = any(cell.strip()[:1].isalpha() for cell in rows[first])
    # A quotation mark left inside a cell shows that the cut was made in the wrong place.
    clean = not any(cell.count('"') % 2 for cell in rows[first])
    above = first > 0 and len(rows[first - 1]) == width - 1
    return counts[width] / len(rows), clean and (first == 0 or words or (above and width > 2))
