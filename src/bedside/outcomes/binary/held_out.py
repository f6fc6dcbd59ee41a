"""Held-out risks of an event to findings, by site and subgroup too."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

from bedside import progress
from bedside.metrics.assessment import Plan
from bedside.metrics.performance import Performance
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Validated
from bedside.parallel import generator
from bedside.studies.cautions import cautions, has_few_events
from bedside.studies.subgroups import Headline, Members, Subgroup, subgroup_warnings
from bedside.validation import retrieval, scheme
from bedside.validation.candidates import EVENT_RATE
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import judge
from bedside.validation.heterogeneity import spread

_LEAVE_ONE_OUT = (
    "Leave-one-out gives no AUC. Each fold has one patient, and risks from different folds are "
    "not on one scale: pooled, they can rank a useless model far below chance. The same bias "
    "lowers the calibration slope. Use the default cross-validation for both."
)
PATIENT_TESTS = (
    "The Hosmer-Lemeshow and Spiegelhalter tests treat rows as independent, which a patient's "
    "rows are not."
)


def of_two_classes(design: Design, held: HeldOut, plan: Plan) -> Validated:
    main, found = design.candidates.main, judge(held, plan)
    sites = tuple(parts_of(design.sites, held, plan, "Sites"))
    between = {
        measure: spread([getattr(site.models[main], measure) for site in sites], measure == "auc")
        for measure in ("auc", "calibration_in_the_large", "slope")
        if sites
    }
    screening = bool(design.sample.features.texts) and bool(found.roc)
    rng = generator(plan.seed, 3, 0)
    return Validated(
        performance=found.models[main],
        models=found.models,
        comparisons=found.comparisons,
        roc=found.roc,
        sites=sites,
        between_sites=between,
        subgroups=tuple(parts_of(design.subgroups, held, plan, "Subgroups")),
        reading_saved=retrieval.reading_saved(held, main, rng) if screening else None,
        found_by_reading=retrieval.found_by_reading(held, main) if screening else None,
    )


def parts_of(
    members: Sequence[Members], held: HeldOut, plan: Plan, title: str
) -> Iterator[Subgroup]:
    plan = replace(plan, thresholds=(), simulate=False)
    held = replace(held, risks={n: risks for n, risks in held.risks.items() if n != EVENT_RATE})
    for column, level, members_rows in progress.steps(members, title, len(members)):
        part = held.within(members_rows)
        if not (count := int(part.tested.sum())):
            continue
        with progress.listening(None):
            judged = judge(part, plan).models
        models = {
            name: Headline(*(getattr(model, field.name) for field in fields(Headline)))
            for name, model in judged.items()
        }
        events = int(part.y[part.tested].sum())
        few = has_few_events(part.y[part.tested], part.tested_groups)
        yield Subgroup(column, level, count, events, few, models)


def performance_warnings(name: str, model: Performance, held: HeldOut) -> Iterator[str]:
    """As for any evaluation, except that a low AUC here is no sign of a reversed score."""
    shared = cautions({name: model}, held.y[held.tested], held.tested_groups)
    yield from (text for text in shared if "may be reversed" not in text)
    if model.auc.value < 0.5:
        yield (
            f'"{name}" has an AUC below 0.5. A model that has learnt only noise often does, on '
            "held-out rows. It does not mean that reversing the risks would help."
        )
    if math.isnan(model.auc.value) and held.method == scheme.SITES:
        yield "No site has both outcomes, so there is no AUC."


def validation_warnings(design: Design, found: Validated, method: str) -> Iterator[str]:
    if method == scheme.LEAVE_ONE_OUT:
        yield _LEAVE_ONE_OUT
    if design.sample.groups is not None and design.sample.target.weights is None:
        yield PATIENT_TESTS
    if parts := (*found.sites, *found.subgroups):
        yield from subgroup_warnings(parts, list(parts[0].models))
