"""Forecasts against what happened, and one model against another on the same cases."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate
from bedside.surveillance.blocks import block_means
from bedside.surveillance.quantiles.distribution import QUANTILES, covered, weighted_interval_scores
from bedside.surveillance.quantiles.rate_change import CATEGORIES
from bedside.surveillance.scores import ranked_probability_scores

OF_QUANTILES = slice(2, None)
"""Their places among the `losses`."""


@dataclass(frozen=True)
class Forecasts:
    """Origins by horizons by series, by categories or by `QUANTILES`; NaN where there is none."""

    categories: Floats
    quantiles: Floats

    @classmethod
    def empty(cls, *shape: int) -> "Forecasts":
        return cls(*(np.full((*shape, len(ids)), np.nan) for ids in (CATEGORIES, QUANTILES)))


@dataclass(frozen=True)
class Outcomes:
    """Origins by horizons by series. An unknown value is NaN, and an unknown category -1."""

    values: Floats
    categories: Integers


@dataclass(frozen=True)
class QuantileScores:
    forecasts: int
    rps: Estimate
    accuracy: Estimate
    wis: Estimate
    wis_log: Estimate
    """After log(1 + x), where small sites and quiet periods count as much as others."""
    coverage_50: Estimate
    coverage_95: Estimate
    rps_difference: Estimate
    """Ours less this model's, where both forecast, so below 0 is in our favour."""
    wis_difference: Estimate


def losses(forecasts: Forecasts, outcomes: Outcomes) -> Floats:
    """Each forecast's six measures, in the order of `QuantileScores`; NaN where it has none."""
    chances, quantiles, values = forecasts.categories, forecasts.quantiles, outcomes.values
    rps = np.where(
        outcomes.categories >= 0, ranked_probability_scores(chances, outcomes.categories), np.nan
    )
    right = (chances.argmax(axis=-1) == outcomes.categories) + 0 * rps
    wis = weighted_interval_scores(quantiles, values)
    wis_log = weighted_interval_scores(np.log1p(quantiles), np.log1p(values))
    coverage = (covered(quantiles, values, share) + 0 * wis for share in (0.5, 0.95))
    return np.stack([rps, right, wis, wis_log, *coverage], axis=-1)


def summarised(own: Floats, ours: Floats, horizon: int, seed: int) -> QuantileScores:
    """The means of some `losses`, whose first axis is origins."""
    cases = np.concatenate([own, (ours - own)[..., [0, 2]]], axis=-1).reshape(len(own), -1, 8)
    known = ~np.isnan(cases)
    used = np.any(known, axis=(1, 2))
    sums, counts = np.nansum(cases[used], axis=1), known[used].sum(axis=1).astype(float)
    means = block_means(sums, counts, horizon, seed)
    return QuantileScores(int(np.any(known, axis=2).sum()), *means)
