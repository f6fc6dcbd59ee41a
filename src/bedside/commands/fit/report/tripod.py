"""The items of the TRIPOD+AI checklist that the data can answer."""

import re
from collections.abc import Iterator

from bedside.commands.fit.report import methods, predictors
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words, listing
from bedside.outcomes.kind import Account
from bedside.report import naming, weighting
from bedside.report.document import Document, Folded, Grid, Paragraph, Section
from bedside.report.format import percent
from bedside.studies.risks import left_aside

_MOST_NAMED = 40


def section(study: FitStudy, account: Account) -> Section:
    text = (
        "TRIPOD+AI (Collins GS, Moons KGM, Dhiman P, et al. BMJ 2024;385:e078378) lists what a "
        "paper on a prediction model should report. The data answer the items below. Only the "
        "authors can supply the rest: the setting, dates and eligibility, how and when the outcome "
        "and predictors were measured, the intended use, ethics, funding and patient involvement."
    )
    grid = Grid("TRIPOD+AI", ["Item", "Answer"], list(_items(study, account)), text_columns=2)
    return Section(
        "Reporting checklist", [Paragraph(text), Folded("The answers", [grid])], folded=True
    )


def _items(study: FitStudy, account: Account) -> Iterator[tuple[str, str]]:
    aside, own_answers = study.columns_left_aside, account.checklist
    yield (
        "7. Data preparation",
        "Columns were checked for leaks, identifiers, duplicate rows and collinearity. "
        + (f"Left aside: {left_aside(aside)}." if aside else "None was left aside."),
    )
    yield "8a. Outcome", own_answers.get("8a", study.kind.outcome_sentence(study.outcome))
    yield "9a. Predictors", f"{naming.quoted(study.features, _MOST_NAMED)}."
    if study.sample_size:
        yield "10. Sample size", study.sample_size.sentence
    gaps = sorted(study.missing.items(), key=lambda item: -item[1])[:_MOST_NAMED]
    shares = in_words(f"{naming.quoted([name])} {percent(count / study.n)}" for name, count in gaps)
    yield "11. Missing data", methods.missing_data(study) + (f" Missing: {shares}." if gaps else "")
    yield "12a. Use of the data", " ".join(methods.validation(study))
    yield "12b. Form of the predictors", predictors.handling(study)
    yield "12c. Model building", methods.model_building(study)
    yield (
        "12d, 23b. Heterogeneity",
        "See Sites." if study.sites else "Not examined. If there are several sites, pass --site.",
    )
    yield "12e. Measures and plots", _measures(study, account)
    yield (
        "13. Class imbalance",
        own_answers.get(
            "13",
            "The classes were weighted equally, and the scores then calibrated."
            if study.chosen.startswith("svm")
            else weighting.method(study.weighting)
            or "No resampling or reweighting of the classes was used.",
        ),
    )
    yield "14. Fairness", "See Subgroups." if study.subgroups else "Not examined. Pass --by."
    yield "15. Output", own_answers["15"]
    yield (
        "20a, 21. Participants",
        f"{methods.participants(study, account)}; {study.rows_left_out:,} more had no outcome.",
    )
    yield "20b. Characteristics", _characteristics(study)
    own = study.equation is not None and study.equation.model == study.chosen
    yield "22. Full model", "model.bedside" + (", and the equation above." if own else ".")
    if "23a" in own_answers:
        yield "23a. Performance", own_answers["23a"]
    yield (
        "27a. Poor or missing input",
        "In use, gaps are handled as in training. New categories and values outside the training "
        "range are flagged.",
    )


def _measures(study: FitStudy, account: Account) -> str:
    figures = Document("", "", [], account.sections).figures()
    plots = dict.fromkeys(re.split(r"[.,] ", figure.caption)[0].rstrip(".") for figure in figures)
    others = [name for name in study.models if name != study.main]
    purpose = (
        "how many confirmed positives the model finds, since no row is known to be negative"
        if study.unlabelled
        else "how well the model tells patients apart, whether its predictions match what "
        "happened, and how accurate they are overall"
    )
    compared = f" It was compared with {listing(others)} on the same rows." * bool(others)
    drawn = f"The plots are: {'; '.join(plots)}."
    return f"The measures under Performance say {purpose}. {drawn}{compared}"


def _characteristics(study: FitStudy) -> str:
    table = study.characteristics
    if not table.characteristics:
        return "The predictors are free text, so only the authors can describe the participants."
    groups = "by outcome" if table.by else "in the development and validation sets"
    return (
        f"Table 1 of report.docx describes {counted(len(table.characteristics), 'predictor')}, "
        f"overall{f' and {groups}' * bool(table.groups)}, with the number missing. "
        f"{study.incomplete_rows:,} of {counted(study.n, 'row')} had a gap."
    )
