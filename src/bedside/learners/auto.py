"""The default risk model."""

import numpy as np
from scipy import sparse

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Formula, Matrix, Mean
from bedside.learners.base import Learner
from bedside.learners.boosting import Boosting
from bedside.learners.penalised import RIDGE, RidgeLogistic, SplineLogistic, WideRidge

_MOST_TERMS = 1_000
_MOST_CELLS = 50_000_000


class AutoRisk(Learner):
    """The mean risk of ridge logistic regression, the same on splines, and shallow boosting.

    For text, for more terms than rows and past 1,000 terms, it is ridge alone: such data cannot
    support curves and interactions, or not in reasonable time.
    """

    _takes_sparse = True
    _takes_weights = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        rows, terms = X.shape
        seed = self.random_state
        if sparse.issparse(X) or terms > min(rows, _MOST_TERMS) or rows * terms > _MOST_CELLS:
            self.notes_.append(
                "With text, or with so many terms for the rows, auto is ridge logistic regression "
                "alone, without splines or boosting."
            )
            ridge = WideRidge(random_state=seed).fit(X, y, groups, weights)
            self.tuning_, self.parameters_ = ridge.tuning_, ridge.parameters_
            self.method_used_ = RIDGE
            return ridge.formula_
        X = np.asfortranarray(X)  # Each member goes through it a column at a time.
        members = {
            "ridge": RidgeLogistic(random_state=seed).fit(X, y, groups, weights),
            "splines": SplineLogistic(random_state=seed).fit(X, y, groups, weights),
            "boosting": Boosting(depths=[3], random_state=seed).fit(X, y, groups, weights),
        }
        for name, member in members.items():
            self.tuning_ |= {f"{name} {key}": value for key, value in member.tuning_.items()}
        self.parameters_ = members["splines"].parameters_
        return Mean(tuple(member.formula_ for member in members.values()), np.full(3, 1 / 3))
