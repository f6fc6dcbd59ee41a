"""How many cases a period will have, from its own reports and from the periods before it."""

import numpy as np

from bedside.arrays import Floats

# Standard deviations on the log scale for daily counts, and the days over which each fades.
_NOISE, _WALK = 0.05, 0.015
_SLOPE, _SLOPE_LASTS = 0.08, 80
_WEEKDAY, _WEEKDAY_LASTS = 0.3, 150
_ODDS, _ODDS_SHARED, _ODDS_LAST = 0.2, 0.4, 10
_TEMPERING = 0.25
_ROUGHNESS = np.array([1.0, 2.5, 6.0])
_NEWTON_STEPS = 5


def still_to_come(counts: Floats, shares: Floats, cycle: int) -> tuple[Floats, Floats]:
    """The mean and relative variance of the unreported cases. Arrays are periods by series.

    `counts` are Poisson about `shares` of a level whose logarithm is a Gaussian process, with a
    trend, weekdays and noise. The log-odds of each share has an error of its own, so a high count
    is put down in part to more cases and in part to quicker reports. The posterior is Laplace's,
    averaged over how rough the series is.
    """
    counts, shares = counts.T, shares.T
    length = counts.shape[1]
    apart = np.abs(np.arange(length)[:, None] - np.arange(length))
    level = _level_covariances(apart, cycle)[:, None]
    odds = _ODDS**2 * (
        (1 - _ODDS_SHARED) * (apart == 0) + _ODDS_SHARED * np.exp(-apart / _ODDS_LAST)
    )
    left = 1 - shares
    early = level + odds * left[:, :, None] * left[:, None, :]
    across = level - odds * shares[:, :, None] * left[:, None, :]
    late = np.diagonal(level, axis1=2, axis2=3) + _ODDS**2 * shares**2

    centre = np.log((counts.sum(axis=1) + 0.5) / (shares.sum(axis=1) + 1e-9))[:, None]
    exposure = np.exp(centre) * shares + 1e-9
    mode = np.broadcast_to(np.log((counts + 0.5) / (exposure + 0.5)), early.shape[:3])
    for _ in range(_NEWTON_STEPS):
        fitted = exposure * np.exp(mode)
        total = early + np.eye(length) / fitted[..., None]
        pull = np.linalg.solve(total, (mode + counts / fitted - 1)[..., None])
        mode = np.minimum((early @ pull)[..., 0], mode + 2)
    evidence = (counts * mode - exposure * np.exp(mode) - pull[..., 0] * mode / 2).sum(axis=2)
    evidence -= (np.linalg.slogdet(total)[1] + np.log(fitted).sum(axis=2)) / 2
    weights = np.exp(_TEMPERING * (evidence - evidence.max(axis=0)))[..., None]
    weights /= weights.sum(axis=0)

    means = (across @ pull)[..., 0]
    variances = late - (across * (across @ np.linalg.inv(total))).sum(axis=3)
    mean = (weights * means).sum(axis=0)
    variance = (weights * (variances + (means - mean) ** 2)).sum(axis=0).clip(0, 1.5)
    return (np.exp(centre + mean) * left).T, variance.T


def _level_covariances(apart: Floats, cycle: int) -> Floats:
    """Roughness by periods by periods, of the log level."""
    pace = 1.0 if cycle == 7 else 2.5
    slopes = (pace * _SLOPE) ** 2 * np.exp(-apart * pace / _SLOPE_LASTS)
    trend = slopes[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]
    age = np.arange(len(apart), 0, -1)
    walk = pace * _WALK**2 * np.minimum(age[:, None], age)
    weekdays = _WEEKDAY**2 * (apart % cycle == 0) * np.exp(-apart / _WEEKDAY_LASTS) * (cycle > 1)
    rough = _ROUGHNESS[:, None, None]
    return 9 + weekdays + rough * trend + rough**2 * (walk + _NOISE**2 * (apart == 0))
