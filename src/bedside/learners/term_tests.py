"""Wald's tests of several terms at once: a whole predictor, its curve, or an interaction."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from bedside.fitted.expressions import Expression
from bedside.learners.equation import Equation

_SINGULAR = 1e-13


@dataclass(frozen=True)
class TermTest:
    """`statistic` is χ², or F if there is a `denominator_df`."""

    term: str
    df: int
    statistic: float
    p: float
    denominator_df: float | None = None


def term_tests(equation: Equation) -> tuple[TermTest, ...]:
    """The rows of anova() in R's rms. A predictor's test includes its interactions."""
    if equation.covariance is None:
        return ()
    chunks = _chunks(equation.written.terms)
    return tuple(test for chunk in chunks if (test := wald_test(equation, *chunk)).df)


def columns_test(equation: Equation, columns: Collection[str]) -> TermTest:
    """Of every term that any of these columns has a part in."""
    terms = enumerate(equation.written.terms)
    places = [at for at, term in terms if not set(term.columns).isdisjoint(columns)]
    return wald_test(equation, ", ".join(columns), places)


def wald_test(equation: Equation, name: str, places: Sequence[int]) -> TermTest:
    """`places` count from the first term after the intercepts. What has no estimate is left out."""
    assert equation.covariance is not None and equation.se is not None
    kept = np.array(places, dtype=np.int64) + equation.intercepts
    kept = kept[np.isfinite(equation.se[kept])]
    covariance, df = equation.covariance[np.ix_(kept, kept)], kept.size
    if equation.pooled and df:
        statistic, denominator, p = equation.pooled.test(kept)
        return TermTest(name, df, statistic, p, denominator)
    errors = np.sqrt(covariance.diagonal())
    sizes, directions = np.linalg.eigh(covariance / np.outer(errors, errors))
    statistic = math.nan
    # With fewer patients than terms, a cluster-robust covariance cannot test them all at once.
    if df and sizes[0] > _SINGULAR * sizes[-1]:
        statistic = float(np.sum((equation.values[kept] / errors @ directions) ** 2 / sizes))
    if math.isinf(equation.df) or not df:
        return TermTest(name, df, statistic, float(chdtrc(df, statistic)))
    p = float(fdtrc(df, equation.df, statistic / df))
    return TermTest(name, df, statistic / df, p, equation.df)


def _chunks(terms: Sequence[Expression]) -> Iterator[tuple[str, list[int]]]:
    curves = _curved_factors(terms)
    curved = [{c for f in term.factors if f in curves for c in f.columns} for term in terms]
    joint = [len({factor.columns for factor in term.factors}) > 1 for term in terms]
    every = range(len(terms))
    for column in dict.fromkeys(name for term in terms for name in term.columns):
        own = [at for at in every if column in terms[at].columns]
        yield column, own
        yield f"{column} (nonlinear)", [at for at in own if column in curved[at]]
        yield f"{column} (interactions)", [at for at in own if joint[at]]
    interactions: dict[frozenset[str], list[int]] = {}
    for at in filter(joint.__getitem__, every):
        interactions.setdefault(frozenset(terms[at].columns), []).append(at)
    for own in interactions.values():
        name = ":".join(terms[own[0]].columns)
        yield name, own
        yield f"{name} (nonlinear)", [at for at in own if curved[at]]
    yield "(all nonlinear)", [at for at in every if curved[at]]
    yield "(all interactions)", [at for at in every if joint[at]]
    yield "(all terms)", list(every)


def _curved_factors(terms: Sequence[Expression]) -> set[Expression]:
    """Those that bend a line which is in the model too. So log(crp), alone, is a line."""
    factors = {factor for term in terms for factor in term.factors}
    lines = {factor.columns for factor in factors if factor.operation == "column"}
    return {
        factor
        for factor in factors
        if factor.operation == "spline"
        or (factor.operation == "^" and factor.operands[0] in factors)
        or (not factor.is_leaf and factor.columns in lines)
    }
