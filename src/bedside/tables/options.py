"""How a table is to be read. The command line imports this at start-up, so it stays light."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict


class ReadOptions(TypedDict, total=False):
    """What the reader otherwise finds for itself. docs/input.md describes each."""

    sheet: str
    encoding: str
    separator: str
    decimal: str
    header: int
    missing: Sequence[str]
    all_rows: bool


def missing_codes(reading: ReadOptions) -> list[str]:
    missing: Any = reading.get("missing")
    if not isinstance(missing, Iterable) or isinstance(missing, str):
        missing = [] if missing is None else str(missing).split(",")
    return [code for each in missing if (code := str(each).strip())]


def column_and_code(entry: str) -> tuple[str, str]:
    """`chol=0` is a code of one column. `UNK` and `<=5` hold for all, whose name is empty."""
    column, _, code = entry.partition("=")
    if not column or not code or column.endswith(("<", ">")):
        return "", entry
    return column.strip(), code.strip()
