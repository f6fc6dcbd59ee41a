"""What follows from acting on those whose risk at the horizon reaches a threshold."""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics import influence
from bedside.metrics.estimate import UNKNOWN, Z95, Estimate
from bedside.metrics.influence import Linearised
from bedside.metrics.survival.censoring import KnownOutcomes
from bedside.metrics.survival.curves import incidence, observed_risk, risk_estimate
from bedside.metrics.survival.risk_sets import LifeTable

_MANY_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class HorizonCutpoint:
    """The rule `score >= threshold`, and how it does for the event by the horizon."""

    threshold: float
    positives: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    net_benefit: Estimate


@dataclass(frozen=True, eq=False)
class NetBenefits:
    """Beside treating everyone; treating no one scores 0."""

    threshold: Floats
    net_benefit: Floats
    low: Floats
    high: Floats
    treat_all: Floats


def decision_curve(
    sets: LifeTable, risks: Floats, horizon: float, thresholds: Floats, units: Integers | None
) -> NetBenefits:
    """With many rows the band is narrow, and is interpolated between every tenth threshold."""
    benefit = net_benefits(sets, risks, horizon, thresholds)
    measured = thresholds[:: 10 if risks.size > _MANY_ROWS else 1]
    errors = [net_benefit(sets, risks, horizon, each).standard_error(units) for each in measured]
    margin = Z95 * np.interp(thresholds, measured, errors)
    everyone = (observed_risk(sets, horizon).value - thresholds) / (1 - thresholds)
    return NetBenefits(thresholds, benefit, benefit - margin, benefit + margin, everyone)


def net_benefit(sets: LifeTable, risks: Floats, horizon: float, threshold: float) -> Linearised:
    """From the observed risk of those called positive (Vickers and others 2008).

    It is unknown if their follow-up ends before the horizon.
    """
    positive = risks >= threshold
    if not positive.any():
        return Linearised(0.0, np.zeros(risks.size))
    called = influence.mean(positive.astype(np.float64), sets.sampling_weights)
    risk = risk_among(sets, positive, horizon)
    gain = (risk.value - threshold) / (1 - threshold)
    change = gain * called.influence + called.value * risk.influence / (1 - threshold)
    return Linearised(called.value * gain, change)


def net_benefits(sets: LifeTable, risks: Floats, horizon: float, thresholds: Floats) -> Floats:
    """The values alone, at rising thresholds."""
    # Only the order of leaving matters, so the times between two events are pooled.
    passed = sets.passed(horizon)
    opens = (sets.events + sets.competing > 0) & (np.arange(sets.times.size) < passed)
    opens[0] = True
    opens[max(passed - 1, 0) : passed + 1] = True
    order = np.argsort(-risks)
    place, status = (np.cumsum(opens) - 1)[sets.place[order]], sets.status[order]
    times, weights = sets.times[opens], sets.weights[order]
    last_time = np.maximum.accumulate(sets.times[sets.place[order]])
    found = np.zeros(thresholds.size)
    for index, count in enumerate(np.searchsorted(-risks[order], -thresholds, side="right")):
        if not count:
            break
        called = LifeTable(times, place[:count], status[:count], weights[:count])
        known = last_time[count - 1] >= horizon or called.reaches(horizon)
        risk = np.r_[0, incidence(called)][called.passed(horizon)] if known else math.nan
        found[index] = called.at_risk[0] * (risk - thresholds[index]) / (1 - thresholds[index])
    return found / weights.sum()


def risk_among(sets: LifeTable, rows: Flags, horizon: float) -> Linearised:
    """The observed risk of some rows, with the influence of all."""
    if not rows.any():
        return influence.unknown(rows.size)
    risk = observed_risk(sets.take(rows), horizon)
    spread = np.zeros(rows.size)
    spread[rows] = risk.influence
    return Linearised(risk.value, spread, 0, 1, plain_error=risk.plain_error)


def cutpoint(
    known: KnownOutcomes, scores: Floats, threshold: float, is_risk: bool, units: Integers | None
) -> HorizonCutpoint:
    """Sensitivity and specificity use the censoring weights; the rest, each side's own curve."""
    sets, horizon, positive = known.sets, known.horizon, scores >= threshold

    def rate(right: Flags, among: Flags) -> Estimate:
        part, whole = (known.mean(rows.astype(np.float64)) for rows in (right & among, among))
        return risk_estimate(part.over(whole), units)

    missed = risk_estimate(risk_among(sets, ~positive, horizon), units)
    has_benefit = is_risk and threshold < 1
    return HorizonCutpoint(
        threshold=threshold,
        positives=int(positive.sum()),
        sensitivity=rate(positive, known.cases),
        specificity=rate(~positive, ~known.cases),
        ppv=risk_estimate(risk_among(sets, positive, horizon), units),
        npv=Estimate(1 - missed.value, 1 - missed.high, 1 - missed.low),
        net_benefit=(
            net_benefit(sets, scores, horizon, threshold).estimate(units)
            if has_benefit
            else UNKNOWN
        ),
    )
