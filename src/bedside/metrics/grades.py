"""How well the risks of ordered levels agree with the levels observed.

`y` is each row's level, counted from 0, and `risks` has a column for each level.
"""

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.influence import Linearised, mean, unknown


def at_least(risks: Floats) -> Floats:
    """A column for each cut: the risk of the second level or above, of the third or above, …"""
    return np.clip(np.cumsum(risks[:, :0:-1], axis=1)[:, ::-1], 0, 1)


def expected_level(risks: Floats) -> Floats:
    """Rounded, so that equal levels tie in whatever order a processor adds them up."""
    levels: Floats = risks @ np.arange(risks.shape[1], dtype=float)
    return levels.round(12)


def ranked_losses(y: Integers, risks: Floats) -> Floats:
    """Each row's squared error, averaged over the cuts."""
    reached = y[:, None] >= np.arange(1, risks.shape[1])
    return np.mean((at_least(risks) - reached) ** 2, axis=1)


def rps(y: Integers, risks: Floats, weights: Floats | None = None) -> Linearised:
    """The ranked probability score, which is the mean of the cuts' Brier scores."""
    return mean(ranked_losses(y, risks), weights).within(0, 1)


def concordance(y: Integers, scores: Floats, weights: Floats | None = None) -> Linearised:
    """Of the pairs at different levels, the share in which the higher has the higher score.

    A tie in the scores counts a half, and a pair weighs the product of its rows' weights.
    """
    weights = np.ones(y.size) if weights is None else weights
    distinct, place = np.unique(scores, return_inverse=True)
    # For each row, the weight of its partners, and of those with which it is in the right order.
    partners, agreeing = np.zeros(y.size), np.zeros(y.size)
    for level in np.unique(y):
        at_place = np.bincount(place, weights * (y == level), distinct.size)
        total = at_place.sum()
        lower = (np.cumsum(at_place) - at_place / 2)[place]
        partners += total * (y != level)
        agreeing += lower * (y > level) + (total - lower) * (y < level)
    if not (twice_pairs := weights @ partners):
        return unknown(y.size)
    value = float(weights @ agreeing / twice_pairs)
    return Linearised(value, 2 * weights * (agreeing - value * partners) / twice_pairs, 0, 1)
