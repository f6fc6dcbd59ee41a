"""The sections and tables on performance at the horizon, in the order of a reviewer's reading."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bedside.errors import counted
from bedside.metrics.estimate import Estimate
from bedside.metrics.survival.performance import HorizonComparison
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.report import curves, grids
from bedside.outcomes.time_to_event.target import FollowUpRecord
from bedside.report import naming
from bedside.report.document import Block, Figure, Folded, Grid, Paragraph, Section
from bedside.report.drawing import label
from bedside.report.format import interval
from bedside.report.performance import figures, frames
from bedside.report.performance.forest import ForestPanel, forest
from bedside.report.performance.grids import risk_groups, share
from bedside.report.performance.sections import drawn
from bedside.report.performance.sentences import by_auc

# The figures of binary outcomes draw these too, as they ask only for the curves.
Models = Mapping[str, Any]
_THRESHOLDS_SHOWN_OPEN = 3


def main_figures(
    models: Models, record: FollowUpRecord, independent: bool, main: str | None = None
) -> Section:
    """`independent` says that each patient has one row. `main` is by default the best model."""
    shown: Models = drawn(models)
    when, best = duration(record.horizon, record.unit), main or by_auc(models)[0]
    blocks: list[Block] = []
    if smooth := [name for name, model in shown.items() if model.smooth is not None]:
        blocks.append(_at(figures.calibration(_as_risks(shown, smooth)), when))
    if any(model.is_risk for model in shown.values()):
        decision = _at(figures.decision(shown), when)
        gaps = " A line breaks where no one above the threshold is followed for so long."
        broken = any(np.isnan(m.decision.net_benefit).any() for m in shown.values() if m.is_risk)
        blocks.append(replace(decision, caption=decision.caption + gaps * broken))
    blocks.append(_by_risk_group(best, shown, record, independent))
    if len(shown) < len(models):
        blocks.append(Paragraph(f"The figures show the {len(shown)} models with the highest AUC."))
    return Section("Figures", blocks)


def _as_risks(models: Models, names: list[str]) -> Models:
    """The others keep their places, and so each model its colour, but are not drawn."""
    return {name: replace(model, is_risk=name in names) for name, model in models.items()}


def _at(figure: Figure, when: str) -> Figure:
    return replace(figure, caption=figure.caption.replace(".", f" at {when}.", 1))


def _by_risk_group(name: str, models: Models, record: FollowUpRecord, independent: bool) -> Figure:
    model = models[name]
    noun = "predicted risk" if model.is_risk else "score"
    groups = "quarter" if all(abs(g.n / model.n - 0.25) < 0.02 for g in model.curves) else "level"
    return curves.risk_over_time(
        f"risk_over_time_{list(models).index(name) + 1}",
        f'Observed risk over time, by {groups} of the {noun} of "{name}".',
        model.curves,
        record,
        key=noun.capitalize(),
        end=record.horizon,
        independent=independent,
    )


def measures(
    models: Models, comparisons: Sequence[HorizonComparison], record: FollowUpRecord
) -> Section:
    risks = {name: model for name, model in models.items() if model.is_risk}
    blocks: list[Block] = [
        grids.overall(models, record),
        *([grids.calibration(risks, record)] if risks else []),
        grids.follow_up(next(iter(models.values())).follow_up, record),
    ]
    pairs: list[Block] = [*grids.comparisons(comparisons, record)] if comparisons else []
    blocks += pairs if len(comparisons) <= 15 else [Folded("Every pair of models", pairs)]
    return Section("Performance", blocks)


def thresholds(models: Models) -> Section:
    blocks: list[Block] = [*grids.thresholds(models)]
    if more := blocks[_THRESHOLDS_SHOWN_OPEN:]:
        blocks[_THRESHOLDS_SHOWN_OPEN:] = [Folded("More thresholds", more)]
    return Section("Thresholds", blocks)


def detail(
    models: Models, record: FollowUpRecord, independent: bool, main: str | None = None
) -> Section:
    shown: Models = drawn(models)
    when, best = duration(record.horizon, record.unit), main or by_auc(models)[0]
    blocks: list[Block] = []
    if all(model.ranking is not None for model in shown.values()):
        blocks.append(_at(figures.roc(shown), when))
    if any(model.deciles for model in shown.values()):
        blocks.append(curves.grouped_calibration(shown, when))
    if others := [name for name in shown if name != best]:
        rest = [_by_risk_group(name, shown, record, independent) for name in others]
        blocks.append(Folded(f"Risk over time for {counted(len(others), 'other model')}", rest))
    if tables := [
        risk_groups(f'"{name}" by group of predicted risk, at {when}', model.deciles)
        for name, model in shown.items()
        if model.deciles
    ]:
        blocks.append(Folded("Calibration by group, as tables", tables))
    return Section("Ranking and risk groups", blocks)


def subgroups(title: str, models: Models, groups: Sequence[Any]) -> Section:
    blocks: list[Block] = []
    for number, column in enumerate(dict.fromkeys(group.column for group in groups), 1):
        own = [group for group in groups if group.column == column]
        blocks += [_forest(models, own, f"{title.lower()}_{number}"), _subgroup_grid(models, own)]
    return Section(title, blocks)


def _level(group: Any) -> str:
    level = "(missing)" if group.level is None else naming.level(group.column, group.level)
    return level + " †" * group.few_events


def _dagger(groups: Sequence[Any]) -> str:
    return " † Few events, or few known to be free of it." * any(g.few_events for g in groups)


def _forest(models: Models, groups: Sequence[Any], stem: str) -> Figure:
    def of(measure: str) -> dict[str, list[Estimate]]:
        return {
            name: [getattr(each, measure) for each in (model, *(g.models[name] for g in groups))]
            for name, model in drawn(models).items()
            if model.is_risk or measure == "auc"
        }

    panels = [
        ForestPanel("AUC", 0.5, of("auc"), (0, 1.01)),
        ForestPanel("Observed / expected", 1, of("observed_over_expected"), (0, 4)),
        ForestPanel("Calibration slope", 1, of("slope"), (-1, 4)),
    ]
    whole = next(iter(models.values()))
    rows = [f"All ({whole.events:,}/{whole.n:,})"]
    rows += [f"{label(_level(group))} ({group.events:,}/{group.n:,})" for group in groups]
    caption = (
        f'Performance by "{naming.column(groups[0].column)}". Each row shows its events by the '
        "horizon and its rows, and estimates with 95% intervals, cut off at the axis."
        + _dagger(groups)
    )
    return forest(stem, caption, rows, [panel for panel in panels if panel.estimates])


def _subgroup_grid(models: Models, groups: Sequence[Any]) -> Grid:
    columns = ["Subgroup", "Model", "Observed risk", "AUC"]
    if any(model.is_risk for model in models.values()):
        columns += ["Observed / expected", "Slope"]
    rows = [
        [
            "" if index else _level(group),
            name,
            "" if index else share(group.observed),
            interval(model.auc),
            interval(model.observed_over_expected, 2),
            interval(model.slope, 2),
        ][: len(columns)]
        for group in groups
        for index, (name, model) in enumerate(group.models.items())
    ]
    note = "A subgroup of similar patients has a lower AUC even where its risks are right."
    caption = f'Performance by "{naming.column(groups[0].column)}" (95% CI)'
    return Grid(caption, columns, rows, note + _dagger(groups), text_columns=2)


def tables(models: Models, comparisons: Sequence[HorizonComparison]) -> dict[str, pl.DataFrame]:
    """Tables without a row are left out."""
    each = models.items()
    rows = {
        "comparisons": [frames.flat(pair) for pair in comparisons],
        "thresholds": [{"model": n, **frames.flat(p)} for n, m in each for p in m.thresholds],
        "reliability": [{"model": n, **frames.flat(g)} for n, m in each for g in m.deciles],
    }
    found = {"measures": frames.measures(models)}
    found |= {name: frames.frame(listed) for name, listed in rows.items() if listed}
    over_time = curves.table({name: model.curves for name, model in each}, "model")
    return found | frames.curves(models) | {"risk_over_time": over_time}
