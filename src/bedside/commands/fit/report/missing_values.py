"""What was missing and how it was imputed: a section, and sentences of the methods."""

from collections.abc import Iterator

from bedside.commands.fit.missing_values import ImputationSummary, ImputedColumn
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, listing
from bedside.preparation.chained_equations import CYCLES, DONORS
from bedside.preparation.imputer import DRAWS
from bedside.report import naming
from bedside.report.document import Block, Folded, Grid, Paragraph, Section
from bedside.report.format import joined, percent, significant, unmarked_if_years
from bedside.validation.scheme import TEST_FILE

REFERENCES = {
    "White et al. 2011": "White IR, Royston P, Wood AM. Multiple imputation using chained "
    "equations: issues and guidance for practice. Stat Med 2011;30:377-99.",
    "Barnard and Rubin 1999": "Barnard J, Rubin DB. Small-sample degrees of freedom with multiple "
    "imputation. Biometrika 1999;86:948-55.",
    "Li et al. 1991": "Li KH, Raghunathan TE, Rubin DB. Large-sample significance levels from "
    "multiply imputed data using moment-based statistics and an F reference distribution. J Am "
    "Stat Assoc 1991;86:1065-73.",
}
_ROWS_SHOWN_OPEN = 20


def lead(study: FitStudy) -> str:
    if (found := study.imputation) is None:
        return ""
    how = "from the file" if found.column else "by chained equations"
    return (
        f"{_incomplete(study, found)} had gaps, which were filled {found.completions} times {how}. "
        "Held-out patients' gaps were filled without their outcomes."
    )


def section(study: FitStudy) -> Section:
    if (found := study.imputation) is None:
        return Section("", [])
    text = (
        f"{_incomplete(study, found)} lack at least one value, and all were kept. The results "
        "assume that values are missing at random: that why one is missing says nothing about it "
        "which the other columns and the outcome do not. The data cannot test this."
    )
    if found.column:
        text += (
            " The file's completions are taken to have seen the outcome, as they must for unbiased "
            "coefficients. So they made the saved model, but had no part in its validation."
        )
    blocks: list[Block] = [Paragraph(text)]
    for grid in filter(None, (_gaps(study, found), _information(study, found))):
        blocks.append(grid if len(grid.rows) <= _ROWS_SHOWN_OPEN else Folded(grid.caption, [grid]))
    use = (
        f"For a new patient with gaps, the saved model averages its {study.kind.words.prediction} "
        f"over {DRAWS} plausible sets of values, given the patient's other columns. For that it "
        "keeps quantiles and a covariance matrix, and needs no outcome."
    )
    return Section("Missing values", [*blocks, Paragraph(use)])


def methods(study: FitStudy, found: ImputationSummary) -> Iterator[str]:
    yield (
        f"Values were missing in {counted(len(found.columns), 'predictor')} and "
        f"{_incomplete(study, found)}, and were assumed to be missing at random."
    )
    weights = ", the sampling weights" if study.weighting else ""
    chained = (
        f"by chained equations ({CYCLES} cycles; predictive mean matching with {DONORS} donors "
        "for numbers, logistic regression for categories) "
        f"from the other predictors{weights} and {study.kind.words.outcome_in_imputation} "
        "(White et al. 2011)"
    )
    if found.column:
        yield f"We used {found.completions} imputations that had been made beforehand."
    else:
        yield f"We imputed them {found.completions} times {chained}."
    if study.patients is not None:
        yield "The chained equations took each of a patient's rows by itself."
    if found.terms:
        yield (
            "Regression coefficients were pooled by Rubin's rules, with small-sample degrees of "
            "freedom (Barnard and Rubin 1999), and tests of several terms by the D1 statistic "
            "(Li et al. 1991). Any check of a regression's assumptions used the first imputation."
        )
    if not (study.equation and study.equation.model == study.chosen and found.terms):
        which = "" if found.fits_averaged == found.completions else "the first "
        count = counted(found.fits_averaged, "imputation")
        yield f"The final model was the mean of those fitted to {which}{count}."
    afresh = f"{found.in_each_fold} times" + (f" {chained}" if found.column else "")
    trained = (
        ""
        if study.validation.method == TEST_FILE
        else f"each training set was imputed afresh {afresh}, and "
    )
    yield (
        f"For validation, {trained}the gaps of the patients who were tested were filled from "
        "their other predictors alone, never their outcome, as they will be in use."
    )


def _incomplete(study: FitStudy, found: ImputationSummary) -> str:
    share = percent(found.incomplete_rows / study.n, 0)
    return f"{found.incomplete_rows:,} of {counted(study.n, 'row')} ({share})"


def _gaps(study: FitStudy, found: ImputationSummary) -> Grid:
    def cell(name: str, column: ImputedColumn, figures: tuple[float, ...]) -> str:
        if column.level is not None:
            return joined(percent(figures[0], 0), " ", listing([naming.level(name, column.level)]))
        low, median, high = map(significant, figures)
        return unmarked_if_years(joined(median, " (", low, " to ", high, ")"), *figures)

    rows = [
        [
            naming.column(name),
            f"{each.missing:,} ({percent(each.missing / study.n)})",
            cell(name, each, each.observed),
            cell(name, each, each.imputed),
        ]
        for name, each in sorted(found.columns.items(), key=lambda item: -item[1].missing)
    ]
    note = (
        "The median and quartiles, or the share of the commonest value. The two may rightly differ "
        "where the patients with gaps differ from the rest."
    )
    return Grid("What was missing", ["Column", "Missing", "Observed", "Imputed"], rows, note)


def _information(study: FitStudy, found: ImputationSummary) -> Grid | None:
    if not found.terms or study.equation is None:
        return None
    intercepts = {term.term for term in study.equation.terms[: study.equation.intercepts]}
    rows = [
        [
            naming.term(term.term),
            percent(term.missing_information, 0),
            f"{term.df:,.0f}",
            percent(term.simulation_error, 0),
        ]
        for term in found.terms
        if term.term not in intercepts
    ]
    return Grid(
        f'What the gaps cost the coefficients of "{study.equation.model}"',
        ["Term", "Missing information", "Degrees of freedom", "Monte Carlo error"],
        rows,
        "The fraction of missing information is the share of a coefficient's variance that is due "
        "to the gaps. The Monte Carlo error is how far another set of completions would move the "
        "coefficient, as a share of its standard error: about 10% or less is enough.",
    )
