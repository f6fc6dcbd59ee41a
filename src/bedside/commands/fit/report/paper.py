"""What the manuscript of a new model has beyond its page."""

import math
from collections.abc import Iterator

from bedside.commands.fit.equation import ModelEquation
from bedside.commands.fit.report import contrasts, predictors, tripod
from bedside.commands.fit.report.lead import how_judged
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words
from bedside.outcomes import paper_words as words
from bedside.report import naming
from bedside.report.format import percent, significant
from bedside.report.manuscript.arrangement import Paper
from bedside.report.manuscript.participants import Stream, characteristics, flow
from bedside.validation import scheme

_MOST_NAMED, _MOST_QUOTED = 40, 3


def paper(study: FitStudy) -> Paper:
    account = study.kind.fit_account(study)
    is_external = study.validation.method == scheme.TEST_FILE
    why = "outcome missing" + " or weight 0" * bool(study.weighting)
    before = "Values are as recorded, before any imputation." * bool(study.missing)
    return Paper(
        title=f"Development and {'external' if is_external else 'internal'} validation of a model "
        f"to predict {words.outcome(study.outcome)}",
        methods=" ".join(_methods(study)),
        participants=" ".join([words.included(study, why), *_more(study)]),
        flow=flow(*_streams(study, why)),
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
        yield f"The sample {verdict} the minimum size for a regression model, {size.needed:,}."


def _tested(study: FitStudy) -> str:
    events = getattr(study.performance, "events", None)
    having = "" if events is None else f", {events:,} with the event{words.horizon(study.outcome)}"
    return counted(study.performance.n, "record") + having


def _streams(study: FitStudy, why: str) -> Iterator[Stream]:
    ending = [words.analysed(study)]
    if study.validation.method != scheme.TEST_FILE:
        ending.append(f"Model fitted to all, and validated {how_judged(study)}")
        yield Stream("In the data", study.n, study.rows_left_out, why, ending)
        return
    yield Stream("Development set", study.n, study.rows_left_out, why, [*ending, "Model fitted"])
    ending = [_tested(study), "Model validated"]
    yield Stream("Validation set", study.performance.n, study.test_rows_left_out, why, ending)


def _model(study: FitStudy) -> Iterator[str]:
    yield f"The final model was {study.descriptions[study.chosen]}."
    if selection := study.selection:
        yield f"It kept {len(selection.kept):,} of the {len(study.features):,} predictors."
    if (equation := study.equation) and equation.model == study.chosen:
        if equation.intercepts == 1 and not study.unlabelled:
            yield f"Its intercept was {significant(equation.terms[0].coefficient.value, 4)}."
        yield from _largest(equation, study.kind.equation_ratio(study))


def _largest(equation: ModelEquation, ratio: str | None) -> Iterator[str]:
    """Of the predictors whose effect is the same whatever the others are."""
    plain = [c for c in equation.contrasts if not c.at and math.isfinite(c.difference.value)]
    ranked = sorted(plain, key=lambda each: -abs(each.difference.value))[:_MOST_QUOTED]
    parts = [
        f"{contrasts.size(each)} for {naming.column(each.column)}, {contrasts.comparison(each)}"
        for each in ranked
    ]
    if len(parts) > 1:
        opening = "Apart from interactions, the" if any(c.at for c in equation.contrasts) else "The"
        spread = ", with 95% intervals," * bool(equation.intervals)
        yield (
            f"{opening} strongest adjusted {ratio or 'difference'}s{spread} "
            f"were {'; '.join(parts[:-1])}; and {parts[-1]}."
        )


def _performance(study: FitStudy) -> Iterator[str]:
    method, when = study.validation.method, words.at_horizon(study.outcome)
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
    # Pooling the folds of leave-one-out biases the slope, as the warnings say.
    biased = ["slope"] * (method == scheme.LEAVE_ONE_OUT)
    measures = words.performance(study.performance, when, but=biased)
    yield measures and f"Judged {how}, {measures}."
    if study.main != study.chosen:
        yield "These figures are of the whole procedure, including the choice of model."
    for name in list(study.models)[:-1]:
        if name != study.main and (first := words.performance(study.models[name], most=1)):
            yield f'For "{name}", {first}.'
    yield words.benefit(study.outcome, study.main, study.performance)
