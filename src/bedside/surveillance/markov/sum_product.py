"""Marginals by sum-product belief propagation, and training under the log loss (a CRF).

Exact on chains and trees. On a graph with loops the normaliser is Bethe's approximation.
"""

import numpy as np
from scipy.optimize import minimize

from bedside.arrays import Flags, Floats, Integers
from bedside.jit import summing_kernel
from bedside.surveillance.markov.max_product import both_ways
from bedside.surveillance.markov.network import MarkovNetwork, Weights

_ROUNDS = 30
_SETTLED = 1e-4
_MOST_ITERATIONS = 60
# Table entries stay within this size, so that products of messages cannot underflow.
_LARGEST_ENTRY = 15.0


def marginals(scores: Floats, present: Flags, graph: MarkovNetwork, tables: Floats) -> Floats:
    """Each node's probabilities, for examples by nodes by states."""
    return _expectations(scores, present, graph, tables)[0]


def marginals_online(scores: Floats, linked: Flags, graph: MarkovNetwork, tables: Floats) -> Floats:
    """Each period's probabilities given the periods up to it. The last table is that of time.

    `linked` says which periods follow on from the one before.
    """
    beliefs = np.exp(scores - scores.max(axis=2, keepdims=True))
    _follow(beliefs, linked, graph, np.exp(both_ways(tables)))
    return beliefs


def train_for_likelihood(
    features: Floats, labels: Integers, graph: MarkovNetwork, states: int, penalty: float
) -> Weights:
    """Minimise penalty / 2 |w|² plus the log loss for each node. A label of -1 is left out."""
    width, present = features.shape[2], labels >= 0
    rows, labelled = features.reshape(-1, width), max(1, int(present.sum()))
    pair_counts = np.zeros((len(graph.symmetric), states, states))
    example, edge = np.nonzero(present[:, graph.pairs].all(axis=2))
    np.add.at(pair_counts, (graph.kinds[edge], *labels[example, graph.pairs[edge].T]), 1)

    def joint(node_weights: Floats, pairs: Floats) -> Floats:
        mirrored = (pairs + pairs.transpose(0, 2, 1)) / 2
        tables = np.where(graph.symmetric[:, None, None], mirrored, pairs)
        return np.append(node_weights.reshape(-1, states).T @ rows, tables) / labelled

    observed = joint((labels[..., None] == np.arange(states)).astype(float), pair_counts)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = Weights.unpacked(flat, states, width)
        nodes, pairs, log_sum = _expectations(
            weights.scores(features), present, graph, weights.tables
        )
        value = log_sum / labelled - flat @ observed + penalty / 2 * flat @ flat
        return float(value), joint(nodes * present[..., None], pairs) - observed + penalty * flat

    bounds = [(None, None)] * (states * width)
    best = minimize(
        loss,
        np.zeros(observed.size),
        jac=True,
        method="L-BFGS-B",
        bounds=[*bounds, *[(-_LARGEST_ENTRY, _LARGEST_ENTRY)] * pair_counts.size],
        options={"maxiter": _MOST_ITERATIONS, "maxfun": 2 * _MOST_ITERATIONS, "ftol": 1e-6},
    )
    return Weights.unpacked(best.x, states, width)


def _expectations(
    scores: Floats, present: Flags, graph: MarkovNetwork, tables: Floats
) -> tuple[Floats, Floats, float]:
    """The marginals, each table's expected counts, and the sum of the log normalisers."""
    top = scores.max(axis=2, keepdims=True)
    beliefs, pairs = np.exp(scores - top), np.zeros(tables.shape)
    factors = np.exp(both_ways(tables))
    log_sum = _propagate(beliefs, np.ascontiguousarray(present), graph, factors, pairs)
    return beliefs, pairs, log_sum + float(top[present].sum())


@summing_kernel
def _follow(beliefs: Floats, linked: Flags, graph: MarkovNetwork, factors: Floats) -> None:
    periods, nodes, states = beliefs.shape
    present, pairs = np.ones((1, nodes), np.bool_), np.zeros(factors.shape)
    for period in range(periods):
        for node in range(nodes if linked[period] else 0):
            for state in range(states):
                prior = 0.0
                for before in range(states):
                    prior += beliefs[period - 1, node, before] * factors[-2, before, state]
                beliefs[period, node, state] *= prior
        _propagate(beliefs[period : period + 1], present, graph, factors, pairs)


@summing_kernel
def _propagate(
    beliefs: Floats, present: Flags, graph: MarkovNetwork, factors: Floats, pairs: Floats
) -> float:
    """Turn each example's unary factors into marginals in place, and add to the counts."""
    examples, nodes, states = beliefs.shape
    # Messages are kept as reciprocals, since they are divided by far more often than made.
    inverse, alone, fresh = np.empty((len(graph.heads), states)), np.empty(states), np.empty(states)
    log_sum = 0.0
    for example in range(examples):
        belief, here = beliefs[example], present[example]
        inverse.fill(1.0)
        for _ in range(_ROUNDS):
            change = 0.0
            for step in range(2 * nodes):
                node = graph.order[step if step < nodes else 2 * nodes - 1 - step]
                for arc in range(graph.starts[node], graph.starts[node + 1]):
                    head, table = graph.heads[arc], graph.arc_tables[arc]
                    if graph.inward[arc] != (step < nodes) or not (here[node] and here[head]):
                        continue
                    for state in range(states):
                        alone[state] = belief[node, state] * inverse[graph.reverse[arc], state]
                    total = 0.0
                    for theirs in range(states):
                        message = 0.0
                        for ours in range(states):
                            message += alone[ours] * factors[table, ours, theirs]
                        fresh[theirs] = message
                        total += belief[head, theirs] * inverse[arc, theirs] * message
                    # Scaled so that the head's belief sums to one.
                    for state in range(states):
                        ratio = inverse[arc, state] * fresh[state] / total
                        change = max(change, abs(ratio - 1))
                        belief[head, state] *= ratio
                        inverse[arc, state] = total / fresh[state]
            if change < _SETTLED:
                break
        log_sum += _bethe(belief, here, graph, factors, inverse, pairs)
    return log_sum


@summing_kernel
def _bethe(
    belief: Floats,
    here: Flags,
    graph: MarkovNetwork,
    factors: Floats,
    inverse: Floats,
    pairs: Floats,
) -> float:
    """Normalise the beliefs, count the pairs, and give one example's log normaliser."""
    nodes, states = belief.shape
    joint, log_sum = np.empty((states, states)), 0.0
    for node in range(nodes):
        total = 0.0
        for state in range(states):
            total += belief[node, state]
        for state in range(states):
            belief[node, state] /= total
        log_sum += np.log(total) if here[node] else 0.0
    for arc in range(len(graph.heads)):
        back, table = graph.reverse[arc], graph.arc_tables[arc]
        node, head = graph.heads[back], graph.heads[arc]
        if table % 2 or not (here[node] and here[head]):
            continue
        total = 0.0
        for ours in range(states):
            for theirs in range(states):
                ends = belief[node, ours] * inverse[back, ours] * belief[head, theirs]
                joint[ours, theirs] = ends * inverse[arc, theirs] * factors[table, ours, theirs]
                total += joint[ours, theirs]
        for ours in range(states):
            for theirs in range(states):
                pairs[table // 2, ours, theirs] += joint[ours, theirs] / total
        log_sum += np.log(total)
    return log_sum
