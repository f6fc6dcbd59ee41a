"""The distribution of a weekly value some weeks ahead, learnt from all sites together.

Values are put on the fourth root of their ratio to the site's mean. A ridge regression and boosted
trees each predict the change on that scale, and the forecast is an equal mixture of two Student
distributions around them. Every setting was chosen on FluSight's seasons before 2025-26.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import stdtr, stdtrit

from bedside.arrays import Floats
from bedside.surveillance.alarms.baseline import holds_counts, lagged

FEWEST_WEEKS = 26
POWER = 0.25
FREEDOM = 5
# The spread is fitted to training errors, and a new season's are larger.
WIDENING = 1.2
_PENALTY = 0.05
_FADING = 0.93
_HALVINGS = 14


@dataclass(frozen=True)
class RateScale:
    """Sites lie along the first axis of what it converts."""

    usual: Floats
    offset: float
    counts: bool

    @classmethod
    def of(cls, values: Floats) -> "RateScale":
        reports = np.sum(~np.isnan(values), axis=0)
        counts = bool(holds_counts(values).all())
        offset = 0.5 if counts else float(np.min(values[values > 0], initial=1)) / 2
        usual = np.nansum(values, axis=0) / np.maximum(reports, 1) + offset
        return cls(usual[:, None] / 2.5, offset, counts)

    def heights(self, values: Floats) -> Floats:
        return (np.maximum(values + self.offset, 0) / self.usual) ** POWER

    def values(self, heights: Floats) -> Floats:
        return np.maximum(np.maximum(heights, 0) ** (1 / POWER) * self.usual - self.offset, 0)


@dataclass(frozen=True)
class Distribution:
    """Arrays are sites by something; NaN where there is no forecast."""

    scale: RateScale
    centres: Floats
    spread: Floats

    def below(self, values: Floats) -> Floats:
        return self._below(self.scale.heights(values)) * (values > 0)

    def quantiles(self, levels: Floats) -> Floats:
        # The mixture's quantile lies between those of its parts.
        shift = self.spread * stdtrit(FREEDOM, levels)
        low, high = (end(self.centres, axis=1, keepdims=True) + shift for end in (np.min, np.max))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            short = self._below(middle) < levels
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        values = np.maximum.accumulate(self.scale.values((low + high) / 2), axis=1)
        return np.rint(values) if self.scale.counts else values

    def _below(self, heights: Floats) -> Floats:
        parts = (heights - self.centres.T[..., None]) / self.spread
        return stdtr(FREEDOM, parts).mean(axis=0)


Forecaster = Callable[[Floats, Floats], Distribution]
"""From weeks by sites, and each week's place in the year, to the forecast from the last week."""


def blend(values: Floats, season: Floats, horizon: int, seed: int) -> Forecaster | None:
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    scale = RateScale.of(values)
    heights, linear, branching, noise = _describe(values, season, scale, horizon)
    change = heights[horizon:] - heights[:-horizon]
    known = ~np.isnan(change)
    if np.any(known, axis=1).sum() < FEWEST_WEEKS:
        return None
    change, linear, branching, noise = (
        part[: len(known)][known] for part in (change, linear, branching, noise)
    )
    ridge = make_pipeline(StandardScaler(), Ridge(_PENALTY * len(change))).fit(linear, change)
    trees = HistGradientBoostingRegressor(
        learning_rate=0.07,
        max_depth=4,
        min_samples_leaf=40,
        max_features=0.4,
        early_stopping=False,
        random_state=seed,
    ).fit(branching, change)
    log_spread = _log_spread(noise, change - ridge.predict(linear))

    def forecast(values: Floats, season: Floats) -> Distribution:
        height, *terms = (part[-1] for part in _describe(values, season, scale, horizon))
        linear, branching, noise = map(np.nan_to_num, terms)
        changes = np.column_stack([ridge.predict(linear), trees.predict(branching)])
        spread = WIDENING * np.exp(noise @ log_spread)
        return Distribution(scale, height[:, None] + changes, spread[:, None])

    return forecast


def persistence(values: Floats, season: Floats, horizon: int, seed: int) -> Forecaster | None:
    """The baseline: no change, give or take as much as the site has changed before."""
    scale = RateScale.of(values)
    heights = scale.heights(values.T)
    sizes = np.abs(heights[:, horizon:] - heights[:, :-horizon])
    known = ~np.isnan(sizes)
    if np.any(known, axis=0).sum() < FEWEST_WEEKS:
        return None
    spread = (np.nansum(sizes, axis=1) + np.nanmean(sizes) + 1e-9) / (known.sum(axis=1) + 1)
    return lambda values, _: Distribution(scale, scale.heights(values[-1:].T), spread[:, None])


FORECASTERS = {"blend": blend, "persistence": persistence}


def _describe(
    values: Floats, season: Floats, scale: RateScale, horizon: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Heights, then the terms of the ridge, the trees and the spread: weeks by sites by terms."""
    height = scale.heights(values.T).T
    reported = ~np.isnan(height)

    def everywhere(own: Floats) -> Floats:
        total = np.where(reported, own, 0).sum(axis=1, keepdims=True)
        return total / np.maximum(reported.sum(axis=1, keepdims=True), 1) + 0 * height

    steps = [np.nan_to_num(lagged(height, lag) - lagged(height, lag + 1)) for lag in range(3)]
    shared, level = [everywhere(step) for step in steps], everywhere(height)
    # What the season has brought so far stands in for those who are no longer susceptible.
    burden = lfilter([1 - _FADING], [1, -_FADING], np.nan_to_num(height) ** (1 / POWER), axis=0)
    burden **= POWER
    jitter = POWER * height / np.sqrt((values + scale.offset) / (2 * scale.offset))
    doubt = jitter / (jitter + 0.03)
    year = season[:, None] + 0 * height
    sine, cosine = np.sin(2 * np.pi * year), np.cos(2 * np.pi * year)
    week = 52 * ((year + 0.5) % 1 - 0.5)
    new_year = [np.exp(-0.5 * ((week + ahead) / 1.5) ** 2) for ahead in (0, horizon)]
    common = [height, height - level, burden, everywhere(burden), *steps, *shared]
    linear = [*common, *(doubt * step for step in steps), shared[0] * level, sine, cosine]
    linear += [height * term for term in (burden, steps[0], sine, cosine, *new_year)]
    branching = [*common, level, height - burden, sum(steps[:2]), sum(steps), week, jitter]
    noise = [1 + 0 * height, height, level, np.log(jitter), abs(steps[0]), abs(shared[0]), cosine]
    return height, np.stack(linear, -1), np.stack(branching, -1), np.stack(noise, -1)


def _log_spread(terms: Floats, errors: Floats) -> Floats:
    """Coefficients of the log of Student's scale, by maximum likelihood with a slight penalty."""
    start = np.zeros(terms.shape[1])
    start[0] = np.log(errors.std() + 1e-6)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        logs, moved = terms @ coefficients, (coefficients - start) / len(errors)
        squares = (errors**2 + 1e-12) * np.exp(-2 * logs.clip(-50, 50)) / FREEDOM
        mean = np.mean(logs + (FREEDOM + 1) / 2 * np.log1p(squares))
        slope = terms.T @ (1 - (FREEDOM + 1) * squares / (1 + squares)) / len(errors)
        return float(mean + moved @ (coefficients - start) / 2), slope + moved

    return minimize(loss, start, jac=True).x
