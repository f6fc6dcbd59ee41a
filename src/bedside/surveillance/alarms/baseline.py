"""What the recent past leads one to expect. Arrays are periods by series, with NaN for gaps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats

WEEKDAY_WEEKS = 26

_SMALLEST_WEEKDAY_FACTOR = 0.02
_FEWEST_RESIDUALS = 7
# A flat baseline must not make any rise an alarm.
_CALMEST = 1 / 3
_NOISE_SHAPE = (2000, 100)


@dataclass(frozen=True)
class Bounds:
    """A value above `upper` is an alarm. NaN means that no test was made."""

    expected: Floats
    upper: Floats
    score: Floats
    """The evidence, on the method's own scale. It orders alarms as a stricter threshold would."""


def share_in_noise(
    bounds: Callable[[Floats, Floats], Bounds], rng: np.random.Generator, means: Floats | None
) -> float:
    """The share of alarms in steady noise. A short baseline puts it far above alpha.

    The noise is normal or, given the `means` of series of counts, Poisson at those.
    """
    if means is None:
        noise = rng.normal(100, 1, _NOISE_SHAPE)
    else:
        shares = (np.arange(_NOISE_SHAPE[1]) + 0.5) / _NOISE_SHAPE[1]
        typical = np.quantile(means, shares, method="inverted_cdf")
        noise = rng.poisson(typical, _NOISE_SHAPE).astype(np.float64)
    upper = bounds(noise, np.ones_like(noise)).upper
    return float(np.sum(noise > upper) / max(1, np.sum(~np.isnan(upper))))


def holds_counts(values: Floats) -> Flags:
    """Whether a series has held only counts up to each period."""
    return ~np.logical_or.accumulate((values < 0) | (np.abs(values - np.rint(values)) > 0), axis=0)


def lagged(values: Floats, lag: int) -> Floats:
    moved = np.full_like(values, np.nan)
    moved[lag:] = values[: max(len(values) - lag, 0)]
    return moved


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Division in which 0/0 is NaN and 1/0 infinite, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom


def weekday_factors(values: Floats) -> Floats:
    """Each day's usual size against the week around it, from the 26 weeks before it."""
    week = rolling_mean(values, 7, fewest=4)
    around = np.vstack([week[3:], np.full_like(week[:3], np.nan)])
    known = ~np.isnan(values + around)
    # A few cases on an average day keep sparse counts from inventing a pattern.
    day, average = np.zeros((2, *values.shape)) + 5.0 * holds_counts(values)
    days, averages = np.where(known, values, 0), np.where(known, around, 0)
    for lag in range(7, min(7 * WEEKDAY_WEEKS + 1, len(values)), 7):
        day[lag:] += days[:-lag]
        average[lag:] += averages[:-lag]
    # A factor means nothing for values that can be negative.
    scalable = (average > 0) & ~np.logical_or.accumulate(values < 0, axis=0)
    return np.where(scalable, np.maximum(ratio(day, average), _SMALLEST_WEEKDAY_FACTOR), 1.0)


def moving_baseline(
    values: Floats, factors: Floats, length: int, guard: int
) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the `length` periods that end `guard` before the last.

    Both are scaled to the period's own weekday. Over half of the baseline must have been reported.
    """
    first = length + guard
    expected, spread = np.full((2, *values.shape), np.nan)
    if len(values) <= first:
        return expected, spread
    known = ~np.isnan(values)
    filled, weights = np.where(known, values, 0), factors * known
    windows = [slice(start, start + len(values) - first) for start in range(length)]
    reports = sum(known[window].astype(float) for window in windows)
    reports = np.where(reports >= max(3, length // 2 + 1), reports, np.nan)
    weight = sum(weights[window] for window in windows) + 0 * reports
    level = sum(filled[window] for window in windows) / weight
    # The second pass makes the mean of equal values exact, so that rounding raises no alarm.
    level += sum(filled[window] - weights[window] * level for window in windows) / weight
    squares = sum((filled[w] - weights[w] * level) ** 2 / factors[w] for w in windows)
    expected[first:] = level * factors[first:]
    spread[first:] = np.sqrt(squares / (reports - 1) * factors[first:])
    return expected, spread


@dataclass(frozen=True)
class Residuals:
    """Departures from the baseline on a square-root scale, in units of their own past spread."""

    expected: Floats
    z: Floats
    scale: Floats
    shift: Floats

    @classmethod
    def of(
        cls,
        values: Floats,
        factors: Floats,
        length: int,
        guard: int,
        memory: int,
        recent_weight: float = 0,
    ) -> "Residuals":
        """With `recent_weight`, the spread follows the baseline's own, as waves come and go."""
        weights = np.where(np.isnan(values), np.nan, factors)
        level = ratio(*(rolling_mean(x, length, fewest=3) for x in (values, weights)))
        expected = lagged(level, guard + 1) * factors
        counts = holds_counts(values)
        shift = 0.375 * counts
        centre = _root(expected + shift)
        roots = _root(values + shift)
        departures = roots - centre
        # Poisson counts have a spread of 1 on this scale, however still their past has been.
        floor = np.where(counts, 1.0, 1e-3 * np.abs(centre) + 1e-12)
        scale = np.maximum(past_spread(departures, memory), floor)
        if recent_weight:
            recent = lagged(_spread_within(roots, np.sqrt(weights), length), guard + 1)
            recent = np.maximum(recent, np.maximum(floor, _CALMEST * scale))
            scale *= np.nan_to_num(recent / scale, nan=1) ** recent_weight
        return cls(expected, departures / scale, scale, np.asarray(shift))

    def value_at(self, z: Floats) -> Floats:
        root = _root(self.expected + self.shift) + z * self.scale
        return np.sign(root) * (root / 2) ** 2 - self.shift


def past_spread(departures: Floats, memory: int) -> Floats:
    """The standard deviation that the mean size of earlier departures implies for normal noise."""
    return lagged(rolling_mean(np.abs(departures), memory, _FEWEST_RESIDUALS), 1) * np.sqrt(
        np.pi / 2
    )


def residuals_need(guard: int) -> int:
    """The periods that pass before the first standardised residual."""
    return 3 + guard + _FEWEST_RESIDUALS


def _spread_within(values: Floats, pattern: Floats, length: int) -> Floats:
    """The standard deviation of the last `length` values about their best multiple of `pattern`."""
    squares, products, sizes = (
        rolling_mean(x, length, _FEWEST_RESIDUALS)
        for x in (values**2, values * pattern, pattern**2)
    )
    return np.sqrt(np.maximum(squares - products**2 / sizes, 0))


def _root(values: Floats) -> Floats:
    return 2 * np.sign(values) * np.sqrt(np.abs(values))


def rolling_mean(values: Floats, length: int, fewest: int) -> Floats:
    known = ~np.isnan(values)
    sums = np.cumsum([np.where(known, values, 0), known], axis=1)
    sums[:, length:] -= sums[:, :-length].copy()
    return sums[0] / np.where(sums[1] >= fewest, sums[1], np.nan)
