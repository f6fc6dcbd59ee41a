"""Data like the patients' own, but with no clusters in it.

Shuffling each column would also remove the correlations, and then any correlated data would seem
clustered; Gaussian data would make skewed values and yes/no columns seem so. These data keep the
correlations, the categories' frequencies and each number's skew, and lose every second peak.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from bedside.arrays import Floats, Integers

_MOST_VALUES_OF_A_SCALE = 10
_ROUNDS = 4


@dataclass(frozen=True)
class Shapeless:
    root: Floats
    """A square root of the points' matrix of cross-products."""
    ordered: Floats
    """For each column, the values to give out, sorted."""
    categories: list[tuple[Integers, Floats, Integers]]
    """The columns of each category, their distinct rows, and how often each occurs."""

    @classmethod
    def like(cls, points: Floats, categories: list[Integers]) -> "Shapeless":
        centred = points - points.mean(axis=0)
        _, scales, directions = np.linalg.svd(centred, full_matrices=False)
        ordered = np.column_stack([one_peaked(np.sort(column)) for column in centred.T])
        levels = [
            (columns, *np.unique(centred[:, columns], axis=0, return_counts=True))
            for columns in categories
            if len(columns) > 1
        ]
        return cls(scales[:, None] * directions, ordered, levels)

    def draw(self, rng: np.random.Generator) -> Floats:
        """Impose the correlations and the columns' values in turn, as each disturbs the other."""
        basis = rng.standard_normal((len(self.ordered), len(self.root)))
        for _ in range(_ROUNDS):
            left, _, right = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)
            points = self._with_values(left @ right @ self.root)
            basis = points @ self.root.T
        return points

    def _with_values(self, latent: Floats) -> Floats:
        points = np.empty_like(latent)
        np.put_along_axis(points, latent.argsort(axis=0), self.ordered, axis=0)
        for columns, levels, counts in self.categories:
            free = np.arange(len(latent))
            for level in np.argsort(counts, kind="stable"):
                ranked = free[np.argsort(-latent[np.ix_(free, columns)] @ levels[level])]
                points[np.ix_(ranked[: counts[level]], columns)] = levels[level]
                free = ranked[counts[level] :]
        return points


def one_peaked(ordered: Floats) -> Floats:
    """Sorted values moved so that their density has one peak, with the same mean and spread.

    A density has one peak when the gaps between neighbours first shrink and then grow.
    """
    gaps = np.diff(ordered)
    if np.count_nonzero(gaps) < _MOST_VALUES_OF_A_SCALE:
        return ordered
    window = max(2, len(ordered) // 4)
    peak = int(np.argmin(ordered[window:] - ordered[:-window])) + window // 2
    falling = isotonic_regression(gaps[:peak], increasing=False).x
    moved = np.cumsum([0, *falling, *isotonic_regression(gaps[peak:]).x])
    return ordered.mean() + (moved - moved.mean()) * ordered.std() / moved.std()
