"""Bootstrap replicates as weights over rows that were sorted once.

A *unit* is what is drawn with replacement: a patient, or a row where there are no patients.
Sampling weights stay with their rows, and multiply the number of times that each is drawn.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.arrays import Flags, Floats, Integers
from bedside.jit import kernel, summing_kernel
from bedside.metrics.overall import surprise
from bedside.metrics.tally import Tally

Weights = NDArray[np.uint8]
Places = NDArray[np.uint32]
# One class's units, their sampling weights, and room for their running total.
_Side = tuple[Places, Floats | None, NDArray[Any]]


@dataclass(frozen=True)
class Ranking:
    """One model's rows as the kernels read them, each class in rising order of score."""

    event_units: Places
    non_event_units: Places
    ties: Places
    """For each event: the non-events below it, those not above it, and the events below it."""
    cuts: Places
    """For each cut asked for: the events and the non-events below it."""
    event_sampling: Floats | None
    non_event_sampling: Floats | None


@dataclass(frozen=True)
class Ranked:
    """A row for each replicate."""

    auc: Floats
    average_precision: Floats
    events_below: Floats
    non_events_below: Floats


def draw_weights(units: int, replicates: int, rng: np.random.Generator) -> Weights:
    """How often each unit is drawn. One byte holds that: 256 times has a chance under 1e-500."""
    weights = np.zeros((replicates, units), np.uint8)
    for row, state in zip(weights, rng.bit_generator.random_raw(replicates), strict=True):
        _draw(state, row)
    return weights


def ranking(
    outcome: Flags,
    scores: Floats,
    units: Integers,
    counts: Tally,
    cuts: Integers,
    sampling: Floats | None,
) -> Ranking:
    order, counts = np.argsort(scores), counts.unweighted
    is_event, ordered = outcome[order], units[order].astype(np.uint32)
    places = np.repeat(np.arange(counts.scores.size), counts.events.astype(np.int64))
    events, non_events = counts.events_below, counts.non_events_below
    return Ranking(
        ordered[is_event],
        ordered[~is_event],
        np.c_[non_events[places], non_events[places + 1], events[places]].astype(np.uint32),
        np.c_[events[cuts], non_events[cuts]].astype(np.uint32),
        None if sampling is None else sampling[order[is_event]],
        None if sampling is None else sampling[order[~is_event]],
    )


def rank(rows: Ranking, weights: Weights) -> Ranked:
    # Whole numbers are much quicker to sum, so the kernel is compiled for each kind.
    kind, zero = (np.uint32, 0) if rows.event_sampling is None else (np.float64, 0.0)
    areas, below = _rank(
        weights,
        (rows.event_units, rows.event_sampling, np.zeros(rows.event_units.size + 1, kind)),
        (
            rows.non_event_units,
            rows.non_event_sampling,
            np.zeros(rows.non_event_units.size + 1, kind),
        ),
        rows.ties,
        rows.cuts,
        zero,
    )
    return Ranked(areas[0], areas[1], below[0], below[1])


def unit_sums(outcome: Flags, risks: Floats, units: Integers, sampling: Floats | None) -> Floats:
    """Each unit's summed risk, absolute error, squared error and log loss."""
    error = np.abs(outcome - risks)
    terms = risks, error, error**2, surprise(np.where(outcome, risks, 1 - risks))
    return np.array(
        [np.bincount(units, term if sampling is None else term * sampling) for term in terms]
    )


@summing_kernel
def weighted_sums(weights: Weights, sums: Floats) -> Floats:
    """The totals of `unit_sums` in each replicate."""
    totals = np.zeros((4, weights.shape[0]))
    # In blocks, so that the sums stay in the cache while every replicate reads them.
    for start in range(0, weights.shape[1], 2048):
        block = slice(start, start + 2048)
        risk, error, square, loss = sums[0, block], sums[1, block], sums[2, block], sums[3, block]
        for replicate in range(weights.shape[0]):
            drawn = weights[replicate, block]
            risks = errors = squares = losses = 0.0
            for unit in range(drawn.size):
                weight = np.float64(np.int32(drawn[unit]))
                risks += weight * risk[unit]
                errors += weight * error[unit]
                squares += weight * square[unit]
                losses += weight * loss[unit]
            totals[0, replicate] += risks
            totals[1, replicate] += errors
            totals[2, replicate] += squares
            totals[3, replicate] += losses
    return totals


@kernel
def weighted_tally(
    ranked: Floats, outcome: Flags, weights: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """The AUC of rows in rising order of score, and the tally's columns of those with a weight."""
    scores, events, non_events = np.empty(ranked.size), np.empty(ranked.size), np.empty(ranked.size)
    size, tied_events, tied_others, below, pairs = 0, 0.0, 0.0, 0.0, 0.0
    for row in range(ranked.size):
        tied_events += weights[row] * outcome[row]
        tied_others += weights[row] * (1 - outcome[row])
        if row + 1 == ranked.size or ranked[row + 1] != ranked[row]:
            scores[size], events[size], non_events[size] = ranked[row], tied_events, tied_others
            size += tied_events + tied_others > 0
            pairs += tied_events * (below + tied_others / 2)
            below, tied_events, tied_others = below + tied_others, 0.0, 0.0
    return pairs / (events[:size].sum() * below), scores[:size], events[:size], non_events[:size]


@kernel
def _draw(state: np.uint64, weights: Weights) -> None:
    """Draw as many units as there are, each from 32 random bits, by Lemire's unbiased method.

    The bits are SplitMix64's from `state`: fetching NumPy's took longer than all the rest.
    """
    units, half, one = np.uint64(weights.size), np.uint64(32), np.uint8(1)
    rejected_below = np.uint32(np.uint64(2**32) % units)
    words, needed = np.empty(512, np.uint64), weights.size
    while needed:
        for index in range(words.size):
            state += np.uint64(0x9E3779B97F4A7C15)
            mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            words[index] = mixed ^ (mixed >> np.uint64(31))
        for word in words.view(np.uint32)[:needed]:
            product = np.uint64(word) * units
            if np.uint32(product) >= rejected_below:
                weights[product >> half] += one
                needed -= 1


@kernel
def _rank(
    weights: Weights,
    of_events: _Side,
    of_non_events: _Side,
    ties: Places,
    cuts: Places,
    zero: float,
) -> tuple[Floats, Floats]:
    """Adding `zero` widens a running total to the type in which products are safe."""
    event_units, event_sampling, events = of_events
    non_event_units, non_event_sampling, non_events = of_non_events
    replicates = weights.shape[0]
    areas = np.empty((2, replicates))
    below = np.empty((2, replicates, cuts.shape[0]))
    for replicate in range(replicates):
        drawn = weights[replicate]
        event_total = _accumulate(drawn, event_units, event_sampling, events[1:], zero)
        non_event_total = _accumulate(
            drawn, non_event_units, non_event_sampling, non_events[1:], zero
        )
        pairs, precisions = zero, 0.0
        for index in range(event_units.size):
            weight = (zero + events[index + 1]) - events[index]
            lower = zero + non_events[ties[index, 0]]
            pairs += weight * (lower + non_events[ties[index, 1]])
            true = event_total - events[ties[index, 2]]
            precisions += weight * true / np.maximum(true + non_event_total - lower, 1)
        areas[0, replicate] = pairs / (2.0 * event_total * non_event_total)
        areas[1, replicate] = precisions / event_total
        for index in range(cuts.shape[0]):
            below[0, replicate, index] = events[cuts[index, 0]]
            below[1, replicate, index] = non_events[cuts[index, 1]]
    return areas, below


@kernel
def _accumulate(
    drawn: Weights, units: Places, sampling: Floats | None, running: NDArray[Any], total: float
) -> float:
    for index in range(units.size):
        if sampling is None:
            total += drawn[units[index]]
        else:
            total += drawn[units[index]] * sampling[index]
        running[index] = total
    return total
