"""Nearest neighbours."""

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.distances import Neighbours
from bedside.fitted.formula import Formula, Matrix
from bedside.learners.tuned import OnRescaled, Settings
from bedside.preparation.tuning import indicators


class NearestNeighbours(OnRescaled):
    """The calibrated vote of the nearest standardised rows, their number tuned.

    It learns from at most 10,000 rows, drawn at random.
    """

    _scale_shifts = False
    _most_rows = 10_000

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _candidates(self, X: Matrix) -> list[Settings]:
        return [{"neighbours": k} for k in (3, 7, 15, 40, 120) if k <= max(3, len(X) / 3)][-4:]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        # Sorted, so that the file does not also tell each row's place in the table.
        order = np.argsort(X[:, 0])
        return Neighbours(X[order], indicators(y)[order], min(settings["neighbours"], len(y)))
