"""Whole paths through a forecast's horizons, and the peak of a season that they imply."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.surveillance.quantiles.distribution import LEVELS, at_scores

_PEAK_PATHS = 1000
_LEFT_OPEN = 0.005
"""The chance that is spread over all weeks, since past ones may be revised."""


def sample_paths(
    forecasts: Floats, correlation: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Horizons by series by paths. A Gaussian copula joins the horizons; series are apart."""
    horizons, series, _ = forecasts.shape
    root = np.linalg.cholesky(0.999 * correlation + 0.001 * np.eye(horizons))
    scores = root @ rng.standard_normal((horizons, series * count))
    return at_scores(forecasts, scores.reshape(horizons, series, count))


@dataclass(frozen=True)
class Peak:
    """By series; NaN where there is no forecast."""

    size: Floats
    """By `LEVELS`."""
    week: Floats
    """The chance of each period of the season."""


def season_peak(
    past: Floats, forecasts: Floats, correlation: Floats, season: Integers, rng: np.random.Generator
) -> Peak:
    """`season` lists periods, each either in `past` or within the forecasts' horizons."""
    paths = sample_paths(forecasts, correlation, _PEAK_PATHS, rng)
    seen = np.nan_to_num(past[season[season < len(past)]])[..., None]
    coming = paths[season[season >= len(past)] - len(past)]
    whole = np.concatenate([np.broadcast_to(seen, (len(seen), *paths.shape[1:])), coming])
    highest = whole.argmax(axis=0)
    shares = (highest[..., None] == np.arange(len(season))).mean(axis=1)
    blank = 0 * forecasts[0, :, :1]
    return Peak(
        np.quantile(whole.max(axis=0), LEVELS, axis=-1).T + blank,
        (1 - _LEFT_OPEN) * shares + _LEFT_OPEN / len(season) + blank,
    )
