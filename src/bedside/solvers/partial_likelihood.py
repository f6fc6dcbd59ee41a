"""Cox's partial likelihood at given scores, with its derivatives and its baseline hazard."""

from functools import cached_property

import numpy as np

from bedside.arrays import Floats
from bedside.solvers.risk_sets import CoxRiskSets

_BLOCK_ROWS = 2048


class PartialLikelihood:
    """`scores` are the rows' log hazard ratios. All is linear in the number of rows.

    Where a method takes `by_step`, each step's part is multiplied by it: that gives the
    derivatives for a term times a function of time.
    """

    def __init__(self, sets: CoxRiskSets, scores: Floats) -> None:
        self.sets = sets
        self.shift = float(scores.max())
        self.sizes = sets.weights * np.exp(scores - self.shift)
        self.totals = sets.at_risk(self.sizes)[sets.event_step]
        if sets.has_ties:
            self.totals -= sets.gone * sets.ending(self.sizes * sets.event)[sets.event_step]
        self.loss = np.inf
        if np.all(self.totals > 1e-290):
            own = sets.observed @ (scores - self.shift)
            self.loss = float(sets.event_weight @ np.log(self.totals) - own)

    @cached_property
    def jumps(self) -> Floats:
        """What each event adds to the hazard of a row whose score is `shift`."""
        return self.sets.event_weight / self.totals

    def baseline(self, score: float = 0.0) -> Floats:
        """The hazard at each step, of a row with this score."""
        return self.sets.over_events(self.jumps) * np.exp(score - self.shift)

    @cached_property
    def expected(self) -> Floats:
        """Each row's weighted cumulative hazard. Less its event, it is the loss's gradient."""
        return self._exposed(self.jumps)

    def means(self, X: Floats) -> Floats:
        """For each event, the mean terms of those at risk, weighted by their hazards."""
        sets = self.sets
        sums = sets.at_risk(self.sizes, X).take(sets.event_step, axis=0)
        if sets.has_ties:
            tied = np.flatnonzero(sets.gone)
            ended = sets.ending(self.sizes * sets.event, X)[sets.event_step[tied]]
            sums[tied] -= sets.gone[tied, None] * ended
        sums /= self.totals[:, None]
        return sums

    def gradient(self, X: Floats) -> Floats:
        return (self.expected - self.sets.observed) @ X

    def information(self, X: Floats, by_step: Floats | None = None) -> Floats:
        """`by_step` must not be negative."""
        factors = 1.0 if by_step is None else by_step[self.sets.event_step]
        expected = self.expected if by_step is None else self._exposed(self.jumps * factors)
        sets, roots = self.sets, np.sqrt(self.sets.event_weight * factors)
        if sets.has_ties:
            of_means = _products(self.means(X), roots)
        else:
            # A step's events then share their mean, which need not be copied for each.
            scales = np.sqrt(sets.over_events(roots**2))
            scales[sets.event_step] /= self.totals
            of_means = _products(sets.at_risk(self.sizes, X), scales)
        return _products(X, np.sqrt(np.maximum(expected, 0))) - of_means

    def score_residuals(self, X: Floats, by_step: Floats | None = None) -> Floats:
        """Each row's part in the score, its weight included."""
        sets = self.sets
        by_step = np.ones(len(sets.times)) if by_step is None else by_step
        jumps, means = self.jumps * by_step[sets.event_step], self.means(X)
        tied = np.bincount(sets.event_step)[sets.event_step]
        at_event = sets.over_events(1 / tied, means)[sets.step]
        observed = (sets.observed * by_step[sets.step])[:, None] * (X - at_event)
        return observed - self._exposed(jumps)[:, None] * X + self._exposed(jumps, means)

    def _exposed(self, jumps: Floats, means: Floats | None = None) -> Floats:
        sets = self.sets
        sums = sets.while_at_risk(sets.over_events(jumps, means))
        if sets.has_ties:
            sums[sets.event] -= sets.over_events(jumps * sets.gone, means)[sets.step[sets.event]]
        return (sums.T * self.sizes).T


def _products(X: Floats, scales: Floats) -> Floats:
    """XᵀX with each row scaled, in blocks, so that X is never copied whole."""
    products = np.zeros((X.shape[1], X.shape[1]))
    for start in range(0, len(X), _BLOCK_ROWS):
        block = X[start : start + _BLOCK_ROWS] * scales[start : start + _BLOCK_ROWS, None]
        products += block.T @ block
    return products
