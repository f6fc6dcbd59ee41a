"""The default model of a time to an event."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from bedside.arrays import Floats
from bedside.fitted.expansions import NormalScores
from bedside.fitted.formula import Formula, Matrix, Mean, chain
from bedside.learners.booster import MOST_CELLS
from bedside.learners.survival.base import HazardLearner
from bedside.learners.survival.boosting import BoostedHazards
from bedside.learners.survival.cohort import Cohort
from bedside.learners.survival.penalised import RidgeCox, SplineCox

_MOST_TERMS = 1_000
_FEWEST_DISTINCT = 10


class AutoHazards(HazardLearner):
    """The mean risk of shallow boosting, and of ridge Cox regression on splines of normal scores.

    Normal scores keep a skewed laboratory value's few highest patients from deciding its curve.
    For text, for more terms than rows and past 1,000 terms, it is ridge alone.
    """

    _takes_sparse = True

    def _learn(self, X: Matrix, cohort: Cohort) -> Formula:
        rows, terms = X.shape
        if sparse.issparse(X) or terms > min(rows, _MOST_TERMS) or rows * terms > MOST_CELLS:
            self.notes_.append(
                "With text, or with so many terms for the rows, auto is ridge Cox regression "
                "alone, without splines or boosting."
            )
            self.method_used_ = "ridge Cox regression"
            return self._hazards(X, cohort, self._scores_of("ridge", RidgeCox(), X, cohort))
        evened = normal_scores(X)
        curves = self._scores_of("splines", SplineCox(), evened(X), cohort)
        boosting = BoostedHazards(depths=[3], learning_rate=0.15)
        members = (
            self._hazards(X, cohort, [chain(evened, curve) for curve in curves]),
            self._hazards(X, cohort, self._scores_of("boosting", boosting, X, cohort)),
        )
        return Mean(members, np.full(2, 0.5))

    def _scores_of(
        self, name: str, member: HazardLearner, X: Matrix, cohort: Cohort
    ) -> list[Formula]:
        member.random_state, member.tuning_ = self.random_state, {}
        scores = [member._score(X, cohort, cause) for cause in cohort.causes]
        self.tuning_ |= {f"{name} {key}": value for key, value in member.tuning_.items()}
        return scores


def normal_scores(X: Floats) -> NormalScores:
    """Of the continuous terms. They are flat beyond the outermost few patients."""
    tail = np.clip(5 / len(X), 0.001, 0.01)
    shares = np.r_[tail, np.linspace(0.05, 0.95, 19), 1 - tail]
    columns = [j for j, column in enumerate(X.T) if len(np.unique(column)) >= _FEWEST_DISTINCT]
    quantiles, scores = [], []
    for column in columns:
        distinct, places = np.unique(np.quantile(X[:, column], shares), return_inverse=True)
        quantiles.append(distinct)
        scores.append(np.bincount(places, ndtri(shares)) / np.bincount(places))
    return NormalScores(np.array(columns, dtype=np.int64), tuple(quantiles), tuple(scores))
