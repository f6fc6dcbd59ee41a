"""Columns that follow an amount suspiciously closely."""

import numpy as np

from bedside.arrays import Floats
from bedside.errors import listing
from bedside.fitted.features import Features
from bedside.studies.checks import Concern

_LEAKING = 0.9
_FEWEST_ROWS = 20
_MOST_COLUMNS = 2_000


def likely_leaks(features: Features, y: Floats) -> list[Concern]:
    """By Spearman's correlation, the worst first."""
    from scipy.stats import rankdata

    found = {}
    for name, column in zip(features.names[:_MOST_COLUMNS], features.values.T, strict=False):
        known = ~np.isnan(column)
        if known.sum() >= _FEWEST_ROWS and np.ptp(column[known]) and np.ptp(y[known]):
            found[name] = np.corrcoef(rankdata(column[known]), rankdata(y[known]))[0, 1]
    return [
        Concern(
            "leak",
            (name,),
            f"{listing([name])} has a rank correlation of {found[name]:.2f} with the outcome.",
        )
        for name in sorted(found, key=lambda name: -abs(found[name]))
        if abs(found[name]) >= _LEAKING
    ]
