"""Tests and scores of variables taken as jointly normal, compiled.

`values` is terms by rows, with NaN for what is missing; the terms of variable v are
`starts[v]:starts[v + 1]`. `gram` is their centred cross-products, or empty if those are to be
taken from the rows that are complete for each test.
"""

import math

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.jit import kernel, summing_kernel

# A term of which less than this share is left unexplained follows from the ones before it.
_ALIASED = 1e-9


@summing_kernel
def _scatter(values: Floats, gram: Floats, terms: Integers) -> tuple[Floats, int]:
    scatter = np.empty((terms.size, terms.size))
    rows = values.shape[1]
    if gram.size:
        for a in range(terms.size):
            for b in range(a + 1):
                scatter[a, b] = gram[terms[a], terms[b]]
        return scatter, rows
    complete = np.ones(rows, np.bool_)
    for term in terms:
        for row in range(rows):
            complete[row] &= values[term, row] == values[term, row]
    used = 0
    for row in range(rows):
        used += complete[row]
    centred = np.empty((terms.size, rows))
    for a, term in enumerate(terms):
        total = 0.0
        for row in range(rows):
            centred[a, row] = values[term, row] if complete[row] else 0.0
            total += centred[a, row]
        mean = total / max(used, 1)
        for row in range(rows):
            centred[a, row] = centred[a, row] - mean if complete[row] else 0.0
        for b in range(a + 1):
            total = 0.0
            for row in range(rows):
                total += centred[a, row] * centred[b, row]
            scatter[a, b] = total
    return scatter, used


@kernel
def _explain(scatter: Floats, first: int, last: int, floor: float) -> tuple[float, int]:
    """Regress these terms out of the later ones. Gives their log determinant and their rank."""
    log_determinant, rank = 0.0, 0
    for pivot in range(first, last):
        left = scatter[pivot, pivot]
        log_determinant += math.log(max(left, floor))
        if left > floor:
            rank += 1
            for a in range(pivot + 1, len(scatter)):
                for b in range(pivot + 1, a + 1):
                    scatter[a, b] -= scatter[a, pivot] * scatter[b, pivot] / left
    return log_determinant, rank


@kernel
def shared_variation(
    values: Floats, gram: Floats, starts: Integers, given_and_x: Integers, others: Integers
) -> Floats:
    """For x and each of `others`, given the rest: minus the log of Wilks's lambda, the ranks of x,
    of the other and of what is given, and the rows used."""
    answers = np.empty((others.size, 5))
    terms = np.empty(starts[-1] - starts[0], np.int64)
    middle = given = 0
    for variable in given_and_x:
        given = middle
        for term in range(starts[variable], starts[variable + 1]):
            terms[middle] = term
            middle += 1
    floor = _ALIASED * values.shape[1]
    for index, other in enumerate(others):
        end = middle + starts[other + 1] - starts[other]
        for place in range(middle, end):
            terms[place] = starts[other] + place - middle
        scatter, used = _scatter(values, gram, terms[:end])
        rank_given = _explain(scatter, 0, given, floor)[1]
        before, rank_other = _explain(scatter.copy(), middle, end, floor)
        rank_x = _explain(scatter, given, middle, floor)[1]
        answers[index, 0] = max(0.0, before - _explain(scatter, middle, end, floor)[0])
        answers[index, 1], answers[index, 2] = rank_x, rank_other
        answers[index, 3], answers[index, 4] = rank_given, used
    return answers


@kernel
def explained_variation(values: Floats, gram: Floats, starts: Integers, family: Integers) -> float:
    """Minus the log of Wilks's lambda between the last of `family` and all the others."""
    total, order = 0.0, family.copy()
    for place in range(family.size - 1):
        order[place] = family[-1]
        step = shared_variation(values, gram, starts, order[: place + 1], family[place : place + 1])
        total += step[0, 0]
        order[place] = family[place]
    return total


@summing_kernel
def moments(values: Floats) -> Floats:
    """Each term's mean and centred sum of squares, which are NaN if it has a gap."""
    answers = np.empty((len(values), 2))
    for index in range(len(values)):
        term, total, squares = values[index], 0.0, 0.0
        for row in range(term.size):
            total += np.float64(term[row])
            squares += np.float64(term[row]) ** 2
        answers[index, 0], answers[index, 1] = total / term.size, squares - total**2 / term.size
    return answers


@kernel
def _quick_share(
    rows: int, moments: Floats, products: Floats, starts: Integers, x: int, other: int
) -> float:
    """The squared correlation. NaN for gaps, near copies, near constants and sets of terms."""
    own, term = starts[x], starts[other]
    squares = moments[own, 1], moments[term, 1]
    product = products[term] - rows * moments[own, 0] * moments[term, 0]
    share = product**2 / squares[0] / squares[1]
    single = starts[x + 1] - own == 1 and starts[other + 1] - term == 1
    return share if single and share < 0.9 and min(squares) > 0.01 * rows else np.nan


@kernel
def beyond(
    least: float, rows: int, moments: Floats, products: Floats, starts: Integers, x: int
) -> Flags:
    """Whether each variable's squared correlation with x may be `least` or more."""
    flags = np.empty(len(starts) - 1, np.bool_)
    for other in range(len(flags)):
        flags[other] = not _quick_share(rows, moments, products, starts, x, other) < least
    return flags


@kernel
def screened(
    values: Floats, moments: Floats, products: Floats, starts: Integers, x: int, others: Integers
) -> Floats:
    """`shared_variation` with nothing given, from the `products` of x's term with every term."""
    answers, rows = np.empty((others.size, 5)), values.shape[1]
    for index, other in enumerate(others):
        share = _quick_share(rows, moments, products, starts, x, other)
        if math.isnan(share):
            pair = np.full(1, x), others[index : index + 1]
            answers[index] = shared_variation(values, np.empty((0, 0)), starts, *pair)[0]
        else:
            answers[index] = (-math.log1p(-share), 1.0, 1.0, 0.0, float(rows))
    return answers


@kernel
def independence_tests(answers: Floats) -> Floats:
    """The chi-squared statistic and its freedom, for each answer of `shared_variation`.

    Fisher's z between single terms, and Bartlett's test of Wilks's lambda between sets.
    """
    tests = np.empty((len(answers), 2))
    for index in range(len(answers)):
        shared, rank_x, rank_other = answers[index, 0], answers[index, 1], answers[index, 2]
        free, freedom = answers[index, 4] - answers[index, 3], rank_x * rank_other
        if free < rank_x + rank_other + 3:
            statistic = np.nan
        elif freedom == 1:
            # atanh(r), written so that it stays finite as r nears 1.
            statistic = (free - 3) * (math.log1p(math.sqrt(-math.expm1(-shared))) + shared / 2) ** 2
        else:
            statistic = (free - (rank_x + rank_other + 3) / 2) * shared
        tests[index, 0], tests[index, 1] = statistic, freedom
    return tests


@summing_kernel
def standardise(block: Floats, values: Floats, places: Integers) -> Floats:
    """Put each row, which is not constant, at its place with mean 0 and variance 1.

    Gives its skewness.
    """
    skewness = np.empty(len(block))
    for index in range(len(block)):
        term, known, total, size = block[index], 0, 0.0, 0.0
        for row in range(term.size):
            present = term[row] == term[row]
            value = np.float64(term[row]) if present else 0.0
            known += present
            total += value
            size += abs(value)
        # First to a size of 1, so that no unit of measurement can overflow the squares.
        mean, unit, squares, cubes = total / known, known / size, 0.0, 0.0
        for row in range(term.size):
            value = (term[row] - mean) * unit if term[row] == term[row] else 0.0
            squares += value * value
            cubes += value * value * value
        scale, scaled = math.sqrt(known / squares), values[places[index]]
        for row in range(term.size):
            scaled[row] = (term[row] - mean) * unit * scale
        skewness[index] = cubes * scale**3 / known
    return skewness
