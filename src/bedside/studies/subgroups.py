"""The headline measures within each level of a column."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from bedside import progress
from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, listing
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Estimate
from bedside.studies.cautions import ENOUGH_EVENTS, has_few_events
from bedside.tables import Table
from bedside.targets import Target

MOST_SUBGROUPS = 60


@dataclass(frozen=True)
class Headline:
    auc: Estimate
    brier: Estimate
    log_loss: Estimate
    observed_over_expected: Estimate
    calibration_in_the_large: Estimate
    slope: Estimate
    ici: Estimate
    if_calibrated: Mapping[str, Estimate]


@dataclass(frozen=True)
class Subgroup:
    column: str
    level: str | None
    """None for the rows that lack a value."""
    n: int
    events: int | None
    few_events: bool
    models: dict[str, Any]
    """The main estimates of each: for risks of a class, a `Headline`."""

    @property
    def title(self) -> str:
        return f"{self.column}: {'(missing)' if self.level is None else self.level}"


Members = tuple[str, str | None, Integers]


def find_subgroups(table: Table, columns: Sequence[str], kept: Flags) -> list[Members]:
    """Each subgroup's column, level and rows, counted among the rows kept."""
    found: list[Members] = []
    for column in columns:
        categories = table.groups(column)
        codes = categories.codes[kept]
        present = np.unique(codes)
        if len(found) + present.size > MOST_SUBGROUPS:
            raise InputError(
                f'--by: "{column}" has {present.size:,} values, and at most {MOST_SUBGROUPS} '
                "subgroups can be shown in all. Put its values into bands, in a new column."
            )
        found += [
            (column, categories.labels[code] if code >= 0 else None, np.flatnonzero(codes == code))
            for code in sorted(present, key=lambda code: code < 0)
        ]
    return found


def assess_subgroups(
    members: Sequence[Members],
    target: Target,
    scores: Mapping[str, Floats],
    plan: Plan,
    patients: Integers | None,
) -> Iterator[Subgroup]:
    plan, outcome = replace(plan, thresholds=()), target.y == 1
    for column, level, rows in progress.steps(members, "Subgroups", len(members)):
        models, weights = {}, target.take(rows).weights
        within = None if patients is None else patients[rows]
        for name, values in scores.items():
            with progress.listening(None):
                model = assess(outcome[rows], {name: values[rows]}, plan, within, weights).models[
                    name
                ]
            models[name] = Headline(*(getattr(model, field.name) for field in fields(Headline)))
        events = int(outcome[rows].sum())
        few = has_few_events(target.y[rows], within)
        yield Subgroup(column, level, rows.size, events, few, models)


def subgroup_warnings(subgroups: Sequence[Subgroup], risks: Sequence[str]) -> Iterator[str]:
    if few := [group.title for group in subgroups if group.few_events]:
        yield (
            f"Few events in {listing(few)}: with under {ENOUGH_EVENTS} events or non-events, a "
            "subgroup's estimates are imprecise, and differences between subgroups may be chance."
        )
    if lacking := [group.title for group in subgroups if _lacks_an_estimate(group, risks)]:
        yield (
            f"Some measures cannot be estimated in {listing(lacking)}: one outcome is absent "
            "there, or the risks do not vary, or they separate the outcomes."
        )


def _lacks_an_estimate(group: Subgroup, risks: Sequence[str]) -> bool:
    slopes = [group.models[name].slope.value for name in risks]
    return group.events in (0, group.n) or not all(map(math.isfinite, slopes))
