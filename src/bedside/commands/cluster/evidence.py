"""How many clusters there are, whether there are any, and whether they would be found again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.cluster.methods import ClusterMethod, best_overlaps, silhouettes
from bedside.commands.cluster.null_reference import Shapeless
from bedside.commands.cluster.space import Space
from bedside.parallel import generator, seeded_map

REFERENCES = 39
RESAMPLES = 50
MOST_ROWS_COMPARED = 1000
MOST_ROWS_RESAMPLED = 2000


@dataclass(frozen=True)
class Partition:
    """A number of clusters, with the mean silhouette of the data and of data without clusters."""

    k: int
    silhouette: float
    no_structure: float
    no_structure_low: float
    no_structure_high: float

    @property
    def excess(self) -> float:
        return self.silhouette - self.no_structure


def sampled(rows: int, most: int, rng: np.random.Generator) -> Integers:
    return np.sort(rng.choice(rows, min(rows, most), replace=False))


def compare(
    space: Space, method: ClusterMethod, counts: Sequence[int], seed: int, jobs: int
) -> tuple[list[Partition], float]:
    """Each candidate, and a p-value for the best of them that allows for choosing it."""
    points = space.points[sampled(len(space.points), MOST_ROWS_COMPARED, generator(seed, 1, 0))]
    shared = (points, Shapeless.like(points, space.categories), method, counts)
    label = "Comparing with data that have no clusters"
    widths = np.array(
        seeded_map(_mean_widths, shared, range(REFERENCES + 1), seed=seed, jobs=jobs, label=label)
    )
    best_excess = (widths - widths.mean(axis=0)).max(axis=1)
    candidates = [
        Partition(k, float(own), float(others.mean()), float(others.min()), float(others.max()))
        for k, own, others in zip(counts, widths[0], widths[1:].T, strict=True)
    ]
    return candidates, float(np.mean(best_excess >= best_excess[0] - 1e-9))


def _mean_widths(
    shared: tuple[Floats, Shapeless, ClusterMethod, Sequence[int]],
    draw: int,
    rng: np.random.Generator,
) -> list[float]:
    """Draw 0 is the data themselves, which so get just the treatment of the others."""
    points, shapeless, method, counts = shared
    points = shapeless.draw(rng) if draw else points
    return [widths.mean() for widths in silhouettes(points, method.divide(points, counts, rng))]


def overlaps(
    points: Floats, labels: Integers, method: ClusterMethod, seed: int, jobs: int
) -> Floats:
    """For each resample and cluster, how well the cluster is found again in half of the rows."""
    shared = (points, labels, method)
    label = "Resampling"
    return np.array(
        seeded_map(_overlaps, shared, range(RESAMPLES), seed=seed, jobs=jobs, label=label)
    )


def _overlaps(
    shared: tuple[Floats, Integers, ClusterMethod], resample: int, rng: np.random.Generator
) -> Floats:
    points, labels, method = shared
    k = int(labels.max()) + 1
    rows = sampled(len(points), min(MOST_ROWS_RESAMPLED, len(points) // 2), rng)
    [again] = method.divide(points[rows], [k], rng, starts=4)
    return best_overlaps(labels[rows], again, k)
