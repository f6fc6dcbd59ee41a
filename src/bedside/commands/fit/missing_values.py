"""What was imputed, and what the gaps cost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from bedside.commands.fit.equation import ModelEquation
from bedside.errors import counted, listing
from bedside.fitted.features import Features
from bedside.learners.findings import Fitted
from bedside.learners.imputation import ENOUGH_TO_PREDICT
from bedside.outcomes.design import Design
from bedside.preparation.chained_equations import Completions
from bedside.unrecorded import Unrecorded

_QUARTILES = [0.25, 0.5, 0.75]
# Another seed should move a coefficient by no more than this share of its standard error.
_STEADY = 0.1
_MUCH_MISSING = 0.5


@dataclass(frozen=True)
class ImputedColumn:
    """A number has its quartiles. A category, or a number with two values, has one's share."""

    missing: int
    level: str | None
    observed: tuple[float, ...]
    imputed: tuple[float, ...]


@dataclass(frozen=True)
class PooledTerm:
    term: str
    missing_information: float
    df: float
    within_variance: float
    between_variance: float
    simulation_error: float
    """As a share of the standard error."""


@dataclass(frozen=True)
class ImputationSummary:
    completions: int
    column: str | None
    """What numbers the completions, if they came with the file."""
    incomplete_rows: int
    columns: dict[str, ImputedColumn]
    terms: tuple[PooledTerm, ...]
    """Those of `equation`, if it has intervals."""
    fits_averaged: int
    """Into the saved model."""
    in_each_fold: Unrecorded[int]


def imputation_summary(
    design: Design, finals: Mapping[str, Fitted], chosen: str, equation: ModelEquation | None
) -> ImputationSummary | None:
    if (completions := finals[chosen].completions) is None or not completions.drawn.size:
        return None
    gaps = np.isnan(completions.features.values)
    return ImputationSummary(
        len(completions),
        design.stack_column,
        int(gaps.any(axis=1).sum()),
        dict(_columns(completions)),
        tuple(_terms(finals[equation.model])) if equation else (),
        finals[chosen].fits_pooled,
        min(len(completions), ENOUGH_TO_PREDICT),
    )


def _columns(completions: Completions) -> Iterator[tuple[str, ImputedColumn]]:
    features = completions.features
    gaps = np.isnan(features.values)
    owners = np.nonzero(gaps)[1]
    for at in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
        name, known = features.names[at], features.values[~gaps[:, at], at]
        both = known, completions.drawn[:, owners == at]
        values, counts = np.unique(known, return_counts=True)
        if name in features.levels or values.size <= 2:
            value = values[counts.argmax()]
            level = features.levels[name][int(value)] if name in features.levels else f"{value:g}"
            observed, imputed = ([float(np.mean(each == value))] for each in both)
        else:
            level = None
            observed, imputed = (np.quantile(each, _QUARTILES).tolist() for each in both)
        yield name, ImputedColumn(both[1].shape[1], level, tuple(observed), tuple(imputed))


def _terms(fitted: Fitted) -> Iterator[PooledTerm]:
    equation = fitted.equation
    if equation is None or (rules := equation.pooled) is None or equation.se is None:
        return
    rows = np.c_[
        rules.missing_information,
        rules.df,
        rules.within.diagonal(),
        rules.between.diagonal(),
        rules.simulation_error / equation.se,
    ]
    for term, row in zip(equation.terms, rows, strict=True):
        if np.isfinite(row).all():
            yield PooledTerm(term, *row.tolist())


def imputation_warnings(design: Design, found: ImputationSummary | None) -> Iterator[str]:
    if found is None:
        return
    worst = max(found.terms, key=lambda term: term.simulation_error, default=None)
    if worst and worst.simulation_error > 1.5 * _STEADY:
        enough = 10 * np.ceil(found.completions * (worst.simulation_error / _STEADY) ** 2 / 10)
        remedy = "Make" if found.column else "Pass --imputations"
        yield (
            f"{counted(found.completions, 'completion')} are few for these gaps: another set would "
            f"move the coefficient of {listing([worst.term])} by about "
            f"{worst.simulation_error:.0%} of its standard error. {remedy} {enough:.0f}."
        )
    rows = len(design.sample) - design.test_rows
    if thin := [n for n, each in found.columns.items() if each.missing > _MUCH_MISSING * rows]:
        yield (
            f"Over half the values are missing in {listing(thin)}. What is said of such a column "
            "rests largely on the assumption that they are missing at random."
        )
    if found.column is None:
        yield from _beyond_the_equations(design, design.sample.features, found)


def _beyond_the_equations(
    design: Design, features: Features, found: ImputationSummary
) -> Iterator[str]:
    stated = next(iter(design.candidates.requested.values())).specification
    crossed = {
        name
        for factors in (stated.products if stated else ())
        for factor in factors
        for name in factor.expression.columns
        if len(factors) > 1 or factor.knots or factor.degree > 1
    }
    shares = {name: each.missing / len(features) for name, each in found.columns.items()}
    if weakened := [name for name in shares if name in crossed and shares[name] > 0.1]:
        yield (
            f"The formula bends or crosses {listing(weakened)}, where over a tenth of the values "
            "were imputed by equations without such terms. This draws those curves and "
            "interactions towards none."
        )
