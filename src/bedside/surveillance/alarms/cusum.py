"""Page's cumulative sum of standardised departures from a moving baseline."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.surveillance.alarms.baseline import Bounds, Residuals, residuals_need, share_in_noise

ALLOWANCE = 0.5
_GUARD = 2


@dataclass(frozen=True)
class Cusum:
    alpha: float
    baseline: int
    memory: int

    @property
    def history(self) -> int:
        return residuals_need(_GUARD)

    @property
    def limit(self) -> float:
        """The sum that normal noise passes once in 1/alpha periods, by Siegmund's approximation."""
        # With an allowance of 1/2, the mean run is 2(exp(b) - b - 1) for b = limit + 1.166.
        from scipy.optimize import brentq  # Slow to load, and of no use to the other methods.

        return brentq(lambda b: 2 * (np.expm1(b) - b) - 1 / self.alpha, 0, 50) - 1.166

    def bounds(self, values: Floats, factors: Floats) -> Bounds:
        residuals = Residuals.of(values, factors, self.baseline, _GUARD, self.memory)
        steps, limit = residuals.z - ALLOWANCE, self.limit
        carried = np.zeros_like(values)
        for period, step in enumerate(np.nan_to_num(steps[:-1])):
            total = np.maximum(carried[period] + step, 0)
            carried[period + 1] = np.where(total > limit, 0, total)
        upper = residuals.value_at(limit + ALLOWANCE - carried)
        return Bounds(residuals.expected, upper, carried + steps)

    def chance(self, rng: np.random.Generator, means: Floats | None = None) -> float:
        return share_in_noise(self.bounds, rng, means)
