"""Patterns that repeat: hours of the day, weekdays, months and seasons."""

import numpy as np
from scipy.ndimage import convolve1d

from bedside.arrays import Floats
from bedside.tables.timeline import YEAR_IN_DAYS, Timeline

_CYCLES_USED, _FEWEST_CYCLES = 10, 3
_SMALLEST_FACTOR, _CLOSED = 0.005, 0.1
_MOST_STRIDES, _FEWEST_FORETOLD = 520, 13


def cycle_length(timeline: Timeline) -> int:
    return {"hour": 24, "day": 7, "month": 12}.get(timeline.noun, 1)


def cycle_factors(values: Floats, cycle: int) -> Floats:
    """Places in the cycle by series: each one's size against the cycle around it.

    Period t has place t % cycle. A series keeps as much of its own pattern as stands out from its
    noise, and takes the rest from all series together.
    """
    cycles = min(len(values) // cycle, _CYCLES_USED)
    if cycle == 1 or cycles < _FEWEST_CYCLES:
        return np.ones((cycle, values.shape[1]))
    recent = values[-cycles * cycle :]
    window = np.ones(cycle) if cycle % 2 else np.convolve(np.ones(cycle), [0.5, 0.5])
    known = ~np.isnan(recent)
    total, reports, inside = (
        convolve1d(each, window, axis=0, mode="constant")
        for each in (np.nan_to_num(recent), known.astype(float), np.ones_like(recent))
    )
    usual = total / np.maximum(reports, 1) * known * (inside > cycle - 0.25)
    ratios = np.divide(recent, usual, out=np.zeros_like(usual), where=usual > 0)
    # Large counts say more than small ones, but one wave must not settle the pattern.
    weights = np.sqrt(usual).reshape(cycles, cycle, -1)
    ratios = ratios.reshape(weights.shape)
    pooled = weights.sum(axis=2, keepdims=True)
    together = (weights * ratios).sum(axis=2, keepdims=True) / np.maximum(pooled, 1e-300)
    factors = _shrunk(ratios, weights, _shrunk(together, pooled, np.ones((cycle, 1))))
    factors = np.maximum(factors, _SMALLEST_FACTOR)
    return np.roll(factors / factors.mean(axis=0), len(values), axis=0)


def without_cycle(values: Floats, cycle: int) -> Floats:
    """Each stretch of the history is divided by its own pattern, since patterns drift.

    A day on which next to nothing is ever counted says nothing of the level, and becomes a gap.
    """
    if cycle == 1:
        return values
    even, stretch = values.copy(), _CYCLES_USED * cycle
    for end in range(len(values), 0, -stretch):
        periods = np.arange(max(end - stretch, 0), end)
        factors = cycle_factors(values[: max(end, stretch)], cycle)[periods % cycle]
        even[periods] /= np.where(factors > _CLOSED, factors, np.nan)
    return even


def coming_factors(values: Floats, cycle: int, horizon: int) -> Floats:
    """Periods ahead by series."""
    return cycle_factors(values, cycle)[(len(values) + np.arange(horizon)) % cycle]


def year_shares(timeline: Timeline, length: int) -> Floats:
    """Where each period falls in the year. A week that is dated by its start goes by its end."""
    starts = timeline.days == 7 and timeline.weekdays([0])[0] in (0, 6)
    return (timeline.season(np.arange(length)) + starts * 6 / YEAR_IN_DAYS) % 1


def seasonality(values: Floats, year: Floats, stride: int, per_year: float) -> float:
    """How well other years foretell each year's rises and falls, as a correlation; or NaN."""
    values, year = values[::-stride][::-1][-_MOST_STRIDES:], year[::-stride][::-1][-_MOST_STRIDES:]
    logs = np.log(values.clip(0) + 0.05 * np.nansum(values.clip(0), axis=0) / len(values) + 1e-300)
    changes = logs[4:] - logs[:-4]
    times = np.flatnonzero(~np.isnan(changes).all(axis=1))
    changes, year = np.nanmean(changes[times], axis=1), year[times]
    weeks_apart = 52 * ((year[:, None] - year + 0.5) % 1 - 0.5)
    other_year = np.abs(times[:, None] - times) * stride > per_year / 2
    weights = np.exp(-0.5 * (weeks_apart / 2.5) ** 2) * other_year
    told = weights.sum(axis=1) > 0.9
    if told.sum() < _FEWEST_FORETOLD:
        return np.nan
    foretold = weights[told] @ changes / weights[told].sum(axis=1)
    if min(foretold.std(), changes[told].std()) < 1e-9:
        return 0.0
    return float(np.corrcoef(foretold, changes[told])[0, 1])


def _shrunk(ratios: Floats, weights: Floats, prior: Floats) -> Floats:
    """Means over cycles, drawn towards `prior` a little harder than by James and Stein."""
    total, seen = weights.sum(axis=0), weights > 0
    means = np.where(total > 0, (weights * ratios).sum(axis=0) / np.maximum(total, 1e-300), prior)
    freedom = seen.sum(axis=(0, 1)) - seen.any(axis=0).sum(axis=0)
    within = (weights * (ratios - means) ** 2).sum(axis=(0, 1)) / np.maximum(freedom, 1)
    between = (total * (means - prior) ** 2).sum(axis=0) / (len(prior) - 1)
    kept = (1 - 1.5 * within / np.maximum(between, 1e-300)).clip(0) * (freedom >= len(prior))
    return prior + kept * (means - prior)
