"""A regression's equation as the result has it: terms, tests, contrasts and knots."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bedside.fitted.features import Features
from bedside.fitted.terms import TermEncoding
from bedside.learners.contrasts import Contrast, ContrastCurves, Contrasts, Value
from bedside.learners.equation import Equation
from bedside.learners.term_tests import TermTest, term_tests
from bedside.metrics.estimate import Estimate
from bedside.unrecorded import Extensible, Unrecorded

_MOST_CURVES = 12


@dataclass(frozen=True)
class Term(Extensible):
    """Its particular is the ratio, if the kind has one: `odds_ratio` or `hazard_ratio`."""

    term: str
    coefficient: Estimate
    standard_error: float
    p: float


@dataclass(frozen=True, kw_only=True)
class ModelEquation:
    model: str
    intervals: str | None
    """Where the intervals came from. A penalised fit has none."""
    terms: tuple[Term, ...]
    """Intercepts are first. Coefficients are for one unit of the column."""
    filled_with: dict[str, float]
    """What a number, or the flag of a level, is taken to be where its column is missing."""
    knots: dict[str, tuple[float, ...]]
    tests: tuple[TermTest, ...]
    contrasts: tuple[Contrast, ...]
    reference: dict[str, Value]
    """Each category's reference level, and each number's median."""
    intercepts: Unrecorded[int]
    curves: Unrecorded[tuple[ContrastCurves, ...]]
    """Only if some term bends or interacts."""
    encoding: Unrecorded[TermEncoding]
    weights: Unrecorded[tuple[float, ...]]
    """One for each term of `encoding`."""


@np.errstate(over="ignore")
def model_equation(
    name: str,
    equation: Equation,
    features: Features,
    ratio: str | None,
    gaps: Collection[str] = (),
    strata: Collection[str] = (),
) -> ModelEquation:
    """`gaps` are the columns that had missing values."""
    unknown = np.full(equation.values.size, np.nan)
    se, low, high, p = (
        unknown if values is None else values
        for values in (equation.se, equation.low, equation.high, equation.p)
    )
    key = ratio.replace(" ", "_") if ratio else None
    encoding, first = equation.written, equation.intercepts
    of_strata = {first + at for at in encoding.terms_of(strata)}
    bounds = np.c_[equation.values, low, high]
    terms = [
        Term(
            term,
            Estimate(*row),
            float(se[at]),
            float(p[at]),
            particulars={key: Estimate(*np.exp(row))} if key else {},
        )
        for at, (term, row) in enumerate(zip(equation.terms, bounds, strict=True))
        if at not in of_strata
    ]
    used = [term for at, term in enumerate(encoding.terms, first) if at not in of_strata]
    filled = {
        part.title: encoding.stand_in(part)
        for term in used
        for part in term.parts()
        if part.column in gaps and part.operation != "missing"
    }
    contrasts = Contrasts(equation, features, strata)
    is_straight = all(term.is_leaf for term in encoding.terms)
    return ModelEquation(
        model=name,
        intervals=equation.method,
        terms=tuple(terms),
        filled_with=filled,
        knots={part.operands[0].title: part.knots for part in encoding.parts if part.knots},
        tests=term_tests(equation),
        contrasts=tuple(contrasts.listed(key)),
        reference=contrasts.reference,
        intercepts=first,
        curves=() if is_straight else tuple(islice(contrasts.curves(), _MOST_CURVES)),
        encoding=encoding,
        weights=tuple(equation.values[first:].tolist()),
    )
