"""A formula, in R's notation, read against the table whose columns it names."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from bedside.errors import InputError, listing
from bedside.fitted.expressions import Expression, constant
from bedside.fitted.terms import MOST_STATED_TERMS
from bedside.preparation.encode import MOST_LEVELS
from bedside.preparation.specification import Factor, Specification
from bedside.studies.formulas.arithmetic import Arithmetic
from bedside.studies.formulas.syntax import Symbol, Typed, parse
from bedside.tables import Table

Products = list[tuple[Factor, ...]]

_USUAL_KNOTS = 5
_HIGHEST_DEGREE = 6
_CATEGORY_CALLS = ("factor", "as.factor", "c", "catg", "relevel")


@dataclass(frozen=True)
class ReadFormula:
    specification: Specification
    categorical: frozenset[str]
    references: dict[str, str]
    """The level that each category is compared with, where the formula names one."""


def read_formula(
    text: str,
    table: Table,
    outcome: Sequence[str],
    *,
    categorical: Collection[str] = (),
    taken: Mapping[str, str] | None = None,
    others: Callable[[], Sequence[str]] = list,
    option: str = "--formula",
) -> ReadFormula:
    """`outcome` has its column and any of follow-up, and `taken` all that options have claimed.

    A dot stands for the `others`.
    """
    typed = Typed(text, option)
    start = _right_side(typed, outcome)
    tree = parse(typed, arithmetic=False, names=table.names, start=start)
    reader = _Reader(typed, table=table, taken=taken or {}, others=others)
    reader.categorical.update(categorical, reader.declared_categories(tree))
    products = sorted(filter(None, reader.products(tree)), key=len)
    if not products:
        raise InputError(f"{option} leaves no column to predict the outcome from.")
    specification = Specification(" ".join(text[start:].split()), tuple(products))
    return ReadFormula(specification, frozenset(reader.categorical), reader.references)


def refuse_many_levels(stated: ReadFormula, table: Table, option: str) -> None:
    for name in stated.specification.columns:
        is_category = name in stated.categorical or table.kind(name) == "text"
        if is_category and (count := len(table.categories(name).labels)) > MOST_LEVELS:
            raise InputError(
                f"{option}: {listing([name])} has {count:,} levels, and a category may have "
                f"{MOST_LEVELS}. Merge them, or leave the column out."
            )


def _right_side(typed: Typed, outcome: Sequence[str]) -> int:
    """Where it starts. What stands before a ~ may repeat the outcome, but not change it."""
    left, tilde, _ = typed.text.partition("~")
    if not tilde or left.count("`") % 2:
        return 0
    named = left.strip(" `\"'").casefold()
    if found := re.fullmatch(r"surv\((.*)\)", named):
        given = {name.strip(" `") for name in found[1].split(",")}
        if len(outcome) < 2 or given != {name.casefold() for name in outcome}:
            fault = "Give follow-up by --time, --outcome and --positive, and only the terms here."
            raise typed.mistake(0, fault)
    elif named not in ("", outcome[0].casefold()):
        fault = f"The outcome is {listing(outcome[:1])}, by --outcome. Write only what follows ~."
        raise typed.mistake(0, fault)
    return len(left) + 1


@dataclass(kw_only=True)
class _Reader(Arithmetic):
    table: Table
    taken: Mapping[str, str]
    others: Callable[[], Sequence[str]]
    categorical: set[str] = field(default_factory=set)
    references: dict[str, str] = field(default_factory=dict)

    def column(self, symbol: Symbol) -> str:
        try:
            name = self.table.find(symbol.text, "")
        except InputError as error:
            raise self.typed.mistake(symbol.start, str(error).removeprefix(": ")) from None
        if name in self.taken:
            fault = f"{listing([name])} is named by {self.taken[name]}, so it cannot be a term too."
            raise self.typed.mistake(symbol.start, fault)
        if self.table.kind(name) == "empty":
            raise self.typed.mistake(symbol.start, f"Column {listing([name])} is empty.")
        return name

    def number_column(self, symbol: Symbol) -> Expression:
        name = self.column(symbol)
        if self._is_category(name):
            if name not in self.categorical and len(self.table.categories(name).labels) > 12:
                self.table.numbers(name)  # Names the cell that is not a number.
            levels = listing(self.table.categories(name).labels, 4)
            fault = f"A number is needed here, and {listing([name])} is a category: {levels}."
            raise self.typed.mistake(symbol.start, fault)
        return Expression("column", column=name)

    def level(self, name: Symbol, level: Symbol) -> Expression:
        column = self.column(name)
        label = self._label(column, level)
        if self._is_category(column):
            return Expression("level", column=column, level=label)
        row = int((self.table.categories(column).codes == self._code(column, level)).argmax())
        value = constant(self.table.numbers(column)[row])
        return Expression("==", (Expression("column", column=column), value))

    def declared_categories(self, symbol: Symbol) -> set[str]:
        if symbol.kind == "call" and symbol.text.lower() in _CATEGORY_CALLS:
            first = symbol.parts[0]
            if first.kind == "name":
                return {self.column(first)}
        return set[str]().union(*map(self.declared_categories, symbol.parts))

    def products(self, symbol: Symbol) -> Products:
        """The main effects and interactions. The intercept is a product of nothing."""
        match symbol.kind, symbol.parts:
            case "+", parts:
                return self._distinct(symbol, [p for part in parts for p in self.products(part)])
            case "-", (first, *removed):
                return reduce(self._less, removed, self.products(first))
            case (("*" | ":"), parts):
                crossed = map(self._without_numbers, parts)
                return reduce(lambda left, right: self._crossed(symbol, left, right), crossed)
            case "^", (Symbol("+") | Symbol("name", ".") as base, power):
                return self._up_to_order(symbol, self._without_numbers(base), power)
            case "name", _ if symbol.text == ".":
                return [(Factor(Expression("column", column=name)),) for name in self.others()]
            case "number", _ if symbol.text == "1":
                return [()]
            case "/", (_, *divisors) if any(each.kind != "number" for each in divisors):
                fault = "For a ratio write I(a / b), and for b within a write a + a:b."
                raise self.typed.mistake(symbol.start, fault)
        return [(self._factor(symbol),)]

    def _without_numbers(self, symbol: Symbol) -> Products:
        products = self.products(symbol)
        if () in products:
            raise self._arithmetic_outside(symbol)
        return products

    def _arithmetic_outside(self, symbol: Symbol) -> InputError:
        return self.typed.mistake(
            symbol.start,
            "A number cannot be a term, and the intercept cannot be left out. Put arithmetic "
            "inside I(), as in I(age - 50).",
        )

    def _less(self, products: Products, symbol: Symbol) -> Products:
        removed = set(map(frozenset, self._without_numbers(symbol)))
        if removed.isdisjoint(map(frozenset, products)):
            fault = "A minus removes a term, and this is not one yet. To subtract, write I(a - b)."
            raise self.typed.mistake(symbol.start, fault)
        return [factors for factors in products if frozenset(factors) not in removed]

    def _crossed(self, symbol: Symbol, left: Products, right: Products) -> Products:
        self._refuse_too_many(symbol, len(left) * len(right) // 4)
        both = [tuple(dict.fromkeys((*a, *b))) for a in left for b in right]
        return self._distinct(symbol, both if symbol.kind == ":" else [*left, *right, *both])

    def _up_to_order(self, symbol: Symbol, base: Products, power: Symbol) -> Products:
        products = base
        for _ in range(self._whole(power, 2, _HIGHEST_DEGREE, "The order of interactions") - 1):
            products = self._crossed(symbol, products, base)
        return products

    def _distinct(self, symbol: Symbol, products: Products) -> Products:
        first: dict[frozenset[Factor], tuple[Factor, ...]] = {}
        for factors in products:
            first.setdefault(frozenset(factors), factors)
        self._refuse_too_many(symbol, len(first))
        return list(first.values())

    def _refuse_too_many(self, symbol: Symbol, count: int) -> None:
        if count > MOST_STATED_TERMS:
            fault = f"This makes more than {MOST_STATED_TERMS:,} terms. Leave some out."
            raise self.typed.mistake(symbol.start, fault)

    def _factor(self, symbol: Symbol) -> Factor:
        function = symbol.text.lower() if symbol.kind == "call" else None
        if symbol.kind == "name" or function == "q":
            name = symbol.parts[0] if function else symbol
            return Factor(Expression("column", column=self.column(name)))
        if function in _CATEGORY_CALLS:
            return self._category(symbol)
        if function in ("rcs", "pol", "poly"):
            inner, settings = self._of_columns(symbol.parts[0]), _settings(symbol.parts[1:])
            if function == "rcs":
                return Factor(inner, self._knots(settings))
            settings = settings or [Symbol("number", "2", symbol.start)]
            return Factor(inner, degree=self._whole(settings[0], 1, _HIGHEST_DEGREE, "The degree"))
        return Factor(self._of_columns(symbol))

    def _of_columns(self, symbol: Symbol) -> Expression:
        if not (expression := self.expression(symbol)).columns:
            raise self._arithmetic_outside(symbol)
        return expression

    def _knots(self, settings: list[Symbol]) -> int | tuple[float, ...]:
        if len(settings) > 1:
            return self.checked_knots(settings[0], list(map(self.number, settings)))
        return self._whole(settings[0], 3, 7, "The number of knots") if settings else _USUAL_KNOTS

    def _whole(self, symbol: Symbol, lowest: int, highest: int, what: str) -> int:
        if (value := self.number(symbol)) not in range(lowest, highest + 1):
            fault = f"{what} must be a whole number from {lowest} to {highest}."
            raise self.typed.mistake(symbol.start, fault)
        return int(value)

    def _category(self, symbol: Symbol) -> Factor:
        first, settings = symbol.parts[0], _settings(symbol.parts[1:])
        if first.kind == "call" and first.text.lower() in _CATEGORY_CALLS:
            first = first.parts[0]
        if first.kind != "name" or len(settings) > 1:
            fault = f'Give a column, and perhaps its reference level: {symbol.text}(stage, "II").'
            raise self.typed.mistake(symbol.start, fault)
        name = self.column(first)
        for level in settings:
            label = self._label(name, level)
            if self.references.setdefault(name, label) != label:
                fault = f"{listing([name])} has another reference level already."
                raise self.typed.mistake(level.start, fault)
        return Factor(Expression("column", column=name))

    def _is_category(self, name: str) -> bool:
        return name in self.categorical or self.table.kind(name) == "text"

    def _label(self, name: str, level: Symbol) -> str:
        return self.table.categories(name).labels[self._code(name, level)]

    def _code(self, name: str, level: Symbol) -> int:
        found = self.table.categories(name)
        typed = level.text + level.parts[0].text if level.kind == "negative" else level.text
        if (code := found.code(typed)) is None:
            near = difflib.get_close_matches(typed, found.labels[:2000], n=1)
            advice = f"The nearest is {listing(near)}. " if near else ""
            raise self.typed.mistake(
                level.start,
                f"{listing([name])} has no level {listing([typed])}. {advice}"
                f"Its levels are {listing(found.labels)}.",
            )
        return code


def _settings(symbols: Sequence[Symbol]) -> list[Symbol]:
    """The values that follow a column in a call, without their names, as in ref=, or their c()."""
    found = []
    for symbol in symbols:
        if symbol.kind == "=":
            found += _settings(symbol.parts[1:])
        elif symbol.kind == "call" and symbol.text.lower() in ("c", "treatment"):
            found += _settings(symbol.parts)
        else:
            found.append(symbol)
    return found
