"""Counts, and rates that are really a few cases in another unit."""

import numpy as np

from bedside.arrays import Floats
from bedside.surveillance.alarms.baseline import holds_counts

_OFTEN = 0.1


def without_corrections(values: Floats) -> Floats:
    """A negative count mends earlier ones, and hides its own period's."""
    return np.where(values < 0, np.nan, values)


def one_case(values: Floats) -> Floats:
    """What a case adds to each series: 1, the least value of a rate that is often 0, or else 0."""
    values = without_corrections(values)
    sparse = np.sum(values == 0, axis=0) > _OFTEN * np.sum(values >= 0, axis=0)
    smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
    return np.where(holds_counts(values)[-1], 1, np.where(sparse, smallest, 0))


def as_observable(forecasts: Floats, values: Floats) -> Floats:
    """Counts are whole, and under half a case is none. The last two axes are series and levels."""
    case = one_case(values)[:, None]
    return np.where(case == 1, np.rint(forecasts), forecasts * (forecasts >= case / 2))
