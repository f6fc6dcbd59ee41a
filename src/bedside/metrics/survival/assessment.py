"""Follow-up and several models' scores in; every measure and paired comparison out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.metrics import measuring
from bedside.metrics.assessment import Plan, with_holm, z_of
from bedside.metrics.direction import in_own_units
from bedside.metrics.estimate import UNKNOWN, two_sided_p
from bedside.metrics.influence import Linearised
from bedside.metrics.survival import decisions, groups
from bedside.metrics.survival.bootstrap import replicates, resampled, with_percentiles
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.measuring import for_figures, linearised, of_risks
from bedside.metrics.survival.performance import FollowUp, HorizonComparison, HorizonPerformance
from bedside.metrics.survival.risk_sets import LifeTable

_COMPARED = ("auc", "brier", "harrell_c")


@dataclass(frozen=True)
class HorizonAssessment:
    follow_up: FollowUp
    models: dict[str, HorizonPerformance]
    comparisons: tuple[HorizonComparison, ...]


def assess(
    sets: LifeTable,
    horizon: float,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None = None,
    *,
    times: Floats | None = None,
) -> HorizonAssessment:
    """Scores are finite. Intervals are by patient if `patients` numbers them.

    `times` are those at which to count the rows at risk. Without them nothing is made for figures.
    """
    units = None if patients is None else np.unique(patients, return_inverse=True)[1]
    follow_up, known = groups.follow_up(sets, horizon, units), known_outcomes(sets, horizon)
    risks = plan.risks_among(scores)
    top = max((measuring.highest_drawn(known.cases, scores[name]) for name in risks), default=1.0)
    models, compared = {}, {}
    for name in progress.steps(scores, "Measuring", len(scores)):
        values, is_risk = scores[name], name in risks
        found = linearised(known, values, is_risk)
        fields: dict[str, Any] = dict.fromkeys(("auc", "harrell_c", "uno_c"), UNKNOWN)
        fields |= {measure: each.estimate(units) for measure, each in found.items()}
        compared[name] = {measure: found[measure] for measure in _COMPARED if measure in found}
        del found
        if is_risk:
            fields |= of_risks(known, values, units)
        fields["thresholds"] = tuple(
            decisions.cutpoint(known, values, threshold, is_risk, units)
            for threshold in plan.thresholds_of(name, risks)
        )
        if times is not None:
            own = -values if name in plan.lower else values
            fields |= for_figures(known, values, own, top if is_risk else None, times, units)
        models[name] = HorizonPerformance(
            n=values.size, events=follow_up.events, is_risk=is_risk, follow_up=follow_up, **fields
        )
    pairs = [_compare(*pair, compared, units) for pair in combinations(scores, 2)]

    if plan.bootstrap:
        drawn = replicates(sets, horizon, scores, risks, units, plan)
        models = {name: with_percentiles(models[name], drawn[name]) for name in models}
        pairs = [resampled(pair, drawn[pair.first], drawn[pair.second]) for pair in pairs]
    if sets.has_competing:
        models = {name: replace(model, wolbers_c=model.harrell_c) for name, model in models.items()}
    return HorizonAssessment(follow_up, in_own_units(models, plan.lower), with_holm(pairs))


def _compare(
    first: str, second: str, found: Mapping[str, Mapping[str, Linearised]], units: Integers | None
) -> HorizonComparison:
    changes = {
        measure: found[first][measure].minus(found[second][measure]).within(-1, 1)
        for measure in found[first].keys() & found[second].keys()
    }
    auc, brier, c = (changes[m].estimate(units) if m in changes else UNKNOWN for m in _COMPARED)
    z = z_of(auc.value, changes["auc"].standard_error(units)) if changes else math.nan
    return HorizonComparison(first, second, auc, z, two_sided_p(z), math.nan, brier, c)
