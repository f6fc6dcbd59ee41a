"""Plain logistic regression, and Firth's for when the data separate the classes."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.calibrators.sigmoid import matching_intercept
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Matrix, chain
from bedside.learners.base import Learner
from bedside.learners.penalised import RidgeLogistic
from bedside.solvers.firth import FirthFit, fit_firth
from bedside.solvers.logistic import (
    LogisticFit,
    fit_logistic,
    independent_columns,
    information,
    losses_and_risks,
    with_intercept,
)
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
        matrix = with_intercept(scaled.columns())
        kept = independent_columns(matrix)
        return cls(np.asfortranarray(matrix[:, kept]), kept, scaled.to_own_units()[:, kept])


class Logistic(Learner):
    """Maximum likelihood, turning to Firth's method under separation.

    With two classes, `coef_` and `intercept_` are in the terms' own units. `covariance_` and
    `standard_errors_` have the intercept first, and are cluster-robust if `groups` is given.
    Terms that repeat earlier ones are listed in `aliased_` and get a weight of 0. With as many
    terms as rows there is no such fit: ridge stands in, `notes_` says so, and there are no errors.

    >>> model = Logistic().fit([[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1])
    >>> model.odds_ratios_.round(6)
    array([4.])
    """

    def _learn(self, X: Matrix, y: Integers, groups: Integers | None) -> Formula:
        self.covariance_: Floats | None = None
        self.firth_: FirthFit | None = None
        if X.shape[1] >= min(len(X), MOST_TERMS + 1):
            self.notes_.append(
                f"Plain logistic regression cannot be fitted to {X.shape[1]:,} terms with these "
                "rows, so ridge logistic regression stands in for it."
            )
            return RidgeLogistic().fit(X, y, groups).formula_
        if y.max() > 1:
            return RidgeLogistic(penalties=[_WEAK_PENALTY]).fit(X, y).formula_

        design, target = DesignMatrix.of(X), y.astype(float)
        coefficients = self._maximum_likelihood(design.matrix, target)
        if coefficients is None:
            self.firth_ = fit_firth(design.matrix, target)
            if not self.firth_.converged:
                self.notes_.append(
                    "Firth's method did not settle, as the features predict the outcome almost "
                    "perfectly. Do not trust its coefficients, and look for a leak."
                )
            curvature, residuals = self.firth_.information, self.firth_.residuals
            # Firth's penalty draws risks towards ½. A new intercept undoes that (FLIC).
            coefficients = self.firth_.coefficients.copy()
            coefficients[0] += matching_intercept(design.matrix @ coefficients, None, target.mean())
        else:
            risks = losses_and_risks(design.matrix @ coefficients, target)[1]
            curvature, residuals = information(design.matrix, risks * (1 - risks)), target - risks
        covariance = np.asarray(np.linalg.pinv(curvature, hermitian=True), np.float64)
        if groups is not None and groups.max() > 0:
            covariance = _cluster_robust(covariance, design.matrix * residuals[:, None], groups)

        own = design.to_own_units @ coefficients
        self.covariance_ = design.to_own_units @ covariance @ design.to_own_units.T
        self.standard_errors_ = np.sqrt(np.maximum(self.covariance_.diagonal(), 0))
        self.intercept_, self.coef_ = own[:1], own[None, 1:]
        self.aliased_ = np.setdiff1d(np.arange(X.shape[1]), design.kept - 1)
        return chain(Linear(own[1:, None], own[:1]), LOGISTIC)

    @property
    def odds_ratios_(self) -> Floats:
        return np.exp(self.coef_[0])

    def _maximum_likelihood(self, design: Floats, target: Floats) -> Floats | None:
        start = np.zeros(design.shape[1])
        start[0] = np.log(target.mean() / (1 - target.mean()))
        fit = fit_logistic(design, target, start=LogisticFit(start))
        if not fit.separated:
            return fit_logistic(design, target, start=LogisticFit(fit.coefficients)).coefficients
        self.notes_.append(
            "Some values of the features occur with only one outcome (separation), so plain "
            "logistic regression has no finite answer. Firth's method was used instead."
        )
        return None


class FirthLogistic(Logistic):
    """Firth's (1993) penalised likelihood, with the intercept then set so that the mean risk is
    the event rate (FLIC: Puhr et al. 2017). The attributes are those of `Logistic`.
    """

    _takes_classes = False

    def _maximum_likelihood(self, design: Floats, target: Floats) -> None:
        return None


def _cluster_robust(covariance: Floats, scores: Floats, groups: Integers) -> Floats:
    sums = np.array([np.bincount(groups, column) for column in scores.T])
    clusters = sums.shape[1]
    return covariance @ (sums @ sums.T) @ covariance * clusters / (clusters - 1)
