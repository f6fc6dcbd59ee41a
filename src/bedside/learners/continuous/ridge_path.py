"""Ridge regression at the penalty that predicts held-out rows best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.formula import Linear
from bedside.solvers.least_squares import ridge_path
from bedside.solvers.standardised import Standardised
from bedside.splits import Split


@dataclass(frozen=True, eq=False)
class TunedRidge:
    line: Linear
    penalty: float
    held_out: Floats


def tuned_ridge(
    X: Standardised, y: Floats, weights: Floats, folds: Sequence[Split], penalties: Floats
) -> TunedRidge:
    """`folds` hold out every row once."""
    compact, restored = X.compact()
    held_out = np.empty((len(y), len(penalties)))
    for train, test in folds:
        slopes, intercepts = ridge_path(compact[train], y[train], weights[train], penalties)
        held_out[test] = compact[test] @ slopes + intercepts
    best = int(np.argmin(weights @ (held_out - y[:, None]) ** 2))
    slopes, intercepts = ridge_path(compact, y, weights, penalties[[best]])
    line = Linear(*X.in_own_units(restored(slopes), intercepts))
    return TunedRidge(line, float(penalties[best]), held_out[:, best])
