"""How well scores rank: the ROC and precision-recall curves, and the areas under them."""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.metrics import influence
from bedside.metrics.estimate import UNKNOWN, Z95, Estimate
from bedside.metrics.tally import Tally, tally

# A drawn curve keeps a point wherever it has moved on by this much.
_CURVE_STEP = 0.002


@dataclass(frozen=True)
class RankingCurve:
    """The ROC and precision-recall curves, from the highest threshold to the lowest."""

    threshold: Floats
    sensitivity: Floats
    specificity: Floats
    precision: Floats


def auc(outcome: Flags, scores: Floats, weights: Floats | None = None) -> float:
    """The chance that an event outranks a non-event, a tie counting one half."""
    return delong(tally(outcome, scores, weights))[0]


@np.errstate(divide="ignore", invalid="ignore")
def delong(counts: Tally) -> tuple[float, float]:
    """The AUC and its standard error (DeLong, DeLong and Clarke-Pearson 1988).

    With weights, a pair weighs the product of its two, and the variance is the sandwich one.
    """
    events, non_events = counts.event_total, counts.non_event_total
    of_events, of_non_events = _placements(counts)
    # Half-integers sum exactly, so that a perfect ranking gives exactly 1.
    area = counts.events @ of_events / (events * non_events)
    of_events -= area * non_events
    of_non_events -= area * events
    squared, rows = counts.squared, counts.unweighted
    variance = (squared.events @ np.square(of_events, out=of_events)) / (
        non_events**2 * events * (events - events / rows.event_total)
    ) + (squared.non_events @ np.square(of_non_events, out=of_non_events)) / (
        events**2 * non_events * (non_events - non_events / rows.non_event_total)
    )
    enough = min(rows.event_total, rows.non_event_total) > 1
    return min(float(area), 1.0), math.sqrt(variance) if enough else math.nan


def row_placements(outcome: Flags, scores: Floats, counts: Tally) -> Floats:
    """For each row, how many rows of the other class it is rightly ranked against."""
    order = np.argsort(scores)
    repeats = counts.unweighted.counts.astype(np.int64)
    of_events, of_non_events = (np.repeat(values, repeats) for values in _placements(counts))
    placements = np.empty(scores.size)
    placements[order] = np.where(outcome[order], of_events, of_non_events)
    return placements


def placement_shares(outcome: Flags, scores: Floats, weights: Floats | None = None) -> Floats:
    """For each row, the share of the other class that it is rightly ranked against."""
    counts = tally(outcome, scores, weights)
    others = np.where(outcome, counts.non_event_total, counts.event_total)
    return row_placements(outcome, scores, counts) / others


def paired_standard_error(
    outcome: Flags, first: Floats, second: Floats, weights: Floats | None = None
) -> float:
    """DeLong's standard error of a difference in AUC, from two models' `row_placements`.

    `weights` are the `relative_weights`, in which the placements are counted.
    """
    change = first - second
    classes = change.compress(outcome), change.compress(~outcome)
    if min(rows.size for rows in classes) < 2:
        return math.nan
    if weights is not None:
        errors = (
            influence.mean(change[side], weights[side]).standard_error() / weights[~side].sum()
            for side in (outcome, ~outcome)
        )
        return math.hypot(*errors)
    return math.sqrt(
        sum(rows.var(ddof=1) / rows.size / (change.size - rows.size) ** 2 for rows in classes)
    )


def average_precision(counts: Tally) -> Estimate:
    """The step-wise area under the precision-recall curve, with a delta-method logit interval."""
    events = counts.event_total
    if events == 0:
        return UNKNOWN
    called = counts.total - counts.rows_below[:-1]
    precision = (events - counts.events_below[:-1]) / called
    area = float(counts.events @ precision) / events
    if area >= 1 - 1e-12:
        return Estimate(1.0)
    # A row also moves the precision at every threshold below its own score.
    if_not = -np.cumsum(counts.events * precision / called)
    if_event = precision - area + np.cumsum(counts.events / called) + if_not
    squared = counts.squared
    error = math.sqrt(squared.events @ if_event**2 + squared.non_events @ if_not**2) / events
    factor = math.exp(min(Z95 * error / (area * (1 - area)), 50))
    odds = area / (1 - area)
    return Estimate(area, odds / (odds + factor), odds / (odds + 1 / factor))


@np.errstate(divide="ignore", invalid="ignore")
def ranking_curve(counts: Tally) -> RankingCurve:
    steps = np.arange(0, 1, _CURVE_STEP)
    # Both ends of each jump are kept, so that ties draw as the straight lines they are.
    ends = np.concatenate(
        [
            np.searchsorted(below, steps * below[-1], side="right")
            for below in (counts.events_below, counts.non_events_below)
        ]
    )
    last = counts.scores.size
    cuts = np.unique(np.clip([0, last, *ends, *(ends - 1)], 0, last))[::-1]
    true_positives = counts.event_total - counts.events_below[cuts]
    return RankingCurve(
        threshold=np.r_[np.inf, counts.scores[cuts[1:]]],
        sensitivity=true_positives / counts.event_total,
        specificity=counts.non_events_below[cuts] / counts.non_event_total,
        precision=true_positives / (counts.total - counts.rows_below[cuts]),
    )


def _placements(counts: Tally) -> tuple[Floats, Floats]:
    """At each score, the non-events below it and the events above it; ties count one half."""
    of_events = counts.non_events * 0.5
    of_events += counts.non_events_below[:-1]
    of_non_events = counts.events * -0.5
    of_non_events -= counts.events_below[:-1]
    of_non_events += counts.event_total
    return of_events, of_non_events
