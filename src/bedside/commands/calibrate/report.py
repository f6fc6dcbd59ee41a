"""The report of a recalibration."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from bedside.commands.calibrate.study import CalibrationStudy
from bedside.commands.calibrate.updating import report as updating
from bedside.commands.fit.report.lead import folds_phrase
from bedside.errors import counted, listing
from bedside.outcomes.measured.repair import repair_of
from bedside.outcomes.names import kind_named
from bedside.outcomes.repair import AFTER, BEFORE, RepairAccount
from bedside.report import naming, weighting
from bedside.report.document import (
    Aside,
    Bullets,
    Document,
    Figure,
    Paragraph,
    Section,
    Setting,
    prefaced,
)
from bedside.report.drawing import GUIDE, as_percent
from bedside.report.format import interval
from bedside.report.performance import grids
from bedside.version import __version__

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas


def document(study: CalibrationStudy) -> Document:
    account = _account(study)
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    return Document(
        title=account.title,
        subtitle=(
            f"{study.inputs[0].name}: {counted(study.n, 'row')}{patients}{account.outcome}. "
            f"{weighting.phrase(study.weighting)}"
        ).strip(),
        lead=list(_lead(study, account)),
        sections=[
            *([updating.section(study)] if _is_update(study) else []),
            Section("Figures", [*account.figures[:1], *_map(study), *account.figures[1:]]),
            *account.sections,
            _methods(study, account),
        ],
        headline=account.headline,
    )


def tables(study: CalibrationStudy) -> dict[str, pl.DataFrame]:
    own = updating.tables(study) if study.curve is None else {"map": study.curve}
    return _account(study).tables | own | {"out_of_fold": study.out_of_fold}


def _account(study: CalibrationStudy) -> RepairAccount:
    return repair_of(kind_named(study.outcome.kind)).account(study)


def _is_update(study: CalibrationStudy) -> bool:
    return "update" in study.particulars


def _lead(study: CalibrationStudy, account: RepairAccount) -> Iterator[str]:
    yield from map(Setting, account.opening)
    if _is_update(study):
        yield Setting(
            f"{study.inputs[-1].name} was updated by {study.description}, and the update was "
            f"judged by {folds_phrase(study.validation)}."
        )
        yield from map(Aside if account.verdicts else str, updating.lead(study))
    else:
        yield Setting(
            f"{listing([naming.column(study.predictions)])} was repaired by {study.description}, "
            f"and the repair was judged by {folds_phrase(study.validation)}."
        )
    if not account.verdicts:
        yield from account.closing
        return
    yield prefaced("Before:", account.verdicts[BEFORE])
    yield prefaced("After:", account.verdicts[AFTER])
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
    # A falling curve reverses the ranking.
    if study.method in ("refit", "closed-test") or study.before.auc.value < 0.5:
        before, after = interval(study.before.auc), interval(study.after.auc)
        yield f"The AUC is {before} before, and {after} after."
    else:
        yield f"No repair can improve the ranking, whose AUC is {interval(study.before.auc)}."


def _map(study: CalibrationStudy) -> list[Figure]:
    if (curve := study.curve) is None:
        return []

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        scores, risks = curve.to_numpy().T
        axes.plot(scores, risks, clip_on=False)
        axes.set(
            xlabel=naming.in_figure(study.predictions, 40), ylabel="Repaired risk", ylim=(0, None)
        )
        as_percent(axes.yaxis)
        if study.before.is_risk:
            top = min(1, 1.05 * max(scores.max(), risks.max()))
            axes.plot([0, 1], [0, 1], **GUIDE)
            axes.set(xlim=(0, top), ylim=(0, top))
            as_percent(axes.xaxis)

    caption = "The saved repair, fitted to all the rows. It is also in map.csv, as a table."
    return [Figure("map", caption, draw)]


def _methods(study: CalibrationStudy, account: RepairAccount) -> Section:
    grouped = "" if study.patients is None else ", with each patient's rows kept together"
    sentences = [
        f"We recalibrated the predictions for {study.n:,} observations{account.participants} by "
        f"{study.description}. The recalibration was assessed by stratified "
        f"{folds_phrase(study.validation)}{grouped}, so that no row was judged by a map fitted to "
        "it.",
        weighting.method(study.weighting),
        updating.methods(study) if _is_update(study) else "",
        account.methods,
        f"The analysis used bedside {__version__}.",
    ]
    cited = [updating.VERGOUWE] * ("closed_test" in study.particulars)
    text = Paragraph(" ".join(filter(None, sentences)))
    return Section("Methods", [text, Bullets(sorted([*account.references, *cited]), numbered=True)])
