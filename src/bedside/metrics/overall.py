"""Measures of the risks as a whole: Brier score and its parts, log loss, and their kin."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from bedside.arrays import Floats
from bedside.metrics.estimate import Estimate, normal_interval, ratio_interval, two_sided_p
from bedside.metrics.tally import Tally


@dataclass(frozen=True)
class ZTest:
    z: float
    p: float


def brier(counts: Tally) -> Estimate:
    return normal_interval(*counts.mean((1 - counts.scores) ** 2, counts.scores**2), 0, 1)


@np.errstate(divide="ignore", invalid="ignore")
def scaled_brier(counts: Tally, score: float) -> Estimate:
    """1 minus the Brier score over that of the event rate, with a delta-method interval."""
    rate = counts.event_total / counts.total
    uncertainty = rate * (1 - rate)
    if uncertainty == 0:
        return Estimate(math.nan)
    ratio = score / uncertainty
    _, error = counts.mean(
        (1 - counts.scores) ** 2 - ratio * (1 - rate) ** 2, counts.scores**2 - ratio * rate**2
    )
    return normal_interval(1 - ratio, error / uncertainty, highest=1)


def brier_parts(counts: Tally) -> dict[str, float]:
    """Brier = miscalibration - discrimination + uncertainty (Dimitriadis and others 2021)."""
    repaired = isotonic_regression(counts.events / counts.counts, weights=counts.counts).x
    best = counts.events @ (1 - repaired) / counts.total
    score = counts.events @ (1 - counts.scores) ** 2 + counts.non_events @ counts.scores**2
    uncertainty = counts.event_total * counts.non_event_total / counts.total**2
    return {
        "brier_miscalibration": max(0.0, float(score / counts.total - best)),
        "brier_discrimination": max(0.0, float(uncertainty - best)),
        "brier_uncertainty": float(uncertainty),
    }


def certain_and_wrong(counts: Tally) -> tuple[int, int]:
    """The events that were given risk 0, and the non-events that were given risk 1."""
    return (
        int(counts.unweighted.events[0]) if counts.scores[0] == 0 else 0,
        int(counts.unweighted.non_events[-1]) if counts.scores[-1] == 1 else 0,
    )


def log_loss(counts: Tally) -> Estimate:
    """Infinite where a certain prediction is wrong: clipping would only hide that."""
    if any(certain_and_wrong(counts)):
        return Estimate(math.inf)
    return normal_interval(*counts.mean(surprise(counts.scores), surprise(1 - counts.scores)), 0)


def surprise(chances: Floats) -> Floats:
    """Minus the log of each chance, and 0 for a chance of 0, which callers deal with apart."""
    return -np.log(chances, out=np.zeros(chances.size), where=chances > 0)


@np.errstate(divide="ignore", invalid="ignore")
def observed_over_expected(counts: Tally) -> Estimate:
    rate = counts.event_total / counts.total
    mean_risk = np.dot(counts.counts, counts.scores) / counts.total
    relative = counts.scores / mean_risk
    return ratio_interval(rate / mean_risk, counts.mean(1 / rate - relative, -relative)[1])


@np.errstate(divide="ignore", invalid="ignore")
def spiegelhalter(counts: Tally) -> ZTest:
    risks = counts.scores
    lean = 1 - 2 * risks
    if counts.is_weighted:
        # Weights may depend on the outcome, so the risks alone do not give the variance.
        z = float(np.divide(*counts.mean((1 - risks) * lean, -risks * lean)))
        return ZTest(z, two_sided_p(z))
    excess = (counts.events - counts.counts * risks) @ lean
    z = float(excess / np.sqrt(counts.counts @ (lean**2 * risks * (1 - risks))))
    return ZTest(z, two_sided_p(z))


@np.errstate(divide="ignore", invalid="ignore")
def joint_index(counts: Tally, auc: Estimate) -> Estimate:
    """The AUC minus the summed absolute error over events × non-events.

    That second term varies n times less than the AUC, so the interval is the AUC's, shifted.
    """
    error = np.dot(counts.events, 1 - counts.scores) + np.dot(counts.non_events, counts.scores)
    shift = error / (counts.event_total * counts.non_event_total)
    return Estimate(auc.value - shift, auc.low - shift, auc.high - shift)
