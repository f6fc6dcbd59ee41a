"""Options that hold a list: comma-separated text from the command line, or a Python sequence."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from bedside.errors import InputError

if TYPE_CHECKING:
    from bedside.tables import Table

Names = str | Sequence[str]
Numbers = str | float | Sequence[float]


def listed(names: Names | None) -> list[str]:
    """The items, each once, in the order given."""
    if names is None:
        return []
    items = names.split(",") if isinstance(names, str) else names
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))


def listed_columns(table: "Table", names: Names | None, option: str) -> list[str]:
    """The table's own spelling of each column named. A lone name may hold a comma."""
    if isinstance(names, str) and names in table.names:
        return [names]
    return list(dict.fromkeys(table.find(name, option) for name in listed(names)))


def listed_numbers(numbers: Numbers | None, option: str) -> list[float]:
    """The numbers, each once, in the order given. `10%` is 0.1."""
    if numbers is None:
        return []
    if not isinstance(numbers, str):
        items = numbers if isinstance(numbers, Iterable) else [numbers]
        numbers = ",".join(map(str, items))
    return list(dict.fromkeys(number(item, option) for item in listed(numbers)))


def number(typed: str | float, option: str) -> float:
    text = str(typed).strip()
    try:
        # Decimal, because 0.7 / 100 is not the 0.007 that a file would hold.
        value = float(Decimal(text.removesuffix("%")) / 100 if text.endswith("%") else text)
    except (ValueError, ArithmeticError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f'{option}: "{text}" is not a number. Write it as 0.1 or as 10%.')
    return value


def proportion(typed: str | float, option: str) -> float:
    value = number(typed, option)
    if not 0 < value < 1:
        raise InputError(f"{option} must lie between 0 and 1, as in 0.05 or 5%, not {typed}.")
    return value
