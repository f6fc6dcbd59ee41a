"""How good the forecasts of a backtest were."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate, percentile_interval
from bedside.surveillance.backtest import Trial
from bedside.surveillance.blocks import block_length, block_means, resampled_totals
from bedside.surveillance.forecasters.names import BASELINES
from bedside.unrecorded import Unrecorded

_BIN_EDGES = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])


@dataclass(frozen=True)
class Reliability:
    """The forecasts of being elevated that fell in one range of probability."""

    forecasts: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class ForecastScores:
    forecasts: int
    changes: int
    accuracy: Estimate
    accuracy_on_changes: Estimate
    rps: Estimate
    calibration_error: Estimate
    reliability: Unrecorded[tuple[Reliability, ...]]


@dataclass(frozen=True)
class ScoreComparison:
    """A model against the baseline with the lowest ranked probability score."""

    baseline: str
    rps_difference: Estimate
    """The model's less the baseline's, so below 0 is better."""
    beats_baseline: bool
    """Whether the whole interval is below 0."""


def ranked_probability_scores(probabilities: Floats, observed: Integers) -> Floats:
    """The squared error of Pr(level <= k), summed over k and not divided by their number."""
    reached = observed[..., None] <= np.arange(probabilities.shape[-1] - 1)
    return ((probabilities[..., :-1].cumsum(axis=-1) - reached) ** 2).sum(axis=-1)


def score(trial: Trial, model: str, horizon: int, elevated: int, seed: int) -> ForecastScores:
    probabilities, scored = trial.probabilities[model], trial.observed >= 0
    right = scored & (probabilities.argmax(axis=-1) == trial.observed)
    changed = scored & (trial.observed != trial.current)
    sums = [right.sum(axis=1), (right & changed).sum(axis=1), _rps_by_origin(trial, model)]
    counts = [cells.sum(axis=1) for cells in (scored, changed, scored)]
    accuracy, on_changes, rps = block_means(
        np.column_stack(sums), np.column_stack(counts), horizon, seed
    )
    error, reliability = _calibration(trial, model, horizon, elevated, seed)
    return ForecastScores(
        int(scored.sum()), int(changed.sum()), accuracy, on_changes, rps, error, reliability
    )


def compare(trial: Trial, model: str, horizon: int, seed: int) -> ScoreComparison:
    rivals = {name: _rps_by_origin(trial, name) for name in BASELINES if name != model}
    best = min(rivals, key=lambda name: rivals[name].sum())
    gains = _rps_by_origin(trial, model) - rivals[best]
    counts = (trial.observed >= 0).sum(axis=1, keepdims=True)
    (difference,) = block_means(gains[:, None], counts, horizon, seed)
    return ScoreComparison(best, difference, difference.high < 0)


def _rps_by_origin(trial: Trial, model: str) -> Floats:
    errors = ranked_probability_scores(trial.probabilities[model], trial.observed)
    return np.where(trial.observed >= 0, errors, 0).sum(axis=1)


def _calibration(
    trial: Trial, model: str, horizon: int, elevated: int, seed: int
) -> tuple[Estimate, tuple[Reliability, ...]]:
    """The mean gap between forecast and frequency of being elevated, within ranges of forecast."""
    origin, node = np.nonzero(trial.observed >= 0)
    chance = trial.probabilities[model][origin, node, elevated:].sum(axis=1)
    happened = trial.observed[origin, node] >= elevated
    shape = (len(trial.origins), len(_BIN_EDGES) + 1)
    cell = origin * shape[1] + np.searchsorted(_BIN_EDGES, chance, side="right")
    counts, expected, events = (
        np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape).astype(float)
        for weights in (None, chance, happened)
    )
    sums = np.column_stack([counts.sum(axis=1), events - expected])
    replicates = resampled_totals(sums, block_length(len(sums), horizon), seed)
    totals = np.vstack([sums.sum(axis=0), replicates])
    errors = np.abs(totals[:, 1:]).sum(axis=1) / np.maximum(totals[:, 0], 1)
    shares = block_means(events, counts, horizon, seed)
    return percentile_interval(errors[0], errors[1:]), tuple(
        Reliability(int(count), float(total / count), share)
        for count, total, share in zip(
            counts.sum(axis=0), expected.sum(axis=0), shares, strict=True
        )
        if count
    )
