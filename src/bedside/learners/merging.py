"""One formula from those that a learner made of each completion of the same rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.amounts import Bounded, ClassicalSpread, MeanAmount, WithInterval
from bedside.fitted.formula import Chain, Formula, Linear, Link, Mean, SplineBasis
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.hazards import BaselineHazard, ProportionalHazards


def is_regression(formula: Formula) -> bool:
    """Whether it is one equation in the terms, so that several can be averaged term by term."""
    match formula:
        case Linear() | Chain((Linear(),) | (Linear(), Link() | Bounded() | CumulativeLogit())):
            return True
        case Chain((SplineBasis(), *rest)):
            return is_regression(Chain(tuple(rest)))
        case WithInterval():
            return is_regression(formula.mean)
        case ProportionalHazards():
            return all(map(is_regression, formula.scores))
    return False


def merged(formulas: Sequence[Any], covariance: Floats | None = None) -> Formula:
    """Regressions share their mean coefficients. Any other models give their mean prediction.

    `covariance` is that of the pooled coefficients.
    """
    first = formulas[0]
    if isinstance(first, WithInterval):
        means = [each.mean for each in formulas]
        mean = _mean_equation(means) if _are_alike(means) else MeanAmount(tuple(means))
        spreads = [each.spread for each in formulas]
        if covariance is None or not all(isinstance(each, ClassicalSpread) for each in spreads):
            # Fitted spreads have knots of their own, and each is valid: the first one serves.
            fitted = (each for each in formulas if not isinstance(each.spread, ClassicalSpread))
            return replace(next(fitted, first), mean=mean)
        variance = float(np.mean([each.variance for each in spreads]))
        return replace(first, mean=mean, spread=ClassicalSpread(variance, covariance))
    if _are_alike(formulas):
        return _mean_equation(formulas)
    return Mean(tuple(formulas), np.full(len(formulas), 1 / len(formulas)))


def _are_alike(formulas: Sequence[Any]) -> bool:
    def shape(formula: Formula) -> object:
        if isinstance(formula, ProportionalHazards):
            return formula.patterns.tolist(), list(map(shape, formula.scores))
        if isinstance(formula, SplineBasis):
            return formula.columns.tolist(), [own.tolist() for own in formula.knots]
        return list(map(shape, formula.steps)) if isinstance(formula, Chain) else type(formula)

    return all(is_regression(each) and shape(each) == shape(formulas[0]) for each in formulas)


def _mean_equation(formulas: Sequence[Any]) -> Formula:
    def mean(name: str) -> Floats:
        return np.asarray(np.mean([getattr(each, name) for each in formulas], axis=0))

    def across(name: str) -> Any:
        return zip(*(getattr(each, name) for each in formulas), strict=True)

    match first := formulas[0]:
        case Linear():
            return Linear(mean("weights"), mean("intercept"))
        case CumulativeLogit():
            return replace(first, intercepts=mean("intercepts"))
        case Chain():
            return Chain(tuple(map(_mean_equation, across("steps"))))
        case ProportionalHazards():
            scores = tuple(map(_mean_equation, across("scores")))
            baselines = tuple(map(_mean_hazard, across("baselines")))
            return replace(first, scores=scores, baselines=baselines, covariance=None)
    assert isinstance(first, Link | Bounded | SplineBasis)
    return first


def _mean_hazard(baselines: Sequence[BaselineHazard]) -> BaselineHazard:
    """Their times differ only where a patient's stratum was imputed."""
    times = np.unique(np.concatenate([each.times for each in baselines]))
    jumps = np.zeros((times.size, baselines[0].jumps.shape[1]))
    for each in baselines:
        jumps[times.searchsorted(each.times)] += each.jumps / len(baselines)
    follow_up = min(each.follow_up for each in baselines)
    return replace(baselines[0], times=times, jumps=jumps, follow_up=follow_up)
