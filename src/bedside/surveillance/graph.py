"""Which series are linked: neighbouring sites, and the channels of one site."""

from itertools import combinations

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.surveillance.markov.network import MarkovNetwork, network

NEIGHBOURS, CHANNELS = 0, 1
"""The kinds of edge."""
PARTNERS = 3
_SITES_AT_ONCE = 256


def series_graph(sites: int, channels: int, neighbours: Integers) -> MarkovNetwork:
    """Link each channel to itself at neighbouring sites, and to the other channels of its site."""
    across = (neighbours[:, None, :] * channels + np.arange(channels)[:, None]).reshape(-1, 2)
    within_one = np.array(list(combinations(range(channels), 2)), np.int64).reshape(-1, 2)
    within = (within_one + channels * np.arange(sites)[:, None, None]).reshape(-1, 2)
    kinds = np.repeat([NEIGHBOURS, CHANNELS], [len(across), len(within)])
    return network(sites * channels, np.vstack([across, within]), kinds, [True, True])


def learn_neighbours(values: Floats) -> Integers:
    """Link each site to the few whose changes go most with its own, beyond what all sites share.

    `values` is periods by sites by channels, on comparable scales. A link needs a correlation of
    3 standard errors.
    """
    sites = values.shape[1]
    # Changes over two periods, so that a neighbour which follows a period later still shows.
    changes = (values[2:] - values[:-2]).transpose(1, 0, 2).reshape(sites, -1)
    reported = ~np.isnan(changes)
    changes = np.where(reported, changes, 0)
    # Among few sites, taking out their mean would take out the links themselves.
    if sites > 2 * PARTNERS:
        common = reported * (changes.sum(axis=0) / np.maximum(reported.sum(axis=0), 1))
        loading = (changes * common).sum(axis=1) / np.maximum((common**2).sum(axis=1), 1e-300)
        changes -= loading[:, None] * common
    changes /= np.maximum(np.linalg.norm(changes, axis=1, keepdims=True), 1e-9)
    least = 3 / np.sqrt(np.maximum(reported.sum(axis=1), 1))
    pairs = []
    for first in range(0, sites, _SITES_AT_ONCE):
        own = np.arange(first, min(first + _SITES_AT_ONCE, sites))
        correlation = changes[own] @ changes.T
        correlation[own - first, own] = -1
        best = np.argpartition(-correlation, min(PARTNERS, sites - 1), axis=1)[:, :PARTNERS]
        strong = np.take_along_axis(correlation, best, axis=1) > least[own, None]
        pairs.append(np.column_stack([own[np.nonzero(strong)[0]], best[strong]]))
    return np.unique(np.sort(np.vstack(pairs), axis=1), axis=0)
