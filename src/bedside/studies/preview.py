"""A first glance at a table: what each column seems to be, before any option is chosen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bedside.errors import InputError, shorten
from bedside.tables import Origin, Table, binary_outcome, looks_like_identifier
from bedside.tables.dates import DateCells, parse_dates
from bedside.tables.roles.follow_up import follow_up_dates, looks_like_follow_up_time

Seems = Literal[
    "yes or no", "two values", "categories", "risks", "numbers", "dates", "identifier", "text",
    "empty", "unreadable numbers",
]  # fmt: skip

FIRST_COLUMNS, LAST_COLUMNS = 250, 50
MOST_LABELS = 20
_MOST_CATEGORIES = 200
_DATES_TRIED = 200
_WEEK = re.compile(r"\d{4}[- ]?w\d{1,2}", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    seems: Seems
    missing: int
    distinct: int
    labels: tuple[str, ...]
    """All its values, if they are few."""
    range: tuple[float, float] | None = None
    problem: str = ""


@dataclass(frozen=True)
class Preview:
    origin: Origin
    rows: int
    width: int
    columns: tuple[Column, ...]
    """Of a very wide table, the first and the last only."""
    follow_up: tuple[str, ...] = ()
    """The columns that seem to hold its length, or else its dates."""
    shape: str = "table"
    guesses: Mapping[str, list[str]] = field(default_factory=dict)
    """What a form may start with, by the kind of guess."""


def preview(table: Table) -> Preview:
    names = table.names
    shown = names[:FIRST_COLUMNS] + names[FIRST_COLUMNS:][-LAST_COLUMNS:]
    columns = tuple(_column(table, name) for name in shown)
    times = [name for name in shown if looks_like_follow_up_time(table, name)]
    follow_up = tuple(times or follow_up_dates(table, shown))
    return Preview(table.origin, table.rows, len(names), columns, follow_up)


def _column(table: Table, name: str) -> Column:
    kind, span, problem = table.kind(name), None, ""
    if kind in ("number", "mixed"):
        try:
            values = table.numbers(name)
            known = values[~np.isnan(values)]
            span = (float(known.min()), float(known.max()))
        except InputError as error:
            problem = str(error)
    if span:
        missing, distinct = table.rows - known.size, np.unique(known).size
    else:
        text = table.text(name)
        missing, distinct = text.null_count(), text.drop_nulls().n_unique()
    labels: tuple[str, ...] = ()
    if distinct <= _MOST_CATEGORIES:
        found = table.categories(name)
        missing, distinct = int((found.codes < 0).sum()), len(found.labels)
        labels = tuple(shorten(label, 200) for label in found.labels if distinct <= MOST_LABELS)
    seems = _seems(table, name, distinct, span, problem)
    problem = problem if seems == "unreadable numbers" else ""
    return Column(name, seems, missing, distinct, labels, span, problem)


def _seems(
    table: Table, name: str, distinct: int, span: tuple[float, float] | None, problem: str
) -> Seems:
    if table.kind(name) == "empty":
        return "empty"
    if 2 <= distinct <= MOST_LABELS and _is_yes_or_no(table, name):
        return "yes or no"
    if span and 0 <= span[0] < span[1] <= 1:
        return "risks"
    if not span and _is_dates(table, name):
        return "dates"
    if problem:
        return "unreadable numbers"
    if distinct == 2:
        return "two values"
    if looks_like_identifier(table, name):
        return "identifier"
    if span:
        return "numbers"
    return "categories" if distinct <= _MOST_CATEGORIES else "text"


def _is_yes_or_no(table: Table, name: str) -> bool:
    try:
        binary_outcome(table, name)
    except InputError:
        return False
    return True


def _is_dates(table: Table, name: str) -> bool:
    texts = table.text(name).drop_nulls()[:_DATES_TRIED].unique()
    if all(_WEEK.fullmatch(text) for text in texts):
        return True
    for order in ("dmy", "mdy"):
        try:
            parse_dates(DateCells(texts, str), order)
        except InputError:
            continue
        return True
    return False
