"""The last step of a model of ordered levels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Matrix, require


@dataclass(frozen=True, eq=False)
class CumulativeLogit(Formula):
    """From a score to each level's risk: logit Pr(level ≥ k) = intercepts[k - 1] + score."""

    intercepts: Floats

    def __post_init__(self) -> None:
        require(self.intercepts.ndim == 1 and self.intercepts.size, "no cuts")
        require(np.all(np.diff(self.intercepts) <= 0), "cuts are out of order")

    def __call__(self, X: Matrix) -> Floats:
        below = expit(-self.intercepts - X)
        return np.diff(below, axis=1, prepend=0.0, append=1.0)
