"""Estimates that know what each row adds to their error.

One such array gives the sandwich interval, the same by patient, and any paired difference.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate, normal_interval, ratio_interval


@dataclass(frozen=True, eq=False)
class Linearised:
    """To first order, `value` is off by the sum of `influence`, which includes the weights."""

    value: float
    influence: Floats
    lowest: float = -math.inf
    highest: float = math.inf
    is_ratio: bool = False
    """Whether the interval is symmetric on the log scale."""
    plain_error: float | None = None
    """The method's own standard error, if it has one, for independent rows without weights."""

    def standard_error(self, units: Integers | None = None) -> float:
        """`units` numbers the patients from 0. It is the variance of R's survey package."""
        if units is None and self.plain_error is not None:
            return self.plain_error
        return sandwich_error(self.influence, units)

    def estimate(self, units: Integers | None = None) -> Estimate:
        error = self.standard_error(units)
        if self.is_ratio:
            return ratio_interval(self.value, error / self.value if self.value else math.nan)
        return normal_interval(self.value, error, self.lowest, self.highest)

    @staticmethod
    def mean_of(repeats: "Sequence[Linearised]") -> "Linearised":
        """Of several estimates from the same rows."""
        errors = [each.plain_error for each in repeats if each.plain_error is not None]
        return replace(
            repeats[0],
            value=float(np.mean([each.value for each in repeats])),
            influence=np.mean([each.influence for each in repeats], axis=0),
            plain_error=float(np.mean(errors)) if errors else None,
        )

    def minus(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value - other.value, self.influence - other.influence)

    def over(self, other: "Linearised") -> "Linearised":
        if not other.value:
            return unknown(self.influence.size)
        ratio = self.value / other.value
        return Linearised(ratio, (self.influence - ratio * other.influence) / other.value)

    def within(self, lowest: float, highest: float = math.inf) -> "Linearised":
        return replace(self, lowest=lowest, highest=highest)


def unknown(rows: int) -> Linearised:
    return Linearised(math.nan, np.full(rows, math.nan))


def mean(values: Floats, weights: Floats | None = None) -> Linearised:
    shares = 1 / values.size if weights is None else weights / weights.sum()
    value = float(np.sum(shares * values))
    return Linearised(value, shares * (values - value))


def skill(loss: Linearised, null: Linearised) -> Linearised:
    """The share of the `null` model's loss that a model removes."""
    left = loss.over(null)
    return Linearised(1 - left.value, -left.influence, highest=1)


def sandwich_error(influence: Floats, units: Integers | None = None) -> float:
    sums = influence if units is None else np.bincount(units, influence)[np.bincount(units) > 0]
    return float(sums.std(ddof=1)) * math.sqrt(sums.size) if sums.size > 1 else math.nan
