"""Logistic regression with a penalty chosen by inner cross-validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Matrix, chain
from bedside.learners.base import Learner
from bedside.learners.bending import Bent, refuse_too_many_for_splines
from bedside.learners.findings import Coefficients
from bedside.preparation.tuning import PATIENCE, held_out_losses, inner_folds, ridge_penalties
from bedside.solvers.ridge import RidgeProblem
from bedside.solvers.standardised import Standardised

if TYPE_CHECKING:
    from bedside.solvers.lasso import LassoProblem

RIDGE = "ridge logistic regression"


class Penalised(Learner):
    """Terms are standardised first. The penalty weighs against the summed log loss, so it is 1 / C
    in scikit-learn's terms. The best of `penalties` is chosen; by default the data set the range.
    """

    _takes_weights = True

    def __init__(
        self, penalties: Sequence[float] | None = None, folds: int = 5, random_state: int = 0
    ) -> None:
        self.penalties = penalties
        self.folds = folds
        self.random_state = random_state

    def _tuned(
        self,
        problem: "RidgeProblem | LassoProblem",
        default: Floats,
        y: Integers,
        groups: Integers | None,
    ) -> Linear:
        given = self.penalties is not None
        penalties = np.sort(np.array(self.penalties, float, ndmin=1))[::-1] if given else default
        if not (penalties.size and np.all(penalties > 0) and np.isfinite(penalties).all()):
            raise ValueError(f"penalties must be numbers above 0, not {self.penalties}.")
        best = len(penalties) // 2
        self._held_out_loss = np.inf
        if len(penalties) > 1 and (folds := inner_folds(y, groups, self.folds, self.random_state)):
            losses = held_out_losses(problem, y, penalties, folds, None if given else PATIENCE)
            best, self._held_out_loss = int(losses.argmin()), float(losses.min())
        self.tuning_["penalty"] = float(penalties[best])
        # The lasso's zeros count: they too were estimated from these rows.
        self.parameters_ = int(np.count_nonzero(problem.X.factor) * y.max())
        return Linear(*problem.in_own_units(problem.solve(penalties[: best + 1])))


class RidgeLogistic(Penalised):
    """Logistic regression with ½ penalty × Σ weight², multinomial beyond two classes.

    >>> model = RidgeLogistic(penalties=[1.0]).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    >>> model.predict_proba([[1.5]]).round(2)
    array([[0.5, 0.5]])
    """

    _takes_sparse = True

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        scaled = Standardised(X)
        linear = self._tuned(RidgeProblem(scaled, y, weights), ridge_penalties(scaled), y, groups)
        return chain(linear, LOGISTIC)


class WideRidge(RidgeLogistic):
    """Ridge logistic regression that also tunes how a wide matrix's columns are scaled."""

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        trials = []
        for scaling, scaled in Standardised(X).scalings():
            linear = self._tuned(
                RidgeProblem(scaled, y, weights), ridge_penalties(scaled), y, groups
            )
            trials.append((self._held_out_loss, {**self.tuning_, "scaling": scaling}, linear))
        _, tuning, linear = min(trials, key=lambda trial: trial[0])
        if len(trials) > 1:
            self.tuning_ = tuning
        return chain(linear, LOGISTIC)


class LassoLogistic(Penalised):
    """Logistic regression with penalty × Σ|weight|, which leaves some terms out."""

    _takes_classes = False
    _takes_sparse = True

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        from bedside.solvers.lasso import LassoProblem

        problem = LassoProblem(Standardised(X), y, weights)
        linear = self._tuned(problem, problem.penalties(20), y, groups)
        self.tuning_["terms kept"] = int(np.count_nonzero(linear.weights))
        return chain(linear, LOGISTIC)


class SplineLogistic(Penalised):
    """Ridge logistic regression on restricted cubic splines of the continuous terms."""

    def __init__(
        self,
        knots: int = 4,
        penalties: Sequence[float] | None = None,
        folds: int = 5,
        random_state: int = 0,
    ) -> None:
        super().__init__(penalties, folds, random_state)
        self.knots = knots

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_for_splines(rows, terms)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        bent = Bent.of(X, self.knots)
        problem = RidgeProblem(bent.scaled, y, weights)
        linear = self._tuned(problem, ridge_penalties(bent.scaled), y, groups)
        self.basis_, values = bent.basis, np.r_[linear.intercept, bent.weights(linear)[:, 0]]
        self.coefficients_ = Coefficients(("(intercept)",), values) if y.max() == 1 else None
        return chain(bent.formula(linear), LOGISTIC)
