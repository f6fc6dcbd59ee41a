"""Intervals for ICI, E50, E90, Emax and the parts of the Brier score.

All but the Brier score's uncertainty are distances, which noise can only lift from zero. So
percentiles of replicates lie too high, and never hold the zero of a calibrated model. Here a test
is inverted instead (Neyman's construction). For a candidate distance, the curve's departure is
scaled to that size and each replicate's noise is added, which shows how far estimates would err.
The candidate is in the interval if the real estimate is no further from it than 95% of them.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq, isotonic_regression

from bedside.arrays import Floats
from bedside.metrics import smoother
from bedside.metrics.estimate import Estimate, percentile_interval, wilson_interval
from bedside.metrics.overall import brier_parts
from bedside.metrics.performance import Performance
from bedside.metrics.tally import Tally

GAPS = ("ici", "e50", "e90", "emax")
FROM_CALIBRATION = (*GAPS, "brier_miscalibration")
_SHARES = {"e50": 0.5, "e90": 0.9}
# The curve is smooth, so this many quantiles of risk stand for all the rows.
_POINTS = 45

Errors = Callable[[float], Floats]
"""From a true distance to the error of its estimate in each replicate."""


def with_intervals(model: Performance, counts: Tally, found: Mapping[str, Floats]) -> Performance:
    """`found` has the replicates that `binning.refit` made of the bins in `counts`."""
    if not (counts.event_total and counts.non_event_total):
        return model
    errors = {name: _gap_errors(name, model, counts, found) for name in GAPS}
    # Steps overfit bins a little less than they do rows.
    pooling = model.brier_discrimination.value - brier_parts(counts)["brier_discrimination"]
    for part in ("miscalibration", "discrimination"):
        overfit, *others = found[f"{part}_noise"].T
        errors[f"brier_{part}"] = _part_errors(overfit + pooling, *others)
    changes: dict[str, Any] = {
        name: _inverted(getattr(model, name).value, errors[name]) for name in errors
    }
    changes["brier_uncertainty"] = _uncertainty(model, found["rate"])
    # Outcomes cannot be drawn from the risks where rows have weights, or share a patient.
    if not model.if_calibrated:
        changes["if_calibrated"] = {name: usual_range(errors[name](0)) for name in FROM_CALIBRATION}
    return replace(model, **changes)


def gap_interval(name: str, value: float, departure: Floats, noise: Floats) -> Estimate:
    """For one of `GAPS` of any calibration curve.

    `departure` is the curve minus the risk, at evenly spaced quantiles of risk. Each row of
    `noise` is a draw of the curve's error there.
    """
    return _inverted(value, _scaled_errors(name, departure, noise))


def usual_range(values: Floats) -> Estimate:
    return percentile_interval(float(np.median(values)), values)


def rising_curve(counts: Tally) -> Floats:
    """The smooth curve at each score, as a risk that never falls."""
    curve = np.interp(counts.scores, *smoother.curve(counts))
    return np.clip(isotonic_regression(curve, weights=counts.counts).x, 0, 1)


def brier_noise(
    counts: Tally, curve: Floats, events: Floats, non_events: Floats
) -> dict[str, Floats]:
    """For each replicate, the terms of `_part_errors`, were `curve` the true risk.

    The noise is added to that curve, not to the data: a plain replicate has its sample's noise
    as well as its own, and so understates how much isotonic regression overfits.
    """
    rows, shares = events + non_events, counts.counts / counts.total
    totals = rows.sum(axis=1)
    noise = (events - curve * rows - (counts.events - curve * counts.counts)) / totals[:, None]
    steps = np.array([isotonic_regression(curve + e / shares, weights=shares).x for e in noise])
    strays = steps - curve
    overfit = (strays * (2 * noise - strays * shares)).sum(axis=1)

    def terms(overfit: Floats, departure: Floats, otherwise: Floats) -> Floats:
        shape = departure if np.abs(departure).max() > 1e-12 else otherwise
        shape = shape / (math.sqrt(shares @ shape**2) or 1)
        return np.c_[overfit, 2 * noise @ shape, rows @ shape**2 / totals - shares @ shape**2]

    risks = counts.scores
    return {
        "rate": events.sum(axis=1) / totals,
        "miscalibration_noise": terms(overfit, curve - risks, np.ones(risks.size)),
        "discrimination_noise": terms(
            overfit - noise.sum(axis=1) ** 2, curve - shares @ curve, risks - shares @ risks
        ),
    }


def _part_errors(overfit: Floats, from_outcomes: Floats, from_risks: Floats) -> Errors:
    """A part of the Brier score is a mean squared departure, plus what the steps overfit."""
    return lambda true: overfit + math.sqrt(true) * from_outcomes + true * from_risks


def _gap_errors(
    name: str, model: Performance, counts: Tally, found: Mapping[str, Floats]
) -> Errors:
    assert model.smooth is not None
    curve, value = model.smooth, getattr(model, name).value
    departure = curve.observed - curve.risk
    noise = found["curve"] - np.interp(curve.risk, *smoother.curve(counts))
    if name != "emax":
        ranks = (np.arange(_POINTS) + 0.5) / _POINTS * counts.total
        risks = counts.scores[counts.index_of_rank(ranks)]
        at_points = np.array([np.interp(risks, curve.risk, row) for row in np.eye(departure.size)])
        departure, noise = departure @ at_points, noise @ at_points
    of_curve = _scaled_errors(name, departure, noise)
    # What a replicate owes to having other risks, and not another curve.
    from_risks = found[name] - value - of_curve(float(_summary(name, departure)))
    return lambda true: of_curve(true) + (min(1.0, true / value) if value else 0) * from_risks


def _scaled_errors(name: str, departure: Floats, noise: Floats) -> Errors:
    size = float(_summary(name, departure))
    shape = departure / size if size > 1e-12 else np.ones(departure.size)
    return lambda true: _summary(name, true * shape + noise) - true


def _summary(name: str, departures: Floats) -> Floats:
    gaps = np.abs(departures)
    if name in _SHARES:
        return np.sort(gaps)[..., int(_SHARES[name] * gaps.shape[-1])]
    return gaps.mean(axis=-1) if name == "ici" else gaps.max(axis=-1)


def _inverted(value: float, errors: Errors) -> Estimate:
    """The estimate is never rejected as a candidate, as its own error would be none."""

    @cache
    def slack(true: float) -> float:
        sizes = np.sort(np.abs(errors(true)))
        return float(sizes[math.ceil(0.95 * sizes.size) - 1]) - abs(value - true)

    if slack(value) < 1e-12:
        return Estimate(value, value, value)
    low, high = (
        end if slack(end) >= 0 else brentq(slack, value, end, xtol=slack(value) / 1000)
        for end in (0.0, max(1.0, value))
    )
    return Estimate(value, low, high)


def _uncertainty(model: Performance, rates: Floats) -> Estimate:
    """All that rate × (1 - rate) can be within the event rate's interval."""
    value = model.brier_uncertainty.value
    trials = value / rates.var() if rates.var() > 1e-24 else model.n
    rate = wilson_interval(model.event_rate * trials, trials)
    low, high = sorted(end * (1 - end) for end in (rate.low, rate.high))
    return Estimate(value, low, high if rate.excludes(0.5) else 0.25)
