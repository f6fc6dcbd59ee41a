"""The tables that are saved as CSV."""

from dataclasses import replace
from typing import Any

import polars as pl

from bedside.commands.fit.result import FitStudy
from bedside.report.performance import frames, subgroups


def tables(study: FitStudy) -> dict[str, pl.DataFrame]:
    found = {"out_of_fold": study.out_of_fold, **_performance(study)}
    rows: dict[str, list[dict[str, Any]]] = {
        "importance": [{"feature": name, **vars(rise)} for name, rise in study.importance.items()],
        "odds_ratios": [frames.flat(term) for term in study.equation.terms]
        if study.equation
        else [],
        "optimism": [{"measure": name, **vars(each)} for name, each in study.optimism.items()],
    }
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


def _performance(study: FitStudy) -> dict[str, pl.DataFrame]:
    if models := study.binary_models:
        curves = {n: replace(m, ranking=study.roc.get(n, m.ranking)) for n, m in models.items()}
        found = frames.frames(curves, study.comparisons)
        roc = found.pop("roc").drop("threshold", "precision")
        return found | ({"roc": roc} if study.roc else {})
    measures = [
        {"model": name, **row}
        for name, model in study.models.items()
        for row in frames.estimates(model)
    ]
    found = {"measures": frames.frame(measures)}
    if model := study.class_models.get(study.main):
        labels = study.outcome.labels
        found["comparisons"] = frames.frame([frames.flat(pair) for pair in study.comparisons])
        found["classes"] = frames.frame(
            [
                {"class": name, **row}
                for name, own in model.classes.items()
                for row in frames.estimates(own)
            ]
        )
        found["confusion"] = frames.frame(
            [
                {"observed": observed, "likeliest": likeliest, "rows": count}
                for observed, counts in zip(labels, model.confusion, strict=True)
                for likeliest, count in zip(labels, counts, strict=True)
            ]
        )
    return found
