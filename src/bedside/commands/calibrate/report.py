"""The report of a recalibration."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from bedside.commands.calibrate.study import AFTER, BEFORE, CalibrationStudy
from bedside.commands.fit.report.lead import folds_phrase
from bedside.errors import counted, listing
from bedside.metrics.performance import Performance
from bedside.report import weighting
from bedside.report.document import Bullets, Document, Figure, Paragraph, Section
from bedside.report.drawing import GUIDE, as_percent, label
from bedside.report.format import interval, percent
from bedside.report.performance import figures, frames, grids, methods, sections
from bedside.report.performance.sentences import calibration_verdict
from bedside.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def document(study: CalibrationStudy) -> Document:
    models = _models(study)
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    pictures = [figures.calibration(models), _map(study), figures.decision(models)]
    at_thresholds = {name: model for name, model in models.items() if model.is_risk}
    return Document(
        title="Recalibration",
        subtitle=(
            f"{study.inputs[0].name}: {counted(study.n, 'row')}{patients}, "
            f"{counted(study.events, 'event')} ({percent(study.events / study.n)}). The event is "
            f"{listing([study.outcome.event])} in column {listing([study.outcome.column])}. "
            f"{weighting.phrase(study.weighting)}"
        ).strip(),
        lead=list(_lead(study)),
        sections=[
            Section("Figures", [*pictures, figures.by_outcome(models)]),
            sections.measures(models, ()),
            sections.thresholds(at_thresholds),
            _methods(study),
        ],
        headline=grids.headline(models),
    )


def tables(study: CalibrationStudy) -> dict[str, pl.DataFrame]:
    found = frames.frames(_models(study), ())
    del found["roc"]
    return found | {"map": study.curve, "out_of_fold": study.out_of_fold}


def _models(study: CalibrationStudy) -> dict[str, Performance]:
    return {BEFORE: study.before, AFTER: study.after}


def _lead(study: CalibrationStudy) -> Iterator[str]:
    yield (
        f"{listing([study.predictions])} was repaired by {study.description}, and the repair was "
        f"judged by {folds_phrase(study.validation)}."
    )
    yield f"Before: {calibration_verdict(study.before)}"
    yield f"After: {calibration_verdict(study.after)}"
    if study.before.is_risk:
        finite = math.isfinite(study.log_loss_change.value)
        name, change = (
            ("log loss", study.log_loss_change) if finite else ("Brier score", study.brier_change)
        )
        verdict = (
            "The repair helps"
            if change.high < 0
            else "The repair does harm"
            if change.low > 0
            else "These data do not show that the repair helps"
        )
        yield f"{verdict}: the {name} changes by {grids.small(change)}."
    yield f"No repair can improve the ranking, whose AUC is {interval(study.before.auc)}."


def _map(study: CalibrationStudy) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        scores, risks = study.curve.to_numpy().T
        axes.plot(scores, risks, clip_on=False)
        axes.set(xlabel=label(study.predictions, 40), ylabel="Repaired risk", ylim=(0, None))
        as_percent(axes.yaxis)
        if study.before.is_risk:
            top = min(1, 1.05 * max(scores.max(), risks.max()))
            axes.plot([0, 1], [0, 1], **GUIDE)
            axes.set(xlim=(0, top), ylim=(0, top))
            as_percent(axes.xaxis)

    caption = "The saved repair, fitted to all the rows. It is also in map.csv, as a table."
    return Figure("map", caption, draw)


def _methods(study: CalibrationStudy) -> Section:
    grouped = "" if study.patients is None else ", with each patient's rows kept together"
    measures = methods.MEASURES
    if study.weighting:
        intervals = methods.weighted_intervals(study.patients is not None)
        measures = f"{weighting.method(study.weighting)} {methods.WEIGHTED_MEASURES} {intervals}"
    text = (
        f"We recalibrated the predictions for {study.n:,} observations "
        f"({study.events:,} events) by "
        f"{study.description}. The recalibration was assessed by stratified "
        f"{folds_phrase(study.validation)}{grouped}, so that no row was judged by a map fitted to "
        "it. Measures were computed within each repeat and averaged. The AUC after "
        "recalibration is "
        "the original AUC (DeLong et al. 1988) plus the mean change within folds. "
        f"{measures} The analysis used bedside {__version__}."
    )
    references = sorted([*methods.MEASURE_REFERENCES, methods.DELONG])
    return Section("Methods", [Paragraph(text), Bullets(references, numbered=True)])
