"""The default model of an amount."""

import numpy as np
from scipy import sparse

from bedside.fitted.amounts import MeanAmount
from bedside.learners.booster import MOST_CELLS
from bedside.learners.continuous.base import AmountLearner, MeanFit
from bedside.learners.continuous.boosting import BoostedAmount
from bedside.learners.continuous.penalised import RidgeAmount, SplineAmount
from bedside.learners.training import TrainingRows

_MOST_TERMS = 1_000
RIDGE_ALONE = (
    "With text, or with so many terms for the rows, auto is the ridge model alone, without "
    "splines or boosting."
)


def is_too_wide_to_bend(rows: TrainingRows) -> bool:
    count, terms = rows.X.shape
    return sparse.issparse(rows.X) or terms > min(count, _MOST_TERMS) or count * terms > MOST_CELLS


class AutoAmount(AmountLearner):
    """The mean of ridge regression, the same on splines, and shallow boosting.

    For text, for more terms than rows and past 1,000 terms, it is ridge alone.
    """

    _takes_sparse = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        RidgeAmount().check_size(rows, terms)

    def fit_mean(self, rows: TrainingRows) -> MeanFit:
        members: dict[str, AmountLearner] = {"ridge": RidgeAmount(random_state=self.random_state)}
        if is_too_wide_to_bend(rows):
            self.notes_.append(RIDGE_ALONE)
            self.method_used_ = "ridge regression"
        else:
            members["splines"] = SplineAmount(random_state=self.random_state)
            members["boosting"] = BoostedAmount(depths=[3], random_state=self.random_state)
        fits = [member.fit_mean(rows) for member in members.values()]
        for name, member in members.items():
            self.tuning_ |= {f"{name} {key}": value for key, value in member.tuning_.items()}
        return MeanFit(
            MeanAmount(tuple(fit.formula for fit in fits)),
            np.mean([fit.held_out for fit in fits], axis=0),
        )
