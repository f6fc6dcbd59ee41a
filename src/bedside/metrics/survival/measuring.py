"""One model's measures at a horizon, and what its figures show."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics import measuring
from bedside.metrics.discrimination import ranking_curve
from bedside.metrics.influence import Linearised
from bedside.metrics.survival import accuracy, calibration, concordance, decisions, groups
from bedside.metrics.survival.censoring import KnownOutcomes
from bedside.metrics.survival.curves import observed_risk
from bedside.metrics.tally import Tally, occupied, tally

_RISK_GROUPS = 4
_EVENTS_IN_A_GROUP = 10


def linearised(known: KnownOutcomes, scores: Floats, is_risk: bool) -> dict[str, Linearised]:
    """The measures that have an influence function: none if follow-up ends before the horizon."""
    sets, horizon = known.sets, known.horizon
    if not sets.reaches(horizon):
        return {}
    found = {
        "auc": accuracy.auc(known, scores),
        "harrell_c": concordance.harrell_c(sets, scores, horizon),
        "uno_c": concordance.uno_c(sets, scores, horizon),
    }
    if not is_risk:
        return found
    observed = observed_risk(sets, horizon)
    return found | {
        "brier": accuracy.brier(known, scores),
        "scaled_brier": accuracy.scaled_brier(known, scores),
        "observed_over_expected": accuracy.observed_over_expected(
            observed, scores, sets.sampling_weights
        ),
        "slope": calibration.calibration_slope(sets, scores, horizon),
    }


def of_risks(known: KnownOutcomes, risks: Floats, units: Integers | None) -> dict[str, Any]:
    sets, horizon = known.sets, known.horizon
    curve = calibration.CalibrationCurve()
    if sets.reaches(horizon):
        curve = calibration.calibration_curve(sets, risks, horizon, units)
    return vars(curve) | {
        "mean_risk": float(np.average(risks, weights=sets.sampling_weights)),
        "rows_at_risk_0_or_1": int(np.count_nonzero((risks == 0) | (risks == 1))),
    }


def for_figures(
    known: KnownOutcomes,
    scores: Floats,
    own: Floats,
    top: float | None,
    times: Floats,
    units: Integers | None,
) -> dict[str, Any]:
    """`own` are the scores in their own units. `top` ends the risk axis, if they are risks."""
    sets, horizon = known.sets, known.horizon
    curves = []
    for rows in groups.by_score(scores, _RISK_GROUPS):
        curve = groups.group_curve(_span(own[rows], top), sets, rows, horizon, times, units)
        mean = np.average(scores[rows], weights=sets.weights[rows]) if top else math.nan
        curves.append(replace(curve, mean_risk=float(mean)))
    counts, weighted = (
        tally(known.cases, scores, sets.sampling_weights),
        _weighted_tally(known, scores),
    )
    found = {
        "curves": tuple(curves),
        "histogram": measuring.histogram(counts, top),
        "ranking": ranking_curve(weighted)
        if weighted.event_total * weighted.non_event_total
        else None,
    }
    if top is None:
        return found
    count = int(np.clip(known.cases.sum() // _EVENTS_IN_A_GROUP, 3, 10))
    return found | {
        "deciles": tuple(
            groups.risk_group(sets, scores, rows, horizon, units)
            for rows in groups.by_score(scores, count)
        ),
        "decision": decisions.decision_curve(
            sets, scores, horizon, measuring.decision_thresholds(top), units
        ),
        "common_risks": (counts.quantile(0.01), counts.quantile(0.99)),
    }


def _span(scores: Floats, top: float | None) -> str:
    digits = 1 + max(0, -1 - math.floor(math.log10(top or 1)))
    ends = (f"{x:.{digits}%}" if top else f"{x:.4g}" for x in (scores.min(), scores.max()))
    return " to ".join(dict.fromkeys(ends))


def _weighted_tally(known: KnownOutcomes, scores: Floats) -> Tally:
    distinct, rank = np.unique(scores, return_inverse=True)
    sides = (np.bincount(rank, known.shares * rows) for rows in (known.cases, ~known.cases))
    return occupied(distinct, *(side.astype(np.float64) for side in sides))
