"""Calibration by isotonic regression, as steps or smoothed."""

import numpy as np
from scipy.optimize import isotonic_regression

from bedside.arrays import Floats, Integers
from bedside.calibrators.base import Calibrator, ScoreTally
from bedside.calibrators.sigmoid import rising_sigmoid, smoothed_targets
from bedside.fitted.formula import Formula, Interpolation, Link, Mean, chain

# With this many cases of the rarer class, the isotonic curve and the sigmoid count equally.
_EVEN_COUNT = 100
_LEAST_SLOPE = 0.001


class IsotonicCalibrator(Calibrator):
    """The best rising steps, joined by straight lines. Small samples get risks of 0 and 1."""

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        fit = isotonic_regression(tally.events / tally.counts, weights=tally.counts)
        ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
        return Interpolation(tally.scores[ends], np.clip(fit.x[ends], 0, 1), cubic=False)


class SmoothIsotonicCalibrator(Calibrator):
    """A monotone cubic through the median score of each isotonic step (Jiang et al. 2011)."""

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        steps = _steps(tally)
        return Interpolation(steps.scores, np.maximum.accumulate(steps.events / steps.counts), True)


class SmoothCalibrator(Calibrator):
    """Smooth isotonic regression, shrunk towards a logistic curve while events are few.

    >>> risks = SmoothCalibrator().fit([0.1, 0.4, 0.6, 0.9], [0, 1, 0, 1]).predict([0.0, 1.0])
    >>> bool(0 < risks[0] < risks[1] < 1)
    True
    """

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        scale = Link("logit") if are_risks else tally.standardiser()
        tally = tally.through(scale)
        tamed = tally.through(Link("asinh"))
        sigmoid = rising_sigmoid(tamed, smoothed_targets(tamed), _LEAST_SLOPE)
        if tally.scores.size == 1:
            return chain(scale, sigmoid)
        steps = _steps(tally)
        weights = steps.counts + 1
        risks = isotonic_regression((steps.events + 0.5) / weights, weights=weights).x
        rarer = min(tally.rate, 1 - tally.rate) * tally.counts.sum()
        share = rarer / (rarer + _EVEN_COUNT)
        curves = Interpolation(steps.scores, risks, cubic=True), chain(Link("asinh"), sigmoid)
        return chain(scale, Mean(curves, np.array([share, 1 - share])))


def _steps(tally: ScoreTally) -> ScoreTally:
    """The steps of the isotonic fit, each placed at its weighted median score."""
    fit = isotonic_regression(tally.events / tally.counts, weights=tally.counts)
    # Neighbours whose rates differ only by rounding are one step.
    starts = np.flatnonzero(np.diff(fit.x, prepend=-1) > 1e-12)
    counts, events = np.add.reduceat([tally.counts, tally.events], starts, axis=1)
    return ScoreTally(_medians(tally, starts, counts), counts, np.minimum(events, counts))


def _medians(tally: ScoreTally, starts: Integers, counts: Floats) -> Floats:
    running = np.cumsum(tally.counts)
    middles = running[starts] - tally.counts[starts] + counts / 2
    lasts = np.append(starts[1:], running.size) - 1
    lower, upper = (
        tally.scores[np.clip(np.searchsorted(running, middles + slack * counts), starts, lasts)]
        for slack in (-1e-10, 1e-10)
    )
    return (lower + upper) / 2
