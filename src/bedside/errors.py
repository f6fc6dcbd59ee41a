"""The one error that a user can mend, and the pieces its messages share."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class InputError(ValueError):
    """The data or the options cannot be used. The message names the cause and the remedy."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote values for a message: `"a", "b" and 3 more`."""
    rest = iter(values)
    shown = [f'"{shorten(str(value))}"' for value in islice(rest, most)]
    hidden = sum(1 for _ in rest)
    return in_words([*shown, f"{hidden:,} more"] if hidden else shown)


def in_words(items: Iterable[str], conjunction: str = "and") -> str:
    """Join items as a sentence would: `a, b and c`."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """Blank out control characters, which would steer a terminal or break a figure's file."""
    return _CONTROL.sub(" ", text)


def choose(choices: Mapping[str, T], name: str, option: str) -> T:
    """Look a name up in one of the explicit tables of methods, in any letter case."""
    key = name.strip().lower().replace("_", "-")
    if key not in choices:
        raise InputError(
            f'{option} does not know "{name}". Choose from {listing(choices, len(choices))}.'
        )
    return choices[key]
