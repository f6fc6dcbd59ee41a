"""Farrington's method (1996), with the improvements of Noufaily et al. (2013)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri, pdtr, stdtrit

from bedside.arrays import Floats, Integers
from bedside.parallel import seeded_map
from bedside.surveillance.alarms.baseline import Bounds, ratio

FEWEST_YEARS, USUAL_YEARS = 3, 5
POWERS = {"delta": 2 / 3, "delta-sqrt": 1 / 2, "delta-plain": 1.0}
BOUNDS = ("plug-in", "muan", *POWERS)


@dataclass(frozen=True)
class Farrington:
    per_year: int = 52
    years: int | None = None
    """None takes five where a period has them before it, and otherwise four or three."""
    window: int = 3
    seasons: int = 10
    skip_recent: int = 26
    outlier_limit: float = 2.58
    trend_p: float = 1.0
    bound: str = "plug-in"
    alpha: float = 0.05
    min_cases: int = 5
    min_cases_window: int = 4

    @property
    def history(self) -> int:
        return (self.years or FEWEST_YEARS) * self.per_year + self.window

    def chance(self, rng: np.random.Generator, means: Floats | None = None) -> float:
        return self.alpha

    def bounds(self, values: Floats, factors: Floats, first: int = 0, jobs: int = 1) -> Bounds:
        log_mean, variance, dispersion, _ = self.regressions(values, factors, first, jobs)
        expected, upper = np.exp(log_mean), np.full_like(values, np.nan)
        fitted = np.isfinite(expected)
        upper[fitted] = self._upper(expected[fitted], variance[fitted], dispersion[fitted])
        return Bounds(expected, upper, ratio(values - expected, np.maximum(upper - expected, 0.5)))

    def regressions(self, values: Floats, factors: Floats, first: int, jobs: int = 1) -> Floats:
        """The log mean, its variance, the dispersion and the trend, each periods by series."""
        series = range(values.shape[1])
        shared = self, values, factors, max(first, self.history)
        fits = seeded_map(_series, shared, series, seed=0, jobs=jobs, label="Fitting", threads=True)
        return np.transpose(fits)

    def design(self, years: int) -> tuple[Integers, Integers]:
        """The lags of the baseline, and the part of the year that each falls in."""
        width = 2 * self.window + 1
        between = np.array_split(np.arange(self.per_year - width), max(self.seasons - 1, 1))
        others = [np.full(part.size, number) for number, part in enumerate(between, 1)]
        year = np.concatenate([np.zeros(width, np.int64), *others])
        lags = np.arange(years * self.per_year + self.window, self.skip_recent, -1)
        seasons = year[(self.window - lags) % self.per_year]
        used = seasons < self.seasons
        return lags[used], seasons[used]

    def _upper(self, mean: Floats, variance: Floats, dispersion: Floats) -> Floats:

        z = -ndtri(self.alpha)
        if power := POWERS.get(self.bound):
            error = power * mean ** (power - 0.5) * np.sqrt(dispersion + mean * variance)
            return (mean**power + z * error) ** (1 / power)
        if self.bound == "muan":
            mean = np.exp(np.minimum(np.log(mean) + z * np.sqrt(variance), 100))
        upper = np.full_like(mean, np.nan)
        # A season without cases can give a mean so uncertain that it bounds nothing.
        known = (mean < 1e12) & ~np.isnan(dispersion)
        upper[known] = count_quantiles(1 - self.alpha, mean[known], dispersion[known].clip(1))
        return upper


def _series(
    shared: tuple[Farrington, Floats, Floats, int], series: int, rng: np.random.Generator
) -> Floats:
    from bedside.surveillance.alarms.quasi_poisson import predictions

    method, values, factors, first = shared
    counts = values[:, series].copy()
    recent = np.convolve(np.nan_to_num(counts), np.ones(method.min_cases_window))[: len(counts)]
    periods = first + np.flatnonzero(((recent >= method.min_cases) & ~np.isnan(counts))[first:])
    years = np.minimum((periods - method.window) // method.per_year, method.years or USUAL_YEARS)
    answers = np.full((len(counts), 4), np.nan)
    for span in np.unique(years):
        lags, seasons = method.design(span)
        critical_t = stdtrit(np.arange(lags.size + 1), 1 - method.trend_p / 2)
        answers[periods[years == span]] = predictions(
            counts,
            np.log(factors[:, series]),
            periods[years == span],
            lags,
            seasons,
            float(method.outlier_limit),
            critical_t,
            bool(method.trend_p > 0 and span >= FEWEST_YEARS),
        )
    return answers


def count_quantiles(level: float, mean: Floats, dispersion: Floats) -> Floats:
    """Of the negative binomial, or of the Poisson where the dispersion is 1.

    By bisection below Cantelli's bound, which is done long before scipy.stats would have loaded.
    """
    low = np.zeros(mean.size)
    high = np.ceil(mean + np.sqrt(mean * dispersion * level / max(1 - level, 1e-17))).clip(
        0, 2.0**52
    )
    while (at := np.flatnonzero(low < high)).size:
        middle, phi = (low[at] + high[at]) // 2, dispersion[at]
        wide, below = phi > 1, pdtr(middle, mean[at])
        below[wide] = betainc(mean[at][wide] / (phi[wide] - 1), middle[wide] + 1, 1 / phi[wide])
        high[at] = np.where(below >= level, middle, high[at])
        low[at] = np.where(below >= level, low[at], middle + 1)
    return high
