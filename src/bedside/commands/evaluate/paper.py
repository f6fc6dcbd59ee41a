"""What the manuscript of an evaluation has beyond its page."""

from collections.abc import Iterator
from typing import Any

from bedside.commands.applied_model import MODEL_FORMAT
from bedside.commands.evaluate import markers, sites
from bedside.errors import listing
from bedside.outcomes import paper_words as words
from bedside.outcomes.findings import EvaluationStudy
from bedside.report import naming
from bedside.report.manuscript.arrangement import Paper
from bedside.report.manuscript.participants import Stream, characteristics, flow

_MOST_DESCRIBED = 6


def paper(study: EvaluationStudy) -> Paper:
    names = naming.quoted(study.models)
    return of_predictions(
        study,
        title=f"Evaluation of predictions of {words.outcome(study.outcome)}",
        methods=f"The predictions were {names}.",
        step=f"Evaluated: {naming.quoted(study.models, 3)}",
        performance=" ".join(_performance(study)),
    )


def of_predictions(study: Any, *, title: str, methods: str, step: str, performance: str) -> Paper:
    """For any study of predictions that were already made. `step` ends the flow."""
    why = "outcome or prediction missing" + ", or weight 0" * bool(study.weighting)
    ending = [words.analysed(study), step]
    table = study.characteristics
    return Paper(
        title=title,
        methods=" ".join([words.defined(study.outcome), methods, *_applied(study)]),
        participants=words.included(study, why),
        flow=flow(Stream("In the data", study.n, study.rows_left_out, why, ending)),
        characteristics=table and characteristics(table, 0, bool(study.weighting)),
        performance=performance,
        columns=[
            study.outcome.column,
            *(row.name for row in (table.characteristics if table else ())),
        ],
    )


def _applied(study: Any) -> Iterator[str]:
    if (origin := study.inputs[-1]).format == MODEL_FORMAT:
        yield (
            f"We obtained the predictions of the existing model, {origin.name}, by applying it "
            "unchanged to each record."
        )


def _performance(study: EvaluationStudy) -> Iterator[str]:
    when = words.at_horizon(study.outcome)
    for name, model in list(study.models.items())[:_MOST_DESCRIBED]:
        if measures := words.performance(model, when):
            yield f"For {listing([naming.column(name)])}, {measures}."
        if benefit := words.benefit(study.outcome, naming.column(name), model):
            yield benefit
    named = naming.of_models(study, study.models)
    yield from filter(None, [*markers.lead(named), *sites.lead(named)])
