"""A list of cases whose reports come late."""

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers

FIRST_DAY = np.datetime64("2024-01-05")
_OVERDISPERSION = 0.01


def simulated_cases(means: Floats, rng: np.random.Generator, delay: float = 5) -> pl.DataFrame:
    """`onset` and `reported`, given each day's mean. Nothing is reported at weekends."""
    counts = rng.poisson(means * rng.gamma(1 / _OVERDISPERSION, _OVERDISPERSION, len(means)))
    return with_reports(counts, rng, delay)


def with_reports(counts: Integers, rng: np.random.Generator, delay: float = 5) -> pl.DataFrame:
    onset = FIRST_DAY + np.repeat(np.arange(len(counts)), counts).astype("timedelta64[D]")
    delays = np.minimum(rng.gamma(2, delay / 2, onset.size), 4 * delay).astype(int)
    reported = np.busday_offset(onset + delays.astype("timedelta64[D]"), 0, roll="forward")
    return pl.DataFrame({"onset": onset, "reported": reported})
