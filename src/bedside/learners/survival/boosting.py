"""Gradient boosting of a log hazard ratio."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Matrix
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.binned import Binned
from bedside.learners.booster import MOST_CELLS, boost, stopping_folds
from bedside.learners.survival.base import HazardLearner
from bedside.learners.survival.cohort import Cohort
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.penalised_cox import RidgeCoxPath
from bedside.solvers.standardised import Standardised


class BoostedHazards(HazardLearner):
    """scikit-learn's histogram boosting, at the best of `depths`.

    Given the baseline hazard, the likelihood of proportional hazards is Poisson's, with the
    baseline's sum over a patient's follow-up as exposure. A ridge Cox fit supplies that baseline,
    and the final one is Breslow's, from the boosted scores.
    """

    def __init__(
        self,
        horizon: float | None = None,
        strata: Sequence[int] = (),
        depths: Sequence[int] = (1, 2, 4),
        learning_rate: float = 0.1,
        random_state: int = 0,
    ) -> None:
        super().__init__(horizon, strata, random_state)
        self.depths = depths
        self.learning_rate = learning_rate

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms, MOST_CELLS)

    def _score(self, X: Matrix, cohort: Cohort, cause: int) -> Formula:
        rates, exposure = rates_and_exposure(X, cohort, cause)
        binned = Binned.of(X)
        folds = stopping_folds(len(X), partial(cohort.folds, cause, seed=self.random_state))
        model = partial(
            HistGradientBoostingRegressor,
            loss="poisson",
            learning_rate=self.learning_rate,
            l2_regularization=5.0,
            random_state=self.random_state,
        )
        boosted = boost(model, binned.codes, rates, exposure, folds, self.depths)
        for setting, value in boosted.tuning.items():
            self._record(cause, setting, value)
        return binned.on_terms(boosted.trees)


def rates_and_exposure(X: Floats, cohort: Cohort, cause: int) -> tuple[Floats, Floats]:
    """Each row's events per unit of baseline hazard, and its weighted sum of that hazard."""
    sets = cohort.risk_sets(cause)
    problem = RidgeCoxPath(Standardised(X))
    scores = problem.scores(next(problem.path([10.0 + 2 * X.shape[1]], sets, precise=False)))
    exposure = sets.weights * sets.while_at_risk(PartialLikelihood(sets, scores).baseline())
    exposure = np.maximum(exposure * sets.observed.sum() / exposure.sum(), 1e-12)
    return sets.observed / exposure, exposure
