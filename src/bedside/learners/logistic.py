"""Plain logistic regression, and Firth's for when the data separate the classes."""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.calibrators.sigmoid import matching_intercept
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Matrix, chain
from bedside.learners.base import Learner
from bedside.learners.findings import Coefficients
from bedside.learners.penalised import RIDGE, RidgeLogistic
from bedside.solvers.firth import FirthFit, fit_firth
from bedside.solvers.logistic import (
    LogisticFit,
    fit_logistic,
    independent_columns,
    information,
    losses_and_risks,
)
from bedside.solvers.sandwich import no_less_than, sandwich
from bedside.solvers.standardised import Standardised

MOST_TERMS = 1_000
# With several classes, a penalty too weak to matter except where it keeps estimates finite.
_WEAK_PENALTY = 0.01


@dataclass(frozen=True)
class DesignMatrix:
    """An intercept and the standardised terms that add something to those before them.

    `to_own_units` carries coefficients back to an intercept and a weight for every term.
    """

    matrix: Floats
    kept: Integers
    to_own_units: Floats

    @classmethod
    def of(cls, X: Floats) -> "DesignMatrix":
        scaled = Standardised(X)
        matrix = scaled.with_intercept()
        kept = independent_columns(matrix)
        matrix = matrix if kept.size == matrix.shape[1] else np.asfortranarray(matrix[:, kept])
        return cls(matrix, kept, scaled.to_own_units()[:, kept])


class Logistic(Learner):
    """Maximum likelihood, turning to Firth's method under separation.

    With two classes, `coef_` and `intercept_` are in the terms' own units. `covariance_` and
    `standard_errors_` have the intercept first, and are cluster-robust if `groups` is given.
    With `weights` they are those of R's svyglm. `coefficients_` holds the same in one record.
    Terms that repeat earlier ones are listed in `aliased_`, and with two classes get a weight of 0.
    With as many terms as rows ridge stands in, `notes_` says so, and there are no errors.

    >>> model = Logistic().fit([[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1])
    >>> model.odds_ratios_.round(6)
    array([4.])
    """

    _takes_weights = True
    _is_plain = True

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        self.covariance_: Floats | None = None
        self.coefficients_: Coefficients | None = None
        self.firth_: FirthFit | None = None
        self._most_likely = math.nan
        if X.shape[1] >= min(len(X), MOST_TERMS + 1):
            self.notes_.append(
                f"Plain logistic regression cannot be fitted to {X.shape[1]:,} terms with these "
                "rows, so ridge logistic regression stands in for it."
            )
            ridge = RidgeLogistic().fit(X, y, groups, weights)
            self.parameters_, self.method_used_ = ridge.parameters_, RIDGE
            return ridge.formula_
        design, target = DesignMatrix.of(X), y.astype(float)
        self.aliased_ = np.setdiff1d(np.arange(X.shape[1]), design.kept - 1)
        self.parameters_ = (design.kept.size - 1) * int(y.max())
        if y.max() > 1:
            return RidgeLogistic(penalties=[_WEAK_PENALTY]).fit(X, y, weights=weights).formula_

        counts = np.ones(len(y)) if weights is None else weights
        found = self._maximum_likelihood(design.matrix, target, counts)
        if found is None:
            found = self._firth(design.matrix, target, counts)
        self.coefficients_ = self._coefficients(design, target, found, groups, weights)
        own, self.covariance_ = self.coefficients_.values, np.asarray(self.coefficients_.covariance)
        self.standard_errors_ = np.sqrt(np.maximum(self.covariance_.diagonal(), 0))
        self.intercept_, self.coef_ = own[:1], own[None, 1:]
        return chain(Linear(own[1:, None], own[:1]), LOGISTIC)

    @property
    def odds_ratios_(self) -> Floats:
        return np.exp(self.coef_[0])

    def _maximum_likelihood(self, design: Floats, target: Floats, weights: Floats) -> Floats | None:
        start, rate = np.zeros(design.shape[1]), np.average(target, weights=weights)
        start[0] = np.log(rate / (1 - rate))
        fit = fit_logistic(design, target, weights=weights, start=LogisticFit(start))
        # Under separation too the likelihood has an upper bound, and the search ends at it.
        self._most_likely = -float(losses_and_risks(design @ fit.coefficients, target)[0].sum())
        if not fit.separated:
            again = LogisticFit(fit.coefficients)
            return fit_logistic(design, target, weights=weights, start=again).coefficients
        self.method_used_ = "Firth's logistic regression with a corrected intercept"
        self.notes_.append(
            "Some values of the features occur with only one outcome (separation), so plain "
            "logistic regression has no finite answer. Firth's method was used instead."
        )
        return None

    def _firth(self, design: Floats, target: Floats, weights: Floats) -> Floats:
        self.firth_ = fit_firth(design, target, weights=weights)
        if not self.firth_.converged:
            self.notes_.append(
                "Firth's method did not settle, as the features predict the outcome almost "
                "perfectly. Do not trust its coefficients, and look for a leak."
            )
        return with_matching_intercept(self.firth_.coefficients, design, target, weights)

    def _coefficients(
        self,
        design: DesignMatrix,
        target: Floats,
        found: Floats,
        groups: Integers | None,
        weights: Floats | None,
    ) -> Coefficients:
        counts = 1.0 if weights is None else weights
        risks = losses_and_risks(design.matrix @ found, target)[1]
        if self.firth_:
            curvature, residuals = self.firth_.information, self.firth_.residuals
        else:
            curvature = information(design.matrix, counts * risks * (1 - risks))
            residuals = counts * (target - risks)
        covariance = plain = np.asarray(np.linalg.pinv(curvature, hermitian=True), np.float64)
        method, df, log_likelihood = "Wald intervals", math.inf, self._most_likely
        clusters = groups if groups is not None and groups.max() > 0 else None
        if clusters is not None or weights is not None:
            covariance = sandwich(plain, design.matrix * residuals[:, None], clusters)
            method = f"{'sandwich' if clusters is None else 'cluster-robust'} {method}"
        if weights is not None:
            units = len(target) if clusters is None else int(clusters.max()) + 1
            # A weighted sum of losses is no likelihood: a test of its ratio would be wrong.
            df, log_likelihood = max(units - found.size, 1), math.nan
            method += " for sampling weights"
            if self.firth_:
                # Rows that all have one outcome leave no residuals, and would seem certain.
                covariance = no_less_than(covariance, plain)
        back = design.to_own_units
        return Coefficients(
            ("(intercept)",), back @ found, back @ covariance @ back.T, method, df, log_likelihood
        )


class FirthLogistic(Logistic):
    """Firth's (1993) penalised likelihood, with the intercept then set so that the mean risk is
    the event rate (FLIC: Puhr et al. 2017). The attributes are those of `Logistic`.
    """

    _takes_classes = False

    def _maximum_likelihood(self, design: Floats, target: Floats, weights: Floats) -> None:
        return None


def with_matching_intercept(
    coefficients: Floats, design: Floats, target: Floats, weights: Floats | None
) -> Floats:
    """Firth's penalty draws risks towards ½. A new intercept undoes that (FLIC)."""
    rate = float(np.average(target, weights=weights))
    shift = matching_intercept(design @ coefficients, weights, rate)
    return np.r_[coefficients[0] + shift, coefficients[1:]]
