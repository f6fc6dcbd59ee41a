"""Held-out risks to performance: the AUC within folds, and all else within repeats."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bedside import progress
from bedside.arrays import Integers
from bedside.metrics.assessment import Plan, assess, with_holm
from bedside.metrics.discrimination import RankingCurve
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.validation import fold_auc, scheme
from bedside.validation.averaging import averaged, shifted
from bedside.validation.candidates import EVENT_RATE
from bedside.validation.fold_auc import FoldAuc
from bedside.validation.held_out import HeldOut

PATIENT_REPLICATES = 1000


@dataclass(frozen=True)
class Judgement:
    models: dict[str, Performance]
    comparisons: tuple[Comparison, ...]
    roc: dict[str, RankingCurve] = field(default_factory=dict)
    """Averaged over folds. The models' own curves pool the folds of the first repeat."""


def plan_for(groups: Integers | None, thresholds: Sequence[float], seed: int, jobs: int) -> Plan:
    replicates = 0 if groups is None else PATIENT_REPLICATES
    return Plan(thresholds=tuple(thresholds), bootstrap=replicates, seed=seed, jobs=jobs)


def judge(held: HeldOut, plan: Plan) -> Judgement:
    tested = held.tested
    patients = None if held.groups is None else held.groups[tested]
    weights, repeats = held.target.take(tested).weights, []
    for repeat in progress.steps(range(len(held.fold)), "Measuring", len(held.fold)):
        risks = {name: values[repeat, tested] for name, values in held.risks.items()}
        with progress.listening(None):
            repeats.append(assess(held.y[tested] == 1, risks, plan, patients, weights))
    models = averaged([found.models for found in repeats])
    pairs = [averaged(same) for same in zip(*(found.comparisons for found in repeats), strict=True)]
    if EVENT_RATE in models:
        # It varies between folds only by which rows each left out, which is no ranking.
        models[EVENT_RATE] = replace(
            models[EVENT_RATE],
            **dict.fromkeys(("slope", "intercept_with_slope", "average_precision"), UNKNOWN),
            youden=None,
        )
    if held.method in (scheme.HOLDOUT, scheme.TEST_FILE):
        curves = {name: model.ranking for name, model in models.items()}
        return Judgement(models, tuple(pairs), curves)
    aucs = {name: fold_auc.fold_auc(held, name) for name in held.risks}
    if held.method == scheme.LEAVE_ONE_OUT:
        aucs = {name: replace(auc, value=math.nan) for name, auc in aucs.items()}
    return Judgement(
        {name: _with_auc(model, aucs[name], held) for name, model in models.items()},
        with_holm([with_difference(pair, aucs, held) for pair in pairs]),
        {
            name: curve
            for name, auc in aucs.items()
            if not math.isnan(auc.value) and (curve := fold_auc.mean_roc(held, name))
        },
    )


def with_area(model: Performance, area: Estimate) -> Performance:
    """Another AUC, and the joint index that follows from it."""
    error = model.auc.value - model.joint_index.value
    joint = shifted(area, area.value - error, -math.inf, math.inf)
    return replace(model, auc=area, joint_index=joint)


def _with_auc(model: Performance, auc: FoldAuc, held: HeldOut) -> Performance:
    spread = fold_auc.uncertainty(auc, held)
    if held.method == scheme.LEAVE_ONE_OUT:
        model = replace(model, average_precision=UNKNOWN)
    model = with_area(model, fold_auc.auc_interval(auc.value, spread))
    return replace(model, auc_standard_error=spread.standard_error)


def with_difference(pair: Comparison, aucs: Mapping[str, FoldAuc], held: HeldOut) -> Comparison:
    change = fold_auc.combined([aucs[pair.first], aucs[pair.second]], [1, -1])
    spread = fold_auc.uncertainty(change, held)

    def widened(estimate: Estimate) -> Estimate:
        # What unsettles the difference in ranking unsettles the differences in loss too.
        factor = 1 if math.isnan(spread.widening) else max(1, spread.widening)
        value = estimate.value
        return Estimate(
            value, *(value + factor * (x - value) for x in (estimate.low, estimate.high))
        )

    ends = np.clip([change.value - spread.margin, change.value + spread.margin], -1, 1)
    return replace(
        pair,
        auc_difference=Estimate(change.value, *ends),
        z=change.value / spread.standard_error if spread.standard_error else 0.0,
        p=spread.p(change.value),
        brier_difference=widened(pair.brier_difference),
        log_loss_difference=widened(pair.log_loss_difference),
    )
