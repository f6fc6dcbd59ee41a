"""The chance that, of two patients, the one who has the event first has the higher score.

Only events up to the horizon count. With competing events both indices take Wolbers's forms, in
which a patient who had a competing event is one who never has the event.
"""

import math

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.jit import kernel
from bedside.metrics.influence import Linearised, unknown
from bedside.metrics.survival.censoring import uncensored, uncensored_before
from bedside.metrics.survival.risk_sets import COMPETING, EVENT, LifeTable, share


def harrell_c(sets: LifeTable, scores: Floats, horizon: float) -> Linearised:
    """Every pair counts alike. With competing events it is the C of Wolbers and others (2009)."""
    cases = sets.weights * sets.ended(EVENT, horizon)
    return _index(sets, _pairs(_turns(sets), _ranks(scores), cases, sets.weights))


def uno_c(sets: LifeTable, scores: Floats, horizon: float) -> Linearised:
    """Pairs are weighted for censoring, by weights that the standard error takes as known.

    With competing events it is the weighted C of Wolbers and others (2014).
    """
    ranks, before = _ranks(scores), uncensored_before(sets)
    weighted = share(sets.weights, before)
    cases = weighted * sets.ended(EVENT, horizon)
    if not sets.has_competing:
        return _index(sets, _pairs(_turns(sets), ranks, share(cases, before), sets.weights))
    later = _pairs(sets.place, ranks, share(cases, uncensored(sets)[sets.place]), sets.weights)
    competing = sets.status == COMPETING
    earlier = _pairs(competing - 2 * sets.place, ranks, cases, weighted * competing)
    return _index(sets, later + earlier)


def _ranks(scores: Floats) -> Integers:
    return np.unique(scores, return_inverse=True)[1]


def _turns(sets: LifeTable) -> Integers:
    """The order of leaving: at one time events go first, and competing events never go."""
    turns = 2 * sets.place + (sets.status != EVENT)
    return np.where(sets.status == COMPETING, 2 * sets.times.size, turns)


def _pairs(turns: Integers, ranks: Integers, cases: Floats, others: Floats) -> Floats:
    """For each row, the weight of its concordant pairs and of all its pairs.

    A pair is a case and another row whose turn is later, and weighs the product of the two.
    """
    order = np.argsort(turns)
    as_case = _met_before(order[::-1].copy(), turns, ranks, cases, others)
    return as_case + _met_before(order, turns, ranks.max() - ranks, others, cases)


def _index(sets: LifeTable, pairs: Floats) -> Linearised:
    concordant, total = pairs.sum(axis=1) / 2
    if not total:
        return unknown(sets.place.size)
    value = float(concordant / total)
    influence = (pairs[0] - value * pairs[1]) / total
    plain = math.sqrt(influence @ influence) if sets.sampling_weights is None else None
    return Linearised(value, influence, 0, 1, plain_error=plain)


@kernel
def _met_before(
    order: Integers, turns: Integers, ranks: Integers, own: Floats, theirs: Floats
) -> Floats:
    """Each row's pairs with those of earlier turns in `order`: of lower rank, and all.

    Equal ranks count half. The weights so far are kept by rank in a Fenwick tree.
    """
    size = ranks.max() + 1
    tree, tied, total = np.zeros(size + 1), np.zeros(size), 0.0
    found = np.zeros((2, order.size))
    entered = 0
    for row in order:
        while turns[order[entered]] != turns[row]:
            other = order[entered]
            entered += 1
            if theirs[other] > 0:
                total += theirs[other]
                tied[ranks[other]] += theirs[other]
                node = ranks[other] + 1
                while node <= size:
                    tree[node] += theirs[other]
                    node += node & -node
        if own[row] > 0:
            lower, node = tied[ranks[row]] / 2, ranks[row]
            while node > 0:
                lower += tree[node]
                node -= node & -node
            found[0, row], found[1, row] = own[row] * lower, own[row] * total
    return found
