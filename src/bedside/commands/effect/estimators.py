"""The mean outcome had everyone, or no one, been treated: four ways, each with its influence.

The influence includes that of fitting the two models, so its squares sum to the sandwich variance
of the stacked estimating equations.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from bedside.arrays import Flags, Floats
from bedside.metrics import influence
from bedside.metrics.influence import Linearised
from bedside.solvers.logistic import fit_logistic, independent_columns, information, with_intercept

Means = tuple[Linearised, Linearised]
"""Untreated, then treated."""

_LEAST_CHANCE = 1e-12


@dataclass(frozen=True)
class Regression:
    """Logistic or least squares, fitted on an orthogonal basis so that any units will do."""

    centre: Floats
    basis: Floats
    coefficients: Floats
    is_logistic: bool
    influence: Floats
    """What each row adds to the error of each coefficient."""

    @classmethod
    def of(cls, terms: Floats, y: Floats, is_logistic: bool) -> Self:
        centre = terms.mean(axis=0)
        design = with_intercept(np.where(np.ptp(terms, axis=0) > 0, terms - centre, 0))
        kept = independent_columns(design)
        basis = np.zeros((design.shape[1], kept.size))
        basis[kept] = np.linalg.inv(np.linalg.qr(design[:, kept], mode="r")) * np.sqrt(len(y))
        design = design @ basis
        if is_logistic:
            coefficients = fit_logistic(design, y, tolerance=1e-10).coefficients
            fitted = expit(design @ coefficients)
            inverse = np.linalg.pinv(information(design, fitted * (1 - fitted)), hermitian=True)
        else:
            coefficients = y @ design / len(y)
            fitted, inverse = design @ coefficients, np.eye(kept.size) / len(y)
        return cls(
            centre, basis, coefficients, is_logistic, design * (y - fitted)[:, None] @ inverse
        )

    def predict(self, terms: Floats) -> tuple[Floats, Floats]:
        """Each row's mean, and its gradient in the coefficients."""
        design = with_intercept(terms - self.centre) @ self.basis
        linear = design @ self.coefficients
        if not self.is_logistic:
            return linear, design
        return expit(linear), design * (expit(linear) * expit(-linear))[:, None]


@dataclass(frozen=True)
class Estimated:
    means: dict[str, Means]
    propensity: Floats


def estimate(
    y: Floats,
    treated: Flags,
    terms: Floats,
    outcome_terms: tuple[Floats, Floats],
    is_binary: bool,
) -> Estimated:
    """`terms` predict the treatment. `outcome_terms` are of every row untreated, then treated."""
    choice = Regression.of(terms, treated.astype(float), True)
    observed = np.where(treated[:, None], outcome_terms[1], outcome_terms[0])
    outcome = Regression.of(observed, y, is_binary)
    propensity, slope = choice.predict(terms)
    propensity = propensity.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)

    def of_arm(member: Flags, chance: Floats, rise: Floats, own: Floats) -> dict[str, Linearised]:
        weights = member / chance
        predicted, gradient = outcome.predict(own)

        def from_weights(residuals: Floats) -> Floats:
            return choice.influence @ (-(weights * residuals / chance) @ rise)

        standardised = influence.mean(predicted)
        weighted = influence.mean(y, weights)
        robust = influence.mean(predicted + weights * (y - predicted))
        from_both = from_weights(y - predicted) + outcome.influence @ ((1 - weights) @ gradient)
        return {
            "crude": influence.mean(y, member.astype(float)),
            "standardised": _plus(standardised, outcome.influence @ gradient.mean(axis=0)),
            "weighted": _plus(weighted, from_weights(y - weighted.value) / weights.sum()),
            "doubly_robust": _plus(robust, from_both / len(y)),
        }

    without = of_arm(~treated, 1 - propensity, -slope, outcome_terms[0])
    given = of_arm(treated, propensity, slope, outcome_terms[1])
    return Estimated({name: (without[name], given[name]) for name in given}, propensity)


def _plus(estimate: Linearised, more: Floats) -> Linearised:
    return Linearised(estimate.value, estimate.influence + more)
