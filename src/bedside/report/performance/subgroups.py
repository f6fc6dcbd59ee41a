"""Performance by subgroup or site: a forest plot and a table for each column."""

from collections.abc import Callable, Sequence

import polars as pl

from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Grid, Section
from bedside.report.drawing import label
from bedside.report.format import interval
from bedside.report.performance import frames, grids, sections
from bedside.report.performance.forest import ForestPanel, forest
from bedside.report.performance.grids import Models
from bedside.studies.subgroups import Subgroup


def table(subgroups: Sequence[Subgroup]) -> pl.DataFrame:
    return frames.frame(
        [
            {"column": g.column, "level": g.level, "n": g.n, "events": g.events, "model": name}
            | row
            for g in subgroups
            for name, model in g.models.items()
            for row in frames.estimates(model)
        ]
    )


def section(title: str, models: Models, subgroups: Sequence[Subgroup]) -> Section:
    blocks: list[Block] = []
    for number, column in enumerate(dict.fromkeys(g.column for g in subgroups), 1):
        groups = [group for group in subgroups if group.column == column]
        blocks += [_forest(models, groups, f"{title.lower()}_{number}"), _grid(models, groups)]
    return Section(title, blocks)


def _level(group: Subgroup, shown: Callable[[str], str] = str) -> str:
    level = "(missing)" if group.level is None else shown(group.level)
    return level + (" †" if group.few_events else "")


def _forest(models: Models, groups: Sequence[Subgroup], stem: str) -> Block:
    drawn = sections.drawn(models)

    def of(measure: str) -> dict[str, list[Estimate]]:
        return {
            name: [getattr(each, measure) for each in (model, *(g.models[name] for g in groups))]
            for name, model in drawn.items()
            if model.is_risk or measure == "auc"
        }

    panels = [
        ForestPanel("AUC", 0.5, of("auc"), (0, 1.01)),
        ForestPanel("Calibration-in-the-large", 0, of("calibration_in_the_large"), (-4, 4)),
        ForestPanel("Calibration slope", 1, of("slope"), (-1, 4)),
    ]
    whole = next(iter(models.values()))
    rows = [f"All ({whole.events:,}/{whole.n:,})"]
    rows += [f"{_level(group, label)} ({group.events:,}/{group.n:,})" for group in groups]
    caption = (
        f'Performance by "{groups[0].column}". Each row shows its events and rows, and estimates '
        "with 95% intervals, cut off at the axis." + _dagger(groups)
    )
    return forest(stem, caption, rows, [p for p in panels if p.estimates])


def _dagger(groups: Sequence[Subgroup]) -> str:
    return " † Few events or non-events." if any(group.few_events for group in groups) else ""


def _grid(models: Models, groups: Sequence[Subgroup]) -> Grid:
    columns = ["Subgroup", "Model", "Events / rows", "AUC"]
    if any(model.is_risk for model in models.values()):
        columns += ["Brier score", "Calibration-in-the-large", "Slope"]
    rows = [
        [
            "" if index else _level(group),
            name,
            "" if index else f"{group.events:,} / {group.n:,}",
            interval(model.auc),
            grids.small(model.brier),
            interval(model.calibration_in_the_large, 2),
            interval(model.slope, 2),
        ][: len(columns)]
        for group in groups
        for index, (name, model) in enumerate(group.models.items())
    ]
    note = "A subgroup of similar patients has a lower AUC even where its risks are right."
    caption = f'Performance by "{groups[0].column}" (95% CI)'
    return Grid(caption, columns, rows, note + _dagger(groups), text_columns=2)
