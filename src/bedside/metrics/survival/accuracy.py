"""How well risks at a horizon tell who has the event by then. Competing events are controls."""

from dataclasses import replace

import numpy as np

from bedside.arrays import Floats
from bedside.metrics import influence
from bedside.metrics.influence import Linearised
from bedside.metrics.survival.censoring import KnownOutcomes


def auc(known: KnownOutcomes, scores: Floats) -> Linearised:
    """The cumulative, dynamic AUC: the chance that a case scores above a control."""
    shares = known.shares
    cases, controls = shares * known.cases, shares * ~known.cases
    case_total, control_total = cases.sum(), controls.sum()
    if not (case_total and control_total):
        return influence.unknown(scores.size)
    rank = np.unique(scores, return_inverse=True)[1]

    def below(weights: Floats) -> Floats:
        tied = np.bincount(rank, weights)
        return (np.cumsum(tied) - tied / 2)[rank]

    cases, controls = cases / case_total, controls / control_total
    beaten, beating = below(controls), 1 - below(cases)
    value = float(cases @ beaten)
    terms = cases * (beaten - value) + controls * (beating - value)
    return Linearised(value, known.influence(terms), 0, 1)


def brier(known: KnownOutcomes, risks: Floats | float) -> Linearised:
    return known.mean((known.cases - risks) ** 2).within(0, 1)


def null_brier(known: KnownOutcomes) -> Linearised:
    """Of giving everyone the observed risk."""
    return brier(known, float(known.shares @ known.cases))


def scaled_brier(known: KnownOutcomes, risks: Floats) -> Linearised:
    return influence.skill(brier(known, risks), null_brier(known))


def observed_over_expected(
    observed: Linearised, risks: Floats, weights: Floats | None = None
) -> Linearised:
    """The expected risk is taken as fixed, as the patients' risks are given."""
    expected = float(np.average(risks, weights=weights))
    if not expected:
        return influence.unknown(risks.size)
    error = None if observed.plain_error is None else observed.plain_error / expected
    ratio = Linearised(observed.value / expected, observed.influence / expected, is_ratio=True)
    return replace(ratio, plain_error=error)
