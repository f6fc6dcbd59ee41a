"""What the report of a recalibration gains when it updates a saved model."""

from collections.abc import Iterator

import polars as pl

from bedside.commands.calibrate.study import CalibrationStudy
from bedside.commands.calibrate.updating import steps
from bedside.outcomes.names import kind_named
from bedside.report import naming
from bedside.report.document import Block, Code, Grid, Paragraph, Section
from bedside.report.format import decimal, in_own_unit, interval, p_value, significant

VERGOUWE = (
    "Vergouwe Y, Nieboer D, Oostenbrink R, et al. A closed testing procedure to select an "
    "appropriate method for updating prediction models. Stat Med 2017;36:4529-39."
)
_CENTRING = (
    "The intercept is no estimate: it only centres the terms. Keep it with the baseline survival "
    "given here."
)
_STEPS = {
    steps.ORIGINAL: "the original model",
    steps.INTERCEPT: "a new {}",
    steps.RECALIBRATION: "a new {} and slope",
    steps.REFIT: "a refit of every coefficient",
}


def lead(study: CalibrationStudy) -> Iterator[str]:
    update = study.particulars["update"]
    if "closed_test" in study.particulars:
        kept = ", which is saved unchanged" if update.chosen == steps.ORIGINAL else ""
        yield f"The closed test chose {_step(study, update.chosen)}{kept}."
    if update.intercept and not update.slope:
        yield f"The intercept changes by {in_own_unit(update.intercept)}."
    elif update.slope:
        shift = f", and {in_own_unit(update.intercept)} is added" if update.intercept else ""
        yield f"The old {_scale(study)} is multiplied by {interval(update.slope, 2)}{shift}."
    if study.particulars["equation"] is None:
        times = ", and keeps other horizons" if _is_timed(study) else ""
        yield (
            "This update is a curve from old risks to new. For one that has an equation"
            f"{times}, use --method closed-test, intercept, logistic or refit."
        )


def section(study: CalibrationStudy) -> Section:
    blocks: list[Block] = []
    if test := study.particulars.get("closed_test"):
        rows = [
            [
                _step(study, row.refit_against),
                decimal(row.statistic, 2),
                str(row.df),
                p_value(row.p),
            ]
            for row in test.tests
        ]
        note = "The first with p of 0.05 or more is chosen. If there is none, the refit is."
        blocks.append(Grid("The closed test", ["The refit, against", "χ²", "df", "p"], rows, note))
    if equation := study.particulars["equation"]:
        blocks.append(Code(equation.text))
        if equation.terms and study.particulars["update"].chosen != steps.ORIGINAL:
            rows = [
                [
                    naming.term(each.term),
                    significant(each.original, 4),
                    interval(each.coefficient, 4, significant),
                ]
                for each in equation.terms
            ]
            has_intervals = any(
                each.coefficient.low < each.coefficient.high for each in equation.terms
            )
            is_centred = _is_timed(study) and equation.terms[0].term == "(intercept)"
            blocks.append(
                Grid(
                    "Coefficients",
                    ["Term", "Original", "Updated (95% CI)" if has_intervals else "Updated"],
                    rows,
                    _CENTRING if is_centred else "",
                )
            )
    if _is_timed(study) and "only_times" not in study.saved.about:
        blocks.append(
            Paragraph(
                "The saved model also gives risks by other times, at which it was not judged."
            )
        )
    return Section("The updated model", blocks)


def methods(study: CalibrationStudy) -> str:
    sentences = []
    is_tested = "closed_test" in study.particulars
    if is_tested:
        sentences.append(
            "The closed test (Vergouwe et al. 2017) compares a refit with each lesser update by "
            "likelihood ratios at the 5% level, and was repeated in every fold."
        )
    equation = study.particulars["equation"]
    if _is_timed(study) and equation and equation.terms:
        sentences.append(
            "Coefficients were estimated from follow-up to the horizon, and the baseline hazard "
            "from all follow-up, by Cox regression or, where competing events have no model of "
            "their own, Fine and Gray's."
        )
        if is_tested:
            sentences.append(
                "The test of the original model adds Wald's statistic for its cumulative baseline "
                "hazard at the horizon."
            )
    return " ".join(sentences)


def tables(study: CalibrationStudy) -> dict[str, pl.DataFrame]:
    equation = study.particulars["equation"]
    rows = [
        {
            "term": each.term,
            "coefficient": each.coefficient.value,
            "low": each.coefficient.low,
            "high": each.coefficient.high,
            "original": each.original,
        }
        for each in (equation.terms if equation else ())
    ]
    return {"coefficients": pl.DataFrame(rows).fill_nan(None)} if rows else {}


def _is_timed(study: CalibrationStudy) -> bool:
    return "follow_up" in study.saved.about


def _scale(study: CalibrationStudy) -> str:
    return kind_named(study.outcome.kind).saved_scale(study.saved)


def _step(study: CalibrationStudy, name: str) -> str:
    return _STEPS[name].format("baseline risk" if _is_timed(study) else "intercept")
