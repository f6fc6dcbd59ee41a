"""Performance by subgroup or site: a forest plot and a table for each column."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from bedside.metrics.estimate import Estimate
from bedside.report import naming
from bedside.report.document import Block, Grid, Section
from bedside.report.drawing import label
from bedside.report.format import interval
from bedside.report.performance import frames, grids, sections
from bedside.report.performance.forest import ForestPanel, forest
from bedside.report.performance.grids import Models
from bedside.studies.subgroups import Subgroup

Cell = Callable[[Any], str]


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
    """Of the risks, or scores, of an event."""
    drawn = sections.drawn(models)
    risks = {name: model for name, model in drawn.items() if model.is_risk}

    def panels(groups: Sequence[Subgroup]) -> Iterator[ForestPanel]:
        yield ForestPanel("AUC", 0.5, estimates(drawn, groups, "auc"), (0, 1.01))
        if risks:
            shifts = estimates(risks, groups, "calibration_in_the_large")
            yield ForestPanel("Calibration-in-the-large", 0, shifts, (-4, 4))
            yield ForestPanel("Calibration slope", 1, estimates(risks, groups, "slope"), (-1, 4))

    cells: dict[str, Cell] = {"AUC": lambda model: interval(model.auc)}
    if any(model.is_risk for model in models.values()):
        cells |= {
            "Brier score": lambda model: grids.small(model.brier),
            "Calibration-in-the-large": lambda model: interval(model.calibration_in_the_large, 2),
            "Slope": lambda model: interval(model.slope, 2),
        }
    note = "A subgroup of similar patients has a lower AUC even where its risks are right."
    return of_measures(title, models, subgroups, panels, cells, note, "Few events or non-events.")


def of_measures(
    title: str,
    models: Mapping[str, Any],
    subgroups: Sequence[Subgroup],
    panels: Callable[[Sequence[Subgroup]], Iterable[ForestPanel]],
    cells: Mapping[str, Cell],
    note: str,
    few: str,
) -> Section:
    """`cells` are the table's columns by title, and `few` explains the mark on a small subgroup."""
    blocks: list[Block] = []
    whole = next(iter(models.values()))
    for number, column in enumerate(dict.fromkeys(g.column for g in subgroups), 1):
        groups = [group for group in subgroups if group.column == column]
        dagger = f" † {few}" if any(group.few_events for group in groups) else ""
        has_events = groups[0].events is not None
        by = f'Performance by "{naming.column(column)}"'
        labels = [f"All ({size(whole, '/')})"]
        labels += [f"{_level(group, label)} ({size(group, '/')})" for group in groups]
        caption = (
            f"{by}. Each row shows its {'events and ' * has_events}rows, and "
            f"estimates with 95% intervals, cut off at the axis.{dagger}"
        )
        blocks.append(forest(f"{title.lower()}_{number}", caption, labels, list(panels(groups))))
        rows = [
            [
                "" if index else _level(group),
                name,
                "" if index else size(group, " / "),
                *(cell(model) for cell in cells.values()),
            ]
            for group in groups
            for index, (name, model) in enumerate(group.models.items())
        ]
        columns = ["Subgroup", "Model", "Events / rows" if has_events else "Rows", *cells]
        blocks.append(
            Grid(
                f"{by} (95% CI)",
                columns,
                rows,
                note + dagger,
                2,
            )
        )
    return Section(title, blocks)


def estimates(
    models: Mapping[str, Any], groups: Sequence[Subgroup], measure: str
) -> dict[str, list[Estimate]]:
    """For each model: on all the rows, and then in each group."""
    return {
        name: [getattr(each, measure) for each in (model, *(g.models[name] for g in groups))]
        for name, model in models.items()
    }


def _level(group: Subgroup, shown: Callable[[str], str] = str) -> str:
    level = "(missing)" if group.level is None else shown(naming.level(group.column, group.level))
    return level + (" †" if group.few_events else "")


def size(rows: Any, slash: str) -> str:
    events = getattr(rows, "events", None)
    return f"{rows.n:,}" if events is None else f"{events:,}{slash}{rows.n:,}"
