"""Judging a ranking by how soon it finds the known positives.

These measures need no negatives, so they hold where the other rows are merely unlabelled.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics.estimate import Z95, Estimate, percentile_interval, wilson_interval
from bedside.unrecorded import Unrecorded
from bedside.validation.averaging import clustered_mean
from bedside.validation.held_out import HeldOut

SHARES_READ = np.linspace(0, 1, 101)
RECALL_WANTED = 0.95
_REPLICATES = 400


@dataclass(frozen=True)
class Recovery:
    recall: Estimate
    called_positive: Estimate
    pseudo_f: Estimate
    """Recall squared over the share called positive; 1 for calling everyone positive."""
    found: Unrecorded[Floats]
    """The share of the known positives among each of `SHARES_READ` of the rows, best first."""


def recovery(held: HeldOut, name: str, thresholds: Sequence[float]) -> Recovery:
    """`thresholds` has each refit's own, chosen from its training rows."""
    tested = held.tested
    known, units = held.y[tested] == 1, held.units[tested]
    by_repeat = np.reshape(thresholds, (len(held.fold), -1))
    own = np.take_along_axis(by_repeat, held.fold[:, tested], axis=1)
    called = (held.risks[name][:, tested] >= own).mean(axis=0)
    recall, share = float(called[known].mean()), float(called.mean())
    pseudo_f = Estimate(0.0)
    if recall:
        # Each row's influence on the logarithm, by the delta method.
        influence = 2 * known * (called - recall) / (recall * known.mean()) - called / share + 1
        spread = clustered_mean(influence, units)
        pseudo_f = Estimate(*(recall**2 / share * np.exp([0, spread.low, spread.high])))
    return Recovery(
        _proportion(called[known], units[known]),
        _proportion(called, units),
        pseudo_f,
        found_by_reading(held, name),
    )


def found_by_reading(held: HeldOut, name: str) -> Floats:
    known = held.y[held.tested] == 1
    curves = [_found(known, risks[held.tested]) for risks in held.risks[name]]
    return np.mean([np.interp(SHARES_READ, *curve) for curve in curves], axis=0)


def reading_saved(held: HeldOut, name: str, rng: np.random.Generator) -> Estimate:
    """Work saved over sampling at 95% recall (Cohen et al. 2006), with a bootstrap interval."""
    known = held.y[held.tested] == 1
    units = np.unique(held.units[held.tested], return_inverse=True)[1]
    # Among equal risks the positives are read last, so that ties save nothing.
    orders = [np.lexsort((known, -risks[held.tested])) for risks in held.risks[name]]

    def saved(weights: Integers) -> float:
        shares = []
        for order in orders:
            found = np.cumsum((weights * known)[order])
            last = np.searchsorted(found, RECALL_WANTED * found[-1] - 1e-9)
            shares.append(weights[order][: last + 1].sum() / weights.sum())
        return RECALL_WANTED - float(np.mean(shares)) if found[-1] else math.nan

    count = units.max() + 1
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_REPLICATES)
    )
    return percentile_interval(
        saved(np.ones_like(units)), np.array([saved(d[units]) for d in draws])
    )


def jackknifed_share(value: float, by_refit: Floats) -> Estimate:
    """An interval for a share that each refit estimated too; `by_refit` is by repeat and fold."""
    if by_refit.shape[1] < 2:
        return Estimate(value)
    margin = Z95 * math.sqrt((by_refit.shape[1] - 1) * by_refit.var(axis=1).mean())
    return Estimate(value, max(0.0, value - margin), min(1.0, value + margin))


def _found(known: Flags, risks: Floats) -> tuple[Floats, Floats]:
    _, place = np.unique(-risks, return_inverse=True)
    read, found = np.cumsum(np.bincount(place)), np.cumsum(np.bincount(place, known))
    return np.r_[0, read / read[-1]], np.r_[0, found / found[-1]]


def _proportion(values: Floats, units: Integers) -> Estimate:
    """Wilson's interval, for as many trials as there are patients."""
    patients = np.unique(units).size
    return wilson_interval(float(values.mean()) * patients, patients)
