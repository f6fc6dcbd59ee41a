"""The layers of a connected acyclic graph, and the order and place of what each holds.

This is the scheme of Sugiyama, Tagawa and Toda (1981). An arc that spans several layers gets a
bend in each, which is ordered and placed like a thin node, so no arc passes through a box. In a
large graph the arcs of one parent share their bends, as branches share a trunk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression, linprog
from scipy.sparse import coo_array

from bedside.arrays import Floats, Integers
from bedside.networks.graphs import Arc, children_of, parents_of, topological_order

_STARTS = 6
_SWEEPS = 8
MOST_ARCS_APART = 60
"""Up to this many, each arc has a lane of its own."""


@dataclass(frozen=True)
class Layers:
    """Items are the nodes, numbered from 0, and after them the bends."""

    nodes: int
    rows: list[list[int]]
    chains: list[list[int]]
    """For each arc, the items that it passes."""
    above: list[list[int]]
    below: list[list[int]]


def arrange(widths: Sequence[float], arcs: Sequence[Arc], room: float) -> Layers:
    """No layer's nodes are together wider than `room`."""
    depth = _narrowed(_depths(len(widths), arcs), widths, arcs, room)
    bends: dict[tuple[tuple[int, ...], int], int] = {}
    chains = []
    for parent, child in arcs:
        between = range(depth[parent] + 1, depth[child])
        lane = (parent, child) if len(arcs) <= MOST_ARCS_APART else (parent,)
        own = [bends.setdefault((lane, level), len(widths) + len(bends)) for level in between]
        chains.append([parent, *own, child])
    depth += [level for _, level in bends]
    above: list[list[int]] = [[] for _ in depth]
    below: list[list[int]] = [[] for _ in depth]
    for upper, lower in dict.fromkeys(link for chain in chains for link in pairwise(chain)):
        below[upper].append(lower)
        above[lower].append(upper)
    rows: list[list[int]] = [[] for _ in range(max(depth) + 1)]
    for item, level in enumerate(depth):
        rows[level].append(item)
    return Layers(len(widths), _untangled(rows, above, below), chains, above, below)


def _depths(nodes: int, arcs: Sequence[Arc]) -> list[int]:
    """The layers that make the arcs shortest in total. The programme's corners are whole."""
    if not arcs:
        return [0] * nodes
    rises = coo_array(
        (np.tile([1, -1], len(arcs)), (np.repeat(np.arange(len(arcs)), 2), np.ravel(arcs))),
        shape=(len(arcs), nodes),
    )
    depths = linprog(-rises.sum(axis=0), rises, -np.ones(len(arcs)), method="highs-ds").x
    return np.rint(depths - depths.min()).astype(int).tolist()


def _narrowed(
    depth: list[int], widths: Sequence[float], arcs: Sequence[Arc], room: float
) -> list[int]:
    """Move what a layer cannot hold one down: childless nodes first, and siblings together."""
    parents = parents_of(len(depth), arcs)
    children = children_of(parents)

    def claim(node: int) -> tuple[bool, list[tuple[int, int]]]:
        return not children[node], sorted((len(children[p]), p) for p in parents[node])[::-1]

    level = 0
    while level <= max(depth):
        used = 0.0
        for node in sorted((n for n, its in enumerate(depth) if its == level), key=claim):
            if used and used + widths[node] > room:
                depth[node] += 1
            used += widths[node]
        for node in topological_order(parents):
            depth[node] = max([depth[node], *(depth[parent] + 1 for parent in parents[node])])
        level += 1
    return depth


def _untangled(
    rows: list[list[int]], above: list[list[int]], below: list[list[int]]
) -> list[list[int]]:
    rng = np.random.default_rng(0)
    best, fewest = rows, np.inf
    rank = [0.0] * len(above)
    for _ in range(_STARTS):
        rows = [rng.permutation(row).tolist() for row in rows]
        for sweep in range(_SWEEPS):
            pull = below if sweep % 2 else above
            for row in rows[::-1] if sweep % 2 else rows:
                _number(row, rank)
                row.sort(key=lambda i: sum(rank[j] for j in pull[i] or [i]) / (len(pull[i]) or 1))
                _number(row, rank)
            if sweep >= _SWEEPS // 2:
                for row in rows:
                    _swap_neighbours(row, rank, above, below)
            crossings = sum(_crossings(row, rank, below) for row in rows)
            if crossings < fewest:
                best, fewest = [list(row) for row in rows], crossings
            if fewest == 0:
                return best
    return best


def _number(row: list[int], rank: list[float]) -> None:
    for index, item in enumerate(row):
        rank[item] = (index + 0.5) / len(row)


def _swap_neighbours(
    row: list[int], rank: list[float], above: list[list[int]], below: list[list[int]]
) -> None:
    for index in [*range(len(row) - 1), *range(len(row) - 3, -1, -1)]:
        left, right = row[index : index + 2]
        saved = sum(
            (rank[a] > rank[b]) - (rank[a] < rank[b])
            for side in (above, below)
            for a in side[left]
            for b in side[right]
        )
        if saved > 0:
            row[index : index + 2] = right, left
    _number(row, rank)


def _crossings(row: list[int], rank: list[float], below: list[list[int]]) -> int:
    ends = np.array([end for item in row for end in sorted(rank[other] for other in below[item])])
    return int(np.triu(ends[:, None] > ends).sum())


def spread(layers: Layers, breadths: Floats, room: float) -> Floats:
    """Each item's centre across the layers: near its neighbours, in order and without overlap."""
    nodes = layers.nodes
    links: Integers = np.array(
        [(item, lower) for item, its in enumerate(layers.below) for lower in its], np.int64
    ).reshape(-1, 2)
    ends, others = np.concatenate([links, links[:, ::-1]]).T
    # Links between bends pull hardest, which keeps long arcs straight.
    pulls = 2.0 ** ((ends >= nodes).astype(int) + (others >= nodes))
    weights = np.bincount(ends, pulls, len(breadths)) + 0.3
    packed = [breadths[row].cumsum() - breadths[row] / 2 for row in layers.rows]
    room = max(room, *(breadths[row].sum() for row in layers.rows))
    centres = np.zeros(len(breadths))
    for row, places in zip(layers.rows, packed, strict=True):
        centres[row] = places - breadths[row].sum() / 2
    for _ in range(25):
        for row, places in zip(layers.rows, packed, strict=True):
            wanted = np.bincount(ends, pulls * centres[others], len(breadths))[row] / weights[row]
            shifts = isotonic_regression(wanted - places, weights=weights[row]).x
            centres[row] = places + shifts.clip(-room / 2, room / 2 - breadths[row].sum())
    return centres - (centres - breadths / 2).min()
