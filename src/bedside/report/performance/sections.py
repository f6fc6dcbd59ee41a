"""The sections on performance, in the order that a reviewer reads them."""

import math
from collections.abc import Mapping, Sequence

from bedside.metrics.performance import Comparison, Performance
from bedside.metrics.thresholds import Cutpoint
from bedside.report.document import Block, Folded, Grid, Paragraph, Section
from bedside.report.performance import figures, grids
from bedside.report.performance.sentences import by_auc

Models = Mapping[str, Performance]

_OPTIMISTIC = (
    "This threshold was chosen on these same rows, so its figures are optimistic, and its "
    "intervals leave out the uncertainty of that choice. It weighs a missed event and a false "
    "alarm by the event rate, not by their clinical costs."
)
_UNWEIGHTED_COUNTS = "The counts are of rows; all the other figures are weighted."
_THRESHOLDS_SHOWN_OPEN = 3


def sections(models: Models, comparisons: Sequence[Comparison]) -> list[Section]:
    """The figures, the tables, the thresholds and the detail."""
    return [
        main_figures(models),
        measures(models, comparisons),
        thresholds(models),
        detail(models),
    ]


def drawn(models: Models) -> Models:
    """As many models as colours can tell apart: those with the highest AUC."""
    best = by_auc(models)[: figures.MOST_DRAWN]
    return {name: model for name, model in models.items() if name in best}


def main_figures(models: Models) -> Section:
    shown = drawn(models)
    blocks: list[Block] = [figures.roc(shown)]
    if any(model.is_risk for model in shown.values()):
        blocks += [figures.calibration(shown), figures.decision(shown)]
    blocks.append(figures.by_outcome(shown))
    if len(shown) < len(models):
        blocks.append(Paragraph(f"The figures show the {len(shown)} models with the highest AUC."))
    return Section("Figures", blocks)


def measures(models: Models, comparisons: Sequence[Comparison]) -> Section:
    risks = {name: model for name, model in models.items() if model.is_risk}
    blocks: list[Block] = [grids.overall(models), *([grids.calibration(risks)] if risks else [])]
    pairs: list[Block] = [grids.comparisons(comparisons)] if comparisons else []
    if of_risks := [pair for pair in comparisons if not math.isnan(pair.brier_difference.value)]:
        pairs.append(grids.accuracy_comparisons(of_risks))
    blocks += pairs if len(comparisons) <= 15 else [Folded("Every pair of models", pairs)]
    return Section("Performance", blocks)


def thresholds(models: Models) -> Section:
    stated: list[Block] = [
        grid
        for caption, points in grids.by_threshold(models)
        for grid in _across(caption, points, models)
    ]
    if len(stated) > _THRESHOLDS_SHOWN_OPEN:
        stated[_THRESHOLDS_SHOWN_OPEN:] = [
            Folded("More thresholds", stated[_THRESHOLDS_SHOWN_OPEN:])
        ]
    best = {name: model.youden for name, model in models.items() if model.youden}
    caption = "At the Youden point, where sensitivity plus specificity is highest"
    blocks = [*stated, *_across(caption, best, models, _OPTIMISTIC)]
    return Section("Thresholds", blocks, folded=not stated)


def _across(
    caption: str, points: dict[str, Cutpoint], models: Models, note: str = ""
) -> list[Grid]:
    if any(model.is_weighted for model in models.values()):
        note = f"{_UNWEIGHTED_COUNTS} {note}".strip()
    return [grids.cutpoints(caption, points, models, note)] if points else []


def detail(models: Models) -> Section:
    shown = drawn(models)
    blocks: list[Block] = []
    tables: list[Block] = []
    for index, (name, model) in enumerate(shown.items()):
        if model.is_risk:
            blocks.append(figures.reliability(name, model, index))
            note = _UNWEIGHTED_COUNTS if model.is_weighted else ""
            tables.append(grids.risk_groups(f'"{name}" by deciles', model.deciles, note))
            tables.append(
                grids.risk_groups(f'"{name}" by bins of width 10%', model.fixed_bins, note)
            )
    blocks.append(figures.precision_recall(shown))
    if tables:
        blocks.append(Folded("The reliability diagrams as tables", tables))
    return Section("Reliability and precision" if tables else "Precision", blocks)
