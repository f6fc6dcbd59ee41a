"""Scores sorted once, with ties pooled. Every measure is computed from this."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bedside.arrays import Flags, Floats, Integers

# Running totals would lose a row lighter than this share of the mean, so it weighs this much.
_LIGHTEST = 1e-9


@dataclass(frozen=True)
class Tally:
    """The distinct scores in rising order, with the events and non-events that have each.

    A *cut* is a position between scores: cut k has the k lowest distinct scores below it.
    With sampling weights, `events` and `non_events` are sums of `relative_weights`.
    """

    scores: Floats
    events: Floats
    non_events: Floats
    sampling: "tuple[Tally, Tally] | None" = None
    """With sampling weights: the tallies of the rows and of their squared weights."""

    @property
    def is_weighted(self) -> bool:
        return self.sampling is not None

    @property
    def unweighted(self) -> "Tally":
        return self if self.sampling is None else self.sampling[0]

    @property
    def squared(self) -> "Tally":
        """Sandwich variances are sums over this."""
        return self if self.sampling is None else self.sampling[1]

    @property
    def mean_weight(self) -> np.float64:
        return self.total / self.unweighted.total

    @cached_property
    def counts(self) -> Floats:
        return self.events + self.non_events

    @cached_property
    def events_below(self) -> Floats:
        """At each cut, from 0 to the number of scores."""
        return _running(self.events)

    @cached_property
    def non_events_below(self) -> Floats:
        return _running(self.non_events)

    @cached_property
    def rows_below(self) -> Floats:
        return self.events_below + self.non_events_below

    @property
    def event_total(self) -> np.float64:
        return self.events_below[-1]

    @property
    def non_event_total(self) -> np.float64:
        return self.non_events_below[-1]

    @property
    def total(self) -> np.float64:
        return self.event_total + self.non_event_total

    def index_of_rank(self, ranks: Floats | Integers) -> Integers:
        """Which score the rows of these ranks have, the lowest row being rank 0."""
        return np.searchsorted(self.rows_below, ranks, side="right") - 1

    def quantile(self, share: float) -> float:
        return float(self.scores[self.index_of_rank(np.array([share * (self.total - 1)]))[0]])

    def mean(self, if_event: Floats, if_not: Floats) -> tuple[float, float]:
        """The mean over rows of a quantity given for each score, and its standard error."""
        mean = (self.events @ if_event + self.non_events @ if_not) / self.total
        own = self.squared
        squares = own.events @ (if_event - mean) ** 2 + own.non_events @ (if_not - mean) ** 2
        return float(mean), float(np.sqrt(squares / (self.total - self.mean_weight) / self.total))


def tally(outcome: Flags, scores: Floats, weights: Floats | None = None) -> Tally:
    if weights is not None:
        return _weighted(outcome, scores, relative_weights(weights))
    distinct, counts = np.unique(scores, return_counts=True)
    places = np.searchsorted(distinct, np.sort(scores.compress(outcome)))
    events = np.bincount(places, minlength=distinct.size).astype(np.float64)
    return Tally(distinct, events, counts - events)


def relative_weights(weights: Floats) -> Floats:
    """In units of the lightest row. Quantiles and the smoother's span count rows, and in this
    unit they ignore the weights' scale, yet take a weight of 2 for a repeated row."""
    unit = max(weights[weights > 0].min(), _LIGHTEST * weights.mean())
    relative = np.maximum(weights / unit, weights > 0)
    whole = np.rint(relative)
    return np.where(np.abs(relative - whole) < 1e-12 * relative, whole, relative)


def _weighted(outcome: Flags, scores: Floats, weights: Floats) -> Tally:
    distinct, places = np.unique(scores, return_inverse=True)

    def summed(values: Floats) -> Tally:
        events, non_events = (np.bincount(places, values * side) for side in (outcome, ~outcome))
        return Tally(distinct, np.asarray(events, float), np.asarray(non_events, float))

    return replace(summed(weights), sampling=(summed(np.ones(scores.size)), summed(weights**2)))


def occupied(scores: Floats, events: Floats, non_events: Floats) -> Tally:
    """A tally of the scores that some row has."""
    kept = np.flatnonzero(events + non_events)
    return Tally(scores[kept], events[kept], non_events[kept])


def _running(counts: Floats) -> Floats:
    totals = np.zeros(counts.size + 1)
    np.cumsum(counts, out=totals[1:])
    return totals
