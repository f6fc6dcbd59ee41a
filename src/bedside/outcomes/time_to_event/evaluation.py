"""Risks that came with the rows, against their follow-up; and the account of that."""

from collections.abc import Sequence
from dataclasses import replace

from bedside.metrics.assessment import Plan
from bedside.outcomes.findings import Evaluated, EvaluationStudy
from bedside.outcomes.kind import Account
from bedside.outcomes.time_to_event import measuring
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.report import grids, sections, words
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.report.document import Setting
from bedside.report.performance import sentences
from bedside.studies.subgroups import Members
from bedside.validation.held_out import HeldOut


def evaluated(
    record: FollowUpRecord, held: HeldOut, members: Sequence[Members], plan: Plan
) -> Evaluated:
    target, scores = held.target, {name: values[0] for name, values in held.risks.items()}
    assert isinstance(target, EventTimes)
    found = measuring.measure(target, record.unit, scores, plan, held.groups)
    subgroups = tuple(measuring.measure_subgroups(members, target, scores, plan, held.groups))
    observed = found.follow_up.observed
    models: sections.Models = found.models
    ranked = {name: scores[name] for name in sentences.by_auc(models)}
    return Evaluated(
        event_rate=observed,
        models=found.models,
        comparisons=found.comparisons,
        subgroups=subgroups,
        particulars={"horizon": record.horizon, "observed": observed, "follow_up": found.follow_up},
        warnings=(
            *measuring.follow_up_warnings(target, record.unit),
            *measuring.model_warnings(found.models, measuring.with_events(target, held.groups)),
            *measuring.score_warnings(target, ranked, held.groups, plan.lower),
            *measuring.subgroup_warnings(subgroups),
        ),
    )


def within_folds(
    record: FollowUpRecord, held: HeldOut, members: Sequence[Members], plan: Plan, found: Evaluated
) -> Evaluated:
    """What was `found` as `fit` finds it, with what else the account needs."""
    target, first = held.target, {name: values[0] for name, values in held.risks.items()}
    assert isinstance(target, EventTimes)
    pooled = measuring.measure_subgroups(members, target, first, plan, held.groups)
    subgroups = []
    for whole, folded in zip(pooled, found.subgroups, strict=True):
        models = dict(whole.models)
        for name, own in folded.models.items():
            known = {key: getattr(own, key) for key in vars(models[name]) if hasattr(own, key)}
            models[name] = replace(models[name], **known)
        subgroups.append(replace(whole, models=models))
    return replace(
        found,
        event_rate=found.particulars["observed"],
        subgroups=tuple(subgroups),
        warnings=(*measuring.follow_up_warnings(target, record.unit), *found.warnings),
    )


def account(study: EvaluationStudy) -> Account:
    record, models, pairs = study.outcome, study.models, study.comparisons
    assert isinstance(record, FollowUpRecord)
    follow_up, independent = study.particulars["follow_up"], study.patients in (None, study.n)
    has_risks = any(model.is_risk for model in models.values())
    holm = ", with Holm's adjustment (Holm 1979)" if len(pairs) > 1 else ""
    return Account(
        title=f"Evaluation of predicted {'risks' if has_risks else 'scores'} at "
        + duration(record.horizon, record.unit),
        outcome=words.outcome_phrase(follow_up, record),
        participants=f"; {words.participants(follow_up, record)}",
        lead=[
            Setting(words.follow_up(follow_up, record)),
            *sentences.lead(models, pairs, words.verdict),
        ],
        headline=grids.headline(models),
        sections=[
            sections.main_figures(models, record, independent),
            sections.measures(models, pairs, record),
            sections.subgroups("Subgroups", models, study.subgroups),
            sections.thresholds(models),
        ],
        detail=[sections.detail(models, record, independent)],
        methods=[
            *words.measure_methods(record, has_risks),
            f"AUCs were compared by a paired z-test{holm}." if pairs else "",
            *words.interval_methods(study.bootstrap, study.patients is not None, has_risks),
        ],
        references=words.references(record, has_risks, len(pairs)),
        tables=sections.tables(models, pairs),
    )
