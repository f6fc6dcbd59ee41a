"""The first column of a paper's table: its terms, and the columns and levels that they need."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bedside.errors import InputError, listing
from bedside.fitted.expressions import COMPARISONS, Expression, constant
from bedside.fitted.features import ANY_OTHER, Columns
from bedside.studies.formulas.arithmetic import read_term
from bedside.studies.lists import number
from bedside.tables import Table
from bedside.tables.categories import category_key
from bedside.tables.names import letters

_PRINTED_LEVELS = (
    re.compile(r"(?P<level>\d+)(?:bn?|o)?\.(?P<name>[A-Za-z_]\w*)"),
    re.compile(r"(?:(?:as\.)?factor|C)\((?P<name>[\w.]+)\)\[T\.(?P<level>[^]`]+)\]"),
    re.compile(r"(?P<name>[\w.]+)\[T\.(?P<level>[^]`]+)\]"),
    re.compile(r"(?:as\.)?factor\((?P<name>[\w.]+)\)(?P<level>\w[^`]*)"),
)
_STATA_INTERACTION = re.compile(r"\w+\.\w+(#\w+\.\w+)+")


def respelt(text: str) -> str:
    """A term as Stata, R or statsmodels prints it, in the spelling of a formula.

    >>> respelt("c.age#2.stage"), respelt("factor(stage)II:age")
    ('age:stage=`2`', 'stage=`II`:age')
    """
    parts = text.split(":")
    if _STATA_INTERACTION.fullmatch(text):
        parts = [part.removeprefix("c.") for part in text.split("#")]
    for at, part in enumerate(parts):
        if found := next(filter(None, (each.fullmatch(part) for each in _PRINTED_LEVELS)), None):
            parts[at] = f"{found['name']}=`{found['level']}`"
    return ":".join(parts)


def read_terms(table: Table, texts: Sequence[str], rows: Sequence[int]) -> list[Expression]:
    """One for each row. Each column and level keeps the spelling that it first had."""
    knots = _knots(table, texts)
    terms = [read_term(respelt(texts[row]), table.where(row), knots) for row in rows]
    amounts = {letters(p.column) for t in terms for p in t.parts() if p.operation == "column"}
    names: dict[str, str] = {}
    levels: dict[tuple[str, str], str] = {}

    def tidy(part: Expression, where: str) -> Expression:
        part = _as_band(replace(part, operands=tuple(tidy(each, where) for each in part.operands)))
        if not part.is_leaf:
            return part
        name = names.setdefault(letters(part.column), part.column)
        if part.operation == "level" and letters(name) in amounts:
            value = number(part.level, f"{where}: {listing([name])} is a number in another term")
            return Expression("==", (Expression("column", column=name), constant(value)))
        level = levels.setdefault((name, category_key(part.level)), part.level)
        return replace(part, column=name, level=level)

    terms = [tidy(term, table.where(row)) for row, term in zip(rows, terms, strict=True)]
    first: dict[frozenset[tuple[Expression, int]], int] = {}
    for row, term in zip(rows, terms, strict=True):
        key = frozenset((factor, term.factors.count(factor)) for factor in term.factors)
        if first.setdefault(key, row) != row:
            raise InputError(
                f"{table.where(row)}: {listing([term.title])} is at {table.where(first[key])} too. "
                "Give each term once."
            )
    return terms


def columns_of(terms: Sequence[Expression], references: Sequence[Expression]) -> Columns:
    """A category whose reference level is not given takes any other value for it."""
    names = tuple(dict.fromkeys(name for term in terms for name in term.columns))
    closed = {term.column for term in references}
    levels: dict[str, dict[str, None]] = {}
    for part in (part for term in (*references, *terms) for part in term.parts()):
        if part.operation == "level" and part.column in names:
            start = {} if part.column in closed else {ANY_OTHER: None}
            levels.setdefault(part.column, start)[part.level] = None
    ends = np.full(len(names), np.inf)
    return Columns(names, {name: tuple(own) for name, own in levels.items()}, -ends, ends)


def _as_band(part: Expression) -> Expression:
    """65 <= age < 75 means both comparisons, and not one of a flag with 75."""
    if part.operation in COMPARISONS and (left := part.operands[0]).operation in COMPARISONS:
        return Expression("*", (left, replace(part, operands=(left.operands[1], part.operands[1]))))
    return part


def _knots(table: Table, texts: Sequence[str]) -> Mapping[str, list[float]]:
    if (name := table.has("knots")) is None:
        return {}
    found = {}
    for row, (term, cell) in enumerate(zip(texts, table.text(name), strict=True)):
        if term and cell:
            inner = read_term(term.rstrip("'′’"), table.where(row))
            typed = re.split(r"[;,]?\s+|[;,]", cell.replace("−", "-"))
            found[inner.title] = [number(each, table.where(row, name)) for each in typed]
    return found
