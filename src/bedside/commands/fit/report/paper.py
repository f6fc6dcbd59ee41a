"""What the manuscript of a new model has beyond its page."""

from collections.abc import Iterator

from bedside.commands.fit.report import added, predictors, tripod
from bedside.commands.fit.report.lead import how_judged
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words
from bedside.outcomes import paper_words as words
from bedside.report import naming
from bedside.report.format import percent
from bedside.report.manuscript.arrangement import Paper
from bedside.report.manuscript.participants import Stream, characteristics, flow
from bedside.validation import scheme

_MOST_NAMED = 40


def paper(study: FitStudy) -> Paper:
    account = study.kind.fit_account(study)
    is_external = study.validation.method == scheme.TEST_FILE
    why = "outcome missing" + " or weight 0" * bool(study.weighting)
    before = "Values are as recorded, before any imputation." * bool(study.missing)
    return Paper(
        title=f"Development and {'external' if is_external else 'internal'} validation of a model "
        f"to predict {words.outcome(study.outcome)}",
        methods=" ".join(_methods(study)),
        participants=" ".join([words.included(study, account.participants, why), *_more(study)]),
        flow=flow(*_streams(study, account.participants, why)),
        characteristics=characteristics(
            study.characteristics, len(study.features), bool(study.weighting), before
        ),
        model=" ".join(_model(study)),
        performance=" ".join(filter(None, _performance(study))),
        columns=[study.outcome.column, *study.features],
        checklist=tripod.section(study, account),
    )


def _methods(study: FitStudy) -> Iterator[str]:
    yield words.defined(study.outcome)
    if len(study.features) <= _MOST_NAMED:
        verb = "predictors were" if study.features[1:] else "predictor was"
        yield f"The candidate {verb} {in_words(map(naming.column, study.features))}."
    yield predictors.handling(study)


def _more(study: FitStudy) -> Iterator[str]:
    if incomplete := study.incomplete_rows:
        yield (
            f"At least one predictor was missing in {incomplete:,} "
            f"({percent(incomplete / study.n)}), all of which were kept."
        )
    if study.validation.method == scheme.TEST_FILE:
        yield f"The validation set had {_tested(study)}."
    if (size := study.sample_size) and isinstance(size.needed, int):
        has = study.patients or study.n
        verdict = "met" if has >= size.needed else "fell short of"
        yield f"The sample {verdict} the minimum size of {size.needed:,}."


def _tested(study: FitStudy) -> str:
    events = getattr(study.performance, "events", None)
    having = "" if events is None else f", {events:,} with the event{words.horizon(study.outcome)}"
    return counted(study.performance.n, "record") + having


def _streams(study: FitStudy, participants: str, why: str) -> Iterator[Stream]:
    kept = words.observations(study.n, study.patients)
    ending = [f"{kept} analysed\n{words.sentence(words.outcomes(study, participants))}"]
    if study.validation.method != scheme.TEST_FILE:
        ending.append(f"Model fitted to all, and validated {how_judged(study)}")
        yield Stream("In the data", study.n, study.rows_left_out, why, ending)
        return
    yield Stream("Development set", study.n, study.rows_left_out, why, [*ending, "Model fitted"])
    ending = [f"{_tested(study)}", "Model validated"]
    yield Stream("Validation set", study.performance.n, study.test_rows_left_out, why, ending)


def _model(study: FitStudy) -> Iterator[str]:
    yield f"The final model was {study.descriptions[study.chosen]}."
    if selection := study.selection:
        yield f"It kept {len(selection.kept):,} of the {len(study.features):,} predictors."


def _performance(study: FitStudy) -> Iterator[str]:
    method, when = study.validation.method, words.horizon(study.outcome)
    if found := study.unlabelled:
        how = "stated" if found.prevalence_stated else "estimated"
        yield (
            "Only some positives were confirmed, so performance is that of finding those. "
            f"The share of all records that are positive was {how} to be "
            f"{percent(found.prevalence.value)}."
        )
        return
    how = (
        f"in the validation set of {_tested(study)}"
        if method == scheme.TEST_FILE
        else how_judged(study)
    )
    measures = words.performance(study.performance, when.replace(" by ", " at "))
    yield measures and f"Judged {how}, {measures}."
    if study.main != study.chosen:
        yield "These figures are of the whole procedure, including the choice of model."
    yield added.lead(study)
