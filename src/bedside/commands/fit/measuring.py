"""Held-out risks to findings, for each kind of outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

import numpy as np

from bedside import progress
from bedside.commands.fit import rows
from bedside.commands.fit.design import Design
from bedside.commands.fit.result import UnlabelledSummary, Validated
from bedside.learners.findings import Labelling
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import Estimate
from bedside.parallel import generator
from bedside.studies.cautions import ENOUGH_EVENTS
from bedside.studies.subgroups import Headline, Members, Subgroup
from bedside.validation import retrieval
from bedside.validation.candidates import EVENT_RATE
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import judge, judge_classes
from bedside.validation.heterogeneity import spread
from bedside.validation.refits import Refit


def of_two_classes(design: Design, held: HeldOut, plan: Plan) -> Validated:
    main, found = design.candidates.main, judge(held, plan)
    sites = tuple(_parts(_site_members(design), held, plan, "Sites"))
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
        subgroups=tuple(_parts(design.subgroups, held, plan, "Subgroups")),
        reading_saved=retrieval.reading_saved(held, main, rng) if screening else None,
        found_by_reading=retrieval.found_by_reading(held, main) if screening else None,
    )


def of_several_classes(design: Design, held: HeldOut, plan: Plan) -> Validated:
    labels, main = design.outcome.labels, design.candidates.main
    models, comparisons = judge_classes(held, labels, plan)
    by_class = []
    for place, label in enumerate(labels):
        one = held.against_the_rest(place)
        by_class.append(
            replace(one, risks={label: one.risks[main]}, panel_risks={label: one.panel_risks[main]})
        )

    def parts(members: Sequence[Members], title: str) -> tuple[Subgroup, ...]:
        """Each class against the rest takes the place of a model."""
        each = zip(*(_parts(members, one, plan, title) for one in by_class), strict=True)
        return tuple(
            replace(
                min(same, key=lambda part: part.events),
                models={name: model for part in same for name, model in part.models.items()},
            )
            for same in each
        )

    return Validated(
        performance=models[main],
        models=models,
        comparisons=comparisons,
        sites=parts(_site_members(design), "Sites"),
        subgroups=parts(design.subgroups, "Subgroups"),
    )


def of_unlabelled(
    design: Design, held: HeldOut, refits: Sequence[Refit], final: Labelling
) -> Validated:
    main = design.candidates.main
    models = {
        name: retrieval.recovery(held, name, [refit.labelling[name].threshold for refit in refits])
        for name in held.risks
    }
    own = np.array([refit.labelling[main] for refit in refits]).reshape(len(held.fold), -1)
    risks = held.risks[main].copy()
    for (repeat, fold), labelling in np.ndenumerate(own):
        tested = held.fold[repeat] == fold
        risks[repeat, tested] = labelling.risk_if_unlabelled(risks[repeat, tested])
    review = rows.review_list(design, held, risks.mean(axis=0))
    stated = next(iter(design.candidates.requested.values())).prevalence
    estimates = np.array([[labelling.prevalence for labelling in repeat] for repeat in own])
    unlabelled = UnlabelledSummary(
        recall=models[main].recall,
        pseudo_f=models[main].pseudo_f,
        prevalence=(
            retrieval.jackknifed_share(final.prevalence, estimates)
            if stated is None
            else Estimate(stated, stated, stated)
        ),
        prevalence_stated=stated is not None,
        threshold=final.threshold,
        unreviewed=review.height,
        yields=rows.yields(review),
    )
    return Validated(performance=None, models=models, unlabelled=unlabelled, review=review)


def _site_members(design: Design) -> list[Members]:
    return [
        (design.site_column, name, np.flatnonzero(design.sample.sites == code))
        for code, name in enumerate(design.site_names)
    ]


def _parts(members: Sequence[Members], held: HeldOut, plan: Plan, title: str) -> Iterator[Subgroup]:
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
        few = min(events, count - events) < ENOUGH_EVENTS
        yield Subgroup(column, level, count, events, few, models)
