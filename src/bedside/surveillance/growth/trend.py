"""The slope of the log mean in a moving window, by quasi-Poisson regression.

Each weekday has a level of its own. The levels have a closed form given the slope, so the fit is
Newton's method in one variable, for all windows and series at once.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from bedside.arrays import Flags, Floats
from bedside.surveillance.alarms.baseline import holds_counts, lagged, ratio, weekday_factors

FEWEST_CASES, FEWEST_PERIODS, TWO_WEEKS = 5, 3, 14
_ENOUGH_FREEDOM = 12
_MOST_STEPS, _TOLERANCE = 60, 1e-9
_CELLS_AT_ONCE = 200_000


def cycle_in(window: int, daily: bool) -> int:
    """The number of levels. In under two weeks, the weekly pattern comes from earlier ones."""
    return 7 if daily and window >= TWO_WEEKS else 1


def growth_rates(values: Floats, window: int, daily: bool, first: int = 0) -> Floats:
    """The rate for each period, and its 95% interval: 3 by periods from `first` by series.

    A window with few residuals learns its dispersion from the windows before it too.
    """
    cycle = cycle_in(window, daily)
    sizes = weekday_factors(values) if daily and cycle == 1 else np.ones_like(values)
    windows = -(-_ENOUGH_FREEDOM // (window - cycle - 1))
    start = max(first + 1 - windows * window, 0)
    counts = holds_counts(values)[-1]
    fits = np.full((5, len(values) - start, values.shape[1]), np.nan)
    chunk = max(_CELLS_AT_ONCE // (window * fits.shape[1]), 1)
    for left in range(0, values.shape[1], chunk):
        some = slice(left, left + chunk)
        y, size = (_windows(x[start:, some], window, cycle) for x in (values, sizes))
        fits[:, window - 1 :, some] = _fit(y, size, counts[some], window)
    rate, information, pearson, freedom, level = fits
    dispersion, freedom = _dispersion(pearson, freedom, level, counts, window, windows)
    margin = stdtrit(freedom, 0.975) * np.sqrt(ratio(dispersion, information))
    return np.stack([rate + 0 * margin, rate - margin, rate + margin])[:, first - start :]


def _windows(values: Floats, window: int, cycle: int) -> Floats:
    """Weeks by weekdays by windows by series, the last week filled up with gaps."""
    stacked = np.moveaxis(sliding_window_view(values, window, axis=0), -1, 0)
    gaps = np.full((-window % cycle, *stacked.shape[1:]), np.nan)
    return np.concatenate([stacked, gaps]).reshape(-1, cycle, *stacked.shape[1:])


def _fit(y: Floats, sizes: Floats, counts: Flags, window: int) -> Floats:
    """The slope, its information, Pearson's statistic, its freedom, and the mean value."""
    time = np.arange(y.shape[0] * y.shape[1]).reshape(*y.shape[:2], 1, 1) - window / 2
    y = np.nan_to_num(y, nan=-1.0)
    # A weekday without any case says nothing of the slope or of the spread.
    used = (y >= 0) & ((y > 0).any(axis=0))
    y, sizes = y * used, np.where(used, sizes, 0)
    total, periods = y.sum(axis=(0, 1)), used.sum(axis=(0, 1))
    freedom = periods - used.any(axis=0).sum(axis=0) - 1
    known = (freedom > 0) & np.where(counts, total >= FEWEST_CASES, total > 0)
    # Where every case is at one end the slope is infinite, until one more is spread over the rest.
    first, last = used & (used.cumsum(axis=0) == 1), used & (used.cumsum(axis=0) == used.sum(0))
    lopsided = ~np.any((y > 0) & ~first, axis=(0, 1)) | ~np.any((y > 0) & ~last, axis=(0, 1))
    y = y + used * lopsided * np.where(counts, 1, total / 100) / periods.clip(1)

    each_day, slope = y.sum(axis=0), np.zeros_like(total)
    for _ in range(_MOST_STEPS):
        shape = sizes * np.exp((slope * time).clip(-300, 300))
        share = shape / shape.sum(axis=0).clip(1e-300)
        centred, fitted = time - (share * time).sum(axis=0), each_day * share
        information = (fitted * centred**2).sum(axis=(0, 1))
        step = np.where(known, ratio((y * centred).sum(axis=(0, 1)), information), 0)
        if np.abs(step).max() < _TOLERANCE:
            break
        slope += step.clip(-1, 1)
    pearson = ((y - fitted) ** 2 / fitted.clip(1e-300)).sum(axis=(0, 1))
    return np.where(known, [slope, information, pearson, freedom, total / periods.clip(1)], np.nan)


def _dispersion(
    pearson: Floats, freedom: Floats, level: Floats, counts: Flags, window: int, windows: int
) -> tuple[Floats, Floats]:
    """The variance over the mean, and its degrees of freedom.

    What exceeds Poisson's is taken to grow with the level, as in a negative binomial.
    """
    pearson, freedom, levels = (
        np.nan_to_num([lagged(x, window * back) for back in range(windows)])
        for x in (pearson, freedom, level)
    )
    weights = freedom * levels
    excess = ratio((pearson - counts * freedom).sum(axis=0), weights.sum(axis=0)).clip(0)
    # Windows with far more cases than the others decide the estimate, and so its freedom.
    noise = freedom * (counts + excess * levels) ** 2
    variance = ratio(noise.sum(axis=0), (counts + excess * level) ** 2)
    effective = ratio(ratio(weights.sum(axis=0), level) ** 2, variance)
    return counts + excess * level, np.fmin(np.fmax(effective, freedom[0]), freedom.sum(axis=0))
