"""Where the table stands among the first rows: titles, the header, a row of units."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bedside.errors import InputError, counted, listing
from bedside.tables.delimited import extra_field
from bedside.tables.headers import (
    is_header,
    is_number,
    is_rule,
    is_unit,
    is_units,
    names_periods,
    numeric_fields,
    words_over_numbers,
)
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.rows import Row, extent

_MOST_TITLES = 60


@dataclass(frozen=True)
class Layout:
    names: list[str]
    kept: list[int]
    """The fields that are columns. The others must be empty."""
    width: int
    first_line: int
    header: list[str] | None
    numeric: list[int]
    """Fields that hold numbers in the first rows."""
    notes: list[str]
    units_line: int | None


def find_layout(
    head: Sequence[Row], name: str, line: int | None, missing: set[str], all_rows: bool
) -> Layout:
    """`line` is the header's, if the user gave it; `missing` holds their codes in lower case."""
    rows = [Row(at, [cell.strip() for cell in cells]) for at, cells in head if extent(cells)]
    if not rows:
        raise InputError(f"{name} is empty.")
    codes = BUILT_IN_MISSING | missing | {""}
    start = _given_start(rows, name, line) if line else _start(rows)
    if line is None:
        start = _past_upper_headers(rows, start, codes)
    headed = bool(line) or (line is None and is_header(rows[start], rows[start + 1 :], codes))
    header, body = (rows[start], rows[start + 1 :]) if headed else (None, rows[start:])
    notes = []
    if start:
        notes.append(f"{counted(start, 'line')} of titles above the table left out.")
    if header is None:
        notes.append("No line holds column names, so the columns are column1, column2 and so on.")
    elif header.line > 1:
        notes.append(f"Line {header.line} holds the column names.")
    if body and is_rule(body[0].cells):
        body = body[1:]
    units_line = None
    if header and body and not all_rows and is_units(header, body, codes, name, given=bool(line)):
        units_line, body = body[0].line, body[1:]
    if not body:
        raise InputError(
            f"{name} has a header and no rows. If its only line is a row, pass --header 0."
        )
    titles = header.cells if header else []
    if header and start and rows[start - 1].line == header.line - 1 and names_periods(header, body):
        titles = _named_from_above(titles, rows[start - 1].cells)
    if header and _has_row_names(titles, body):
        titles = ["", *titles]
        notes.append("Each row begins with a name that the header lacks; that column is column1.")
    kept = _kept(titles, body, name)
    titles = titles + [""] * (kept[-1] + 1 - len(titles))
    names = column_names([titles[field] for field in kept], notes)
    width = max(kept[-1] + 1, _usual(len(row.cells) for row in body))
    return Layout(
        names,
        kept,
        width,
        body[0].line,
        header and titles,
        numeric_fields(body, codes),
        notes,
        units_line,
    )


def column_names(titles: Sequence[str], notes: list[str]) -> list[str]:
    """A name for every column. Twins are all renamed, so that none is picked blindly."""
    names = [
        " ".join(title.replace("\ufeff", "").split()) or f"column{place}"
        for place, title in enumerate(titles, 1)
    ]
    counts = Counter(names)
    if len(counts) == len(names):
        return names
    notes.append(
        "Columns that share a name are numbered in brackets: "
        f"{listing(name for name, count in counts.items() if count > 1)}."
    )
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        while counts[name] > 1 and names[place] in counts:
            seen[name] += 1
            names[place] = f"{name} ({seen[name]})"
    return names


def _usual(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _given_start(rows: list[Row], name: str, line: int) -> int:
    for place, row in enumerate(rows):
        if row.line == line:
            return place
    raise InputError(f"--header {line}: {name} has nothing on line {line}.")


def _start(rows: list[Row]) -> int:
    """The first row that is about as wide as the table."""
    later = rows[len(rows) // 2 :]
    later = [row for row in later if _filled(row) > 1] or later
    width = _usual(len(row.cells) for row in later)
    filled = sorted(map(_filled, later))[len(later) // 2]
    for place, row in enumerate(rows[:_MOST_TITLES]):
        if row.cells[0].startswith("#") and len(row.cells) != width:
            continue
        # A title that holds the separator can pass for a header, but a blank line follows it.
        below = rows[place + 1 : place + 2]
        if below and _filled(row) < filled and _is_fuller_header(below[0], row):
            continue
        lone = _filled(row) == 1 and filled > 1
        if lone and width == len(row.cells) == 2 and not row.cells[0]:
            return place
        if lone:
            if not any(map(is_number, row.cells)) or len(row.cells) < width:
                continue
        elif 2 * _filled(row) <= filled and not any(map(is_number, row.cells)):
            continue
        return place
    return 0


def _is_fuller_header(row: Row, above: Row) -> bool:
    return row.line > above.line + 1 and not any(map(is_number, row.cells))


def _past_upper_headers(rows: list[Row], start: int, codes: frozenset[str]) -> int:
    """Step over lines such as `Exported by, Jo` while a fuller row of names follows them."""
    for place in range(start + 1, min(len(rows) - 1, start + _MOST_TITLES)):
        row, above = rows[place], rows[place - 1]
        if _filled(above) > _filled(row):
            break
        apart, fuller = row.line > above.line + 1, _filled(above) < _filled(row)
        words = [cell for cell in row.cells if cell]
        wider = fuller or extent(above.cells) < extent(row.cells)
        if wider and names_periods(row, rows[place + 1 :]):
            return place
        if (
            (fuller or (apart and place == start + 1))
            and not any(map(is_number, words))
            and len(set(words)) == len(words)
            and 2 * sum(map(is_unit, words)) <= len(words)
            and len(words_over_numbers(row, rows[place + 1 :], codes)) >= (1 if fuller else 2)
        ):
            return place
    return start


def _named_from_above(titles: list[str], above: list[str]) -> list[str]:
    """A pivot table names its first columns on the line above its periods."""
    first = next(place for place, title in enumerate(titles) if title)
    return [*above[:first], *titles[first:]] if extent(above) > first else titles


def _has_row_names(titles: list[str], body: list[Row]) -> bool:
    """R writes a name before each row, and no title above it."""
    longer = sum(len(row.cells) == len(titles) + 1 for row in body)
    return (
        longer >= max(2, len(body) - 1)
        and sum(extent(row.cells) > len(titles) for row in body) >= min(longer, 2)
        and len({row.cells[0] for row in body}) == len(body)
    )


def _kept(titles: list[str], body: list[Row], name: str) -> list[int]:
    """Fields with a title, and those without one that hold something all the same."""
    usual = _usual(len(row.cells) for row in body)
    allowed = len(titles) or usual
    for row in body:
        if extent(row.cells) > allowed:
            raise extra_field(name, row.line, extent(row.cells), extent(titles) or usual)
    return [
        field
        for field in range(allowed)
        if (titles and titles[field])
        or any(field < len(row.cells) and row.cells[field] for row in body)
    ]
