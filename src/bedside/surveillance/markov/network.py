"""A graph whose edges share tables of scores, and the weights of a model on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from bedside.arrays import Flags, Floats, Integers


class MarkovNetwork(NamedTuple):
    """Each edge is also two arcs, grouped by the node that they leave. A tuple, for the kernels."""

    pairs: Integers
    kinds: Integers
    """The table of each edge, whose rows are the states of the edge's first node."""
    symmetric: Flags
    """For each table, whether the two ends of an edge are alike. In time they are not."""
    order: Integers
    """The nodes from the leaves inwards, so that one sweep each way solves a tree."""
    starts: Integers
    heads: Integers
    reverse: Integers
    inward: Flags
    arc_tables: Integers
    """Twice the kind, plus one where the arc reads its table transposed."""


def network(nodes: int, pairs: Integers, kinds: Integers, symmetric: list[bool]) -> MarkovNetwork:
    pairs = np.ascontiguousarray(pairs, dtype=np.int64).reshape(-1, 2)
    kinds = np.ascontiguousarray(kinds, dtype=np.int64)
    tails, heads = pairs.ravel(), pairs[:, ::-1].ravel()
    adjacency = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=(nodes, nodes))
    order = np.array(reverse_cuthill_mckee(adjacency, symmetric_mode=True), dtype=np.int64)
    rank = np.argsort(order)
    arcs = np.argsort(tails, kind="stable")
    return MarkovNetwork(
        pairs=pairs,
        kinds=kinds,
        symmetric=np.array(symmetric, dtype=bool),
        order=order,
        starts=np.searchsorted(tails[arcs], np.arange(nodes + 1)),
        heads=heads[arcs],
        reverse=np.argsort(arcs)[arcs ^ 1],
        inward=(rank[heads] > rank[tails])[arcs],
        arc_tables=2 * kinds[arcs // 2] + arcs % 2,
    )


def unrolled(graph: MarkovNetwork, periods: int, linked: Flags | None = None) -> MarkovNetwork:
    """A copy of the graph for each period, with a last kind of edge from each node to its next.

    `linked` says which periods follow on from the one before; all do by default.
    """
    nodes = len(graph.order)
    within = (graph.pairs + nodes * np.arange(periods)[:, None, None]).reshape(-1, 2)
    following = np.arange(1, periods) if linked is None else 1 + np.flatnonzero(linked[1:])
    later = (nodes * following[:, None] + np.arange(nodes)).ravel()
    return network(
        nodes * periods,
        np.vstack([within, np.column_stack([later - nodes, later])]),
        np.append(np.tile(graph.kinds, periods), np.full(len(later), len(graph.symmetric))),
        [*graph.symmetric, False],
    )


@dataclass(frozen=True)
class Weights:
    """A labelling scores the sum of its nodes' unary terms and its edges' table entries."""

    unary: Floats
    """States by features."""
    tables: Floats
    """Kinds of edge by states by states."""

    @classmethod
    def unpacked(cls, flat: Floats, states: int, features: int) -> "Weights":
        unary, tables = np.split(flat, [states * features])
        return cls(unary.reshape(states, features), tables.reshape(-1, states, states))

    def scores(self, features: Floats) -> Floats:
        return features @ self.unary.T


def whitening(rows: Floats) -> tuple[Floats, Floats]:
    """A centre and a matrix that make features uncorrelated, on which training is far quicker."""
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread <= 1e-12 * np.abs(centre)] = np.inf
    standard = (rows - centre) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(rows))
    # The floor keeps directions that hold almost nothing from being blown up into noise.
    return centre, (axes / np.sqrt(np.abs(variances) + 0.02)) @ axes.T / spread[:, None]
