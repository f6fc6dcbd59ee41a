"""The best labelling as a linear programme over the local polytope, solved by HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from bedside.arrays import Flags, Floats, Integers
from bedside.surveillance.markov.network import MarkovNetwork


def relaxed_labellings(
    scores: Floats, present: Flags, graph: MarkovNetwork, tables: Floats, integral: bool = False
) -> Integers:
    """For each example, each node's state of largest weight. `integral` makes the answer exact.

    Rounding at one half, as Jiang does, can leave a node without a label.
    """
    _, nodes, states = scores.shape
    consistent = _local_polytope(graph.pairs, nodes, states)
    labels = np.empty(present.shape, np.int64)
    for row, (unary, here) in enumerate(zip(scores, present, strict=True)):
        pairwise = tables[graph.kinds] * here[graph.pairs].all(axis=1)[:, None, None]
        gains = np.append(unary, pairwise)
        whole = integral & (np.arange(gains.size) < unary.size)
        solution = milp(-gains, constraints=consistent, integrality=whole, bounds=Bounds(0, 1)).x
        labels[row] = np.where(here, solution[: unary.size].reshape(unary.shape).argmax(axis=1), -1)
    return labels


def _local_polytope(pairs: Integers, nodes: int, states: int) -> LinearConstraint:
    """A node's weights sum to one, and an edge's weights sum to those of either end."""
    ones, same, edges = np.ones((1, states)), np.eye(states), len(pairs)
    blocks = [[sparse.kron(sparse.eye_array(nodes), ones), None]]
    for end, margin in enumerate([np.kron(same, ones), np.kron(ones, same)]):
        picked = sparse.eye_array(nodes, format="csr")[pairs[:, end]]
        blocks.append([-sparse.kron(picked, same), sparse.kron(sparse.eye_array(edges), margin)])
    totals = np.append(np.ones(nodes), np.zeros(2 * edges * states))
    return LinearConstraint(sparse.block_array(blocks, format="csc"), totals, totals)
