"""Sensitivity at a fixed specificity and the reverse, allowing for the choice of threshold."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from bedside.arrays import Floats, Integers
from bedside.metrics import influence
from bedside.metrics.estimate import Estimate, wilson_interval

SPECIFICITY, SENSITIVITY = "specificity", "sensitivity"
_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    """The best threshold at which the `fixed` rate is at least `target`.

    The other rate's interval allows for the threshold having been chosen on the same rows.
    """

    model: str
    fixed: str
    target: float
    threshold: float
    """A value that occurs, and counts as positive. NaN if the target needs all to be negative."""
    sensitivity: Estimate
    specificity: Estimate


def operating_point(
    name: str,
    scores: Floats,
    events: Floats,
    others: Floats,
    fixed: str,
    target: float,
    units: Integers | None = None,
) -> OperatingPoint:
    """`events` and `others` are each row's weight on that side. High scores mean the event."""
    distinct, place = np.unique(scores, return_inverse=True)
    # At cut k, the rows from the kth distinct score up are positive; at the last, none is.
    missed, cleared = (
        np.r_[0, np.cumsum(np.bincount(place, side))] / side.sum() for side in (events, others)
    )
    rates = {SENSITIVITY: 1 - missed, SPECIFICITY: cleared}
    free = SENSITIVITY if fixed == SPECIFICITY else SPECIFICITY

    def best_cut(least: float) -> int:
        allowed = np.flatnonzero(rates[fixed] >= least - _ROUNDING)
        best = allowed[rates[free][allowed] >= rates[free][allowed].max() - _ROUNDING]
        return int(best[np.argmax(rates[fixed][best])])

    cut = best_cut(target)
    sides = {SENSITIVITY: (place >= cut, events), SPECIFICITY: (place < cut, others)}
    trials = {key: _worth(right.astype(float), side, units) for key, (right, side) in sides.items()}
    found = {key: _share(rates[key][cut], trials[key]) for key in rates}
    # How far the fixed rate of the true threshold may lie from its target in a sample like this.
    centre = target * trials[fixed] + 0.5, (1 - target) * trials[fixed] + 0.5
    lax, strict = (rates[free][best_cut(betaincinv(*centre, p))] for p in (0.025, 0.975))
    own = found[free]
    found[free] = Estimate(
        own.value,
        max(0, own.value - math.hypot(own.value - own.low, own.value - strict)),
        min(1, own.value + math.hypot(own.high - own.value, lax - own.value)),
    )
    return OperatingPoint(
        model=name,
        fixed=fixed,
        target=target,
        threshold=float(distinct[cut]) if cut < distinct.size else math.nan,
        sensitivity=found[SENSITIVITY],
        specificity=found[SPECIFICITY],
    )


def _share(rate: float, trials: float) -> Estimate:
    rate = min(1.0, max(0.0, round(rate, 14)))
    interval = wilson_interval(rate * trials, trials)
    return Estimate(rate, interval.low, interval.high)


def _worth(right: Floats, weights: Floats, units: Integers | None) -> float:
    """As many equal and independent rows as these are worth, and no more than Kish's number."""
    found = influence.mean(right, weights)
    rows = np.arange(right.size) if units is None else units
    if not _ROUNDING < found.value < 1 - _ROUNDING:
        return float(weights.sum() ** 2 / np.square(np.bincount(rows, weights)).sum())
    variance = max(np.square(np.bincount(rows, found.influence)).sum(), _ROUNDING**2)
    kish = weights.sum() ** 2 / (weights @ weights)
    return float(min(kish, found.value * (1 - found.value) / variance))
