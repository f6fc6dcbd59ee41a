"""A model as its maker states it, and what it leaves to be learnt: knots, levels and fills."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product as combinations

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.fitted.expressions import Expression, bends, constant, product
from bedside.fitted.features import Features
from bedside.fitted.terms import MOST_STATED_TERMS, TermEncoding, as_terms
from bedside.preparation.encode import learn_encoding
from bedside.preparation.splines import default_knots


@dataclass(frozen=True)
class Factor:
    """A category, or a number: as it is, as a spline, or with its powers up to `degree`."""

    expression: Expression
    knots: int | tuple[float, ...] = 0
    """How many are to be placed at quantiles, or where they are."""
    degree: int = 1


@dataclass(frozen=True)
class Specification:
    """Each of `products` is a main effect or an interaction, and may make several terms."""

    text: str
    products: tuple[tuple[Factor, ...], ...]

    @property
    def columns(self) -> tuple[str, ...]:
        factors = (factor for factors in self.products for factor in factors)
        return tuple(dict.fromkeys(name for each in factors for name in each.expression.columns))

    @property
    def places_knots(self) -> bool:
        """Whether some spline has a number of knots, and not their places."""
        return any(isinstance(f.knots, int) and f.knots for each in self.products for f in each)

    @property
    def is_straight(self) -> bool:
        """Whether it only lists columns."""
        return set(self.products) == set(Specification("", ()).including(self.columns).products)

    def including(self, columns: Iterable[str]) -> "Specification":
        """With these columns as main effects, if they are not yet."""
        bare = ((Factor(Expression("column", column=name)),) for name in columns)
        products = sorted(dict.fromkeys((*self.products, *bare)), key=len)
        return Specification(self.text, tuple(products))

    def without(self, columns: Collection[str]) -> "Specification":
        """Less every main effect and interaction that any of these columns has a part in."""
        kept = [
            factors
            for factors in self.products
            if all(set(factor.expression.columns).isdisjoint(columns) for factor in factors)
        ]
        return Specification(self.text, tuple(kept))

    def encoding(self, features: Features, weights: Floats | None = None) -> TermEncoding:
        """Learnt from these rows alone. A category's first level is its reference."""
        features = features.named(self.columns)
        plain = as_terms(learn_encoding(features, reference=True, weights=weights))
        known = TermEncoding.of([], plain.columns).reader(features)
        levels = plain.columns.levels

        @cache
        def terms_of(factor: Factor, every_level: bool) -> list[Expression]:
            inner = factor.expression
            if inner.operation == "column" and inner.column in levels:
                own = levels[inner.column]
                own = own if every_level or len(own) == 1 else own[1:]
                return [Expression("level", column=inner.column, level=level) for level in own]
            knots = factor.knots
            if isinstance(knots, int):
                knots = _placed(inner.values(known), knots) if knots else ()
            powers = [Expression("^", (inner, constant(n))) for n in range(2, factor.degree + 1)]
            return [inner, *bends(inner, knots), *powers]

        terms: dict[frozenset[Expression], Expression] = {}
        for factors in self.products:
            blocks = [terms_of(each, not self._has_margin(factors, each)) for each in factors]
            for chosen in combinations(*reversed(blocks)):
                terms.setdefault(frozenset(chosen), product(chosen[::-1]))
                _refuse_too_many(len(terms))
        return TermEncoding.of(list(terms.values()), plain.columns, plain.typical, plain.shares)

    def _has_margin(self, factors: tuple[Factor, ...], left_out: Factor) -> bool:
        """If the model lacks the rest of an interaction, the reference level needs a term too."""
        rest = {factor.expression for factor in factors if factor != left_out}
        return not rest or any(rest == {f.expression for f in other} for other in self.products)


def _placed(values: Floats, count: int) -> tuple[float, ...]:
    known = values[~np.isnan(values)]
    return tuple(default_knots(known, count).tolist()) if known.size else ()


def _refuse_too_many(count: int) -> None:
    if count > MOST_STATED_TERMS:
        raise InputError(
            f"--formula makes more than {MOST_STATED_TERMS:,} terms. Leave out some interactions, "
            "or merge the levels of a category."
        )
