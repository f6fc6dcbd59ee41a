"""The report of an evaluation."""

import polars as pl

from bedside.commands.evaluate import benefit, markers, out_of_fold, sites
from bedside.errors import counted
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.names import kind_named
from bedside.report import naming, weighting
from bedside.report.document import (
    Aside,
    Bullets,
    Document,
    Paragraph,
    Section,
    Setting,
    folded,
    supplementary,
)
from bedside.report.format import brief_listing
from bedside.report.performance import frames, subgroups
from bedside.report.performance.methods import HIGGINS
from bedside.studies.risks import left_aside_sentence
from bedside.version import __version__


def document(study: EvaluationStudy) -> Document:
    study = naming.of_models(study, study.models)
    account = kind_named(study.outcome.kind).evaluation_account(study)
    patients = "" if study.patients is None else f" {{}} {counted(study.patients, 'patient')}"
    aside, left_out = study.columns_left_aside, study.rows_left_out
    weightless = ", or a weight of 0" if study.weighting else ""
    folds = out_of_fold.explanation(study.validation) if study.validation else ""
    methods = [
        f"We evaluated {counted(len(study.models), 'model')} on {study.n:,} observations"
        f"{patients.format('from')}{account.participants}.",
        left_out and f"We excluded {left_out:,} with a missing outcome or prediction{weightless}.",
        weighting.method(study.weighting),
        folds,
        *account.methods,
        *markers.methods(study),
        benefit.method(study),
        sites.method(study),
        f"The analysis used bedside {__version__}.",
    ]
    references = [*account.references, *[HIGGINS] * bool(study.sites)]
    text = Paragraph(" ".join(str(sentence) for sentence in methods if sentence))
    lead = [Setting(folds), *account.lead, *markers.lead(study), *sites.lead(study)]
    lead.append(Aside(left_aside_sentence(aside, "--predictions")))
    return Document(
        title=account.title,
        subtitle=f"{counted(study.n, 'row')}{patients.format('of')} from {study.inputs[0].name}"
        f"{account.outcome}. {weighting.phrase(study.weighting)}"
        f"{'Model' if len(study.models) == 1 else 'Models'}: {brief_listing(study.models)}.",
        lead=list(filter(None, lead)),
        sections=[
            *account.sections,
            markers.section(study),
            *folded(benefit.section(study)),
            sites.section(study),
            *supplementary(account.detail),
            Section("Methods", [text, Bullets(sorted(references), numbered=True)]),
        ],
        headline=account.headline,
        leading=["calibration"],
    )


def tables(study: EvaluationStudy) -> dict[str, pl.DataFrame]:
    found = dict(kind_named(study.outcome.kind).evaluation_account(study).tables)
    listed = {
        "net_benefit_differences": study.net_benefit_differences,
        "operating_points": study.operating_points,
    }
    found |= {
        name: frames.frame([*map(frames.flat, rows)]) for name, rows in listed.items() if rows
    }
    found |= sites.tables(study)
    return found | ({"subgroups": subgroups.table(study.subgroups)} if study.subgroups else {})
