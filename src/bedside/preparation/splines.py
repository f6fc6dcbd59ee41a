"""Restricted cubic splines, with the knots and basis of R's rms."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bedside.arrays import Floats
from bedside.fitted.formula import SplineBasis

_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
_FEWEST_DISTINCT = 10
_SMALL_SAMPLE = 100
# A value that this share of the rows hold is a heap.
_HEAP = 0.05


class RestrictedCubicSplines(TransformerMixin, BaseEstimator):
    """Keeps the columns, and appends `knots` - 2 curved terms for each continuous one.

    A column is continuous if it has ten or more distinct values. Where ties make knots coincide
    their number changes, and with under three it stays straight.
    """

    def __init__(self, knots: int = 4) -> None:
        self.knots = knots

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self.formula_ = spline_basis(validate_data(self, X, dtype=np.float64), self.knots)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.formula_(validate_data(self, X, dtype=np.float64, reset=False))


def spline_basis(X: Floats, count: int) -> SplineBasis:
    if count not in _OUTER_QUANTILE:
        raise ValueError(f"knots must be from 3 to 7, not {count}.")
    knots = {j: default_knots(x, count) for j, x in enumerate(X.T) if _is_continuous(x)}
    curved = {j: places for j, places in knots.items() if places.size >= 3}
    return SplineBasis(np.array(list(curved), dtype=np.int64), tuple(curved.values()))


def _is_continuous(x: Floats) -> bool:
    # The first rows usually settle it, and save going through them all.
    return any(np.unique(part).size >= _FEWEST_DISTINCT for part in (x[:_SMALL_SAMPLE], x))


def default_knots(x: Floats, count: int) -> Floats:
    """Where Hmisc's rcspline.eval puts them. Under three are returned where it would stop.

    They are quantiles. A heap at an end, such as the zeros of a dose, would take several of those,
    so it gets one knot at the value next to it, and the others are quantiles of what lies beyond.
    """
    values, ties = np.unique(x, return_counts=True)
    if values.size - 2 <= count:
        return values[1:-1]
    heaps = ties / x.size >= _HEAP
    low, high = heaps[[0, -1]] & ~heaps[1:-1].any()
    beside_heaps = values[[1, -2]][[low, high]]
    inner = slice(2 if low else 0, -2 if high else None)
    rest = values[inner].repeat(ties[inner])
    wanted, outer = count - beside_heaps.size, _OUTER_QUANTILE[count]

    knots = np.quantile(rest, np.linspace(outer if wanted > 2 else 0.5, 1 - outer, wanted))
    if np.unique(knots).size < min(wanted, 3):
        knots = np.quantile(rest, np.linspace(outer, 1 - outer, 2 * wanted))
        if low and np.unique(knots).size < 3:
            ends = np.quantile(rest, [0.5, 1 - outer])
            knots = np.r_[values[1], [beside_heaps.mean(), values[-2]] if high else ends]
        if np.unique(knots).size < 3:
            return np.empty(0)
    if 5 <= rest.size < _SMALL_SAMPLE:
        if not low:
            knots[0] = rest[4]
        if not high:
            knots[wanted - 1] = rest[-5]
    knots = np.sort(np.r_[knots, beside_heaps])
    return knots[np.diff(knots, prepend=-np.inf) > 1e-9 * np.ptp(knots)]
