"""An interval that also carries the uncertainty of a nowcast."""

from collections.abc import Callable

import numpy as np

from bedside.arrays import Floats
from bedside.metrics.estimate import Z95
from bedside.progress import steps
from bedside.surveillance.nowcast.completion import Completion

DRAWS, _AT_ONCE = 200, 20

Estimator = Callable[[Floats, int], Floats]
"""From periods by series and a first period, to the value and its two ends from there on."""


def over_completions(estimator: Estimator, completion: Completion) -> Floats:
    """Rubin's rules, on each side of the interval. The last axes are periods and series."""
    made = estimator(completion.so_far, 0)
    if not completion.open_periods:
        return made
    first, series = len(completion.so_far) - completion.open_periods, made.shape[-1]
    batches = [
        estimator(np.hstack([completion.values(at + each) for each in range(_AT_ONCE)]), first)
        for at in steps(range(0, DRAWS, _AT_ONCE), "Fitting nowcasts", DRAWS // _AT_ONCE)
    ]
    drawn = np.concatenate(batches, axis=-1)
    drawn = drawn.reshape(*drawn.shape[:-1], DRAWS, series).swapaxes(-1, -2)
    fitted = ~np.isnan(drawn[0])
    # Where most completions have too few cases, the others alone would be too high.
    count = np.where(fitted.mean(axis=-1) > 0.5, fitted.sum(axis=-1), np.nan)
    value = np.nansum(drawn[0], axis=-1) / count
    between = np.nansum((drawn[0] - value[..., None]) ** 2, axis=-1) / (count - 1)
    within = np.nansum((drawn[1:] - drawn[0]) ** 2, axis=-1) / count
    below, above = np.sqrt(within + Z95**2 * between)
    made[..., first:, :] = value, value - below, value + above
    return made
