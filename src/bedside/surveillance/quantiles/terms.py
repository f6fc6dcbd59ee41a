"""What the networks are told of a series: ratios alone, so that any series can teach any other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.signal import lfilter

from bedside.arrays import Flags, Floats, Integers
from bedside.surveillance.quantiles.cycles import without_cycle
from bedside.surveillance.quantiles.units import one_case, without_corrections

POWER = 0.25
CALENDAR_TERMS = 8
# How much training jitters a term. Those that all sites share could single out a date.
_OWN, _SHARED, _SLOW, _CALENDAR = 0.1, 0.3, 0.3, 0.5


@dataclass(frozen=True)
class SiteHistory:
    """Arrays are periods by groups by sites. A group is one channel, or one nowcast of it."""

    even: Floats
    """Without the cycle, and raised by `offset`; NaN where there is no report."""
    carried: Floats
    """The same, with the last report carried over each gap."""
    level: Floats
    """The mean of that over the latest stride."""
    offset: Floats
    counts: Flags
    """Where `offset` is one case."""
    stride: int
    """The periods that the terms treat as one step: 7 of daily data."""

    @classmethod
    def of(cls, values: Floats, cycle: int, stride: int) -> "SiteHistory":
        values = without_corrections(values)
        case, reports = one_case(values), np.sum(~np.isnan(values), axis=0).clip(1)
        offset = np.where(case > 0, case, 0.02 * np.nansum(values, axis=0) / reports + 1e-300)
        even = np.stack([without_cycle(group, cycle) for group in values.swapaxes(0, 1)], axis=1)
        reported = ~np.isnan(even)
        latest = np.where(reported, np.arange(len(values))[:, None, None], 0)
        latest = np.maximum(np.maximum.accumulate(latest), reported.argmax(axis=0))
        carried = np.nan_to_num(np.take_along_axis(even, latest, axis=0)) + offset
        level = uniform_filter1d(carried, stride, 0, mode="nearest", origin=(stride - 1) // 2)
        return cls(even + offset, carried, np.maximum(level, offset), offset, case > 0, stride)

    def outcomes(self, origins: Integers, horizon: int) -> Floats:
        """Origins by groups by sites by horizons: the change, in units that suit each horizon."""
        padded = np.concatenate([self.even, np.full((horizon, *self.even.shape[1:]), np.nan)])
        later = np.moveaxis(padded[origins[:, None] + np.arange(1, horizon + 1)], 1, -1)
        return ((later / self.level[origins][..., None]) ** POWER - 1) / self._unit(horizon)

    def values(self, outcomes: Floats) -> Floats:
        """The reverse for the last period: groups by sites by horizons by anything."""
        growth = (1 + outcomes * self._unit(outcomes.shape[2])[:, None]).clip(0) ** (1 / POWER)
        return (growth * self.level[-1][..., None, None] - self.offset[..., None, None]).clip(0)

    def _unit(self, horizon: int) -> Floats:
        return 0.3 * POWER * np.sqrt(np.maximum(np.arange(1, horizon + 1) / self.stride, 1))


def describe(
    history: SiteHistory, origins: Integers, year: Floats | None, related: bool
) -> tuple[Floats, Floats]:
    """Origins by groups by sites by terms, the calendar's last; and how far to jitter each."""
    pairs = [(_OWN, np.array(float(related))), *_movements(history, origins)]
    pairs += [(_CALENDAR, term[:, None, None]) for term in _calendar(year, origins)]
    blur, terms = zip(*pairs, strict=True)
    return np.stack(np.broadcast_arrays(*terms), axis=-1), np.array(blur)


def faded(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean up to each period."""
    fading = [1], [1, -(0.5 ** (1 / half_life))]
    return lfilter(*fading, values, axis=0) / lfilter(*fading, np.ones(len(values)))[:, None, None]


def _movements(history: SiteHistory, origins: Integers) -> Iterator[tuple[float, Floats]]:
    carried, level, stride = history.carried, history.level, history.stride
    now, reported = level[origins], ~np.isnan(history.even[origins])
    single = np.tanh(np.diff(np.log(carried), axis=0, prepend=np.log(carried[:1])))
    roughness = faded(np.abs(np.diff(single, axis=0, prepend=0)), 8 * stride)[origins] + 0.03

    def everywhere(own: Floats, weights: Floats = reported / roughness) -> Floats:
        total = (own * weights).sum(axis=2, keepdims=True)
        return total / np.maximum(weights.sum(axis=2, keepdims=True), 1e-9)

    def against_now(values: Floats) -> Floats:
        return np.log(values[origins] / now).clip(-3, 3)

    for lag in range(4):
        after, before = (level[(origins - back * stride).clip(0)] for back in (lag, lag + 1))
        change = np.tanh(np.log(after / before))
        yield from ((_OWN, 4 * change), (_SHARED, 5 * everywhere(change)))
    means = [(1, 4), (3, 2), (8, 1.3), (26, 1), (100, 1)] + [(0.2, 6), (0.4, 6)] * (stride > 1)
    for half_life, size in means:
        mean = size * against_now(faded(carried, half_life * stride))
        yield from ((_OWN if half_life < 8 else _SLOW, mean), (_SHARED, everywhere(mean)))
    recent, longer = ({"size": n, "origin": (n - 1) // 2} for n in (13 * stride, 26 * stride))
    below_peak = 1.5 * against_now(maximum_filter1d(level, axis=0, mode="nearest", **recent)) - 0.7
    trough = minimum_filter1d(faded(carried, stride), axis=0, mode="nearest", **longer)
    above_trough = np.log(now / trough[origins]).clip(0, 5) - 1
    for blur, own in ((_OWN, below_peak), (_SLOW, above_trough)):
        yield from ((blur, own), (_SHARED, everywhere(own, reported.astype(float))))
    yield _OWN, 1.5 * (np.log(roughness) + 1.3)
    yield _OWN, 3 * history.counts / np.sqrt(now / history.offset) - 0.5


def _calendar(year: Floats | None, origins: Integers) -> Floats:
    if year is None:
        return np.zeros((CALENDAR_TERMS, len(origins)))
    angle, week = 2 * np.pi * year[origins], 52 * ((year[origins] + 0.5) % 1 - 0.5)
    waves = [1.4 * np.sin(angle), 1.4 * np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)]
    # Care and its reports are upset around the new year.
    return np.stack([*waves, *(2 * np.exp(-0.5 * (week - at + 0.3) ** 2) for at in (-4, -2, 0, 2))])
