"""The smooth calibration curve, and how far it lies from the diagonal.

The smoother is R's `lowess(risk, outcome, iter=0)`, as `rms::val.prob` uses it, on pooled ties.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.metrics.estimate import wilson_interval
from bedside.metrics.tally import Tally

SPAN = 2 / 3
# Local fits are made this share of the range apart, and joined by straight lines.
_SPACING = 0.01
_IN_CACHE = 12_000


@dataclass(frozen=True)
class SmoothCurve:
    risk: Floats
    observed: Floats
    low: Floats
    high: Floats


def smooth(counts: Tally) -> tuple[Floats, Floats, Floats]:
    """The risks at which fits were made, the fits, and the rows that each is worth."""
    return _local_lines(counts, with_worth=True)


def curve(counts: Tally) -> tuple[Floats, Floats]:
    """As `smooth`, without the worth."""
    return _local_lines(counts, with_worth=False)[:2]


def curves(counts: Tally, events: Floats) -> tuple[Floats, Floats]:
    """A curve for each row of `events`, on the same rows: it is linear in them."""
    centres, risks = _centres(counts.scores), counts.scores
    weights = np.vstack([block for _, block in _tricubes(risks, centres, _radii(counts, centres))])
    weights /= (weights @ counts.counts)[:, None]
    x = risks - risks[0]
    means = weights @ (counts.counts * x)
    offsets = x - means[:, None]
    tilt = _tilt(centres - risks[0] - means, weights * offsets**2 @ counts.counts, x[-1])
    return centres, events @ (weights * (1 + tilt[:, None] * offsets)).T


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


def _centres(risks: Floats) -> Floats:
    """After each fit, the next is at the last risk within its spacing, or else the one after."""
    spacing, last, places = _SPACING * float(risks[-1] - risks[0]), risks.size - 1, [0]
    values, at = np.ascontiguousarray(risks).data, 0
    while at < last:
        at = bisect_right(values, values[at] + spacing, at + 2) - 1
        places.append(at)
    return risks[places]


def _radii(counts: Tally, centres: Floats) -> Floats:
    """How far each centre's nearest rows reach."""
    neighbours = min(counts.total, max(2.0, np.floor(SPAN * counts.total + 1e-7)))
    risks, below = counts.scores, counts.rows_below
    # Each run of risks that just holds them. Weights' sums may fall short by rounding alone.
    wanted = below[:-1] + neighbours * (1 - 1e-13)
    runs = max(1, wanted.searchsorted(below[-1], "right"))
    lows, highs = (
        risks[:runs],
        risks[(below.searchsorted(wanted[:runs]) - 1).clip(0, risks.size - 1)],
    )
    after = np.minimum((lows + highs).searchsorted(2 * centres), runs - 1)
    either = np.array([np.maximum(after - 1, 0), after])
    return np.maximum(centres - lows[either], highs[either] - centres).min(axis=0)


def _tricubes(risks: Floats, centres: Floats, radii: Floats) -> Iterator[tuple[slice, Floats]]:
    """Some fits, and the weights that they give these risks, in blocks that stay in the cache."""
    scales = 1 / np.maximum(radii, 1e-300)
    near = np.flatnonzero((centres - radii <= risks[-1]) & (risks[0] <= centres + radii))
    together = max(1, _IN_CACHE // risks.size)
    for start in range(near.min(initial=centres.size), near.max(initial=0) + 1, together):
        fits = slice(start, start + together)
        distances = risks - centres[fits, None]
        distances *= scales[fits, None]
        np.abs(distances, out=distances)
        np.putmask(distances, distances > 0.999, 1.0)
        tapers = np.square(distances)
        tapers *= distances
        np.subtract(1.0, tapers, out=tapers)
        weights = np.square(tapers, out=distances)
        weights *= tapers
        yield fits, weights


def _local_lines(counts: Tally, with_worth: bool) -> tuple[Floats, Floats, Floats]:
    """The centres, each weighted line's height there, and if asked the rows that it is worth."""
    risks, centres = counts.scores, _centres(counts.scores)
    radii, origin = _radii(counts, centres), risks[risks.size // 2]
    sums, squares = np.zeros((5, centres.size)), np.zeros((3, centres.size))
    for start in range(0, risks.size, _IN_CACHE):
        part = slice(start, start + _IN_CACHE)
        x, rows, events = risks[part] - origin, counts.counts[part], counts.events[part]
        terms = np.array([rows, rows * x, rows * x * x, events, events * x])
        for fits, weights in _tricubes(risks[part], centres, radii):
            sums[:, fits] += terms @ weights.T
            if with_worth:
                squares[:, fits] += terms[:3] @ np.square(weights, out=weights).T
    rows, mean, hits = sums[0], sums[1] / sums[0], sums[3]
    tilt = _tilt(centres - origin - mean, sums[2] / rows - mean * mean, risks[-1] - risks[0])
    level = 1 - tilt * mean
    variance = level**2 * squares[0] + 2 * level * tilt * squares[1] + tilt**2 * squares[2]
    worth = rows * rows / variance if with_worth else variance
    return centres, (level * hits + tilt * sums[4]) / rows, worth


def _tilt(ahead: Floats, spread: Floats, extent: float) -> Floats:
    """A row counts in a fit as its weight times 1 + tilt × its distance from the weighted mean."""
    return np.divide(ahead, spread, out=np.zeros(ahead.size), where=spread > (0.001 * extent) ** 2)
