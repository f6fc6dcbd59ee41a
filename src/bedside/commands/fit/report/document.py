"""The sections of the report, in order."""

from dataclasses import replace

from bedside.commands.fit.report import (
    added,
    lead,
    methods,
    missing_values,
    model_summary,
    permutations,
    tripod,
)
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted
from bedside.report import weighting
from bedside.report.document import Document, supplementary
from bedside.report.format import brief_listing


def document(study: FitStudy) -> Document:
    account = study.kind.fit_account(study)
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    return Document(
        title=account.title,
        subtitle=f"{study.inputs[0].name}: {counted(study.n, 'row')}{patients}{account.outcome}. "
        f"{weighting.phrase(study.weighting)}"
        f"{counted(len(study.features), 'feature')}: {brief_listing(study.features)}.",
        lead=list(filter(None, lead.sentences(study, account))),
        sections=[
            *account.sections,
            added.section(study),
            permutations.section(study),
            missing_values.section(study),
            *model_summary.sections(study),
            *supplementary(account.detail),
            methods.section(study, account),
            tripod.section(study, account),
        ],
        headline=replace(account.headline, caption="Held-out performance"),
        leading=["calibration"],
    )
