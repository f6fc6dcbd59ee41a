"""The two passes over a junction tree.

All cliques lie end to end in one array. A clique's first axis is the variable that it eliminates
and the rest are its separator, so it is a matrix of states by separator cells. The upward pass
works in logarithms: scaling alone would round a diagnosis to 0 after some hundreds of findings
against it, and lose it for good even if later findings spoke for it.
"""

import math

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.jit import kernel, patient_kernel

# The columns of a plan, which has a row for each clique. The parent's cells fall into runs of RUN
# that are neighbours in the separator too; `axes[FIRST_AXIS:LAST_AXIS]` says where each run starts.
START, STATES, WIDTH, VARIABLE, PARENT, RUN, FIRST_AXIS, LAST_AXIS, MARGINAL = range(9)


@patient_kernel
def _locate_runs(axes: Integers, first: int, last: int, starts: Integers) -> int:
    count = 1
    starts[0] = 0
    for axis in range(first, last):
        for step in range(1, axes[axis, 0]):
            for index in range(count):
                starts[step * count + index] = starts[index] + step * axes[axis, 1]
        count *= axes[axis, 0]
    return count


@patient_kernel
def _eliminate(table: Floats, seen: int, maximise: bool, message: Floats) -> None:
    """Take the first axis out into `message`; a sum leaves P(state | separator) in `table`."""
    states, width = table.shape
    if seen >= 0:
        for cell in range(width):
            message[cell] = table[seen, cell]
        return
    for cell in range(width):
        top = -np.inf
        for state in range(states):
            top = max(top, table[state, cell])
        message[cell] = top
        if maximise:
            continue
        total = 0.0
        for state in range(states):
            value = table[state, cell]
            share = 0.0 if value == -np.inf else 1.0 if value == top else math.exp(value - top)
            table[state, cell] = share
            total += share
        if total > 1:
            message[cell] += math.log(total)
            for state in range(states):
                table[state, cell] /= total


@patient_kernel
def collect(
    cells: Floats, plan: Integers, axes: Integers, seen: Integers, maximise: bool, room: int
) -> float:
    """Pass messages to the roots. Returns log P(evidence), or that of its likeliest completion."""
    message = np.empty(room)
    starts = np.empty(room, np.int64)
    total = 0.0
    for clique in plan:
        start, states, width = clique[START], clique[STATES], clique[WIDTH]
        table = cells[start : start + states * width].reshape((states, width))
        _eliminate(table, seen[clique[VARIABLE]], maximise, message)
        top = -np.inf
        for cell in range(width):
            top = max(top, message[cell])
        if top == -np.inf:
            return top
        total += top
        if clique[PARENT] >= 0:
            run, at = clique[RUN], plan[clique[PARENT], START]
            for index in range(_locate_runs(axes, clique[FIRST_AXIS], clique[LAST_AXIS], starts)):
                into, out_of = cells[at + index * run :], message[starts[index] :]
                for cell in range(run):
                    into[cell] += out_of[cell] - top
    return total


@kernel
def collect_each(
    log_cells: Floats, plan: Integers, axes: Integers, cases: Integers, room: int
) -> Floats:
    totals = np.empty(len(cases))
    for case in range(len(cases)):
        totals[case] = collect(log_cells.copy(), plan, axes, cases[case], False, room)
    return totals


@patient_kernel
def distribute(
    cells: Floats, plan: Integers, axes: Integers, seen: Integers, room: int, marginals: Floats
) -> None:
    """After `collect`, turn each clique into its posterior, and write the marginals."""
    belief = np.empty(room)
    starts = np.empty(room, np.int64)
    for number in range(len(plan) - 1, -1, -1):
        clique = plan[number]
        width, observed = clique[WIDTH], seen[clique[VARIABLE]]
        for cell in range(width):
            belief[cell] = 0.0 if clique[PARENT] >= 0 else 1.0
        if clique[PARENT] >= 0:
            run, at = clique[RUN], plan[clique[PARENT], START]
            for index in range(_locate_runs(axes, clique[FIRST_AXIS], clique[LAST_AXIS], starts)):
                into, out_of = belief[starts[index] :], cells[at + index * run :]
                for cell in range(run):
                    into[cell] += out_of[cell]
        own = marginals[clique[MARGINAL] :]
        everything = 0.0
        for state in range(clique[STATES]):
            row = cells[clique[START] + state * width :]
            total = 0.0
            certain = 1.0 if state == observed else 0.0
            for cell in range(width):
                row[cell] = belief[cell] * (row[cell] if observed < 0 else certain)
                total += row[cell]
            own[state] = total
            everything += total
        for state in range(clique[STATES]):
            own[state] /= everything
