"""Maximum-margin training under Hamming loss, by block-coordinate Frank-Wolfe with averaging.

Minimises penalty / 2 |w|² + (1 / nodes labelled) Σ max over y of [Hamming(y) + score(y) -
score(truth)], as in Lacoste-Julien, Jaggi, Schmidt and Pletscher (2013), algorithm 4.
"""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.jit import summing_kernel
from bedside.surveillance.markov.max_product import ROUNDS, decode
from bedside.surveillance.markov.network import MarkovNetwork, Weights

_PASSES_BETWEEN_CHECKS = 10
# A step needs only a labelling that violates the margin, so it stops propagating early.
_ROUNDS_IN_A_STEP = 2


@dataclass(frozen=True)
class MarginFit:
    weights: Weights
    objective: float
    gap: float
    """The duality gap as a share of the objective: a certificate only if inference is exact."""


def train_for_margin(
    features: Floats,
    labels: Integers,
    graph: MarkovNetwork,
    states: int,
    penalty: float,
    rng: np.random.Generator,
    gap: float = 0.02,
    passes: int = 60,
) -> MarginFit:
    """Features are examples by nodes by features. A label of -1 leaves its node out."""
    features, labels = np.ascontiguousarray(features), np.ascontiguousarray(labels, np.int64)
    examples, _, width = features.shape
    size = states * width + len(graph.symmetric) * states**2
    # Each vector carries its loss term in a last place, since both move by the same steps.
    current, average, shares = (
        np.zeros(size + 1),
        np.zeros(size + 1),
        np.zeros((examples, size + 1)),
    )
    problem = (features, labels, graph, states, penalty, max(1, int((labels >= 0).sum())))
    for done in range(passes):
        _sweep(*problem, rng.permutation(examples), done * examples, current, average, shares)
        if (done + 1) % _PASSES_BETWEEN_CHECKS and done + 1 < passes:
            continue
        hinge = _sweep(*problem, np.arange(examples), -1, average, average, shares)
        ridge = penalty / 2 * float(average[:-1] @ average[:-1])
        objective, dual = ridge + hinge, average[-1] - ridge
        if objective - dual <= gap * objective:
            break
    reached = max(0.0, 1 - dual / objective) if objective else 0.0
    return MarginFit(Weights.unpacked(average[:-1], states, width), objective, reached)


@summing_kernel
def _sweep(
    features: Floats,
    labels: Integers,
    graph: MarkovNetwork,
    states: int,
    penalty: float,
    labelled: int,
    order: Integers,
    steps: int,
    current: Floats,
    average: Floats,
    shares: Floats,
) -> float:
    """Take a step on each example in `order`, or none if `steps` is -1. Gives the hinge loss."""
    _, nodes, width = features.shape
    size, kinds = len(current) - 1, len(graph.symmetric)
    scores, beliefs = np.empty((nodes, states)), np.empty((nodes, states))
    messages, tables = np.empty((len(graph.heads), states)), np.empty((2 * kinds, states, states))
    present, rival, corner = (
        np.empty(nodes, np.bool_),
        np.empty(nodes, np.int64),
        np.empty(size + 1),
    )
    rounds, hinge = ROUNDS if steps < 0 else _ROUNDS_IN_A_STEP, 0.0
    for example in order:
        for node in range(nodes):
            present[node] = labels[example, node] >= 0
            row = features[example, node]
            for state in range(states):
                total, unary = 0.0, current[state * width : (state + 1) * width]
                for column in range(width):
                    total += unary[column] * row[column]
                scores[node, state] = total + (state != labels[example, node])
        for place in range(kinds * states * states):
            kind, first, second = place // states**2, place // states % states, place % states
            tables[2 * kind, first, second] = current[states * width + place]
            tables[2 * kind + 1, second, first] = current[states * width + place]
        decode(scores, present, graph, tables, rounds, messages, beliefs, rival)
        _difference(features[example], labels[example], rival, graph, states, corner)

        margin, towards, length = 0.0, 0.0, 0.0
        for place in range(size):
            margin += corner[place] * current[place]
            corner[place] = corner[place] / (penalty * labelled) - shares[example, place]
            towards += corner[place] * current[place]
            length += corner[place] ** 2
        hinge += max(0.0, corner[size] - margin) / labelled
        if steps < 0:
            continue
        corner[size] = corner[size] / labelled - shares[example, size]
        stride = min(1.0, max(0.0, (corner[size] / penalty - towards) / (length + 1e-300)))
        for place in range(size + 1):
            shares[example, place] += stride * corner[place]
            current[place] += stride * corner[place]
            average[place] += 2 / (steps + 2) * (current[place] - average[place])
        steps += 1
    return hinge


@summing_kernel
def _difference(
    features: Floats,
    truth: Integers,
    rival: Integers,
    graph: MarkovNetwork,
    states: int,
    out: Floats,
) -> None:
    """The joint features of the truth less those of a rival, then their Hamming distance."""
    nodes, width = features.shape
    for place in range(len(out)):
        out[place] = 0.0
    for node in range(nodes):
        if truth[node] != rival[node]:
            out[-1] += 1
            for column in range(width):
                out[truth[node] * width + column] += features[node, column]
                out[rival[node] * width + column] -= features[node, column]
    for edge in range(len(graph.kinds)):
        first, second = graph.pairs[edge, 0], graph.pairs[edge, 1]
        if truth[first] < 0 or truth[second] < 0:
            continue
        table = states * width + graph.kinds[edge] * states * states
        mirrored = 0.5 if graph.symmetric[graph.kinds[edge]] else 0.0
        out[table + truth[first] * states + truth[second]] += 1 - mirrored
        out[table + truth[second] * states + truth[first]] += mirrored
        out[table + rival[first] * states + rival[second]] -= 1 - mirrored
        out[table + rival[second] * states + rival[first]] -= mirrored
