"""The methods paragraph, for an author to paste."""

from collections.abc import Iterator

from bedside.commands.fit.report import added, missing_values, points
from bedside.commands.fit.report.lead import how_judged
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words
from bedside.outcomes.kind import Account
from bedside.report import naming, weighting
from bedside.report.document import Bullets, Paragraph, Section
from bedside.report.performance import methods
from bedside.validation import scheme
from bedside.validation.candidates import CHOOSING_FOLDS
from bedside.version import __version__

# Each is listed if the text cites it by these words.
_REFERENCES = {
    **missing_values.REFERENCES,
    "DeLong et al. 1988": methods.DELONG,
    "Holm 1979": methods.HOLM,
    "Riley et al. 2019": "Riley RD, Snell KIE, Ensor J, et al. Minimum sample size for developing "
    "a multivariable prediction model: part II, binary and time-to-event outcomes. Stat Med "
    "2019;38:1276-96.",
    "Harrell et al. 1996": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues "
    "in developing models, evaluating assumptions and adequacy, and measuring and reducing "
    "errors. Stat Med 1996;15:361-87.",
    "Higgins et al. 2009": methods.HIGGINS,
    "Elkan and Noto 2008": "Elkan C, Noto K. Learning classifiers from only positive and "
    "unlabeled data. Proc 14th ACM SIGKDD 2008:213-20.",
    "Lee and Liu 2003": "Lee WS, Liu B. Learning with positive and unlabeled examples using "
    "weighted logistic regression. Proc 20th ICML 2003:448-55.",
    "Cohen et al. 2006": "Cohen AM, Hersh WR, Peterson K, Yen PY. Reducing workload in systematic "
    "review preparation using automated citation classification. J Am Med Inform Assoc "
    "2006;13:206-19.",
}


def section(study: FitStudy, account: Account) -> Section:
    parts = (development(study, account), validation(study), account.methods)
    texts = [" ".join(sentences) for sentences in parts]
    texts[-1] += f" The analysis used bedside {__version__}."
    whole = " ".join(texts)
    references = [reference for words, reference in _REFERENCES.items() if words in whole]
    references += account.references
    return Section(
        "Methods", [*map(Paragraph, texts), Bullets(sorted(set(references)), numbered=True)]
    )


def development(study: FitStudy, account: Account) -> Iterator[str]:
    yield f"We developed a model from {participants(study, account)}."
    if study.rows_left_out:
        weightless = " or whose weight was 0" if study.weighting else ""
        yield f"We excluded {study.rows_left_out:,} whose outcome was missing{weightless}."
    yield from filter(None, (weighting.method(study.weighting), missing_data(study)))
    yield model_building(study)
    if study.sample_size:
        yield study.sample_size.sentence


def participants(study: FitStudy, account: Account) -> str:
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    return (
        f"{study.n:,} observations{patients}{account.participants} and "
        f"{counted(len(study.features), 'candidate predictor')}"
    )


def missing_data(study: FitStudy) -> str:
    if not study.missing:
        return "No predictor had missing values."
    if study.imputation:
        return " ".join(missing_values.methods(study, study.imputation))
    how = (
        "The model took them as unobserved."
        if study.takes_gaps
        else "Numbers were imputed with the training median and categories with their training "
        "shares, "
        + (
            "before the formula's terms were made."
            if study.stated
            else "with an indicator of missingness where there were rows enough."
        )
    )
    return f"Values were missing in {counted(len(study.missing), 'predictor')}. {how}"


def model_building(study: FitStudy) -> str:
    text = f"The model was {study.descriptions[study.chosen]}."
    if len(study.descriptions) > 1:
        others = [each for name, each in study.descriptions.items() if name != study.chosen]
        text += (
            f" It was chosen by {study.kind.words.criterion} in {CHOOSING_FOLDS}-fold "
            f"cross-validation, over {'; '.join(others)}."
        )
    if study.equation and study.equation.knots and study.equation.model == study.chosen:
        knots = (
            f"{naming.term(name)} at {in_words(f'{knot:.4g}' for knot in own)}"
            for name, own in study.equation.knots.items()
        )
        text += f" Restricted cubic splines had knots for {'; for '.join(knots)}."
        text += " Knots at quantiles were placed afresh in each training set." * study.places_knots
    if study.saved.model.columns.texts:
        text += " Free text was turned into TF-IDF weights of its words."
    return text + (" Its settings were tuned by inner cross-validation." * _is_tuned(study))


def _is_tuned(study: FitStudy) -> bool:
    """How one patient's interval is made is no setting of the model."""
    return bool(study.tuning.keys() - {"interval"})


def _steps(study: FitStudy) -> list[str]:
    taken = {
        "imputation": study.missing and not study.takes_gaps,
        "encoding": True,
        "selection": study.selection,
        "tuning": _is_tuned(study),
        "choice of model": len(study.descriptions) > 1,
        "fitting": True,
    }
    return [step for step, is_taken in taken.items() if is_taken]


def validation(study: FitStudy) -> Iterator[str]:
    method = study.validation.method
    cited = " (Harrell et al. 1996)" if method == scheme.BOOTSTRAP else ""
    stratified = (
        ", stratified by outcome" if method in (scheme.CROSS_VALIDATION, scheme.HOLDOUT) else ""
    )
    yield f"The model was validated {how_judged(study)}{cited}{stratified}."
    steps = in_words(_steps(study))
    yield f"Every step that learns from data ({steps}) used the training rows alone."
    if study.patients is not None:
        yield "All of a patient's rows were kept on one side of every split."
    if method != scheme.TEST_FILE:
        yield "The final model was then fitted to all the rows."
    yield from added.method(study)
    yield from points.method(study)
    if study.permutation_test:
        yield (
            "A p-value came from repeating the procedure on "
            f"{study.permutation_test.permutations:,} "
            "permutations of the outcome."
        )
