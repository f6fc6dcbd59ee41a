"""Calibration-in-the-large and the calibration slope: logistic fits on the logit of the risk."""

# Or the inner functions' annotations would be worked out again in every small fit.
from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bedside.arrays import Floats
from bedside.metrics.estimate import Estimate, normal_interval
from bedside.metrics.tally import Tally
from bedside.solvers.newton import Iterate, minimise

# With the gradient of the log likelihood, and its curvature.
_Iterate = Iterate[list[float]]
_IN_CACHE = 8192


@dataclass(frozen=True)
class LogisticCalibration:
    """Without a finite maximum, an estimate is infinite if it has a direction, or else NaN."""

    rows: int
    calibration_in_the_large: Estimate
    slope: Estimate
    intercept_with_slope: Estimate


def logistic_calibration(counts: Tally) -> LogisticCalibration:
    """Risks of exactly 0 or 1 have no logit, and are left out."""
    inner = slice(int(counts.scores[0] == 0), counts.scores.size - int(counts.scores[-1] == 1))
    risks, events, rows = counts.scores[inner], counts.events[inner], counts.counts[inner]
    unknown = Estimate(math.nan)
    total, with_event = int(counts.unweighted.counts[inner].sum()), np.flatnonzero(events)
    without_event = np.flatnonzero(counts.non_events[inner])
    if not (with_event.size and without_event.size):
        direction = math.inf if with_event.size else -math.inf if total else math.nan
        return LogisticCalibration(total, Estimate(direction), unknown, unknown)

    logits = np.log(risks / (1 - risks))
    centre = float(rows @ logits / rows.sum())
    logits -= centre
    shift, _, variance, *_ = _fit(logits, events, rows, centre, False)
    if counts.is_weighted:
        variance *= variance * _meat(counts, inner, logits, shift + logits)[0, 0]
    in_the_large = normal_interval(shift - centre, math.sqrt(variance))

    rises = logits[without_event[-1]] <= logits[with_event[0]]
    falls = logits[with_event[-1]] <= logits[without_event[0]]
    if rises or falls:
        direction = math.nan if rises and falls else math.inf if rises else -math.inf
        return LogisticCalibration(total, in_the_large, Estimate(direction), unknown)
    height, slope, height_variance, covariance, variance = _fit(logits, events, rows, shift, True)
    if counts.is_weighted:
        bread = np.array([[height_variance, covariance], [covariance, variance]])
        sandwich = bread @ _meat(counts, inner, logits, height + slope * logits) @ bread
        (height_variance, covariance), (_, variance) = sandwich
    intercept_variance = height_variance - 2 * centre * covariance + centre**2 * variance
    return LogisticCalibration(
        total,
        in_the_large,
        normal_interval(slope, math.sqrt(max(variance, 0))),
        normal_interval(height - slope * centre, math.sqrt(max(intercept_variance, 0))),
    )


def _meat(counts: Tally, inner: slice, logits: Floats, fitted: Floats) -> Floats:
    """The covariance of the weighted score equations, times n / (n - 1) as in R's survey."""
    squared, rows = counts.squared, counts.unweighted.total
    residuals = squared.events[inner] * expit(-fitted) ** 2
    residuals += squared.non_events[inner] * expit(fitted) ** 2
    terms = np.array([np.ones(logits.size), logits])
    return (terms * residuals) @ terms.T * rows / (rows - 1)


def _fit(
    logits: Floats, events: Floats, counts: Floats, height: float, free_slope: bool
) -> tuple[float, float, float, float, float]:
    """Newton's method from a slope of 1. Gives the height, the slope and their covariance."""

    parts = [slice(start, start + _IN_CACHE) for start in range(0, logits.size, _IN_CACHE)]

    def at(line: Floats) -> tuple[float, list[float]]:
        sums = sum(_sums(logits[part], events[part], counts[part], *line) for part in parts)
        likelihood, g0, g1, h00, h01, h11 = np.asarray(sums).tolist()
        return -likelihood, [g0, g1, h00, h01, h11] if free_slope else [g0, 0.0, h00, 0.0, 1.0]

    def propose(here: _Iterate, _: _Iterate | None) -> tuple[Floats, float]:
        (height, slope), (g0, g1, h00, h01, h11) = here.parameters.tolist(), here.details
        determinant = h00 * h11 - h01 * h01
        if determinant > 1e-13 * h00 * h11:
            up, tilt = (h11 * g0 - h01 * g1) / determinant, (h00 * g1 - h01 * g0) / determinant
            length = max(abs(up), abs(tilt) / (1 + abs(slope)))
        else:
            # Nearly every risk is saturated, and the curvature says nothing: follow the gradient.
            up, tilt, length = g0, g1, math.inf
        longest = max(abs(up) / (10 + abs(height)), abs(tilt) / (1 + abs(slope)), 1.0)
        return np.array([up / longest, tilt / longest]), length

    descent = minimise(at, propose, np.array([height, 1.0]), tolerance=1e-7, slack=1e-10)
    if not descent.converged:
        return np.nan, np.nan, np.nan, np.nan, np.nan
    height, slope = (descent.last.parameters + descent.step).tolist()
    *_, h00, h01, h11 = descent.last.details
    determinant = h00 * h11 - h01 * h01
    return height, slope, h11 / determinant, -h01 / determinant, h00 / determinant


def _sums(logits: Floats, events: Floats, counts: Floats, height: float, slope: float) -> Floats:
    """The log likelihood, its gradient and its curvature."""
    linear = height + slope * logits
    tail = np.exp(-np.abs(linear))
    larger = 1 / (1 + tail)
    smaller = tail * larger
    likelihood = events @ linear + counts @ (np.log(larger) - np.maximum(linear, 0))
    residuals = events - counts * np.where(linear > 0, larger, smaller)
    weights = counts * smaller * larger
    tilted = weights * logits
    curvature = weights.sum(), tilted.sum(), tilted @ logits
    return np.array([likelihood, residuals.sum(), residuals @ logits, *curvature])
