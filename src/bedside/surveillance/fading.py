"""Running totals that forget."""

import numpy as np

from bedside.arrays import Floats


def fading_sums(values: Floats, kept: float) -> Floats:
    """Each period's values plus `kept` of the last total. scipy.signal takes a second to load."""
    totals = np.array(values, float)
    for period in range(1, len(totals)):
        totals[period] += kept * totals[period - 1]
    return totals
