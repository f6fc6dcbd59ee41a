"""The reproduction number. A serial interval is the probability of each number of days from 0."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import gammainc, gammaincinv, logsumexp

from bedside.arrays import Floats

_PRIOR_SHAPE, _PRIOR_RATE = 1, 0.2
_NEGLIGIBLE, _UNSEEN = 1e-13, 0.01


def gamma_serial_interval(mean: float, sd: float) -> Floats:
    """One day plus a gamma variable, shared linearly between the two nearest days."""
    shape, scale = ((mean - 1) / sd) ** 2, sd**2 / (mean - 1)
    days = np.arange(-2, scale * gammaincinv(shape, 1 - _NEGLIGIBLE) + 3).clip(0)
    # The second difference of the integral of the distribution function.
    below, partial_mean = gammainc(shape, days / scale), gammainc(shape + 1, days / scale)
    return np.diff(days * below - shape * scale * partial_mean, n=2).clip(0)


def mean_days(serial: Floats) -> float:
    return float(serial @ np.arange(serial.size))


def from_growth(daily_rates: Floats, serial: Floats) -> Floats:
    """The number that steady growth at each rate implies (Wallinga and Lipsitch 2007)."""
    days = np.flatnonzero(serial > _NEGLIGIBLE)
    if (size := daily_rates.size) * days.size > 2_000_000 and size > 1:
        halves = np.array_split(daily_rates.ravel(), 2)
        return np.concatenate([from_growth(x, serial) for x in halves]).reshape(daily_rates.shape)
    return np.exp(-logsumexp(np.log(serial[days]) - daily_rates[..., None] * days, axis=-1))


def cori(values: Floats, serial: Floats, window: int, first: int = 0) -> Floats:
    """The posterior mean and 95% interval: 3 by days from `first` by series (Cori et al. 2013)."""
    cases, gaps = np.nan_to_num(values), np.isnan(values) * 1.0
    unseen = lfilter(serial, 1, gaps, axis=0) > _UNSEEN
    shape, infectivity, doubts = (
        lfilter(np.ones(window), 1, x, axis=0)[first:]
        for x in (cases, lfilter(serial, 1, cases, axis=0), gaps + unseen)
    )
    day = np.arange(first, len(values))[:, None] + 1
    known = (day > max(window, mean_days(serial))) & (doubts == 0)
    shape += _PRIOR_SHAPE
    ends = [shape, gammaincinv(shape, 0.025), gammaincinv(shape, 0.975)]
    return np.where(known, ends / (infectivity + _PRIOR_RATE), np.nan)


def widening(serial: Floats, window: int, days: int, cycle: int) -> float:
    """How much too narrow a slope's interval is, if each day's chance cases infect others.

    A regression takes the periods' errors for independent. In a renewal process they last, which
    moves the slope more than the residuals show. This is that ratio where the number is near 1.
    """
    length = window * days + serial.size
    echo = lfilter([1], np.append(1, -serial[1:]), np.eye(1, length)[0])
    by_period = np.convolve(echo, np.ones(days))[:length]
    lag = length - 1 - days * np.arange(window)[:, None] - np.arange(length)
    errors = np.where(lag >= 0, by_period[lag.clip(0)], 0)
    design = np.column_stack([np.arange(window), np.eye(cycle)[np.arange(window) % cycle]])
    fit = np.linalg.pinv(design)
    residual = np.sum((errors - design @ (fit @ errors)) ** 2) / (window - cycle - 1)
    return max(float(np.sqrt(np.sum((fit[0] @ errors) ** 2) / (residual * fit[0] @ fit[0]))), 1)
