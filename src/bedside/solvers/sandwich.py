"""The covariance of a fit whose rows are clustered, or have sampling weights."""

import numpy as np

from bedside.arrays import Floats, Integers


def sandwich(covariance: Floats, scores: Floats, groups: Integers | None) -> Floats:
    """As R's svyglm. `covariance` is the inverse information; `scores` is rows by coefficients.

    Both include any weights. Without `groups`, each row is a cluster.
    """
    sums = scores.T if groups is None else np.array([np.bincount(groups, s) for s in scores.T])
    clusters = sums.shape[1]
    return covariance @ (sums @ sums.T) @ covariance * clusters / (clusters - 1)


def no_less_than(covariance: Floats, least: Floats) -> Floats:
    """The covariance, raised to `least` in each direction in which it is smaller."""
    values, vectors = np.linalg.eigh(least)
    kept = values > 1e-14 * values[-1]
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    ratios, directions = np.linalg.eigh((vectors / roots).T @ covariance @ (vectors / roots))
    axes = vectors * roots @ directions
    return axes * np.maximum(ratios, 1) @ axes.T
