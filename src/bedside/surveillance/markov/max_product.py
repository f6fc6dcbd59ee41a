"""The best labelling of a network: max-product belief propagation, then iterated conditional modes.

Exact on chains and trees. A node that is not `present` is left out, with its edges, and is
labelled -1.
"""

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.jit import kernel, summing_kernel
from bedside.surveillance.markov.network import MarkovNetwork

ROUNDS = 20
_SETTLED = 1e-6


def both_ways(tables: Floats) -> Floats:
    """Each table followed by its transpose, as arcs number them."""
    return np.stack([tables, tables.transpose(0, 2, 1)], axis=1).reshape(-1, *tables.shape[1:])


def best_labellings(
    scores: Floats, present: Flags, graph: MarkovNetwork, tables: Floats
) -> tuple[Integers, Floats]:
    """For examples by nodes by states: the labels, and the max-marginals up to a constant."""
    return _decoded(scores, present, np.zeros(len(scores), bool), graph, tables)


def max_marginals_online(
    scores: Floats, linked: Flags, graph: MarkovNetwork, tables: Floats
) -> Floats:
    """Each period's max-marginals given the periods up to it. The last table is that of time.

    `linked` says which periods follow on from the one before.
    """
    return _decoded(scores, np.ones(scores.shape[:2], bool), linked, graph, tables)[1]


def scores_given_neighbours(
    scores: Floats, labels: Integers, graph: MarkovNetwork, tables: Floats
) -> Floats:
    """Each node's score for each state, with all other nodes held at their labels."""
    # A last row of zeros is what a label of -1 picks.
    padded = np.pad(both_ways(tables), ((0, 0), (0, 1), (0, 0)))
    tails = graph.heads[graph.reverse]
    given = scores.copy()
    for example, known in zip(given, labels, strict=True):
        np.add.at(example, graph.heads, padded[graph.arc_tables, known[tails]])
    return given


def _decoded(
    scores: Floats, present: Flags, linked: Flags, graph: MarkovNetwork, tables: Floats
) -> tuple[Integers, Floats]:
    labels, beliefs = np.empty(present.shape, np.int64), np.empty(scores.shape)
    arcs = both_ways(tables)
    _in_turn(scores.copy(), present.copy(), linked, graph, arcs, ROUNDS, beliefs, labels)
    return labels, beliefs


@kernel
def _in_turn(
    scores: Floats,
    present: Flags,
    linked: Flags,
    graph: MarkovNetwork,
    tables: Floats,
    rounds: int,
    beliefs: Floats,
    labels: Integers,
) -> None:
    """Decode each example. One that is `linked` first hears from the one before it."""
    examples, nodes, states = scores.shape
    messages = np.empty((len(graph.heads), states))
    for row in range(examples):
        for node in range(nodes if linked[row] else 0):
            earlier = beliefs[row - 1, node]
            for state in range(states):
                best = -np.inf
                for before in range(states):
                    best = max(best, earlier[before] + tables[-2, before, state])
                scores[row, node, state] += best - earlier[labels[row - 1, node]]
        decode(
            scores[row], present[row], graph, tables, rounds, messages, beliefs[row], labels[row]
        )


@summing_kernel
def decode(
    scores: Floats,
    present: Flags,
    graph: MarkovNetwork,
    tables: Floats,
    rounds: int,
    messages: Floats,
    beliefs: Floats,
    labels: Integers,
) -> None:
    """Fill `beliefs` and `labels`. `tables` is `both_ways`; `messages` is room for every arc's."""
    nodes, states = scores.shape
    for arc in range(len(messages)):
        for state in range(states):
            messages[arc, state] = 0.0
    for node in range(nodes):
        for state in range(states):
            beliefs[node, state] = scores[node, state]
    fresh = np.empty(states)
    for _ in range(rounds):
        change = 0.0
        for step in range(2 * nodes):
            inward = step < nodes
            node = graph.order[step if inward else 2 * nodes - 1 - step]
            if not present[node]:
                continue
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                head = graph.heads[arc]
                if graph.inward[arc] != inward or not present[head]:
                    continue
                table, back, top = graph.arc_tables[arc], graph.reverse[arc], -np.inf
                for theirs in range(states):
                    best = -np.inf
                    for ours in range(states):
                        alone = beliefs[node, ours] - messages[back, ours]
                        best = max(best, alone + tables[table, ours, theirs])
                    fresh[theirs], top = best, max(top, best)
                for state in range(states):
                    shift = fresh[state] - top - messages[arc, state]
                    messages[arc, state] += shift
                    beliefs[head, state] += shift
                    change = max(change, abs(shift))
        if change < _SETTLED:
            break
    _read_off(scores, present, graph, tables, messages, labels)


@kernel
def _read_off(
    scores: Floats,
    present: Flags,
    graph: MarkovNetwork,
    tables: Floats,
    messages: Floats,
    labels: Integers,
) -> None:
    """Label from the root outwards, each node given those before it; then improve node by node."""
    nodes, states = scores.shape
    for node in range(nodes):
        labels[node] = -1
    moved = True
    while moved:
        moved = False
        for step in range(nodes - 1, -1, -1):
            node = graph.order[step]
            if not present[node]:
                continue
            choice, best = 0, -np.inf
            for state in range(states):
                # The present label wins ties, so that the search ends.
                total = scores[node, state] + (1e-9 if state == labels[node] else 0.0)
                for arc in range(graph.starts[node], graph.starts[node + 1]):
                    theirs = labels[graph.heads[arc]]
                    if theirs < 0:
                        total += messages[graph.reverse[arc], state]
                    else:
                        total += tables[graph.arc_tables[arc], state, theirs]
                if total > best:
                    choice, best = state, total
            if choice != labels[node]:
                labels[node], moved = choice, True
