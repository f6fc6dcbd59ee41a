"""scikit-learn's histogram boosting, stopped early on rows that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.trees import Trees
from bedside.learners.export import boosted_trees
from bedside.solvers.weights import weights_of
from bedside.splits import Split

MOST_CELLS = 50_000_000
# Below this many rows one held-out part is too noisy, so each fold's model joins an average.
_MANY_ROWS = 5_000
_MOST_ROUNDS = 1_000
_ROUNDS_WITHOUT_FOLDS = 20


@dataclass(frozen=True)
class Boosted:
    members: list[tuple[Any, int]]
    """For each fold, its model and the number of rounds at which that was best."""
    depth: int | None = None
    """None if there were no folds to choose it on."""
    loss: float = np.nan

    @property
    def trees(self) -> Trees:
        return boosted_trees(self.members)

    @property
    def tuning(self) -> dict[str, Any]:
        rounds = round(float(np.mean([rounds for _, rounds in self.members])))
        return {} if self.depth is None else {"depth": self.depth, "trees": rounds}


def stopping_folds(rows: int, dealt: Callable[[int], list[Split]]) -> list[Split]:
    """Those to stop on. `dealt` splits the rows into so many."""
    return dealt(10)[:1] if rows >= _MANY_ROWS else dealt(5)


def boost(
    model: Callable[..., Any],
    X: Floats,
    y: Floats | Integers,
    weights: Floats | None,
    folds: Sequence[Split],
    depths: Sequence[int],
) -> Boosted:
    """A `model` for each fold, at the depth that has the least held-out loss."""

    def sized(depth: int, rows: int, **stopping: Any) -> Any:
        sizes = {"max_depth": depth, "min_samples_leaf": int(np.clip(rows // 20, 2, 20))}
        return model(max_features=0.5, **sizes, **stopping)

    def stopped(depth: int, train: Integers, test: Integers) -> Any:
        return sized(depth, len(train), max_iter=_MOST_ROUNDS, early_stopping=True).fit(
            X.T.take(train, axis=1).T,  # By columns, as it is binned.
            y[train],
            weights_of(weights, train),
            X_val=X[test],
            y_val=y[test],
            sample_weight_val=weights_of(weights, test),
        )

    def grown(depth: int) -> Boosted:
        models = [stopped(depth, *fold) for fold in folds]
        losses = [-each.validation_score_[1:] for each in models]
        rounds = [int(curve.argmin()) + 1 for curve in losses]
        least = float(np.mean([curve.min() for curve in losses]))
        return Boosted(list(zip(models, rounds, strict=True)), depth, least)

    if not folds:
        fixed = sized(min(depths), len(y), max_iter=_ROUNDS_WITHOUT_FOLDS, early_stopping=False)
        return Boosted([(fixed.fit(X, y, weights), _ROUNDS_WITHOUT_FOLDS)])
    return min(map(grown, depths), key=lambda found: found.loss)
