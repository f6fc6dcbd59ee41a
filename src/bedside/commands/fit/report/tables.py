"""The tables that are saved as CSV."""

from typing import Any

import polars as pl

from bedside.commands.fit.report import points
from bedside.commands.fit.result import FitStudy
from bedside.report.performance import frames, subgroups


def tables(study: FitStudy) -> dict[str, pl.DataFrame]:
    found = {"out_of_fold": study.out_of_fold, **study.kind.fit_account(study).tables}
    rows: dict[str, list[dict[str, Any]]] = {
        "importance": [{"feature": name, **vars(rise)} for name, rise in study.importance.items()],
        "optimism": [{"measure": name, **vars(each)} for name, each in study.optimism.items()],
    }
    if study.equation:
        ratio = study.kind.words.ratio
        rows[f"{ratio}s".replace(" ", "_") if ratio else "equation"] = [
            {"term": term.term}
            | frames.flat_items({"coefficient": term.coefficient, **term.particulars})
            | {"standard_error": term.standard_error, "p": term.p}
            for term in study.equation.terms
        ]
        rows["tests"] = [vars(test) for test in study.equation.tests]
        rows["contrasts"] = [
            {
                "column": each.column,
                "value": str(each.value),
                "reference": str(each.reference),
                "at": ", ".join(f"{name} = {value}" for name, value in each.at.items()),
                **frames.flat_items({"difference": each.difference, **each.particulars}),
                "p": each.p,
            }
            for each in study.equation.contrasts
        ]
    rows |= points.rows(study)
    if study.imputation:
        rows["missing_information"] = list(map(vars, study.imputation.terms))
    if selection := study.selection:
        kept = set(selection.kept)
        rows["selection"] = [
            {"feature": name, "frequency": selection.frequency.get(name, 0.0), "kept": name in kept}
            for name in dict.fromkeys([*selection.frequency, *selection.kept])
        ]
    found |= {name: frames.frame(listed) for name, listed in rows.items() if listed}
    parts = {"sites": study.sites, "subgroups": study.subgroups}
    found |= {name: subgroups.table(groups) for name, groups in parts.items() if groups}
    whole = {"review": study.review, "coefficients": study.coefficients}
    return found | {name: frame for name, frame in whole.items() if frame is not None}
