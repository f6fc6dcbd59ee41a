"""One model's main binary measures with each row's influence, for other outcomes to build on.

`weights` are sampling weights, and may be 0. Without them, a standard error that is not by patient
is the method's own: DeLong's, or Wald's.
"""

import math

import numpy as np
from scipy.special import expit, logit

from bedside.arrays import Flags, Floats
from bedside.metrics import discrimination, influence
from bedside.metrics.influence import Linearised
from bedside.metrics.logistic_calibration import LogisticCalibration, logistic_calibration
from bedside.metrics.tally import tally


def auc(outcome: Flags, scores: Floats, weights: Floats | None = None) -> Linearised:
    own = np.ones(outcome.size) if weights is None else weights
    events, non_events = own[outcome].sum(), own[~outcome].sum()
    if not (events and non_events):
        return influence.unknown(outcome.size)
    area, error = discrimination.delong(tally(outcome, scores, weights))
    placed = discrimination.placement_shares(outcome, scores, weights)
    shares = own / np.where(outcome, events, non_events)
    plain_error = error if weights is None else None
    return Linearised(area, shares * (placed - area), 0, 1, plain_error=plain_error)


def brier(outcome: Flags, risks: Floats, weights: Floats | None = None) -> Linearised:
    return influence.mean((outcome - risks) ** 2, weights).within(0, 1)


def calibration_in_the_large(
    outcome: Flags, risks: Floats, weights: Floats | None = None
) -> Linearised:
    line, logits, own = _fitted(outcome, risks, weights)
    shift = line.calibration_in_the_large.value
    terms = np.ones((1, risks.size))
    return _coefficient(shift, terms, shift + logits, outcome, own, weights is None)


def slope(outcome: Flags, risks: Floats, weights: Floats | None = None) -> Linearised:
    line, logits, own = _fitted(outcome, risks, weights)
    value, intercept = line.slope.value, line.intercept_with_slope.value
    terms = np.array([np.ones(risks.size), logits - logits.mean()])
    linear = intercept + value * logits if math.isfinite(value) else logits
    return _coefficient(value, terms, linear, outcome, own, weights is None)


def _fitted(
    outcome: Flags, risks: Floats, weights: Floats | None
) -> tuple[LogisticCalibration, Floats, Floats]:
    """The fits, the logits, and the weights, which are 0 where a risk of 0 or 1 has no logit."""
    inner = (risks > 0) & (risks < 1)
    own = np.where(inner, 1.0 if weights is None else weights, 0.0)
    line = logistic_calibration(tally(outcome, risks, weights))
    return line, logit(np.where(inner, risks, 0.5)), own


def _coefficient(
    value: float, terms: Floats, linear: Floats, outcome: Flags, weights: Floats, is_plain: bool
) -> Linearised:
    """That of the last of `terms`, in a logistic fit."""
    if not math.isfinite(value):
        return Linearised(value, np.full(outcome.size, math.nan))
    fitted = expit(linear)
    inverse = np.linalg.pinv((terms * weights * fitted * (1 - fitted)) @ terms.T)[-1]
    plain_error = math.sqrt(inverse[-1]) if is_plain else None
    return Linearised(
        value, inverse @ terms * weights * (outcome - fitted), plain_error=plain_error
    )
