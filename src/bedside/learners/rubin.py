"""Rubin's rules: one estimate, interval and test from those of several completions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from bedside.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class RubinsRules:
    """`estimates` are by completion and coefficient, and `within` is their mean covariance.

    `complete_df` are the degrees of freedom that the analysis would have without any gap.
    """

    estimates: Floats
    within: Floats
    complete_df: float

    @property
    def values(self) -> Floats:
        return self.estimates.mean(axis=0)

    @cached_property
    def between(self) -> Floats:
        deviations = self.estimates - self.values
        return deviations.T @ deviations / (len(deviations) - 1)

    @cached_property
    def covariance(self) -> Floats:
        return self.within + (1 + 1 / len(self.estimates)) * self.between

    @cached_property
    def _share_from_gaps(self) -> Floats:
        total = self.covariance.diagonal()
        return 1 - self.within.diagonal() / np.where(total > 0, total, np.nan)

    @cached_property
    def df(self) -> Floats:
        """Barnard and Rubin's (1999), for each coefficient."""
        share, complete = self._share_from_gaps, self.complete_df
        observed = (complete + 1) / (complete + 3) * complete * (1 - share)
        return observed / (1 + observed * share**2 / (len(self.estimates) - 1))

    @property
    def missing_information(self) -> Floats:
        """The fraction of the information on each coefficient that the gaps cost."""
        share = self._share_from_gaps
        return share + (1 - share) * 2 / (self.df + 3)

    @property
    def simulation_error(self) -> Floats:
        """The standard deviation of each pooled coefficient from one seed to another."""
        return np.sqrt(self.between.diagonal() / len(self.estimates))

    def of_sums(self, weights: Floats) -> "RubinsRules":
        """Of these weighted sums of the coefficients, one for each row."""
        within = weights @ self.within @ weights.T
        return RubinsRules(self.estimates @ weights.T, within, self.complete_df)

    def test(self, places: Integers) -> tuple[float, float, float]:
        """That these coefficients are all 0: F, its denominator's degrees of freedom, and p.

        It is D1 of Li, Raghunathan and Rubin (1991). For one coefficient it is the t test.
        """
        count, size, block = len(self.estimates), len(places), np.ix_(places, places)
        scale = np.sqrt(self.within.diagonal()[places])
        scales, values = np.outer(scale, scale), self.values[places] / scale
        inverse = np.linalg.pinv(self.within[block] / scales, hermitian=True)
        rise = (1 + 1 / count) * float(np.sum(self.between[block] / scales * inverse)) / size
        statistic = float(values @ inverse @ values) / (size * (1 + rise))
        df = float(self.df[places[0]]) if size == 1 else self._test_df(size, rise)
        return statistic, df, float(fdtrc(size, df, statistic))

    def _test_df(self, size: int, rise: float) -> float:
        """Reiter's (2007), or where his expansion fails, Barnard and Rubin's for the mean rise."""
        t, complete = size * (len(self.estimates) - 1), self.complete_df
        v = (complete + 1) / (complete + 3) * complete
        a = rise * t / max(t - 2, 1)
        c1, c2 = v - 2 * (1 + a), v - 4 * (1 + a)
        if t <= 4 or c2 <= 0:
            from_draws = 2 * (rise / (1 + rise)) ** 2 / (t * (1 + 1 / size))
            return 1 / (from_draws + (1 + rise) / v)
        terms = (
            c1 / ((1 + a) ** 2 * c2)
            + 8 * c1 / ((1 + a) * c2**2)
            + 4 / ((1 + a) * c2)
            + 4 / (c2 * c1)
            + 16 * c1 / c2**3
            + 8 / c2**2
        )
        return 4 + 1 / (1 / c2 + a**2 * terms / (t - 4))
