"""The smooth calibration curve, and how far it lies from the diagonal.

The smoother is R's `lowess(risk, outcome, iter=0)`, as `rms::val.prob` uses it, on pooled ties.
"""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.jit import inlined, summing_kernel
from bedside.metrics.estimate import wilson_interval
from bedside.metrics.tally import Tally

SPAN = 2 / 3
# Local fits are made this share of the range apart, and joined by straight lines.
_SPACING = 0.01


@dataclass(frozen=True)
class SmoothCurve:
    risk: Floats
    observed: Floats
    low: Floats
    high: Floats


def smooth(counts: Tally) -> tuple[Floats, Floats, Floats]:
    """The risks at which fits were made, the fits, and the rows that each is worth."""
    neighbours = min(counts.total, max(2.0, np.floor(SPAN * counts.total + 1e-7)))
    risk, observed, worth = _local_fits(counts.scores, counts.events, counts.counts, neighbours)
    return risk, observed, worth


def banded(counts: Tally) -> SmoothCurve:
    """Each fit is a weighted share of events, so it takes Wilson's interval for its worth."""
    risk, observed, worth = smooth(counts)
    shares = np.clip(observed, 0, 1)
    if counts.is_weighted:
        worth = worth / _design_effect(counts, risk, shares)
    bands = [wilson_interval(share * rows, rows) for share, rows in zip(shares, worth, strict=True)]
    return SmoothCurve(risk, observed, *np.array([(band.low, band.high) for band in bands]).T)


def _design_effect(counts: Tally, risk: Floats, shares: Floats) -> Floats:
    """How many times each fit's variance exceeds what it would be if weights counted patients.

    It follows from the typical weights of events and of non-events in the middle half of the
    fit's window, which has nearly all of its variance.
    """
    width = SPAN / 2 * counts.total
    middle = counts.rows_below[np.searchsorted(counts.scores, risk)]
    start = np.clip(middle - width / 2, 0, counts.total - width)
    first = counts.index_of_rank(start)
    last = np.minimum(counts.index_of_rank(start + width) + 1, counts.scores.size)

    def typical(below: Floats, squares_below: Floats) -> Floats:
        near = below[last] - below[first]
        anywhere = np.full(risk.size, squares_below[-1] / below[-1] if below[-1] else 1.0)
        squares = squares_below[last] - squares_below[first]
        return np.divide(squares, near, out=anywhere, where=squares * near > 0)

    of_events = typical(counts.events_below, counts.squared.events_below)
    of_non_events = typical(counts.non_events_below, counts.squared.non_events_below)
    return (1 - shares) * of_events + shares * of_non_events


def gaps(counts: Tally, risk: Floats, observed: Floats) -> dict[str, float]:
    """The mean, median, 90th percentile and maximum over rows of |risk - curve|."""
    gap = np.abs(counts.scores - np.interp(counts.scores, risk, observed))
    order = np.argsort(gap)
    rows_up_to = np.cumsum(counts.counts[order])
    last = rows_up_to[-1] - 1

    def quantile(share: float) -> float:
        rank, beyond = divmod(share * last, 1)
        lower, upper = gap[order[rows_up_to.searchsorted((rank, min(rank + 1, last)), "right")]]
        return float(lower + beyond * (upper - lower))

    return {
        "ici": float(counts.counts @ gap / (last + 1)),
        "e50": quantile(0.5),
        "e90": quantile(0.9),
        "emax": float(gap[order[-1]]),
    }


@summing_kernel
def _local_fits(risks: Floats, events: Floats, counts: Floats, neighbours: float) -> Floats:
    size = risks.size
    extent = risks[-1] - risks[0]
    fits = np.empty((3, min(size, int(2 / _SPACING) + 3)))
    made = at = left = first = last = 0
    right, inside = -1, 0.0
    while inside < neighbours and right < size - 1:
        right += 1
        inside += counts[right]
    while True:
        # Slide the window of nearest rows to the right for as long as that narrows it.
        radius = max(risks[at] - risks[left], risks[right] - risks[at])
        while left < at:
            reach, held = right, inside - counts[left]
            while held < neighbours and reach < size - 1:
                reach += 1
                held += counts[reach]
            narrower = max(risks[at] - risks[left + 1], risks[reach] - risks[at])
            if held < neighbours or narrower > radius:
                break
            left, right, inside, radius = left + 1, reach, held, narrower
        # Ties can fill the window from one side, so the rows within its radius are found apart.
        while risks[at] - risks[first] > radius:
            first += 1
        while last < size and risks[last] - risks[at] <= radius:
            last += 1
        observed, worth = _local_line(
            risks[first:last], events[first:last], counts[first:last], risks[at], radius, extent
        )
        fits[0, made], fits[1, made], fits[2, made] = risks[at], observed, worth
        made += 1
        if at == size - 1:
            return fits[:, :made]
        limit = risks[at] + _SPACING * extent
        at += 1
        while at < size - 1 and risks[at + 1] <= limit:
            at += 1


@inlined
def _local_line(
    risks: Floats, events: Floats, counts: Floats, centre: float, radius: float, extent: float
) -> tuple[float, float]:
    """A tricube-weighted line's height at `centre`, and the rows that this height is worth."""
    rows = first = second = hits = hits_first = 0.0
    squared = squared_first = squared_second = 0.0
    scale = 1 / max(radius, 1e-300)
    for index in range(risks.size):
        offset = risks[index] - centre
        distance = abs(offset) * scale
        taper = 1 - distance * distance * distance
        weight = taper * taper * taper if distance > 0.001 else 1.0
        weight = weight if distance <= 0.999 else 0.0
        weighted = weight * counts[index]
        rows += weighted
        first += weighted * offset
        second += weighted * offset * offset
        hits += weight * events[index]
        hits_first += weight * events[index] * offset
        squared += weighted * weight
        squared_first += weighted * weight * offset
        squared_second += weighted * weight * offset * offset
    mean = first / rows
    spread = second / rows - mean * mean
    tilt = -mean / spread if spread > (0.001 * extent) ** 2 else 0.0
    level = 1 - tilt * mean
    variance = level**2 * squared + 2 * level * tilt * squared_first + tilt**2 * squared_second
    return (level * hits + tilt * hits_first) / rows, rows * rows / variance
