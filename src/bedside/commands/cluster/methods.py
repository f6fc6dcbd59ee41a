"""The ways of dividing points into clusters, and the measures of a division."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin
from sklearn.mixture import GaussianMixture

from bedside.arrays import Floats, Integers

# Keeps a component from shrinking onto one value of a flag, where its density has no bound.
_VARIANCE_FLOOR = 0.05
_MOST_FOR_FULL_COVARIANCE = 10

Divide = Callable[[Floats, Floats, Sequence[int], int, int], list[Integers]]
"""From points to learn on, points to label, numbers of clusters, starts and a seed."""


def _k_means(
    sample: Floats, points: Floats, counts: Sequence[int], starts: int, seed: int
) -> list[Integers]:
    return [KMeans(k, n_init=starts, random_state=seed).fit(sample).predict(points) for k in counts]


def _ward(
    sample: Floats, points: Floats, counts: Sequence[int], starts: int, seed: int
) -> list[Integers]:
    tree = hierarchy.ward(sample)
    divisions = [hierarchy.fcluster(tree, k, "maxclust") - 1 for k in counts]
    if sample is points:
        return divisions
    centres = (
        [sample[labels == label].mean(axis=0) for label in np.unique(labels)]
        for labels in divisions
    )
    return [pairwise_distances_argmin(points, np.array(means)) for means in centres]


def _mixture(
    sample: Floats, points: Floats, counts: Sequence[int], starts: int, seed: int
) -> list[Integers]:
    options = {
        "covariance_type": "full" if points.shape[1] <= _MOST_FOR_FULL_COVARIANCE else "diag",
        "reg_covar": _VARIANCE_FLOOR,
        "n_init": -(-starts // 2),
        "random_state": seed,
    }
    return [GaussianMixture(k, **options).fit(sample).predict(points) for k in counts]


@dataclass(frozen=True)
class ClusterMethod:
    description: str
    _divide: Divide
    most_rows: int
    """Beyond these, the clusters are learnt on a sample and the other rows are placed in them."""

    def divide(
        self, points: Floats, counts: Sequence[int], rng: np.random.Generator, starts: int = 2
    ) -> list[Integers]:
        """Labels from 0, for each number of clusters."""
        sample = points
        if len(points) > self.most_rows:
            sample = points[rng.choice(len(points), self.most_rows, replace=False)]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return self._divide(sample, points, counts, starts, int(rng.integers(2**31)))


METHODS = {
    "k-means": ClusterMethod("k-means", _k_means, 50_000),
    "ward": ClusterMethod("Ward's method", _ward, 5_000),
    "mixture": ClusterMethod("a Gaussian mixture", _mixture, 20_000),
}
OTHER_NAMES = {"kmeans": "k-means", "gmm": "mixture", "gaussian-mixture": "mixture"}


def silhouettes(points: Floats, divisions: Sequence[Integers]) -> list[Floats]:
    """Rousseeuw's width of each point. The distances are found once for all the divisions."""
    distances, everyone = pairwise_distances(points), np.arange(len(points))
    widths = []
    for labels in divisions:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        totals = distances @ np.eye(len(sizes))[labels]
        own = totals[everyone, labels] / np.maximum(1, sizes[labels] - 1)
        totals[everyone, labels] = np.inf
        nearest = (totals / sizes).min(axis=1)
        larger = np.maximum(own, nearest)
        defined = (sizes[labels] > 1) & (larger > 0) & np.isfinite(nearest)
        widths.append(np.divide(nearest - own, larger, out=np.zeros(len(own)), where=defined))
    return widths


def best_overlaps(labels: Integers, others: Integers, k: int) -> Floats:
    """Each cluster's Jaccard index with the most similar of `others`; NaN if it has no row."""
    shared = np.bincount(labels * k + others, minlength=k * k).reshape(k, k)
    sizes = shared.sum(axis=1)
    either = sizes[:, None] + shared.sum(axis=0) - shared
    return np.where(sizes > 0, (shared / np.maximum(1, either)).max(axis=1), np.nan)
