"""Who is at risk at each time, as two sums that every partial likelihood is made of."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from bedside.arrays import Flags, Floats, Integers

_CACHED_CELLS = 2**14


class CoxRiskSets:
    """A step is a distinct time within a stratum. Steps are in order of stratum, then of time.

    Each event has a place of its own in the likelihood: `event_step` is its step, `gone` the
    share of the events tied with it that Efron takes to have left, and `event_weight` the mean
    weight of those events. A row of weight 0 counts for nothing.
    """

    def __init__(
        self,
        time: Floats,
        event: Flags,
        *,
        weights: Floats | None = None,
        strata: Integers | None = None,
        ties: str = "efron",
    ) -> None:
        self.weights = np.ones(len(time)) if weights is None else weights
        self.event = np.asarray(event, dtype=bool) & (self.weights > 0)
        self.times, self.step = np.unique(time, return_inverse=True)
        self.strata = np.zeros(len(self.times), dtype=np.int64)
        if strata is not None:
            keys, self.step = np.unique(strata * len(self.times) + self.step, return_inverse=True)
            self.strata, self.times = keys // len(self.times), self.times[keys % len(self.times)]
        edges = np.r_[0, np.flatnonzero(np.diff(self.strata)) + 1, len(self.times)]
        self.spans = [slice(start, stop) for start, stop in pairwise(edges)]

        tied = np.bincount(self.step[self.event], minlength=len(self.times))
        self.event_step = np.repeat(np.arange(len(tied)), tied)
        place = np.arange(len(self.event_step)) - (np.cumsum(tied) - tied)[self.event_step]
        self.gone = place / tied[self.event_step] * {"efron": 1, "breslow": 0}[ties]
        self.has_ties = bool(self.gone.any())
        self.observed = self.weights * self.event
        self.event_weight = self.ending(self.observed)[self.event_step] / tied[self.event_step]

    def ending(self, sizes: Floats, X: Floats | None = None) -> Floats:
        """At each step, the sum of `sizes` (times X) over the rows whose time it is."""
        return _sums(self.step, len(self.times), sizes, X)

    def at_risk(self, sizes: Floats, X: Floats | None = None) -> Floats:
        """The same over the rows at risk."""
        return self._accumulated(self.ending(sizes, X), -1)

    def while_at_risk(self, by_step: Floats) -> Floats:
        """For each row, the sum over the steps at which it is at risk."""
        return self.up_to_here(by_step)[self.step]

    def over_events(self, sizes: Floats, X: Floats | None = None) -> Floats:
        """At each step, the sum of something that each event's place has."""
        return _sums(self.event_step, len(self.times), sizes, X)

    def up_to_here(self, by_step: Floats) -> Floats:
        return self._accumulated(by_step.copy(), 1)

    def from_here_on(self, by_step: Floats) -> Floats:
        return self._accumulated(by_step.copy(), -1)

    def before_here(self, by_step: Floats) -> Floats:
        shifted = np.roll(by_step, 1, axis=0)
        shifted[[span.start for span in self.spans]] = 0
        return self._accumulated(shifted, 1)

    def _accumulated(self, by_step: Floats, direction: int) -> Floats:
        """In place. NumPy goes down one column at a time, so it is given what fits the cache."""
        size = max(_CACHED_CELLS // max(by_step[0].size, 1), 16)
        for span in self.spans:
            stratum = by_step[span][::direction]
            for start in range(0, len(stratum), size):
                block = stratum[start : start + size + 1]
                np.cumsum(block, axis=0, out=block)
        return by_step


class FineGrayRiskSets(CoxRiskSets):
    """Fine and Gray's: a row with a competing event at s stays, with the weight G(t-) / G(s-).

    G is the Kaplan-Meier curve of censoring in the row's stratum. As in R's `crr`, it is that of
    the flipped status, and ties are Breslow's.
    """

    def __init__(
        self,
        time: Floats,
        status: Integers,
        *,
        weights: Floats | None = None,
        strata: Integers | None = None,
    ) -> None:
        super().__init__(time, status == 1, weights=weights, strata=strata, ties="breslow")
        self.censored = status == 0
        self.followed = np.maximum(super().at_risk(self.weights), np.finfo(float).tiny)
        self.censoring_hazard = self.ending(self.weights * self.censored) / self.followed
        staying = np.maximum(1 - self.censoring_hazard, 1e-100)
        self.uncensored = np.exp(self.before_here(np.log(staying)))
        self._competing = (status > 1) & (self.weights > 0)

    @cached_property
    def lingering(self) -> Floats:
        """1 / G(s-) for a row with a competing event, and 0 for any other."""
        return self._competing / np.where(self._competing, self.uncensored[self.step], 1)

    def competed(self, sizes: Floats, X: Floats | None = None) -> Floats:
        """At each step, the sum over earlier competing events, each divided by its G(s-)."""
        return self.before_here(self.ending(sizes * self.lingering, X))

    def at_risk(self, sizes: Floats, X: Floats | None = None) -> Floats:
        return super().at_risk(sizes, X) + _scaled(self.competed(sizes, X), self.uncensored)

    def while_at_risk(self, by_step: Floats) -> Floats:
        thinned = _scaled(by_step, self.uncensored)
        later = (self.from_here_on(thinned) - thinned)[self.step]
        return super().while_at_risk(by_step) + _scaled(later, self.lingering)


def _sums(step: Integers, steps: int, sizes: Floats, X: Floats | None) -> Floats:
    if X is None:
        return np.bincount(step, sizes, steps).astype(np.float64, copy=False)
    return sparse.csc_array((sizes, step, np.arange(len(step) + 1)), (steps, len(step))) @ X


def _scaled(rows: Floats, factors: Floats) -> Floats:
    return (rows.T * factors).T
