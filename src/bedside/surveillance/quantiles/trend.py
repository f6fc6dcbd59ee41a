"""Paths that carry on each series' recent growth, which fades. They need only a few periods.

The log of the mean is a local level with a damped slope, and a count is negative binomial around
it. Filters with different amounts of noise run side by side, and each is believed as far as it
foresaw the latest periods.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import gammaln, softmax

from bedside.arrays import Flags, Floats
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.cycles import cycle_factors, cycle_length
from bedside.surveillance.quantiles.distribution import LEVELS
from bedside.surveillance.quantiles.task import Task
from bedside.surveillance.quantiles.units import one_case, without_corrections
from bedside.tables.timeline import Timeline

FEWEST_REPORTS = 3
LONGEST_SILENCE = 3
"""A series that missed more of the latest periods than this has no forecast."""
PATHS = 1000

# Each is for a step of one week.
_DAMPING_AND_SLOPE_NOISE = ((0.7, 0.02), (0.7, 0.08), (0.7, 0.25), (0.99, 0.04), (0.9, 0.12))
_LEVEL_NOISE, _FIRST_SLOPE = (0.02, 0.12), 0.5

_FORGETTING = 0.95
_SCATTER = (0.02, 0.07, 0.17, 0.4, 1.0)
_PERIODS_USED, _DAYS_USED = 40, 84
_OTHERS_COUNT_AS = 2
_MOST_NOWCASTS, _FEWEST_NOWCASTS, _MOST_FILTERED = 50, 10, 20_000
_UNITS_IN_A_MEAN, _MOST_SIMULATED = 1000, 2_000_000
_LOWEST, _MOST_GROWTH = np.log(0.01), np.log(1000)


@dataclass(frozen=True)
class _Filters:
    """Each array has a row for each filter."""

    slope_variance: Floats
    level_variance: Floats
    size: Floats
    damping: Floats

    @classmethod
    def of(cls, weeks: float) -> "_Filters":
        kinds = product(_DAMPING_AND_SLOPE_NOISE, _LEVEL_NOISE, _SCATTER)
        damping, slope, level, scatter = np.array([(*pair, *rest) for pair, *rest in kinds]).T
        return cls(
            slope[:, None] ** 2 * min(weeks, 1) ** 3,
            level[:, None] ** 2 * weeks,
            scatter[:, None] ** -2,
            damping[:, None] ** weeks,
        )

    def step(self, state: Floats, count: Floats, factor: Floats) -> Floats:
        """The state is level, slope, their three (co)variances, and the log-likelihood so far."""
        level, slope, of_level, of_both, of_slope, fit = state
        slope, of_slope = self.damping * slope, self.damping**2 * of_slope + self.slope_variance
        of_level = of_level + 2 * self.damping * of_both + of_slope + self.level_variance
        level, of_both = np.maximum(level + slope, _LOWEST), self.damping * of_both + of_slope
        seen, count, size = ~np.isnan(count), np.nan_to_num(count), self.size

        # Newton's method finds the likeliest level. It starts between the prior and the count.
        weight = 1 / (1 / (count + 0.01) + 1 / size) * of_level
        moved = (np.log((count + 0.01) / factor) - level) * weight / (1 + weight)
        for _ in range(3):
            mean = np.exp(level + moved) * factor
            share = mean / (mean + size)
            weight = (count + size) * share * (1 - share)
            pull = count - (count + size) * share - moved / of_level
            moved = moved + (pull / (weight + 1 / of_level)).clip(-1.5, 1.5)
        mean = np.exp(level + moved) * factor
        likelihood = (
            gammaln(count + size) - gammaln(size) + size * np.log(size) + count * np.log(mean)
        ) - (count + size) * np.log(mean + size)
        likelihood -= (moved**2 / of_level + np.log1p(weight * of_level)) / 2
        moved, gain = moved * seen, seen * weight / (1 + weight * of_level)
        return np.stack(
            [
                level + moved,
                slope + moved * of_both / of_level,
                of_level - gain * of_level**2,
                of_both - gain * of_level * of_both,
                of_slope - gain * of_both**2,
                _FORGETTING * fit + seen * likelihood,
            ]
        )


def trend_paths(
    values: Floats,
    nowcasts: Floats,
    timeline: Timeline,
    horizon: int,
    rng: np.random.Generator,
    paths: int = PATHS,
) -> Floats:
    """Paths by periods ahead by series; NaN for a series with too few or no recent reports.

    `values` are periods by series. `nowcasts` are draws by periods by series that stand in for the
    latest of them: `Completion.so_far` and `Completion.draws`. Negative values count as gaps.
    """
    weeks, cycle = float(np.nan_to_num(timeline.days / 7, nan=1)), cycle_length(timeline)
    weeks = float(np.clip(weeks, 1 / 7, 3))
    settled, series = len(values) - nowcasts.shape[1], values.shape[1]
    most = np.clip(_MOST_FILTERED // max(nowcasts[0].size, 1), _FEWEST_NOWCASTS, _MOST_NOWCASTS)
    values, nowcasts = without_corrections(values), nowcasts[:most]
    unit = _units(values)
    counts = np.concatenate([values[:settled], nowcasts.mean(axis=0)]) / unit
    factors = cycle_factors(counts, cycle)

    first = min(max(len(values) - (_DAYS_USED if weeks < 1 else _PERIODS_USED), 0), settled)
    filters = _Filters.of(weeks)
    state = np.zeros((6, 1, len(filters.size), series))
    state[0] = np.log(_first_mean(counts[first:], max(cycle, FEWEST_REPORTS)) + 0.1)
    state[2], state[4] = 2, (_FIRST_SLOPE * min(weeks, 1)) ** 2
    for period in range(first, len(values)):
        if period == settled:
            state = state.repeat(len(nowcasts), axis=1)
        latest = counts[period] if period < settled else nowcasts[:, period - settled, None] / unit
        state = filters.step(state, latest, factors[period % cycle])

    coming = factors[(len(values) + np.arange(horizon)) % cycle]
    ceiling = np.log(np.fmax.reduce(counts[first:], initial=1)) + _MOST_GROWTH
    means = _simulated(filters, state, ceiling, horizon, paths, rng) * coming
    return np.where(can_forecast(values), rng.poisson(np.minimum(means, 1e17)) * unit, np.nan)


def trend_quantiles(task: Task, known: Known, rng: np.random.Generator) -> Floats:
    paths = np.clip(_MOST_SIMULATED // (task.horizon * known.values.shape[1]), 200, PATHS)
    drawn = trend_paths(known.values, known.nowcasts, task.timeline, task.horizon, rng, paths)
    return np.moveaxis(np.sort(drawn, axis=0)[(LEVELS * paths).astype(int)], 0, -1)


def can_forecast(values: Floats) -> Flags:
    reported = values >= 0
    return (reported.sum(axis=0) >= FEWEST_REPORTS) & reported[-1 - LONGEST_SILENCE :].any(axis=0)


def _units(values: Floats) -> Floats:
    """What the filters take for one case. It is small enough in a rate to add no noise."""
    case, mean = one_case(values), np.nansum(values, axis=0) / np.sum(values > 0, axis=0).clip(1)
    return np.where(case > 0, case * np.floor(mean / 1e6).clip(1), mean / _UNITS_IN_A_MEAN)


def _first_mean(counts: Floats, reports: int) -> Floats:
    known = ~np.isnan(counts)
    used = known & (known.cumsum(axis=0) <= reports)
    return np.sum(counts, axis=0, where=used) / used.sum(axis=0).clip(1)


def _simulated(
    filters: _Filters,
    state: Floats,
    ceiling: Floats,
    horizon: int,
    paths: int,
    rng: np.random.Generator,
) -> Floats:
    """Paths of the mean, each from one nowcast and one filter."""
    fit, series = state[5], np.arange(state.shape[3])
    others = (fit.sum(axis=2, keepdims=True) - fit) / max(len(series) - 1, _OTHERS_COUNT_AS)
    belief = softmax((fit + _OTHERS_COUNT_AS * others) / 2, axis=1).cumsum(axis=1)
    nowcast = np.arange(paths) % len(fit)
    chosen = np.zeros((paths, len(series)), int)
    luck = rng.random(chosen.shape)
    for row in range(belief.shape[1] - 1):
        chosen += luck > belief[nowcast, row]
    level, slope, of_level, of_both, of_slope, _ = state[:, nowcast[:, None], chosen, series]
    slope_noise, level_noise, size = (
        each[chosen, 0]
        for each in (filters.slope_variance**0.5, filters.level_variance**0.5, filters.size)
    )
    damping = filters.damping[chosen, 0]
    error = rng.standard_normal(chosen.shape) * np.sqrt(of_level)
    apart = np.sqrt((of_slope - of_both**2 / of_level).clip(0))
    level = level + error
    slope = slope + error * of_both / of_level + apart * rng.standard_normal(chosen.shape)
    means = np.empty((paths, horizon, len(series)))
    for ahead in range(horizon):
        shocks = rng.standard_normal((2, *chosen.shape))
        slope = damping * slope + slope_noise * shocks[0]
        level = np.minimum(level + slope + level_noise * shocks[1], ceiling)
        means[:, ahead] = np.exp(level) * rng.gamma(size, 1 / size)
    return means
