"""The delay's distribution, from a triangle of periods by delays by series.

It is built backwards from growth factors: the new reports at each delay over those before it, on
the periods old enough to have both. That is what allows for right truncation (Lawless 1994).
"""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers

_SLOW, _MIDDLING, _FAST = 45, 30, 5
"""Half-lives of a report's weight, in days. Weeks and months get about a third as many."""
_IMAGINED = 6
_BAND_STARTS = np.array([1, 2, 4, 8, 15, 29, 57])
_BUSY = 8
_UNTRUSTED, _TRUSTED = 5, 15


@dataclass(frozen=True)
class Delays:
    growth: Floats
    """Periods by delays from 1 by series: the expected new reports over the count so far."""
    variance: Floats
    """By delay from 1: of the estimate of log(1 + growth)."""

    def shares(self) -> Floats:
        """Periods by delays from 0 by series: the share of the final count that is in."""
        still = np.cumprod(1 + self.growth[:, ::-1], axis=1)[:, ::-1]
        return np.concatenate([1 / still, np.ones_like(still[:, :1])], axis=1)


def pairs(known: Floats) -> tuple[Floats, Floats]:
    """The new reports at each delay from 1, and the count before them; 0 unless both are known."""
    new = np.diff(known, axis=1)
    unknown = np.isnan(new)
    return np.where(unknown, 0, new), np.where(unknown, 0, known[:, :-1])


def chain_ladder(known: Floats) -> Delays:
    """Each series alone, and every period alike."""
    new, before = (part.sum(axis=0) for part in pairs(known))
    growth = np.divide(new, before, out=np.zeros_like(new), where=before > 0)
    return Delays(np.broadcast_to(growth, (len(known), *growth.shape)), np.zeros(len(growth)))


def adaptive_delays(known: Floats, cycle: int, periods: int) -> Delays:
    """For the last `periods`. `cycle` is 7 for days, and otherwise 1.

    A smooth curve over the delays is corrected in turn for each delay, the weekday of the report,
    recent drift and the series. Each correction is observed over expected reports, drawn towards
    1 by some imagined ones, so that it is made only as far as there are cases to show it.
    """
    new, before = pairs(known)
    length, most, _ = new.shape
    delay = np.arange(1, most + 1)
    age = np.arange(length)[::-1, None] - delay
    usual = ~_disturbed(known, cycle)[np.clip(length - 1 - age, 0, length - 1)]
    new, before = new * usual, before * usual
    pace = 1.0 if cycle == 7 else 0.35

    def weights(half_life: float) -> Floats:
        return 0.5 ** (np.maximum(age, 0) / (pace * half_life))

    pooled, base = new.sum(axis=2), before.sum(axis=2)
    reports, earlier = ((weights(_SLOW) * part).sum(axis=0) for part in (pooled, base))
    near = np.exp(-np.abs(np.log(delay[:, None] / delay)) / 0.15)
    smooth = (near @ reports + 0.01) / (near @ (earlier / delay) + 0.5) / delay
    smooth *= delay < length
    growth = np.tile(smooth * (reports + _IMAGINED) / (smooth * earlier + _IMAGINED), (length, 1))

    band = np.broadcast_to(np.searchsorted(_BAND_STARTS, delay, side="right") - 1, age.shape)
    weekday = age % cycle
    # Each correction: its groups of cells, its half-life, and the number of imagined reports.
    by_weekday = [
        (weekday, _SLOW, 15),
        (band * cycle + weekday, _SLOW, 30),
        (delay * cycle + weekday, _SLOW, 30),
    ]
    drift = [(0 * band, _FAST, 60), (band, _FAST, 60)]
    own, together = growth[..., None], (pooled[..., None], base[..., None])
    for groups, half_life, imagined in by_weekday * (cycle > 1) + drift:
        own = _corrected(own, *together, groups, weights(half_life), imagined)
    hazard = own[-1, :, 0] / (1 + own[-1, :, 0])
    if new.shape[2] > 1:
        by_series = [(0 * band, _MIDDLING, 30), (band, _MIDDLING, 30)]
        by_series += [(weekday, _SLOW, 200)] * (cycle > 1)
        for groups, half_life, imagined in [*by_series, (0 * band, _FAST, 75)]:
            own = _corrected(own, new, before, groups, weights(half_life), imagined)
    return Delays(own[-periods:], hazard**2 * (1 / (reports + 1) + 1 / (earlier + 1)))


def _corrected(
    growth: Floats, new: Floats, before: Floats, groups: Integers, weights: Floats, imagined: float
) -> Floats:
    """By Mantel and Haenszel's odds ratio, so that a delay with nothing before it has no say."""
    series, weights = new.shape[2], weights[..., None] / (1 + growth)
    cells = groups[..., None] * series + np.arange(series)
    observed, expected = (
        np.bincount(cells.ravel(), (weights * part).ravel()) for part in (new, growth * before)
    )
    return growth * ((observed + imagined) / (expected + imagined))[cells]


def by_arrival(known: Floats) -> Floats:
    """New reports, by the period in which they came, by delay and by series."""
    new = np.nan_to_num(np.diff(known, axis=1, prepend=0))
    period = np.arange(len(known))[:, None] - np.arange(known.shape[1])
    return np.where((period >= 0)[..., None], new[period.clip(0), np.arange(known.shape[1])], 0)


def kept_plausible(shares: Floats, known: Floats) -> Floats:
    """Raise the shares towards a bell-shaped delay while reports have come in only a few periods.

    When an outbreak is first recognised, its backlog arrives at once. Growth factors take that for
    an enormous delay, and would multiply the latest counts by thousands.
    """
    by_delay = by_arrival(known)
    arrivals = by_delay.sum(axis=(1, 2))
    busy_periods = arrivals.sum() ** 2 / max((arrivals**2).sum(), 1e-9)
    trust = np.clip((busy_periods - _UNTRUSTED) / (_TRUSTED - _UNTRUSTED), 0, 1)
    longest = np.flatnonzero(by_delay.any(axis=(0, 2))).max(initial=0)
    passed = np.minimum(np.arange(1, known.shape[1] + 1) / (longest + 1), 1)[:, None]
    return shares**trust * np.maximum(shares, passed**2 * (3 - 2 * passed)) ** (1 - trust)


def closed_periods(known: Floats) -> Flags:
    """Periods by series: nothing was reported, though the week before was too busy for chance."""
    arrivals = by_arrival(known).sum(axis=1)
    running = np.cumsum(np.vstack([np.zeros((8, arrivals.shape[1])), arrivals]), axis=0)
    usual = (running[7:-1] - running[:-8]) / 7
    everywhere = ~arrivals.any(axis=1) & (usual.sum(axis=1) >= _BUSY)
    return (arrivals == 0) & (usual >= _BUSY) | everywhere[:, None]


def _disturbed(known: Floats, cycle: int) -> Flags:
    """A closure that does not come every week, and the period that catches up after it."""
    closed = closed_periods(known)
    if cycle > 1:
        weekly = np.zeros_like(closed)
        weekly[cycle:] |= closed[:-cycle]
        weekly[:-cycle] |= closed[cycle:]
        closed &= ~weekly
    closed[1:] |= closed[:-1].copy()
    return closed
