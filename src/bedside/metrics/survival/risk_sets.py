"""Follow-up sorted once, with tied times pooled. Every curve and measure is computed from this."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bedside.arrays import Flags, Floats, Integers

CENSORED, EVENT, COMPETING = 0, 1, 2
# Times this close, relative to their size, differ only by rounding. It is R's tolerance.
ROUNDING = 1.5e-8


@dataclass(frozen=True, eq=False)
class LifeTable:
    """The distinct `times` in rising order, and for each row its `place` among them."""

    times: Floats
    place: Integers
    status: Integers
    sampling_weights: Floats | None = None

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.place.size) if self.sampling_weights is None else self.sampling_weights

    @cached_property
    def events(self) -> Floats:
        """At each time, as are the other counts."""
        return self.sum_at_each_time(self.weights * (self.status == EVENT))

    @cached_property
    def competing(self) -> Floats:
        return self.sum_at_each_time(self.weights * (self.status == COMPETING))

    @cached_property
    def censored(self) -> Floats:
        return self.sum_at_each_time(self.weights * (self.status == CENSORED))

    @cached_property
    def staying(self) -> Floats:
        """Followed beyond each time."""
        return sum_after(self.events + self.competing + self.censored)

    @cached_property
    def at_risk(self) -> Floats:
        return self.staying + self.censored + self.competing + self.events

    @cached_property
    def has_competing(self) -> bool:
        return bool(self.competing.any())

    def sum_at_each_time(self, values: Floats) -> Floats:
        return np.bincount(self.place, values, self.times.size).astype(np.float64, copy=False)

    def passed(self, time: float) -> int:
        """How many of the times lie at or before this one."""
        return int(np.searchsorted(self.times, time * (1 + ROUNDING), side="right"))

    def ended(self, status: int, horizon: float) -> Flags:
        """The rows whose follow-up ended in this way, at or before the horizon."""
        return (self.status == status) & (self.place < self.passed(horizon))

    def rows_at_risk(self, times: Floats) -> Integers:
        """Rows, not weights, followed at least to each of the times."""
        before = np.r_[0, np.cumsum(np.bincount(self.place, minlength=self.times.size))]
        return self.place.size - before[np.searchsorted(self.times, times * (1 - ROUNDING))]

    def reaches(self, horizon: float) -> bool:
        """Whether the risk by then is known: someone is followed so long, or no one is left."""
        followed = np.flatnonzero(self.at_risk)
        if not followed.size:
            return False
        last = followed[-1]
        return bool(self.times[last] >= horizon * (1 - ROUNDING) or not self.censored[last])

    def take(self, rows: Flags | Integers) -> "LifeTable":
        place = self.place[rows]
        kept = np.bincount(place, minlength=self.times.size) > 0
        weights = None if self.sampling_weights is None else self.sampling_weights[rows]
        return LifeTable(self.times[kept], (np.cumsum(kept) - 1)[place], self.status[rows], weights)

    def with_status(self, status: Integers) -> "LifeTable":
        return replace(self, status=status)


def risk_sets(time: Floats, status: Integers, weights: Floats | None = None) -> LifeTable:
    """`status` is 0 for censored, 1 for the event and 2 for a competing event."""
    times, place = np.unique(np.asarray(time, dtype=np.float64), return_inverse=True)
    # A short time is often a difference of long ones, and so carries their rounding.
    scale = np.maximum(times[1:], times[times.size // 2] if times.size else 0)
    starts = np.r_[True, np.diff(times) > ROUNDING * scale][: times.size]
    if not starts.all():
        times, place = times[starts], (np.cumsum(starts) - 1)[place]
    return LifeTable(times, place, np.asarray(status, dtype=np.int64), weights)


def sum_after(values: Floats) -> Floats:
    """For each position, the sum of those that follow it."""
    sums = np.zeros_like(values)
    sums[:-1] = np.cumsum(values[:0:-1], axis=0)[::-1]
    return sums


def just_before(curve: Floats, start: float) -> Floats:
    """A step function's value just before each of its times."""
    return np.r_[start, curve[:-1]]


def share(part: Floats, whole: Floats) -> Floats:
    """0 where the whole is 0, as when no one is left at risk."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 0)
