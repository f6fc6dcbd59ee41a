"""A model's logistic equation, and how sure its coefficients are."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from bedside.arrays import Floats, Integers
from bedside.fitted.encoding import Encoding
from bedside.fitted.features import Features
from bedside.fitted.formula import Linear
from bedside.fitted.terms import TermEncoding, as_terms
from bedside.learners.logistic import DesignMatrix, Logistic, with_matching_intercept
from bedside.learners.refilling import Refilling, Shifted
from bedside.learners.reweighting import Reweighting
from bedside.learners.rubin import RubinsRules
from bedside.parallel import seeded_map
from bedside.solvers.firth import fit_firth, profile
from bedside.solvers.logistic import LogisticFit, fit_logistic
from bedside.solvers.weights import as_evidence
from bedside.splits import bootstrap_split

REPLICATES = 200
IMPUTED_AS_KNOWN = ", which take the imputed values as known and so are a little narrow"
_NEAR_ENOUGH = 0.01
# Steps × rows × terms², for each replicate of a fit under separation.
_MOST_FIRTH_WORK = 1e9
# Profiling costs about rows × terms³. Past this, Wald's intervals are given.
_MOST_PROFILE_WORK = 3e7


@dataclass(frozen=True)
class Equation:
    """Log-odds in the columns' own units, the intercept first. `features` names each term's column.

    A term that repeats others has the value 0 and NaN for the rest. `method` says where the
    intervals came from; a penalised fit has none.
    """

    terms: tuple[str, ...]
    features: tuple[str | None, ...]
    values: Floats
    encoding: Encoding
    """What makes the terms. It has a spline's curved ones, which the model's own may lack."""
    se: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    p: Floats | None = None
    method: str | None = None
    covariance: Floats | None = None
    """Of `values`. Tests of several terms, and ratios over a range, follow from it alone."""
    df: float = math.inf
    """Of Student's t, and of the denominator of F."""
    pooled: RubinsRules | None = None
    """After multiple imputation, what gives each test its own degrees of freedom."""

    @property
    def intercepts(self) -> int:
        return self.features.count(None)

    @cached_property
    def written(self) -> TermEncoding:
        return as_terms(self.encoding)


def equation_of(linear: Linear, encoding: Encoding) -> Equation:
    names = encoding.columns.all_names
    return Equation(
        ("(intercept)", *encoding.term_names()),
        (None, *(names[owner] for owner in encoding.owners.tolist())),
        np.r_[linear.intercept, linear.weights[:, 0]],
        encoding,
    )


def with_intervals(
    equation: Equation,
    learner: Logistic,
    encoding: Encoding,
    features: Features,
    y: Integers,
    groups: Integers | None,
    seed: int,
    weights: Floats | None = None,
) -> tuple[Equation, Floats]:
    """The equation with its uncertainty, and the covariance behind each patient's interval."""
    assert learner.coefficients_ is not None
    if weights is not None:
        rows = np.flatnonzero(weights)
        features, y, weights = features.take(rows), y[rows], as_evidence(weights, y)[rows]
        groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    terms = encoding.with_gaps(features)
    covariance = np.asarray(learner.covariance_)
    method, df = str(learner.coefficients_.method), learner.coefficients_.df
    has_gaps = bool(np.isnan(terms).any())
    steps = learner.firth_.steps if learner.firth_ else 0
    if has_gaps and steps * terms.size * terms.shape[1] > _MOST_FIRTH_WORK:
        method += ", too narrow as they ignore the imputation, which was too slow to repeat"
    elif has_gaps:
        log_odds = encoding.filled(terms) @ equation.values[1:] + equation.values[0]
        separated = learner.firth_ is not None
        quick = None if separated else Reweighting.of(encoding.filled(terms), y, features, weights)
        refilling = Refilling(encoding, terms)
        # The intercept's column is the first that is kept, and never changes.
        gaps = quick and refilling.gaps[:, np.maximum(quick.design.kept - 1, 0)]
        work = _Resampling(
            separated, log_odds, encoding, terms, refilling, gaps, y, groups, weights, quick
        )
        found = seeded_map(_replicate, work, range(REPLICATES), seed=seed, label="Intervals")
        covariance = _covariance(np.array([row for row in found if row is not None]))
        method = (
            f"Wald intervals from {REPLICATES} bootstrap samples of "
            f"{'rows' if groups is None else 'patients'}, each imputed afresh"
        )
    elif np.isnan(features.values).any():
        method += IMPUTED_AS_KNOWN
    se = np.sqrt(np.maximum(covariance.diagonal()[: len(equation.terms)], 0))
    se[learner.aliased_ + 1] = np.nan
    se[se == 0] = np.nan
    reach = ndtri(0.975) if np.isinf(df) else stdtrit(df, 0.975)
    low, high = equation.values + np.outer([-1, 1], reach * se)
    statistics = -np.abs(equation.values) / se
    p = 2 * (ndtr(statistics) if np.isinf(df) else stdtr(df, statistics))
    affordable = len(y) * len(se) ** 3 <= _MOST_PROFILE_WORK
    if learner.firth_ and groups is None and weights is None and not has_gaps and affordable:
        # Wald's intervals mislead most just where Firth's method is needed.
        design, target = DesignMatrix.of(terms), y.astype(float)
        fit = fit_firth(design.matrix, target)
        for place, term in enumerate(design.kept[1:], 1):
            *bounds, p[term] = profile(design.matrix, target, fit, place)
            low[term], high[term] = np.multiply(bounds, design.to_own_units[term, place])
        method = "penalised profile-likelihood intervals (Wald's for the intercept)"
    own = covariance[: se.size, : se.size]
    equation = replace(equation, se=se, low=low, high=high, p=p, method=method)
    return replace(equation, covariance=own, df=df), covariance


@dataclass(frozen=True)
class _Resampling:
    separated: bool
    log_odds: Floats
    encoding: Encoding
    terms: Floats
    refilling: Refilling
    gaps: Any
    """A sparse matrix with the columns of the design of `quick`."""
    y: Integers
    groups: Integers | None
    weights: Floats | None
    quick: Reweighting | None


def _replicate(work: _Resampling, _: int, rng: np.random.Generator) -> Floats | None:
    """One bootstrap fit: its intercept, its weights, and what its own filling of a gap adds."""
    rows = bootstrap_split(len(work.y), rng, work.groups).train
    if np.ptp(work.y[rows]) == 0:
        return None
    counts = np.bincount(rows, minlength=len(work.y)).astype(float)
    fill = work.refilling.fills(counts if work.weights is None else counts * work.weights)
    design, found = _reweighted(work, counts, fill) or _afresh(work, rows, fill)
    own = design.to_own_units @ found
    shifts = own[1:] * (fill - work.encoding.fill)
    own[np.setdiff1d(np.arange(own.size), design.kept)] = np.nan
    return np.r_[own, shifts]


def _reweighted(
    work: _Resampling, counts: Floats, fill: Floats
) -> tuple[DesignMatrix, Floats] | None:
    if work.quick is None:
        return None
    design = work.quick.design
    change = np.r_[0, fill - work.encoding.fill][design.kept]
    change *= design.to_own_units[design.kept].diagonal()
    found = work.quick.coefficients(counts, Shifted(design.matrix, work.gaps, change))
    return None if found is None else (design, found)


def _afresh(work: _Resampling, rows: Integers, fill: Floats) -> tuple[DesignMatrix, Floats]:
    terms, target = work.terms[rows], work.y[rows].astype(float)
    design = DesignMatrix.of(np.where(np.isnan(terms), fill, terms))
    matrix = design.matrix
    # From the fit to all the rows, a few steps come as near as a standard error needs.
    start = np.linalg.solve(matrix.T @ matrix, work.log_odds[rows] @ matrix).astype(np.float64)
    weights = np.ones(rows.size) if work.weights is None else work.weights[rows]
    if not work.separated:
        plain = fit_logistic(matrix, target, weights=weights, start=LogisticFit(start))
        if not plain.separated:
            return design, plain.coefficients
    firth = fit_firth(matrix, target, weights=weights, start=start, tolerance=_NEAR_ENOUGH)
    return design, with_matching_intercept(firth.coefficients, matrix, target, weights)


def _covariance(replicates: Floats) -> Floats:
    """A term that a sample could not estimate counts only in the samples that could."""
    known = ~np.isnan(replicates)
    counts = known.sum(axis=0)
    means = np.nansum(replicates, axis=0) / np.maximum(counts, 1)
    deviations = np.where(known, replicates - means, 0) / np.sqrt(np.maximum(counts - 1, 1))
    return deviations.T @ deviations
