"""Percentile intervals at a horizon, with all models judged on the same resamples."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.assessment import Plan, z_of
from bedside.metrics.bootstrap import spread
from bedside.metrics.estimate import Estimate, percentile_interval, two_sided_p
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.measuring import linearised
from bedside.metrics.survival.performance import HorizonComparison, HorizonPerformance
from bedside.metrics.survival.risk_sets import LifeTable
from bedside.parallel import seeded_map


def replicates(
    sets: LifeTable,
    horizon: float,
    scores: Mapping[str, Floats],
    risks: list[str],
    units: Integers | None,
    plan: Plan,
) -> dict[str, dict[str, Floats]]:
    """Each model's measures on the same resamples, with censoring estimated afresh in each."""
    if units is None:
        # Numbered by their content, so that the order of the rows changes nothing.
        order = np.lexsort([sets.weights, *scores.values(), sets.status, sets.place])
        units = np.argsort(order)
    shared = sets, horizon, scores, risks, units
    drawn = seeded_map(
        _replicate, shared, range(plan.bootstrap), seed=plan.seed, jobs=plan.jobs, label="Bootstrap"
    )
    return {
        name: {
            measure: np.array([each[name].get(measure, math.nan) for each in drawn])
            for measure in set().union(*(each[name] for each in drawn))
        }
        for name in scores
    }


def _replicate(shared: Any, _: int, rng: np.random.Generator) -> dict[str, dict[str, float]]:
    sets, horizon, scores, risks, units = shared
    count = int(units.max()) + 1
    times_drawn = np.bincount(rng.integers(count, size=count), minlength=count)
    rows = np.repeat(np.arange(units.size), times_drawn[units])
    known = known_outcomes(sets.take(rows), horizon)
    return {
        name: {m: each.value for m, each in linearised(known, values[rows], name in risks).items()}
        for name, values in scores.items()
    }


def with_percentiles(model: HorizonPerformance, drawn: Mapping[str, Floats]) -> HorizonPerformance:
    intervals: dict[str, Any] = {
        measure: percentile_interval(getattr(model, measure).value, values)
        for measure, values in drawn.items()
    }
    return replace(model, **intervals)


def resampled(
    pair: HorizonComparison, first: Mapping[str, Floats], second: Mapping[str, Floats]
) -> HorizonComparison:
    def interval(estimate: Estimate, measure: str) -> Estimate:
        if measure not in first or measure not in second:
            return estimate
        return percentile_interval(estimate.value, first[measure] - second[measure])

    if not first:
        return pair
    z = z_of(pair.auc_difference.value, spread(first["auc"] - second["auc"]))
    return replace(
        pair,
        auc_difference=interval(pair.auc_difference, "auc"),
        brier_difference=interval(pair.brier_difference, "brier"),
        harrell_c_difference=interval(pair.harrell_c_difference, "harrell_c"),
        z=z,
        p=two_sided_p(z),
    )
