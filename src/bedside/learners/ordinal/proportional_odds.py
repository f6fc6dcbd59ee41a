"""Proportional odds regression: logit Pr(level ≥ k) = intercept of k + Σ coefficient × term."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.fitted.formula import Formula, Linear, chain
from bedside.fitted.grades import CumulativeLogit
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.bending import Bent, refuse_too_many_for_splines
from bedside.learners.findings import Coefficients
from bedside.learners.logistic import MOST_TERMS, DesignMatrix
from bedside.learners.ordinal.base import GradeLearner, Levels
from bedside.learners.training import TrainingRows
from bedside.preparation.tuning import PATIENCE, ridge_penalties
from bedside.solvers.ordinal import OrdinalFit, best_ordinal
from bedside.solvers.sandwich import sandwich
from bedside.solvers.standardised import Standardised

RIDGE_ODDS = "ridge proportional odds regression"
# Under separation: a penalty that matters little, except where it keeps estimates finite.
_WEAK_PENALTY = 0.1


class ProportionalOdds(GradeLearner):
    """Maximum likelihood, with the signs of R's rms: a positive coefficient means a higher level.

    With `weights` or `groups` the covariance is the sandwich.

    >>> model = ProportionalOdds().fit([[0]] * 4 + [[1]] * 4, [0, 0, 1, 2, 0, 1, 2, 2])
    >>> np.exp(model.coefficients_.values[-1]).round(3)
    np.float64(3.0)
    """

    _is_plain = True

    def __init__(self, levels: Levels = None, random_state: int = 0) -> None:
        self.levels = levels
        self.random_state = random_state

    def _learn(self, rows: TrainingRows) -> Formula:
        if rows.X.shape[1] >= min(len(rows) - 1, MOST_TERMS + 1):
            reason = f"cannot be fitted to {rows.X.shape[1]:,} terms with these rows"
            return self._ridge_instead(rows, None, reason)
        design = DesignMatrix.of(rows.X)
        problem = self._problem(design.matrix[:, 1:], rows.y, rows.weights, 0.0)
        descent = best_ordinal(problem, tolerance=1e-13)
        # At a true optimum the last step moves nothing. Under separation it still moves some score.
        if np.abs(problem.design @ problem.split(descent.step)[0]).max() > 0.01:
            reason = "has no finite answer, as some values of the features occur only at one end "
            return self._ridge_instead(rows, [_WEAK_PENALTY], reason + "of the scale (separation)")
        found = descent.last.parameters + descent.step
        information = problem.derivatives(found)[1]
        covariance = np.asarray(np.linalg.pinv(information, hermitian=True), np.float64)
        df, likelihood = math.inf, -problem.loss(found)
        if not rows.is_simple_sample:
            covariance = sandwich(
                covariance, problem.row_gradients(found)[: len(rows)], rows.groups
            )
            df, likelihood = rows.robust_df(found.size), math.nan

        cuts, self.parameters_ = self.classes_.size - 1, design.kept.size - 1
        shift, scaling = design.to_own_units[0, 1:], design.to_own_units[1:, 1:]
        to_own_units = np.block(
            [[np.tile(shift, (cuts, 1)), -np.eye(cuts)], [scaling, np.zeros((len(scaling), cuts))]]
        )
        own = to_own_units @ found
        covariance = to_own_units @ covariance @ to_own_units.T
        self.coefficients_ = Coefficients(
            self._cut_names, own, covariance, rows.covariance_method, df, likelihood
        )
        return chain(Linear(own[cuts:, None], np.zeros(1)), CumulativeLogit(own[:cuts]))

    def _ridge_instead(
        self, rows: TrainingRows, penalties: Sequence[float] | None, reason: str
    ) -> Formula:
        self.notes_.append(
            f"Plain proportional odds regression {reason}, so a ridge penalty was added. "
            "Its coefficients have no intervals."
        )
        self.method_used_ = RIDGE_ODDS
        ridge = RidgeOdds(self.levels, penalties, self.random_state)
        ridge.fit(rows.X, rows.y, rows.groups, rows.weights)
        self.coefficients_, self.parameters_ = ridge.coefficients_, ridge.parameters_
        return ridge.formula_


class RidgeOdds(GradeLearner):
    """Proportional odds with ½ penalty × Σ weight², on standardised terms.

    The best of `penalties` is chosen by inner cross-validation; by default the data set the range.
    """

    _takes_sparse = True

    def __init__(
        self,
        levels: Levels = None,
        penalties: Sequence[float] | None = None,
        random_state: int = 0,
    ) -> None:
        self.levels = levels
        self.penalties = penalties
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        if min(rows, terms) > MOST_TERMS:
            raise InputError(
                f"A model of ordered levels needs at most {MOST_TERMS:,} rows or at most as many "
                f"terms, not {rows:,} rows by {terms:,} terms. Choose columns with --features, or "
                "pass --kind multiclass."
            )
        refuse_too_many_cells(rows, min(rows, terms))

    def _learn(self, rows: TrainingRows) -> Formula:
        score, cuts = self._tuned(Standardised(rows.X), rows)
        values = np.r_[cuts.intercepts, score.weights[:, 0]]
        self.coefficients_ = Coefficients(self._cut_names, values)
        return chain(score, cuts)

    def _tuned(self, scaled: Standardised, rows: TrainingRows) -> tuple[Linear, CumulativeLogit]:
        penalties = ridge_penalties(scaled)
        if self.penalties is not None:
            penalties = np.sort(np.array(self.penalties, float, ndmin=1))[::-1]
            if not (penalties.size and np.all(penalties > 0) and np.isfinite(penalties).all()):
                raise ValueError(f"penalties must be numbers above 0, not {self.penalties}.")
        design, restored = scaled.compact()
        penalty = (
            self._best_penalty(design, rows, penalties) if penalties.size > 1 else penalties[0]
        )
        self.tuning_, self.parameters_ = {"penalty": float(penalty)}, scaled.shape[1]
        problem = self._problem(design, rows.y, rows.weights, penalty)
        descent = best_ordinal(problem)
        slopes, cuts = problem.split(descent.last.parameters + descent.step)
        weights, shift = scaled.in_own_units(restored(slopes[:, None]), np.zeros(1))
        return Linear(weights, np.zeros(1)), CumulativeLogit(shift - cuts)

    def _best_penalty(self, design: Floats, rows: TrainingRows, penalties: Floats) -> float:
        """Down the falling penalties, each fold's fit starting from its last."""
        folds = rows.folds(self.random_state)
        problems = [self._problem(design[t], rows.y[t], rows.weights[t], 0.0) for t, _ in folds]
        starts: list[Floats | None] = [None] * len(folds)
        losses: list[float] = []
        for penalty in penalties:
            risks = np.empty((len(rows), self.classes_.size))
            for place, (problem, (_, test)) in enumerate(zip(problems, folds, strict=True)):
                descent = best_ordinal(replace(problem, penalty=penalty), starts[place], 1e-6)
                starts[place] = found = descent.last.parameters
                risks[test] = OrdinalFit(*problem.split(found)).probabilities(design[test])
            own = risks[np.arange(len(rows)), rows.y.astype(np.int64)]
            losses.append(-float(rows.weights @ np.log(np.maximum(own, 1e-15))))
            if self.penalties is None and min(losses[-PATIENCE:]) > 1.002 * min(losses):
                break
        return float(penalties[np.argmin(losses)])


class SplineOdds(RidgeOdds):
    """Ridge proportional odds on restricted cubic splines of the continuous terms."""

    _takes_sparse = False

    def __init__(
        self,
        levels: Levels = None,
        knots: int = 4,
        penalties: Sequence[float] | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(levels, penalties, random_state)
        self.knots = knots

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_for_splines(rows, terms)
        super().check_size(rows, terms)

    def _learn(self, rows: TrainingRows) -> Formula:
        bent = Bent.of(rows.X, self.knots)
        score, cuts = self._tuned(bent.scaled, rows)
        values = np.r_[cuts.intercepts, bent.weights(score)[:, 0]]
        self.basis_, self.coefficients_ = bent.basis, Coefficients(self._cut_names, values)
        return chain(bent.formula(score), cuts)
