"""How well held-out risks of several classes did."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bedside import progress
from bedside.metrics.assessment import Plan, with_holm
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.outcomes.binary.held_out import parts_of
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Validated
from bedside.studies.cautions import ENOUGH_EVENTS
from bedside.studies.subgroups import Members, Subgroup
from bedside.unrecorded import Extensible
from bedside.validation import fold_auc, scheme
from bedside.validation.averaging import clustered_mean, shifted
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import judge, with_difference


@dataclass(frozen=True, kw_only=True)
class ClassesPerformance:
    """Of a model of more than two classes."""

    n: int
    auc: Estimate
    """The mean of each class's AUC against the rest."""
    log_loss: Estimate
    brier: Estimate
    accuracy: Estimate
    confusion: list[list[float]]
    """Rows by observed class, then by likeliest class; the mean over repeats."""
    classes: dict[str, Performance]


def judge_classes(
    held: HeldOut, labels: Sequence[str], plan: Plan
) -> tuple[dict[str, ClassesPerformance], tuple[Comparison, ...]]:
    against = [held.any_of([label]) for label in range(len(labels))]
    by_class = [judge(one, plan).models for one in against]
    tested = held.tested
    y, units = held.y[tested], held.units[tested]
    weights = held.target.take(tested).weights
    models, aucs, loss, error = {}, {}, {}, {}
    for name, every in held.risks.items():
        each = [fold_auc.fold_auc(one, name) for one in against]
        auc = aucs[name] = fold_auc.combined(each, [1 / len(each)] * len(each))
        if held.method == scheme.LEAVE_ONE_OUT:
            auc = aucs[name] = replace(auc, value=math.nan)
        risks = every[:, tested]
        loss[name] = np.mean([held.target.take(tested).losses(repeat) for repeat in risks], axis=0)
        error[name] = np.square(risks - np.eye(len(labels))[y]).sum(axis=-1).mean(axis=0)
        likeliest = risks.argmax(axis=-1)
        shares = None if weights is None else np.tile(weights / weights.mean(), len(risks))
        cells = np.bincount(
            (y * len(labels) + likeliest).ravel(), shares, minlength=len(labels) ** 2
        )
        accuracy = clustered_mean((likeliest == y).mean(axis=0), units, weights)
        models[name] = ClassesPerformance(
            n=y.size,
            auc=fold_auc.auc_interval(auc.value, fold_auc.uncertainty(auc, held)),
            log_loss=clustered_mean(loss[name], units, weights),
            brier=clustered_mean(error[name], units, weights),
            accuracy=shifted(accuracy, accuracy.value, 0, 1),
            confusion=(cells / len(risks)).reshape(len(labels), -1).tolist(),
            classes={label: found[name] for label, found in zip(labels, by_class, strict=True)},
        )
    pairs = [
        Comparison(
            first,
            second,
            UNKNOWN,
            math.nan,
            math.nan,
            brier_difference=clustered_mean(error[first] - error[second], units, weights),
            log_loss_difference=clustered_mean(loss[first] - loss[second], units, weights),
        )
        for first, second in combinations(models, 2)
    ]
    return models, with_holm([with_difference(pair, aucs, held) for pair in pairs])


def of_several_classes(design: Design, held: HeldOut, plan: Plan) -> Validated:
    labels, main = design.outcome.labels, design.candidates.main
    models, comparisons = judge_classes(held, labels, plan)
    return Validated(
        performance=models[main],
        models=models,
        comparisons=comparisons,
        sites=class_parts(held, labels, main, design.sites, plan, "Sites"),
        subgroups=class_parts(held, labels, main, design.subgroups, plan, "Subgroups"),
    )


def whole_parts(
    held: HeldOut, labels: Sequence[str], members: Sequence[Members], plan: Plan
) -> Iterator[Subgroup]:
    """Of every model, over all the classes together."""
    for column, level, rows in progress.steps(members, "Sites", len(members)):
        with progress.listening(None):
            judged = judge_classes(held.within(rows), labels, plan)[0]
        models = {
            name: Extensible(
                particulars={k: getattr(model, k) for k in ("auc", "brier", "log_loss")}
            )
            for name, model in judged.items()
        }
        few = np.bincount(held.y[rows], minlength=len(labels)).min() < ENOUGH_EVENTS
        yield Subgroup(column, level, rows.size, None, bool(few), models)


def class_parts(
    held: HeldOut,
    labels: Sequence[str],
    name: str,
    members: Sequence[Members],
    plan: Plan,
    title: str,
) -> tuple[Subgroup, ...]:
    """Of one model. Each class against the rest takes the place of a model."""
    by_class = []
    for place, label in enumerate(labels):
        one = held.any_of([place])
        one = replace(
            one, risks={label: one.risks[name]}, panel_risks={label: one.panel_risks[name]}
        )
        by_class.append(parts_of(members, one, plan, title))
    return tuple(
        replace(
            min(same, key=lambda part: part.events or 0),
            models={label: model for part in same for label, model in part.models.items()},
        )
        for same in zip(*by_class, strict=True)
    )
