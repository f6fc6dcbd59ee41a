"""Sampling weights, which say how many of the population each row stands for."""

import numpy as np

from bedside.arrays import Floats, Integers


def as_evidence(weights: Floats, classes: Integers) -> Floats:
    """The same weights, on the scale at which they claim as much evidence as the sample holds.

    A penalty or a prior weighs against the summed loss, so that scale matters to it. On this one,
    counting weights as rows gives the classes' log-odds their true variance. A mean of 1 would not
    do: 200 cases and 200 controls of a disease that 1 in 200 have would pass for 2 cases.

    >>> as_evidence(np.array([7.0, 7.0, 7.0]), np.array([0, 1, 1]))
    array([1., 1., 1.])
    """
    weights = weights / weights.max()
    totals, squares = np.bincount(classes, weights), np.bincount(classes, weights**2)
    totals, squares = totals[totals > 0], squares[totals > 0]
    scaled = weights * np.sum(1 / totals) / np.sum(squares / totals**2)
    # Rounded, or the unit of the weights would show in their last digits, and break a tree's ties.
    fractions, exponents = np.frexp(scaled)
    return np.ldexp(fractions.round(12), exponents)


def weights_of(weights: Floats | None, rows: Integers) -> Floats | None:
    return None if weights is None else weights[rows]
