"""What the symbols of one term mean: columns, levels, functions and arithmetic."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bedside.errors import listing
from bedside.fitted.expressions import (
    EXTREMES,
    FUNCTIONS,
    MOST_KNOTS,
    Expression,
    bends,
    constant,
)
from bedside.studies.formulas.syntax import Symbol, Typed, parse

_SYNONYMS = {"ln": "log", "pmin": "min", "pmax": "max", "is.na": "missing", "q": "i"}
_KNOWN = ("rcs", "pol", "factor", "I", *FUNCTIONS, *EXTREMES, "missing")


@dataclass
class Arithmetic:
    """Names and levels are taken as typed. A subclass can look them up in a table."""

    typed: Typed
    knots: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def column(self, symbol: Symbol) -> str:
        return symbol.text

    def number_column(self, symbol: Symbol) -> Expression:
        return Expression("column", column=self.column(symbol))

    def level(self, name: Symbol, level: Symbol) -> Expression:
        return Expression("level", column=self.column(name), level=level.text)

    def expression(self, symbol: Symbol) -> Expression:
        match symbol.kind, symbol.parts:
            case ("number", _) | ("negative", (Symbol("number"),)):
                return constant(self.number(symbol))
            case "name", _:
                return self.number_column(symbol)
            case "call", _:
                return self._call(symbol)
            case "primes", (inner,):
                return self._bend(symbol, self.expression(inner))
            case "=", (Symbol("name") as name, level):
                return self.level(name, level)
            case "!=", (Symbol("name") as name, level):
                return Expression("-", (constant(1), self.level(name, level)))
        operation = "==" if symbol.kind == "=" else symbol.kind
        return Expression(operation, tuple(map(self.expression, symbol.parts)))

    def number(self, symbol: Symbol) -> float:
        if symbol.kind == "negative":
            return -self.number(symbol.parts[0])
        if symbol.kind != "number" or not math.isfinite(float(symbol.text)):
            raise self.typed.mistake(symbol.start, "A number is needed here.")
        return float(symbol.text)

    def checked_knots(self, symbol: Symbol, knots: Sequence[float]) -> tuple[float, ...]:
        if not 3 <= len(knots) <= MOST_KNOTS or any(a >= b for a, b in pairwise(knots)):
            fault = f"A spline needs from 3 to {MOST_KNOTS} knots, each above the one before."
            raise self.typed.mistake(symbol.start, fault)
        return tuple(map(float, knots))

    def _bend(self, symbol: Symbol, inner: Expression) -> Expression:
        name = inner.column if inner.operation == "column" else str(inner)
        name = next((key for key in self.knots if key.casefold() == name.casefold()), name)
        if name not in self.knots:
            fault = f"This is a curved term of a spline, but {listing([name])} has no knots."
            raise self.typed.mistake(symbol.start, fault)
        terms = bends(inner, self.checked_knots(symbol, self.knots[name]))
        if len(symbol.text) > len(terms):
            fault = f"This term needs {len(symbol.text) + 2} knots, and there are {len(terms) + 2}."
            raise self.typed.mistake(symbol.start, fault)
        return terms[len(symbol.text) - 1]

    def _call(self, symbol: Symbol) -> Expression:
        name = _SYNONYMS.get(symbol.text.lower(), symbol.text.lower())
        if name not in (*FUNCTIONS, *EXTREMES, "i", "missing"):
            raise self.typed.mistake(symbol.start, _unknown_function(symbol.text))
        first, *others = symbol.parts
        if bool(others) != (name in EXTREMES):
            wanted = "two or more values" if name in EXTREMES else "one value"
            raise self.typed.mistake(symbol.start, f"{symbol.text}() takes {wanted}.")
        if name == "missing":
            if first.kind != "name":
                raise self.typed.mistake(first.start, "A column is needed here.")
            return Expression("missing", column=self.column(first))
        operands = tuple(map(self.expression, symbol.parts))
        return operands[0] if name == "i" else Expression(name, operands)


def _unknown_function(name: str) -> str:
    if name.lower() in ("rcs", "pol", "poly", "factor", "c", "relevel"):
        return f"{name}() makes several terms, so it cannot be part of one."
    if name.lower() in ("ns", "bs", "s", "spline", "pspline", "cr"):
        return f"There is no {name}(). For a restricted cubic spline, write rcs(column, 4)."
    if name.lower() in ("strata", "strat", "cluster"):
        return f"Name this column with --{'patient' if name.lower() == 'cluster' else 'strata'}."
    near = difflib.get_close_matches(name.lower(), _KNOWN, n=1)
    advice = f"Did you mean {near[0]}()?" if near else f"There are {listing(_KNOWN, 20)}."
    return (
        f"There is no function {listing([name])}. {advice} If it is part of a column's name, put "
        "the name in `backticks`."
    )


def read_term(
    text: str, where: str, knots: Mapping[str, Sequence[float]] | None = None
) -> Expression:
    """One term of a table of coefficients. With the `knots` of age, age' is its first curved term.

    >>> str(read_term("log(crp+1):sex=male", "line 2"))
    'log(crp + 1):sex = male'
    """
    typed = Typed(text, where)
    term = Arithmetic(typed, knots or {}).expression(parse(typed, arithmetic=True))
    if not term.columns:
        raise typed.mistake(0, "This term names no column.")
    return term
