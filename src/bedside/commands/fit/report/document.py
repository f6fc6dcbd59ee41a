"""The sections of the report, for each kind of outcome."""

from dataclasses import replace

from bedside.commands.fit.report import (
    classes,
    lead,
    methods,
    model_summary,
    ranking,
    tripod,
    validation,
)
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, listing
from bedside.report.document import Document, Section
from bedside.report.format import percent
from bedside.report.performance import grids


def document(study: FitStudy) -> Document:
    detail: list[Section] = []
    if study.unlabelled:
        title, headline = "Finding unconfirmed positives", ranking.headline(study)
        performance = ranking.unlabelled_sections(study)
    elif study.outcome.kind == "multiclass":
        title, headline = "Risk model", classes.headline(study)
        performance = classes.sections(study)
    else:
        title, headline = "Risk model", grids.headline(study.binary_models)
        performance, detail = validation.sections(study)
    return Document(
        title=title,
        subtitle=_subtitle(study),
        lead=list(filter(None, lead.sentences(study))),
        sections=[
            *performance,
            validation.permutations(study),
            *model_summary.sections(study),
            *detail,
            methods.section(study),
            tripod.section(study),
        ],
        headline=replace(headline, caption="Held-out performance"),
    )


def _subtitle(study: FitStudy) -> str:
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    column = listing([study.outcome.column])
    if study.events is None:
        outcome = f". The outcome is {column}, with {len(study.class_counts)} classes"
    else:
        noun = "confirmed positive" if study.unlabelled else "event"
        outcome = (
            f", {counted(study.events, noun)} ({percent(study.events / study.n)}). "
            f"The {noun} is {listing([study.outcome.event])} in column {column}"
        )
    return (
        f"{study.inputs[0].name}: {counted(study.n, 'row')}{patients}{outcome}. "
        f"{counted(len(study.features), 'feature')}: {listing(study.features)}."
    )
