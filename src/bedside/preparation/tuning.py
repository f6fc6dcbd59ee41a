"""Inner cross-validation, for whatever is tuned on a training set."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats, Integers
from bedside.parallel import generator
from bedside.solvers.ridge import RidgeProblem, losses_and_residuals
from bedside.solvers.standardised import Standardised
from bedside.splits import Split, stratified_folds

if TYPE_CHECKING:
    from bedside.solvers.lasso import LassoProblem

# A default path ends once this many weaker penalties in a row have done worse than the best.
PATIENCE = 2


def inner_folds(y: Integers, groups: ArrayLike | None, folds: int, seed: int) -> list[Split]:
    """The folds that can train on every class. There may be none."""
    splits = stratified_folds(y, folds, generator(seed), groups)
    return [split for split in splits if np.bincount(y[split.train], minlength=y.max() + 1).all()]


def indicators(y: Integers) -> Floats:
    """A 0/1 column for the event or, with more than two classes, for each."""
    return np.eye(y.max() + 1)[y, int(y.max() == 1) :]


def ridge_penalties(X: Standardised) -> Floats:
    """Falling penalties, raised where the terms outnumber the rows."""
    return np.logspace(4, -2, 13) * max(1, X.total_variance / X.shape[0])


def held_out_losses(
    problem: "RidgeProblem | LassoProblem",
    y: Integers,
    penalties: Floats,
    folds: Sequence[Split],
    patience: int | None,
) -> Floats:
    """The mean held-out log loss at each falling penalty, up to where the path was given up."""
    paths = []
    for fold in folds:
        rows = np.zeros(len(y))
        rows[fold.train] = problem.row_weights[fold.train]
        paths.append(_held_out_scores(problem, penalties, rows, fold.test))
    weights = np.concatenate([problem.row_weights[fold.test] for fold in folds])
    losses: list[float] = []
    for scores in zip(*paths, strict=True):
        held_out = [
            losses_and_residuals(own, y[fold.test])[0]
            for own, fold in zip(scores, folds, strict=True)
        ]
        losses.append(float(np.average(np.concatenate(held_out), weights=weights)))
        # Where penalties are so strong that nothing is learnt yet, the loss merely wavers.
        if patience and len(losses) > patience and min(losses[-patience:]) > 1.002 * min(losses):
            break
    return np.array(losses)


def _held_out_scores(
    problem: "RidgeProblem | LassoProblem", penalties: Floats, rows: Floats, test: Integers
) -> Iterator[Floats]:
    if isinstance(problem, RidgeProblem):
        return problem.held_out_scores(penalties, rows, test)
    return (problem.scores(fit)[test] for fit in problem.path(penalties, rows, precise=False))
