"""The messages of belief propagation, compiled.

A variable's belief is the product of the messages that reach it. For each state it is kept as the
sum of the logarithms of those that are not 0, and the number that are, so that one message can be
taken out again.
"""

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.jit import kernel


@kernel
def _without(sent: Floats, logs: Floats, zeros: Integers, shares: Floats) -> float:
    """A belief less one message, in `shares`, scaled to a top of 1. Returns the scale's log."""
    top = -np.inf
    for state in range(len(sent)):
        if zeros[state] > (sent[state] == 0):
            shares[state] = -np.inf
        else:
            shares[state] = logs[state] - (np.log(sent[state]) if sent[state] > 0 else 0.0)
        top = max(top, shares[state])
    for state in range(len(sent)):
        shares[state] = np.exp(shares[state] - top) if top > -np.inf else 0.0
    return top


@kernel
def _through(
    table: Floats, bounds: Integers, incoming: Floats, outgoing: Floats, at: Integers
) -> None:
    """For each edge, the table times what comes in by the others, summed over those."""
    edges = len(bounds) - 1
    for edge in range(edges):
        at[edge] = bounds[edge]
    for place in range(bounds[0], bounds[edges]):
        outgoing[place] = 0.0
    for cell in table:
        if cell > 0:
            for edge in range(edges):
                product = cell
                for other in range(edges):
                    if other != edge:
                        product *= incoming[at[other]]
                outgoing[at[edge]] += product
        for edge in range(edges - 1, -1, -1):
            at[edge] += 1
            if at[edge] < bounds[edge + 1]:
                break
            at[edge] = bounds[edge]


@kernel
def sweep(
    factors: Integers,
    damping: float,
    cells: Floats,
    cell_starts: Integers,
    edge_starts: Integers,
    edge_variables: Integers,
    message_starts: Integers,
    state_starts: Integers,
    messages: Floats,
    logs: Floats,
    zeros: Integers,
) -> tuple[float, float]:
    """Each factor in turn sends its messages. Returns the largest relative change in one, and
    Bethe's log probability of the findings, which is -inf if they prove impossible."""
    incoming, outgoing = np.empty(len(messages)), np.empty(len(messages))
    at = np.empty(64, np.int64)
    change, log_evidence, scale = 0.0, 0.0, 0.0
    for factor in factors:
        first, last = edge_starts[factor], edge_starts[factor + 1]
        for edge in range(first, last):
            a, b = message_starts[edge], message_starts[edge + 1]
            own = state_starts[edge_variables[edge]]
            scale = _without(messages[a:b], logs[own:], zeros[own:], incoming[a:b])
        table = cells[cell_starts[factor] : cell_starts[factor + 1]]
        _through(table, message_starts[first : last + 1], incoming, outgoing, at)
        for edge in range(first, last):
            a, b = message_starts[edge], message_starts[edge + 1]
            total, agreed, overlap = 0.0, 0.0, 0.0
            for place in range(a, b):
                total += outgoing[place]
                agreed += outgoing[place] * incoming[place]
                overlap += messages[place] * incoming[place]
            if agreed == 0:
                return 0.0, -np.inf
            # Bethe's sum has a term for each factor and variable, less one for each edge. That
            # of a variable cancels that of the edge to its own table, but for the scale.
            log_evidence += np.log(agreed) + scale if edge == last - 1 else -np.log(overlap)
            for place in range(a, b):
                old, new = messages[place], outgoing[place] / total
                state = state_starts[edge_variables[edge]] + place - a
                if new > 0 and old > 0:
                    change = max(change, abs(new - old) / max(new, old))
                    new += damping * (old - new)
                    logs[state] += np.log(new) - np.log(old)
                elif new != old:
                    change = 1.0
                    zeros[state] += 1 if new == 0 else -1
                    logs[state] += -np.log(old) if new == 0 else np.log(new)
                messages[place] = new
    return change, log_evidence
