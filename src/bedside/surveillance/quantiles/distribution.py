"""A forecast is its quantiles at `LEVELS`, on an array's last axis. All else is read off them."""

import numpy as np
from scipy.special import ndtr, ndtri

from bedside.arrays import Flags, Floats

QUANTILES = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
"""Those that the forecast hubs ask for."""
LEVELS = np.array([0.0005, 0.003, *QUANTILES, 0.997, 0.9995])
USUAL = slice(2, -2)
"""The places of `QUANTILES` among `LEVELS`."""
_SCORES = ndtri(LEVELS)
_SHARES = np.diff([0, *(LEVELS[1:] + LEVELS[:-1]) / 2, 1])


def at_scores(forecasts: Floats, scores: Floats) -> Floats:
    """The values at standard normal scores, which take the place of the last axis."""
    place = np.interp(scores, _SCORES, np.arange(len(LEVELS)))
    place = np.broadcast_to(place, (*forecasts.shape[:-1], place.shape[-1]))
    below = np.minimum(place.astype(int), len(LEVELS) - 2)
    low, high = (np.take_along_axis(forecasts, below + step, axis=-1) for step in (0, 1))
    return low + (place - below) * (high - low)


def at_levels(forecasts: Floats, levels: Floats) -> Floats:
    return at_scores(forecasts, ndtri(levels))


def chance_below(forecasts: Floats, values: Floats) -> Floats:
    """Of being at or under each of `values`, which take the place of the last axis."""
    passed = (forecasts[..., None, :] <= values[..., None]).sum(axis=-1)
    below = (passed - 1).clip(0, len(LEVELS) - 2)
    low, high = (np.take_along_axis(forecasts, below + step, axis=-1) for step in (0, 1))
    part = ((values - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
    chances = ndtr(_SCORES[below] + part * (_SCORES[below + 1] - _SCORES[below]))
    return chances * (values >= 0)


def pooled(forecasts: Floats) -> Floats:
    """The equal mixture of the forecasts along the first axis."""
    if len(forecasts) == 1:
        return forecasts[0]
    values = np.moveaxis(forecasts, 0, -2).reshape(-1, len(forecasts) * len(LEVELS))
    order = np.argsort(values, axis=1, kind="stable")
    shares = np.tile(_SHARES / len(forecasts), len(forecasts))[order]
    reached = shares.cumsum(axis=1) - shares / 2
    # One call serves all rows, once each row's shares are moved past those of the row before.
    rows = np.arange(len(values))[:, None]
    wanted = LEVELS.clip(reached[:, :1], reached[:, -1:]) + rows
    ordered = np.take_along_axis(np.nan_to_num(values), order, axis=1)
    mixed = np.interp(wanted, (reached + rows).ravel(), ordered.ravel())
    return mixed.reshape(forecasts.shape[1:]) + 0 * forecasts.sum(axis=0)


def weighted_interval_scores(quantiles: Floats, observed: Floats) -> Floats:
    """Twice the mean pinball loss over `QUANTILES`, which is Bracher et al.'s (2021) score."""
    miss = observed[..., None] - quantiles
    return 2 * np.maximum(QUANTILES * miss, (QUANTILES - 1) * miss).mean(axis=-1)


def covered(quantiles: Floats, observed: Floats, share: float) -> Flags:
    low, high = (np.abs(QUANTILES - (0.5 + side * share / 2)).argmin() for side in (-1, 1))
    return (quantiles[..., low] <= observed) & (observed <= quantiles[..., high])
