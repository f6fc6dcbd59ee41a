"""Diagnostic accuracy: markers that point down, their own thresholds, and fixed rates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bedside.commands.evaluate.options import EvaluateOptions
from bedside.errors import InputError, listing
from bedside.metrics.assessment import Plan
from bedside.metrics.operating_points import (
    SENSITIVITY,
    SPECIFICITY,
    OperatingPoint,
    operating_point,
)
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.kind import Kind, ModelColumns
from bedside.report.document import Grid, Section
from bedside.report.format import ABSENT
from bedside.report.performance import grids
from bedside.studies import lists, risks
from bedside.tables import Table
from bedside.validation.held_out import HeldOut

_FEWEST_BEYOND = 5


def turned(read: ModelColumns, lower: Collection[str]) -> ModelColumns:
    """So that a high value means the event, as every measure takes it to."""
    values = {name: -each if name in lower else each for name, each in read.values.items()}
    return replace(read, values=values)


def read_thresholds(
    table: Table, typed: lists.Numbers | None, read: ModelColumns, lower: Collection[str]
) -> tuple[tuple[float, ...], dict[str, tuple[float, ...]]]:
    """The bare thresholds, and each marker's own, on the scale to which it was `turned`."""
    named: dict[str, list[str]] = {}
    if isinstance(typed, str) or (isinstance(typed, Sequence) and "=" in str(typed)):
        items = lists.listed(typed if isinstance(typed, str) else list(map(str, typed)))
        typed = ",".join(item for item in items if "=" not in item)
        for column, _, value in (item.rpartition("=") for item in items if "=" in item):
            named.setdefault(table.find(column.strip(), "--thresholds"), []).append(value)
    if others := [name for name in named if name not in read.scores_only]:
        raise InputError(
            f"--thresholds: {listing(others)} is not among the markers. Name it in --scores or, "
            "if it holds risks, give the threshold alone."
        )
    has_risks = len(read.scores_only) < len(read.values)
    marker = next(iter(read.scores_only), None)
    advice = f" For a marker's own units, write {marker}=VALUE." if marker else ""
    bare = risks.read_thresholds(typed, has_risks, advice)
    own = {}
    for name in read.scores_only:
        values = risks.read_thresholds(",".join(named.get(name, ())), False)
        values += () if has_risks else bare
        own[name] = tuple(sorted({-value if name in lower else value for value in values}))
    return bare, own


def without_thresholds(plan: Plan, options: EvaluateOptions) -> Iterator[str]:
    """A cut-off below 1 that was meant for a marker passes for a risk."""
    unset = [name for name, own in plan.marker_thresholds.items() if not own]
    if (options.scores or options.lower) and plan.thresholds and unset:
        yield (
            f"--thresholds were taken as risks, and not applied to {listing(unset)}. For a "
            f"marker's own units, write {unset[0]}=VALUE."
        )


def read_targets(kind: Kind, noun: str, options: EvaluateOptions) -> list[tuple[str, float]]:
    """Each rate that is to be fixed, and where."""
    typed = {SPECIFICITY: options.at_specificity, SENSITIVITY: options.at_sensitivity}
    targets = [
        (rate, lists.proportion(f"{value:g}", f"--at-{rate}"))
        for rate, given in typed.items()
        for value in lists.listed_numbers(given, f"--at-{rate}")
    ]
    if len(targets) > risks.MOST_THRESHOLDS:
        raise InputError(f"At most {risks.MOST_THRESHOLDS} rates can be fixed.")
    if targets and not kind.has_net_benefit:
        raise InputError(
            f"--at-{targets[0][0]} has no meaning for this {noun} outcome: it needs one event, "
            "which happens or does not."
        )
    return targets


def operating_points(
    kind: Kind, held: HeldOut, targets: Sequence[tuple[str, float]], lower: Collection[str]
) -> tuple[tuple[OperatingPoint, ...], list[str]]:
    """With the warnings that go with them."""
    if not targets:
        return (), []
    events, others = kind.sides(held.target)
    if not (events.any() and others.any()):
        raise InputError(f"--at-{targets[0][0]} needs rows with the event and rows without it.")
    points = [
        operating_point(name, scores[0], events, others, fixed, target, held.groups)
        for fixed, target in targets
        for name, scores in held.risks.items()
    ]
    sizes = {
        fixed: np.unique(held.units[side > 0]).size
        for fixed, side in ((SENSITIVITY, events), (SPECIFICITY, others))
    }
    return (
        tuple(replace(p, threshold=0.0 - p.threshold) if p.model in lower else p for p in points),
        list(_warnings(points, sizes)),
    )


def _warnings(points: Sequence[OperatingPoint], sizes: Mapping[str, int]) -> Iterator[str]:
    for fixed, target in dict.fromkeys((point.fixed, point.target) for point in points):
        if sizes[fixed] * (1 - target) < _FEWEST_BEYOND - 1e-9:
            yield (
                f"A {fixed} of {100 * target:g}% among {sizes[fixed]:,} patients "
                f"{'with' if fixed == SENSITIVITY else 'without'} the event leaves fewer than "
                f"{_FEWEST_BEYOND} beyond the threshold. The figures there are optimistic, and "
                "their intervals too narrow."
            )
    if stuck := dict.fromkeys(point.model for point in points if np.isnan(point.threshold)):
        yield f"At the specificity asked for, no threshold of {listing(stuck)} finds any event."


def section(study: EvaluationStudy) -> Section:
    def rule(point: OperatingPoint) -> str:
        model = study.models[point.model]
        if np.isnan(point.threshold):
            return ABSENT
        # A marker's is in full, since a value rounded past itself would be another rule.
        text = f"{100 * point.threshold:.4g}%" if model.is_risk else f"{point.threshold:.7g}"
        return f"{'≤' if model.lower_means_event else '≥'} {text.replace('-', '−')}"

    rows = [
        [
            f"{point.fixed.capitalize()} ≥ {100 * point.target:g}%",
            point.model,
            rule(point),
            grids.share(point.sensitivity),
            grids.share(point.specificity),
        ]
        for point in study.operating_points
    ]
    grid = Grid(
        "The best threshold that reaches each target",
        ["Target", "Model", "Positive if", "Sensitivity (95% CI)", "Specificity (95% CI)"],
        rows,
        "The interval of the rate that was not fixed allows for the threshold having been chosen "
        "on these rows. Where many values are tied, the fixed rate can lie well above its target.",
        text_columns=2,
    )
    return Section("At a fixed specificity or sensitivity", [grid] if rows else [])


def lead(study: EvaluationStudy) -> Iterator[str]:
    if lower := _lower(study):
        yield f"Low values of {listing(lower)} are taken to mean the event."
    for fixed in (SPECIFICITY, SENSITIVITY):
        free = SENSITIVITY if fixed == SPECIFICITY else SPECIFICITY
        if points := [point for point in study.operating_points if point.fixed == fixed]:
            alike = [point for point in points if point.target == points[0].target]
            best = max(alike, key=lambda point: getattr(point, free).value)
            yield (
                f"At a {fixed} of at least {100 * best.target:g}%, {listing([best.model])} has "
                f"{'the highest' if len(alike) > 1 else 'a'} {free}"
                f"{',' if len(alike) > 1 else ' of'} {grids.share(getattr(best, free))}."
            )


def methods(study: EvaluationStudy) -> Iterator[str]:
    if lower := _lower(study):
        yield f"For {listing(lower, 50)}, a value at or below a threshold counted as positive."
    if study.operating_points:
        yield (
            "With one of sensitivity and specificity fixed, the other's interval joined Wilson's "
            "to the change over the plausible range of the threshold, by adding their squares."
            + " These figures pool the folds of the first repeat."
            * bool(study.validation)
        )


def _lower(study: EvaluationStudy) -> list[str]:
    return [n for n, model in study.models.items() if getattr(model, "lower_means_event", False)]
