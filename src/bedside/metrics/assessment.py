"""Outcomes and several models' scores in; every measure and paired comparison out."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from bedside import progress
from bedside.arrays import Flags, Floats, Integers
from bedside.metrics import binning, bootstrap, discrimination, influence, measuring
from bedside.metrics.direction import in_own_units
from bedside.metrics.estimate import (
    UNKNOWN,
    Estimate,
    holm,
    normal_interval,
    percentile_interval,
    two_sided_p,
)
from bedside.metrics.overall import surprise
from bedside.metrics.performance import Comparison, Performance
from bedside.metrics.tally import relative_weights, tally
from bedside.parallel import generator


@dataclass(frozen=True, kw_only=True)
class Plan:
    thresholds: tuple[float, ...] = ()
    """They apply to the models that give risks or, where none does, to all."""
    marker_thresholds: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """These take their place for the models named."""
    lower: Collection[str] = ()
    """The markers whose sign was changed, because a low value means the event."""
    prevalence: float = math.nan
    scores_only: Collection[str] = ()
    """Models that are not probabilities, even if these rows of theirs lie within [0, 1]."""
    bootstrap: int = 0
    """Replicates behind every interval; with 0, formulas are used where there are any."""
    simulate: bool = True
    """False saves 0.1 s a model, and leaves ICI and its kin without intervals and ranges."""
    seed: int = 0
    jobs: int = 1

    def risks_among(self, scores: Mapping[str, Floats]) -> list[str]:
        return [n for n in scores if measuring.is_risk(scores[n]) and n not in self.scores_only]

    def thresholds_of(self, name: str, risks: Collection[str]) -> tuple[float, ...]:
        shared = self.thresholds if name in risks or not risks else ()
        return self.marker_thresholds.get(name, shared)


@dataclass(frozen=True)
class Assessment:
    models: dict[str, Performance]
    comparisons: tuple[Comparison, ...]


def assess(
    outcome: Flags,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None = None,
    weights: Floats | None = None,
) -> Assessment:
    """Scores are finite. With `patients` and `plan.bootstrap`, whole patients are resampled.

    `weights` are sampling weights: none is negative, and some are positive.
    """
    if weights is None or weights.all():
        relative = None if weights is None else relative_weights(weights)
        return _assess(outcome, scores, plan, patients, relative)
    kept = weights > 0
    found = assess(
        outcome[kept],
        {name: values[kept] for name, values in scores.items()},
        replace(plan, scores_only=set(scores) - set(plan.risks_among(scores))),
        None if patients is None else patients[kept],
        weights[kept],
    )
    n, events = outcome.size, int(outcome.sum())
    models = {name: replace(model, n=n, events=events) for name, model in found.models.items()}
    return replace(found, models=models)


def _assess(
    outcome: Flags,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None,
    weights: Floats | None,
) -> Assessment:
    risks = plan.risks_among(scores)
    top = max((measuring.highest_drawn(outcome, scores[n], weights) for n in risks), default=1.0)
    units = _units(outcome.size, patients) if plan.bootstrap else None
    models, placements, layouts = {}, {}, []
    for name in progress.steps(scores, "Measuring", len(scores)):
        counts, bins = tally(outcome, scores[name], weights), None
        thresholds = plan.thresholds_of(name, risks)
        model = measuring.measure_ranking(
            counts, thresholds, plan.prevalence, top if name in risks else None
        )
        if name in risks:
            model = measuring.measure_risks(counts, model, top)
        if model.smooth is not None and (plan.simulate or plan.bootstrap):
            bins = binning.narrow_bins(counts, model.smooth.risk)
            # Each model has the same streams, so its numbers do not depend on its companions.
            if weights is None and (patients is None or not plan.bootstrap):
                expected = binning.if_calibrated(bins, generator(plan.seed, 0, 1))
                model = replace(model, if_calibrated=expected)
                if not plan.bootstrap:
                    model = binning.resampled(bins, model, generator(plan.seed, 0, 2))
            elif not plan.bootstrap:
                rows = np.arange(outcome.size)
                layout = bootstrap.lay_out(
                    outcome, scores[name], rows, counts, model, bins, weights
                )
                model = bootstrap.with_distances(
                    model, layout, rows.size, seed=plan.seed, jobs=plan.jobs
                )
        if len(scores) > 1:
            placements[name] = discrimination.row_placements(outcome, scores[name], counts)
        if units is not None:
            layouts.append(
                bootstrap.lay_out(outcome, scores[name], units, counts, model, bins, weights)
            )
        models[name] = model

    comparisons = [
        _compare(outcome, first, second, models, scores, placements, weights)
        for first, second in combinations(scores, 2)
    ]
    if units is not None:
        drawn = bootstrap.replicate(
            layouts, int(units.max()) + 1, plan.bootstrap, seed=plan.seed, jobs=plan.jobs
        )
        found = dict(zip(scores, drawn, strict=True))
        for name, layout in zip(scores, layouts, strict=True):
            models[name] = bootstrap.with_percentiles(
                models[name], found[name], layout.bins, plan.prevalence
            )
        comparisons = [_resampled(pair, found, patients is not None) for pair in comparisons]
    return Assessment(in_own_units(models, plan.lower), with_holm(comparisons))


def with_holm(comparisons: list[Any]) -> tuple[Any, ...]:
    adjusted = holm(np.array([pair.p for pair in comparisons]))
    return tuple(replace(c, p_holm=float(p)) for c, p in zip(comparisons, adjusted, strict=True))


def _units(rows: int, patients: Integers | None) -> Integers:
    return np.arange(rows) if patients is None else np.unique(patients, return_inverse=True)[1]


def _compare(
    outcome: Flags,
    first: str,
    second: str,
    models: Mapping[str, Performance],
    scores: Mapping[str, Floats],
    placements: Mapping[str, Floats],
    weights: Floats | None,
) -> Comparison:
    pair = models[first], models[second]
    change = pair[0].auc.value - pair[1].auc.value
    error = discrimination.paired_standard_error(
        outcome, placements[first], placements[second], weights
    )
    brier = log_loss = UNKNOWN
    if all(model.is_risk for model in pair):
        one, other = (np.where(outcome, scores[n], 1 - scores[n]) for n in (first, second))
        brier = influence.mean((1 - one) ** 2 - (1 - other) ** 2, weights).estimate()
        if all(math.isfinite(model.log_loss.value) for model in pair):
            log_loss = influence.mean(surprise(one) - surprise(other), weights).estimate()
    z = z_of(change, error)
    difference = normal_interval(change, error, -1, 1)
    return Comparison(first, second, difference, z, two_sided_p(z), math.nan, brier, log_loss)


def _resampled(
    pair: Comparison, found: Mapping[str, bootstrap.Replicates], by_patient: bool
) -> Comparison:
    def change(measure: str) -> Floats:
        return found[pair.first][measure] - found[pair.second][measure]

    def interval(estimate: Estimate, measure: str) -> Estimate:
        known = math.isfinite(estimate.value)
        return percentile_interval(estimate.value, change(measure)) if known else estimate

    z = z_of(pair.auc_difference.value, bootstrap.spread(change("auc"))) if by_patient else pair.z
    return replace(
        pair,
        auc_difference=interval(pair.auc_difference, "auc"),
        brier_difference=interval(pair.brier_difference, "brier"),
        log_loss_difference=interval(pair.log_loss_difference, "log_loss"),
        z=z,
        p=two_sided_p(z),
    )


def z_of(change: float, error: float) -> float:
    """Models that rank alike do not differ. Any other change without spread cannot be tested."""
    if error > 1e-14:
        return change / error
    return 0.0 if change == 0 and not math.isnan(error) else math.nan
