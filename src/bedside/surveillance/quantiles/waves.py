"""Simulated epidemics of no disease in particular, which teach how waves rise, turn and fall."""

import numpy as np
from scipy.signal import lfilter

from bedside.arrays import Floats

_WEEKS = 230


def simulated_waves(weeks_per_period: float, calm: bool, rng: np.random.Generator) -> Floats:
    """Periods by sites, of counts or of rates. Waves may overlap, and come at any interval.

    A `calm` series, such as all deaths or all visits, has only ripples.
    """

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    sites, weeks = rng.choice([1, 3, 6, 10]), np.arange(0, _WEEKS, weeks_per_period)
    gap, unsteady = (rng.uniform(18, 45), 6) if rng.random() < 1 / 3 else (52, rng.uniform(2, 6))
    peaks = np.arange(-rng.uniform(0, gap), _WEEKS + gap, gap)
    peaks += rng.normal(0, unsteady, len(peaks))
    after = (peaks + rng.uniform(5, 14, len(peaks)))[rng.random(len(peaks)) < 0.5]
    sizes = rng.lognormal(np.repeat([0, -0.7], [len(peaks), len(after)]), 0.6)[:, None]
    peaks = np.append(peaks, after)[:, None]
    each = (len(peaks), sites)

    rise = between(0.15, 0.7) * rng.lognormal(0, 0.25, peaks.shape) * rng.lognormal(0, 0.15, each)
    fall = rise * between(0.5, 1) * rng.lognormal(0, 0.25, peaks.shape)
    since = weeks[:, None, None] - peaks - rng.normal(0, between(0.7, 3), each)
    sharp = rng.uniform(0.7, 2)
    shapes = np.exp(-np.logaddexp(-sharp * rise * since, sharp * fall * since) / sharp)
    means = (sizes * rng.lognormal(0, 0.35, each) * shapes).sum(axis=1) + between(0.002, 0.15)

    kept = 0.85**weeks_per_period
    for columns, spread in ((1, between(0.04, 0.19)), (sites, between(0.06, 0.28))):
        shocks = rng.normal(0, spread * np.sqrt(1 - kept**2), (len(weeks), columns))
        means *= np.exp(lfilter([1], [1, -kept], shocks, axis=0))
    means *= rng.lognormal(0, between(0.02, 0.2), means.shape)
    usual = between(3, 1000) * weeks_per_period * rng.lognormal(0, 0.8, sites)
    if calm:
        means, usual = means ** between(0.01, 0.25), usual * between(1, 30)
    counts = rng.poisson(means / means.mean() * usual)
    return counts * (1.0 if rng.random() < 0.75 else 0.0137)
