"""Amounts as validation and learners see them."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.targets import Target

_MOST_STRATA, _ROWS_IN_A_STRATUM = 4, 20


@dataclass(frozen=True, eq=False)
class Amounts(Target):
    """A prediction is the amount, followed by the two ends of its interval if it has one."""

    predicts_risks = False

    @property
    def strata(self) -> Integers:
        """Equal shares of the rows, from the lowest amounts to the highest."""
        count = np.clip(len(self) // _ROWS_IN_A_STRATUM, 1, _MOST_STRATA)
        ranks = np.argsort(np.argsort(self.y, kind="stable"))
        return ranks * count // max(len(self), 1)

    def losses(self, predictions: Floats) -> Floats:
        return (self.y - predictions[:, 0]) ** 2

    def null_predictions(self, rows: int) -> Floats:
        """The mean, and the middle 95% of the amounts."""
        ends = np.quantile(self.y, [0.025, 0.975], weights=self.weights, method="inverted_cdf")
        return np.tile([np.average(self.y, weights=self.weights), *ends], (rows, 1))

    def one_number(self, refits: Floats) -> Floats:
        return refits[..., 0]
