"""Whether a row near the top of a table holds the names of its columns, or their units."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bedside.errors import InputError, listing
from bedside.tables.rows import Row

_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,'’ \u00a0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?\s?%?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\d\s]*\d?/\S+|10\^.*|[01]\s*=.*|0/1|%|°\s?[cf]|[kmµμunp]?(?:g|l|m|s|mol)|cm|"
    r"mm\s?hg|bpm|kpa|lux|ppm|i?u|n|y|yrs?|years?|months?|weeks?|days?|h|hours?|min|units?|"
    r"counts?|percent|ratio|score|probability",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
# The periods that could pass for numbers: 202401, 20240131 and 31.01.2024.
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[0-5]\d|[01]\d[0-3]\d)|\d\d?\.\d\d?\.(?:\d\d){1,2}")
_SAMPLED_COLUMNS = 200


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_unit(cell: str) -> bool:
    # A spreadsheet's #DIV/0! has the shape of mg/dl.
    return _UNIT.fullmatch(cell) is not None and not re.match(r"#\w", cell)


def numeric_fields(body: Sequence[Row], codes: frozenset[str]) -> list[int]:
    """The fields that hold mostly numbers, among the first and last of a wide table."""
    width = max((len(row.cells) for row in body), default=0)
    half = _SAMPLED_COLUMNS // 2
    fields = sorted({*range(min(half, width)), *range(max(0, width - half), width)})
    present = {field: _present(body, field, codes) for field in fields}
    return [
        field for field, cells in present.items() if 2 * sum(map(is_number, cells)) > len(cells)
    ]


def _present(body: Sequence[Row], field: int, codes: frozenset[str]) -> list[str]:
    cells = (row.cells[field] for row in body if field < len(row.cells))
    return [cell for cell in cells if cell.casefold() not in codes]


def words_over_numbers(row: Row, body: Sequence[Row], codes: frozenset[str]) -> list[str]:
    """The row's cells over columns of numbers, if none of them is a number or a stray code."""
    fields = [field for field in numeric_fields(body, codes) if field < len(row.cells)]
    if any(is_number(row.cells[field]) for field in fields):
        return []
    return [
        cell
        for field in fields
        if (cell := row.cells[field]).casefold() not in codes
        and sum(cell == below for below in _present(body, field, codes)) == 0
    ]


def names_periods(row: Row, body: Sequence[Row]) -> bool:
    """Years or dates, one after another, above columns that hold something else."""
    fields = [field for field, cell in enumerate(row.cells[:_SAMPLED_COLUMNS]) if is_number(cell)]
    periods = [row.cells[field] for field in fields]
    if len(periods) < 2 or len(set(periods)) < len(periods):
        return False
    pattern = _YEAR if _YEAR.fullmatch(periods[0]) else _PERIOD
    if not all(map(pattern.fullmatch, periods)):
        return False
    if pattern is _YEAR:
        steps = {int(later) - int(earlier) for earlier, later in pairwise(periods)}
        if len(steps) > 1 or abs(min(steps)) > 10:
            return False
        # Counts may lie near 2,000 too, but they do not step like a calendar.
        if len(periods) > 3:
            return True
    below = [cell for field in fields for cell in _present(body, field, frozenset({""}))]
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in below) < len(below)


def is_header(row: Row, body: Sequence[Row], codes: frozenset[str]) -> bool:
    numbers = list(filter(is_number, row.cells[:_SAMPLED_COLUMNS]))
    if not numbers or names_periods(row, body):
        return True
    if not body:
        return False
    numeric = set(numeric_fields(body, codes))
    in_order = len(numbers) >= 3 and _rising(numbers)
    for field, cell in enumerate(row.cells[:_SAMPLED_COLUMNS]):
        below = _present(body, field, codes)
        if cell.casefold() in codes or not any(map(str.isalpha, cell)) or is_number(cell):
            continue
        if not below or cell.casefold() in map(str.casefold, below):
            continue
        shapes = set(map(_shape, below))
        unlike = _shape(cell) not in shapes and not any(map(str.isdigit, cell))
        years = all(map(_YEAR.fullmatch, numbers))
        if field in numeric or (unlike and all("0" in shape for shape in shapes)) or in_order:
            return True
        if years and len(numbers) > 1 and _rising(numbers):
            return True
    # pandas names columns 0, 1, 2 when it has no names for them.
    counting = row.cells[1:] if row.cells[0] == "" else row.cells
    return len(counting) > 2 and counting == [str(place) for place in range(len(counting))]


def _rising(numbers: list[str]) -> bool:
    return all(map(str.isdecimal, numbers)) and all(
        (len(low), low) < (len(high), high) for low, high in pairwise(numbers)
    )


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", cell))


def is_rule(cells: list[str]) -> bool:
    """The dashes that a database's client draws under the header."""
    return all(re.fullmatch(r"[-=+: ]*", cell) for cell in cells)


def is_units(header: Row, body: list[Row], codes: frozenset[str], name: str, given: bool) -> bool:
    row = body[0]
    words = words_over_numbers(row, body[1:], codes)
    units = sum(map(is_unit, words))
    if any(map(is_number, row.cells)) or not words:
        return False
    if 2 * units >= len(words):
        return True
    if len(set(words)) > max(1, len(words) / 2) and not given:
        raise InputError(
            f"{name}, line {row.line}: {listing(words, 3)} stand where numbers do below, like a "
            f"second header. Delete the line, pass --header {row.line} if it holds the column "
            f"names, or --header {header.line} if it is a row of data."
        )
    return False
