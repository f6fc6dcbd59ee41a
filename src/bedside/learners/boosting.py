"""Gradient boosting of shallow trees, stopped early on rows that it has not seen."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import LOGISTIC, Formula, Matrix, chain
from bedside.fitted.trees import Trees
from bedside.learners.base import Learner, refuse_too_many_cells
from bedside.learners.export import boosted_trees
from bedside.preparation.tuning import inner_folds
from bedside.solvers.weights import weights_of

# Below this many rows one held-out part is too noisy, so each fold's model joins an average.
_MANY_ROWS = 5_000
_MOST_ROUNDS = 1_000
_ROUNDS_WITHOUT_FOLDS = 20
_MOST_CELLS = 50_000_000


class Boosting(Learner):
    """scikit-learn's histogram boosting, at the best of `depths`.

    With under 5,000 rows it is the mean log-odds of five models, each stopped on its own fold.
    With more it is one model, stopped on a tenth of the rows.
    """

    _takes_weights = True

    def __init__(
        self, depths: Sequence[int] = (1, 2, 4), learning_rate: float = 0.15, random_state: int = 0
    ) -> None:
        self.depths = depths
        self.learning_rate = learning_rate
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms, _MOST_CELLS)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        many = len(y) >= _MANY_ROWS
        folds = inner_folds(y, groups, 10 if many else 5, self.random_state)[: 1 if many else None]
        if not folds:
            model = self._model(min(self.depths), len(y), early_stopping=False)
            model.set_params(max_iter=_ROUNDS_WITHOUT_FOLDS).fit(X, y, weights)
            return chain(boosted_trees([(model, _ROUNDS_WITHOUT_FOLDS)]), LOGISTIC)

        def grown(depth: int) -> tuple[float, int, float, Trees]:
            models = [
                self._model(depth, len(train), early_stopping=True).fit(
                    X.T.take(train, axis=1).T,  # By columns, as it is binned.
                    y[train],
                    weights_of(weights, train),
                    X_val=X[test],
                    y_val=y[test],
                    sample_weight_val=weights_of(weights, test),
                )
                for train, test in folds
            ]
            curves: list[Floats] = [-model.validation_score_[1:] for model in models]
            rounds = [int(curve.argmin()) + 1 for curve in curves]
            loss = float(np.mean([curve.min() for curve in curves]))
            trees = boosted_trees(list(zip(models, rounds, strict=True)))
            return loss, depth, round(float(np.mean(rounds))), trees

        _, depth, rounds, trees = min(map(grown, self.depths), key=lambda found: found[0])
        self.tuning_ = {"depth": depth, "trees": rounds}
        return chain(trees, LOGISTIC)

    def _model(self, depth: int, rows: int, early_stopping: bool) -> HistGradientBoostingClassifier:
        return HistGradientBoostingClassifier(
            learning_rate=self.learning_rate,
            max_iter=_MOST_ROUNDS,
            max_depth=depth,
            min_samples_leaf=int(np.clip(rows // 20, 2, 20)),
            l2_regularization=5.0,
            max_features=0.5,
            early_stopping=early_stopping,
            random_state=self.random_state,
        )
