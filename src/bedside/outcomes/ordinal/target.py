"""Ordered levels as validation and learners see them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.arrays import Integers
from bedside.errors import InputError
from bedside.targets import Classes

_FEWEST_IN_A_STRATUM = 10


@dataclass(frozen=True, eq=False)
class Grades(Classes):
    """`y` is each row's level, counted from the lowest. Predictions have a column for each."""

    labels: tuple[str, ...] = ()

    @property
    def strata(self) -> Integers:
        """The levels, with a rare one joined to its neighbour: a model can do without it."""
        stratum_of_level, stratum, waiting = [], 0, 0
        for rows in np.bincount(self.y, minlength=self.count):
            stratum_of_level.append(stratum)
            waiting += rows
            if waiting >= _FEWEST_IN_A_STRATUM:
                stratum, waiting = stratum + 1, 0
        return np.minimum(stratum_of_level, max(stratum - 1, 0))[self.y]

    def check_learnable(self) -> None:
        if np.count_nonzero(self.shares) < 2:
            raise InputError(
                "A training set holds only one of the outcome's levels. More patients (or sites) "
                "are needed at the other levels."
            )

    @property
    def learner_settings(self) -> Mapping[str, Any]:
        return {"levels": self.labels or self.count}
