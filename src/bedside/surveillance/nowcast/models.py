"""What each model expects to be reported, from the triangle as it stood at one origin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.surveillance.nowcast.delays import (
    adaptive_delays,
    chain_ladder,
    closed_periods,
    kept_plausible,
    pairs,
)
from bedside.surveillance.nowcast.level import still_to_come

_LEVEL_PERIODS = {7: 35, 1: 16}
_WITHDRAWAL_HALF_LIFE = 30


@dataclass(frozen=True)
class Projection:
    """The first axis is the lag: 0 is the latest period. The last is the series."""

    shares: Floats
    """Lags by delays by series: of the final count, the part that is in by each delay."""
    changes: Floats
    """Two of the same shape: the cases still to be added by each delay, and to be withdrawn."""
    doubt: Floats
    """The relative variance of the additions that the model itself can see."""


def gross(known: Floats) -> Floats:
    """Two triangles: all that has been added so far, and all that has been withdrawn."""
    withdrawn = np.fmax(-np.diff(known, axis=1, prepend=0), 0).cumsum(axis=1)
    return np.stack([known + withdrawn, withdrawn + 0 * known])


def last_known(known: Floats) -> tuple[Integers, Floats]:
    """Periods by series: the latest delay with a count, or -1; and that count, or 0."""
    delay = np.where(np.isnan(known), -1, np.arange(known.shape[1])[:, None]).max(axis=1)
    return delay, np.nan_to_num(_at(known, delay))


def adaptive(known: Floats, cycle: int) -> Projection:
    added, withdrawn = gross(known)
    most = known.shape[1] - 1
    periods = min(len(known), max(most, _LEVEL_PERIODS[cycle]))
    delays = adaptive_delays(added, cycle, periods)
    shares = kept_plausible(delays.shares(), added)
    seen, counts = last_known(added[-periods:])
    # What a closed office did not report is still to come.
    closed = np.argmin(closed_periods(added)[::-1][: cycle + 1], axis=0)
    lags = np.arange(periods)[::-1, None]
    seen = np.where(lags < most, np.minimum(seen, lags - closed), seen).clip(-1)
    share = _at(shares, seen) * (seen >= 0)

    recent = slice(-_LEVEL_PERIODS[cycle], None)
    to_come, doubt = (counts + 0.5) * (1 - share) / np.maximum(share, 1e-3), 1 / (counts + 1)
    to_come[recent], doubt[recent] = still_to_come(counts[recent], share[recent], cycle)
    left = np.maximum(1 - share, 1e-9)
    unsure = np.append(delays.variance[::-1].cumsum()[::-1], 0)[seen.clip(0)]
    doubt += np.minimum(unsure / left**2, 1) * 0.5
    additions = (to_come / left)[:, None] * np.maximum(shares - share[:, None], 0)

    recency = 0.5 ** (np.arange(len(known))[::-1, None, None] / _WITHDRAWAL_HALF_LIFE)
    taken, before = ((recency * x).sum(axis=0) for x in (pairs(withdrawn)[0], pairs(added)[1]))
    pooled = taken.sum(axis=1, keepdims=True) / (before.sum(axis=1, keepdims=True) + 1)
    rate = pooled * (taken + 5) / (pooled * before + 5)
    ahead = np.arange(1, most + 1)[:, None] > seen[:, None]
    withdrawals = np.zeros_like(additions)
    withdrawals[:, 1:] = (ahead * rate * (counts[:, None] + additions[:, :-1])).cumsum(axis=1)
    return _by_lag(shares, additions, withdrawals, doubt)


def plain(known: Floats, cycle: int) -> Projection:
    recent = known[1 - known.shape[1] :]
    shares = chain_ladder(known).shares()[-len(recent) :]
    seen, counts = last_known(recent)
    ahead = np.arange(known.shape[1])[:, None] > seen[:, None]
    change = ahead * counts[:, None] * (shares / _at(shares, seen)[:, None] - 1)
    return _by_lag(shares, change.clip(0), (-change).clip(0), 1 / (counts + 1))


Model = Callable[[Floats, int], Projection]
MODELS: dict[str, Model] = {"adaptive": adaptive, "chain-ladder": plain}


def _at(triangle: Floats, delay: Integers) -> Floats:
    return np.take_along_axis(triangle, delay.clip(0)[:, None], axis=1)[:, 0]


def _by_lag(shares: Floats, additions: Floats, withdrawals: Floats, doubt: Floats) -> Projection:
    lags = slice(None, -shares.shape[1], -1)
    return Projection(shares[lags], np.stack([additions[lags], withdrawals[lags]]), doubt[lags])
