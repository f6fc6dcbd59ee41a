"""The delay's distribution, from a triangle of periods by delays by series.

It is built backwards from growth factors: the new reports at each delay over those before it, on
the periods old enough to have both. That is what allows for right truncation (Lawless 1994).
"""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers

P = dict(slow=45.0, fast=10.0, wdh=45.0, k0=6.0, kw=15.0, kc=60.0, kf=60.0, ks=30.0, sh=30.0, ksf=150.0, ksw=200.0, od=0.01)
_BAND_STARTS = np.array([1, 2, 4, 8, 15, 29, 57])
_BUSY = 8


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
    reports, earlier = ((weights(P["slow"]) * part).sum(axis=0) for part in (pooled, base))
    near = np.exp(-np.abs(np.log(delay[:, None] / delay)) / 0.15)
    smooth = (near @ reports + 0.01) / (near @ (earlier / delay) + 0.5) / delay
    growth = np.tile(smooth * (reports + P["k0"]) / (smooth * earlier + P["k0"]), (length, 1))

    band = np.broadcast_to(np.searchsorted(_BAND_STARTS, delay, side="right") - 1, age.shape)
    weekday = age % cycle
    by_weekday = [
        (weekday, P["wdh"], P["kw"]),
        (band * cycle + weekday, P["wdh"], P["kw"] * 2),
        (delay * cycle + weekday, P["wdh"], P["kc"]),
    ]
    drift = [(0 * band, P["fast"], P["kf"]), (band, P["fast"], P["kf"])]
    for groups, half_life, imagined in by_weekday * (cycle > 1) + drift:
        expected = (growth * base)[..., None]
        growth *= _correction(pooled[..., None], expected, groups, weights(half_life), imagined)[
            groups, 0
        ]
    own = growth[..., None]
    if new.shape[2] > 1:
        by_series = [(0 * band, P["sh"], P["ks"]), (band, P["sh"], P["ks"])]
        by_series += [(weekday, P["wdh"], P["ksw"])] * (cycle > 1)
        for groups, half_life, imagined in [*by_series, (0 * band, P["fast"], P["ksf"])]:
            own = own * _correction(new, own * before, groups, weights(half_life), imagined)[groups]
    hazard = growth[-1] / (1 + growth[-1])
    return Delays(own[-periods:], hazard**2 * (1 / (reports + 1) + 1 / (earlier + 1)))


def _correction(
    observed: Floats, expected: Floats, groups: Integers, weights: Floats, imagined: float
) -> Floats:
    """Groups by series."""
    series = observed.shape[2]
    cells = (groups[..., None] * series + np.arange(series)).ravel()
    top, bottom = (
        np.bincount(cells, (weights[..., None] * part).ravel()).reshape(-1, series)
        for part in (observed, expected)
    )
    return (top + imagined) / (bottom + imagined)


def by_arrival(known: Floats) -> Floats:
    """New reports, by the period in which they came, by delay and by series."""
    new = np.nan_to_num(np.diff(known, axis=1, prepend=0))
    period = np.arange(len(known))[:, None] - np.arange(known.shape[1])
    return np.where((period >= 0)[..., None], new[period.clip(0), np.arange(known.shape[1])], 0)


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
