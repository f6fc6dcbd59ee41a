"""Risks or scores that came with the rows, against their outcomes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bedside.errors import listing
from bedside.metrics import influence
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Estimate, wilson_interval
from bedside.metrics.performance import Comparison
from bedside.outcomes.binary.held_out import PATIENT_TESTS, parts_of, performance_warnings
from bedside.outcomes.findings import Evaluated
from bedside.studies.cautions import cautions
from bedside.studies.subgroups import Members, assess_subgroups, subgroup_warnings
from bedside.validation import scheme
from bedside.validation.candidates import EVENT_RATE
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import judge


def evaluated(held: HeldOut, members: Sequence[Members], plan: Plan) -> Evaluated:
    if held.method != scheme.TEST_FILE:
        return _within_folds(held, members, plan)
    scores = {name: values[0] for name, values in held.risks.items()}
    found = assess(held.y == 1, scores, plan, held.groups, held.weights)
    subgroups = tuple(assess_subgroups(members, held.target, scores, plan, held.groups))
    return Evaluated(
        event_rate=_event_rate(held),
        models=found.models,
        comparisons=found.comparisons,
        subgroups=subgroups,
        warnings=(
            *([] if held.groups is None or held.weights is not None else [PATIENT_TESTS]),
            *cautions(found.models, held.y, held.groups),
            *_comparison_warnings(found.comparisons),
            *subgroup_warnings(subgroups, [n for n in scores if n not in plan.scores_only]),
        ),
    )


def _within_folds(held: HeldOut, members: Sequence[Members], plan: Plan) -> Evaluated:
    found, subgroups = judge(held, plan), tuple(parts_of(members, held, plan, "Subgroups"))
    names = list(found.models)
    warnings = [text for n in names for text in performance_warnings(n, found.models[n], held)]
    warnings += [] if held.groups is None or held.weights is not None else [PATIENT_TESTS]
    return Evaluated(
        event_rate=_event_rate(held),
        models=found.models,
        comparisons=found.comparisons,
        subgroups=subgroups,
        warnings=(
            *dict.fromkeys(warnings),
            *subgroup_warnings(subgroups, [n for n in names if n != EVENT_RATE]),
        ),
    )


def _event_rate(held: HeldOut) -> Estimate:
    """Wilson's interval, for as many equal and independent rows as these are worth."""
    found, worth = influence.mean(held.y.astype(float), held.weights), float(held.y.size)
    rate = found.value
    if held.groups is not None or held.weights is not None:
        variance = np.square(np.bincount(held.units, found.influence)).sum()
        most = worth if held.weights is None else math.inf
        worth = min(most, rate * (1 - rate) / variance) if variance else worth
    interval = wilson_interval(rate * worth, worth)
    return Estimate(rate, interval.low, interval.high)


def _comparison_warnings(comparisons: tuple[Comparison, ...]) -> Iterator[str]:
    if untested := [f"{c.first} and {c.second}" for c in comparisons if math.isnan(c.p)]:
        yield f"The AUCs of {listing(untested)} have no test: the difference has no variance."
