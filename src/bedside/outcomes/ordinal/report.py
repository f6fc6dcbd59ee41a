"""The account of how well the risks of ordered levels did."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bedside.errors import listing, printable
from bedside.metrics.estimate import Z95, holm, two_sided_p
from bedside.outcomes import held_out_report
from bedside.outcomes.findings import ValidatedStudy
from bedside.outcomes.measured.report import OwnAccount
from bedside.outcomes.ordinal import assumption
from bedside.outcomes.ordinal.measures import GradePerformance
from bedside.outcomes.ordinal.reading import MOST_LEVELS
from bedside.report import naming
from bedside.report.document import Block, Folded, Grid, Section
from bedside.report.equations import in_full
from bedside.report.format import interval
from bedside.report.performance import figures, frames, grids

Models = Mapping[str, GradePerformance]
_MEASURED = (
    "Discrimination was measured by the c-index: among pairs at different levels, the share in "
    "which the higher had the higher expected level. Overall accuracy was measured by the ranked "
    "probability score (RPS), the mean of the Brier scores at the cuts between levels. At each "
    "cut, the risk of that level or above was judged as that of an event."
)
_TESTED = "Proportional odds were checked by Brant's test (Brant 1990), on all the features."
_NOTE = (
    "The c-index is the chance that, of two patients at different levels, the higher is expected "
    "to be higher: 0.5 by chance, and 1 at best. The ranked probability score (RPS) is 0 at best, "
    "and counts a near miss as less than a far one. In the last column each level is one step."
)
_CURVES_SHOWN_OPEN = 6


def own_account(study: Any, models: Models) -> OwnAccount:
    column, labels = naming.quoted([study.outcome.column]), study.outcome.labels
    is_fit = isinstance(study, ValidatedStudy)
    is_tested = is_fit and study.proportional_odds is not None
    return OwnAccount(
        noun="risks of ordered levels",
        title="Ordinal risk model",
        outcome=f". The outcome is {column}, from lowest to highest {listing(labels, MOST_LEVELS)}",
        participants=held_out_report.class_counts(study),
        verdicts={name: " ".join(_verdict(model)) for name, model in models.items()},
        lead=[assumption.verdict(study.proportional_odds)] if is_fit else [],
        figures=_curves(models, study.outcome.column),
        note=_NOTE,
        sections=[
            Section("Calibration at each cut", _cuts(models, study.outcome.column)),
            *(
                [assumption.section(study.proportional_odds, study.outcome.column)]
                if is_fit
                else []
            ),
        ],
        methods=[_MEASURED, *[_TESTED] * is_tested],
        references=[assumption.BRANT] * is_tested,
        checklist={
            "8a": f"{column}, as {len(labels)} ordered levels.",
            "13": "No level was resampled.",
            "15": "The risk of each level.",
        },
        tables=_tables(study.models),
    )


def equation_ending(study: Any) -> list[str]:
    cuts = zip(study.outcome.labels[1:], study.equation.terms, strict=False)
    return [
        f"risk of {printable(label)} or above = "
        f"1 / (1 + exp(-(log-odds {'+-'[value < 0]} {in_full(abs(value))})))"
        for label, term in cuts
        for value in [float(term.coefficient.value)]
    ]


def spreadsheet_ending(study: Any, cell: str) -> dict[str, str]:
    cuts = zip(study.outcome.labels[1:], study.equation.terms, strict=False)
    return {
        f"risk of {label} or above": f"=1/(1+EXP(-({in_full(term.coefficient.value)}+{cell})))"
        for label, term in cuts
    }


def the_cuts(labels: Sequence[str]) -> str:
    return f"the {'cuts' if labels[1:] else 'cut'} at {listing(labels, MOST_LEVELS)}"


def _verdict(model: GradePerformance) -> Iterator[str]:
    score = f"ranked probability score (RPS) is {interval(model.rps)}"
    if math.isnan(model.c.value):
        yield f"Its {score}."
    else:
        chance = ", which chance could explain" if model.c.low <= 0.5 <= model.c.high else ""
        yield f"Its c-index is {interval(model.c)}{chance}, and its {score}."
    if faulty := _miscalibrated(model):
        yield f"Its risks are miscalibrated at {the_cuts(faulty)}."
    elif model.cuts:
        yield "No cut shows a clear fault in the level or the slope of its risks."


def _miscalibrated(model: GradePerformance) -> list[str]:
    """By calibration-in-the-large or slope, with Holm's adjustment for the many looks."""
    p = [
        two_sided_p((each.value - ideal) * 2 * Z95 / (each.high - each.low or math.nan))
        for cut in model.cuts.values()
        for each, ideal in ((cut.calibration_in_the_large, 0), (cut.slope, 1))
    ]
    clear = holm(np.array(p)) < 0.05
    return [
        label
        for label, is_clear in zip(model.cuts, clear[::2] | clear[1::2], strict=True)
        if is_clear
    ]


def _cuts(models: Models, outcome: str) -> list[Block]:
    if not (labels := list(next(iter(models.values())).cuts)):
        return []
    rows = [
        [
            "" if index else f"≥ {naming.level(outcome, label)}",
            name,
            "" if index else f"{cut.events:,} / {cut.n:,}",
            interval(cut.auc),
            interval(cut.calibration_in_the_large, 2),
            interval(cut.slope, 2),
            grids.small(cut.ici),
        ]
        for label in labels
        for index, (name, model) in enumerate(models.items())
        for cut in [model.cuts[label]]
    ]
    columns = ["Cut", "Model", "Events / rows", "AUC", "In-the-large", "Slope", "ICI"]
    note = (
        "At each cut the event is that level or a higher one. Calibration-in-the-large should be "
        "0 and the slope 1. The ICI is the mean gap between the curve and the diagonal."
    )
    return [Grid("Each cut (95% CI)", columns, rows, note, text_columns=2)]


def _curves(models: Models, outcome: str) -> list[Block]:
    curves: list[Block] = []
    for number, label in enumerate(next(iter(models.values())).cuts, 1):
        own = {name: model.cuts[label] for name, model in models.items()}
        figure = figures.calibration(own)
        caption = figure.caption if number == 1 else "Calibration."
        level = listing([naming.level(outcome, label)])
        caption = caption.replace("Calibration.", f"Calibration of {level} or above.")
        curves.append(replace(figure, name=f"calibration_{number}", caption=caption))
    return curves if len(curves) <= _CURVES_SHOWN_OPEN else [Folded("Each cut's curve", curves)]


def _tables(models: Models) -> dict[str, pl.DataFrame]:
    rows = [
        {"model": name, "at_least": label, **row}
        for name, model in models.items()
        for label, cut in model.cuts.items()
        for row in frames.estimates(cut)
    ]
    return {"cuts": frames.frame(rows)} if rows else {}
