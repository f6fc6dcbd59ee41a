"""Arithmetic on a table's columns, held as data: a tree whose operations come from one table."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.formula import require
from bedside.solvers.spline_terms import spline_terms

MOST_KNOTS = 12

FUNCTIONS: dict[str, Any] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
}
EXTREMES: dict[str, Any] = {"min": np.minimum, "max": np.maximum}
COMPARISONS: dict[str, Any] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_ARITHMETIC: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    ":": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_LEAVES = ("column", "level", "missing")
_BINDING = {":": 0, "level": 1, **dict.fromkeys(COMPARISONS, 1), "+": 2, "-": 2, "negative": 2}
_BINDING |= {"*": 3, "/": 3, "^": 4}
_TIGHTEST = 5
_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*( [\w.]+)*")


@dataclass(frozen=True)
class Expression:
    """A leaf is a `number`, a `column`, a flag for its `level`, or a flag that it is `missing`.

    An operator joins its operands from left to right, and ":" is the product that makes an
    interaction. A "spline" is the curved term, of rms's basis, that starts at knot `bend` (from 1).
    """

    operation: str
    operands: tuple["Expression", ...] = ()
    column: str = ""
    level: str = ""
    number: float = 0.0
    knots: tuple[float, ...] = ()
    bend: int = 0

    def __post_init__(self) -> None:
        operation, count = self.operation, len(self.operands)
        if operation in (*_LEAVES, "number"):
            sound = count == 0 and math.isfinite(self.number)
        elif operation == "spline":
            sound = count == 1 and 1 <= self.bend <= len(self.knots) - 2 <= MOST_KNOTS - 2
            sound = sound and bool(np.all(np.diff(self.knots) > 0))
        elif operation in (*FUNCTIONS, "negative"):
            sound = count == 1
        elif operation in (*COMPARISONS, "^"):
            sound = count == 2
        else:
            sound = operation in (*_ARITHMETIC, *EXTREMES) and count >= 2
        require(sound, "a term is malformed")

    @property
    def is_leaf(self) -> bool:
        """Whether it is read straight from a column."""
        return self.operation in _LEAVES

    @property
    def is_call(self) -> bool:
        return self.operation in FUNCTIONS or self.operation in EXTREMES

    @property
    def title(self) -> str:
        """Its name as a whole term. A column that stands alone needs no quotes."""
        return self.column + self._ending if self.is_leaf else str(self)

    @property
    def _ending(self) -> str:
        return {"level": f" = {self.level}", "missing": " is missing"}.get(self.operation, "")

    @property
    def factors(self) -> tuple["Expression", ...]:
        return self.operands if self.operation == ":" else (self,)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self.parts() if part.is_leaf))

    def parts(self) -> Iterator["Expression"]:
        """Itself and all that it is made of, the innermost first."""
        for operand in self.operands:
            yield from operand.parts()
        yield self

    @np.errstate(all="ignore")
    def values(self, read: Callable[["Expression"], Floats]) -> Floats:
        """NaN wherever any part is undefined. `read` gives a leaf's values."""
        operation = self.operation
        if operation == "number":
            return np.array([self.number], dtype=float)
        if self.is_leaf:
            return read(self)
        first, *rest = (operand.values(read) for operand in self.operands)
        if operation == "spline":
            found = spline_terms(first, np.array(self.knots))[:, self.bend - 1]
        elif not rest:
            found = FUNCTIONS.get(operation, np.negative)(first)
        else:
            found = reduce((_ARITHMETIC | EXTREMES | COMPARISONS)[operation], rest, first)
        return np.where(np.isfinite(found + sum(rest, first) * 0), found, np.nan)

    def __str__(self) -> str:
        """As a term is named in a table of coefficients."""
        operation = self.operation
        if operation == "number":
            return f"{self.number:.15g}"
        if self.is_leaf:
            name = self.column if _PLAIN_NAME.fullmatch(self.column) else f"`{self.column}`"
            return name + self._ending
        if self.is_call:
            return f"{operation}({', '.join(map(str, self.operands))})"
        operands = self._bracketed()
        if operation == "spline":
            return operands[0] + "'" * self.bend
        if operation == "negative":
            return f"-{operands[0]}"
        return (operation if operation in ":^/" else f" {operation} ").join(operands)

    def _bracketed(self) -> list[str]:
        """The operands, in brackets wherever conventions differ: a spreadsheet's -x^2 is x²."""
        own = _TIGHTEST - 1 if self.operation in ("negative", "spline") else self._binding
        return [
            f"({operand})" if operand._binding <= own else str(operand) for operand in self.operands
        ]

    @property
    def _binding(self) -> int:
        return _BINDING.get("negative" if self.number < 0 else self.operation, _TIGHTEST)


def constant(number: float) -> Expression:
    return Expression("number", number=float(number))


def product(factors: tuple[Expression, ...]) -> Expression:
    return factors[0] if len(factors) == 1 else Expression(":", factors)


def bends(inner: Expression, knots: tuple[float, ...]) -> list[Expression]:
    """The curved terms of a restricted cubic spline."""
    count = len(knots) - 2
    return [Expression("spline", (inner,), knots=knots, bend=k) for k in range(1, count + 1)]
