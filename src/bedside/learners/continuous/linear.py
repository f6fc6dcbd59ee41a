"""Least squares."""

import math

import numpy as np
from scipy.special import chdtrc, stdtrit

from bedside.arrays import Floats
from bedside.fitted.amounts import ClassicalSpread, WithInterval
from bedside.fitted.formula import Linear
from bedside.learners.continuous.base import AmountLearner
from bedside.learners.continuous.intervals import TAIL, from_residuals, possible_values
from bedside.learners.continuous.penalised import RidgeAmount
from bedside.learners.findings import Coefficients
from bedside.learners.logistic import MOST_TERMS, DesignMatrix
from bedside.learners.training import TrainingRows
from bedside.solvers.sandwich import sandwich

# The classical interval survives mild faults, so it is given up only on strong evidence.
_STRONG_EVIDENCE = 0.001


class LeastSquares(AmountLearner):
    """Linear regression. With `weights` or `groups` its covariance is the sandwich.

    The interval for one patient is the classical one, unless the residuals are clearly not normal
    with one variance, or there are weights or groups. Then it comes from held-out residuals.

    >>> LeastSquares().fit([[0], [1], [2], [3]], [1, 3, 4, 8]).coefficients_.values.round(6)
    array([0.7, 2.2])
    """

    _is_plain = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _learn(self, rows: TrainingRows) -> WithInterval:
        design = DesignMatrix.of(rows.X) if rows.X.shape[1] <= MOST_TERMS else None
        if design is None or design.kept.size >= len(rows):
            return self._ridge_instead(rows)
        matrix, to_own_units = design.matrix, design.to_own_units
        weighted = matrix * rows.weights[:, None]
        inverse = np.asarray(np.linalg.inv(weighted.T @ matrix), np.float64)
        pull = weighted @ inverse
        solution = rows.y @ pull
        residuals = rows.y - matrix @ solution

        self.parameters_ = design.kept.size - 1
        df = len(rows) - design.kept.size
        squares = float(rows.weights @ residuals**2)
        if rows.is_simple_sample:
            covariance, method = inverse * squares / df, "t intervals"
        else:
            covariance = sandwich(inverse, weighted * residuals[:, None], rows.groups)
            method, df = rows.covariance_method, rows.robust_df(design.kept.size)
        covariance = to_own_units @ covariance @ to_own_units.T
        own = to_own_units @ solution
        likelihood = _log_likelihood(squares, len(rows)) if rows.is_simple_sample else math.nan
        self.coefficients_ = Coefficients(("(intercept)",), own, covariance, method, df, likelihood)

        line, possible = Linear(own[1:, None], own[:1]), possible_values(rows.y)
        fitted = rows.y - residuals
        if np.mean(possible(fitted) != fitted) > 0.01:
            self.notes_.append(
                "Least squares predicts values beyond the outcome's range, such as amounts below "
                "0, for some patients. Their intervals stop at the end of the range. "
                "--model auto keeps its predictions inside it."
            )
        leverage = np.minimum(np.sum(pull * matrix, axis=1), 1 - 1e-8)
        if rows.is_simple_sample and _suit_normal_theory(residuals / np.sqrt(1 - leverage), matrix):
            self.tuning_["interval"] = "classical"
            quantile = np.array([stdtrit(df, 1 - TAIL)])
            spread = ClassicalSpread(squares / df, covariance)
            return WithInterval(line, spread, np.zeros(1), quantile, quantile, possible)
        self.tuning_["interval"] = "from held-out residuals"
        return from_residuals(line, self._held_out(rows, matrix), rows, self.random_state)

    def _held_out(self, rows: TrainingRows, matrix: Floats) -> Floats:
        predictions = np.empty(len(rows))
        for train, test in rows.folds(self.random_state):
            weighted = matrix[train].T * rows.weights[train]
            inverse = np.linalg.pinv(weighted @ matrix[train], rcond=1e-12, hermitian=True)
            predictions[test] = matrix[test] @ (inverse @ (weighted @ rows.y[train]))
        return predictions

    def _ridge_instead(self, rows: TrainingRows) -> WithInterval:
        self.notes_.append(
            f"Least squares cannot be fitted to {rows.X.shape[1]:,} terms with these rows, so "
            "ridge regression stands in for it."
        )
        self.method_used_ = "ridge regression"
        ridge = RidgeAmount(random_state=self.random_state)
        ridge.fit(rows.X, rows.y, rows.groups, rows.weights)
        self.coefficients_, self.parameters_ = ridge.coefficients_, ridge.parameters_
        assert isinstance(ridge.formula_, WithInterval)
        return ridge.formula_


def _log_likelihood(squares: float, rows: int) -> float:
    return -rows / 2 * (math.log(2 * math.pi * squares / rows) + 1) if squares else math.inf


def _suit_normal_theory(residuals: Floats, design: Floats) -> bool:
    """By Jarque and Bera's test of normality, and Koenker's of a constant variance."""
    rows, terms = design.shape
    if not residuals.std():
        return True
    z = (residuals - residuals.mean()) / residuals.std()
    shape = rows / 6 * (np.mean(z**3) ** 2 + (np.mean(z**4) - 3) ** 2 / 4)
    excess = z**2 - 1
    products = excess @ design
    explained = products @ np.linalg.solve(design.T @ design, products)
    variance = rows * explained / max(excess @ excess, 1e-300)
    return bool(min(chdtrc(2, shape), chdtrc(max(terms - 1, 1), variance)) > _STRONG_EVIDENCE)
