"""Gradient boosting of a log hazard ratio."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Formula, Matrix
from bedside.fitted.trees import Trees
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.binned import Binned
from bedside.learners.export import boosted_trees
from bedside.learners.survival.base import HazardLearner
from bedside.learners.survival.cohort import Cohort
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.penalised_cox import RidgeCoxPath
from bedside.solvers.standardised import Standardised

# Below this many rows one held-out part is too noisy, so each fold's model joins an average.
_MANY_ROWS = 5_000
_MOST_ROUNDS = 1_000
_ROUNDS_WITHOUT_FOLDS = 20
MOST_CELLS = 50_000_000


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
        X = binned.codes
        many = len(X) >= _MANY_ROWS
        folds = cohort.folds(cause, 10 if many else 5, self.random_state)[: 1 if many else None]
        if not folds:
            model = self._model(min(self.depths), len(X))
            model.set_params(max_iter=_ROUNDS_WITHOUT_FOLDS, early_stopping=False)
            model.fit(X, rates, exposure)
            return binned.on_terms(boosted_trees([(model, _ROUNDS_WITHOUT_FOLDS)]))

        def stopped(depth: int, train: Integers, test: Integers) -> HistGradientBoostingRegressor:
            held_out = {"X_val": X[test], "y_val": rates[test], "sample_weight_val": exposure[test]}
            model = self._model(depth, len(train))
            return model.fit(X[train], rates[train], exposure[train], **held_out)

        def grown(depth: int) -> tuple[float, int, int, Trees]:
            models = [stopped(depth, *fold) for fold in folds]
            curves: list[Floats] = [-model.validation_score_[1:] for model in models]
            rounds = [int(curve.argmin()) + 1 for curve in curves]
            loss = float(np.mean([curve.min() for curve in curves]))
            trees = boosted_trees(list(zip(models, rounds, strict=True)))
            return loss, depth, round(float(np.mean(rounds))), trees

        _, depth, rounds, trees = min(map(grown, self.depths), key=lambda found: found[0])
        self._record(cause, "depth", depth)
        self._record(cause, "trees", rounds)
        return binned.on_terms(trees)

    def _model(self, depth: int, rows: int) -> HistGradientBoostingRegressor:
        return HistGradientBoostingRegressor(
            loss="poisson",
            learning_rate=self.learning_rate,
            max_iter=_MOST_ROUNDS,
            max_depth=depth,
            min_samples_leaf=int(np.clip(rows // 20, 2, 20)),
            l2_regularization=5.0,
            max_features=0.5,
            early_stopping=True,
            random_state=self.random_state,
        )


def rates_and_exposure(X: Floats, cohort: Cohort, cause: int) -> tuple[Floats, Floats]:
    """Each row's events per unit of baseline hazard, and its weighted sum of that hazard."""
    sets = cohort.risk_sets(cause)
    problem = RidgeCoxPath(Standardised(X))
    scores = problem.scores(next(problem.path([10.0 + 2 * X.shape[1]], sets, precise=False)))
    exposure = sets.weights * sets.while_at_risk(PartialLikelihood(sets, scores).baseline())
    exposure = np.maximum(exposure * sets.observed.sum() / exposure.sum(), 1e-12)
    return sets.observed / exposure, exposure
