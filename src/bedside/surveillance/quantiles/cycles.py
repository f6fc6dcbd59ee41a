"""Patterns that repeat within a few periods: hours of the day, weekdays and months."""

import numpy as np
from scipy.ndimage import convolve1d

from bedside.arrays import Floats
from bedside.tables.timeline import Timeline

_CYCLES_USED, _FEWEST_CYCLES = 10, 3
_SMALLEST_FACTOR = 0.005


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


def _shrunk(ratios: Floats, weights: Floats, prior: Floats) -> Floats:
    """Weighted means over cycles, drawn towards `prior` as by James and Stein."""
    total, seen = weights.sum(axis=0), weights > 0
    means = np.where(total > 0, (weights * ratios).sum(axis=0) / np.maximum(total, 1e-300), prior)
    freedom = seen.sum(axis=(0, 1)) - seen.any(axis=0).sum(axis=0)
    within = (weights * (ratios - means) ** 2).sum(axis=(0, 1)) / np.maximum(freedom, 1)
    between = (total * (means - prior) ** 2).sum(axis=0) / (len(prior) - 1)
    kept = (1 - within / np.maximum(between, 1e-300)).clip(0) * (freedom >= len(prior))
    return prior + kept * (means - prior)
