"""The report of a defined model."""

import numpy as np

from bedside.commands.define.figure import contributions
from bedside.commands.define.study import DefinitionStudy
from bedside.commands.written_model import equation_blocks
from bedside.errors import counted, in_words, listing
from bedside.fitted.equations import linear_parts
from bedside.outcomes.names import kind_named
from bedside.report.document import Document, Grid, Paragraph, Section
from bedside.report.format import exact, percent, places

_MOST_VALUES_SPELLED = 12


def document(study: DefinitionStudy) -> Document:
    example, kind = study.example, kind_named(study.outcome.kind)
    values = [f"{name} = {value}" for name, value in example.values.items()]
    patient = in_words(values) if len(values) <= _MOST_VALUES_SPELLED else "the values below"
    when = kind.horizon_phrase(study.outcome)
    answers = [
        f"{name.replace('_', ' ', 1).replace('risk ', 'risk of ')}{when} is "
        f"{percent(value, 2) if kind.words.is_risk else exact(value)}"
        for name, value in example.predictions.items()
    ]
    needs = [
        [name, listing(study.levels.get(name, ()), 20) or "a number"] for name in study.columns
    ]
    worked = _worked(study)
    limits = (
        "A paper's table does not say which values are usual, so the model cannot tell a wrong "
        "unit, and gives no prediction for a patient with a missing value."
    )
    return Document(
        title="A published model",
        subtitle=f"{study.inputs[0].name}: {study.scale} of {counted(len(example.terms), 'term')}. "
        f"The outcome is {study.outcome.kind}.",
        lead=[
            f"For a patient with {patient}, the {in_words(answers)}.",
            "Check that against the paper."
            if example.given
            else "These values only show the arithmetic. To check the model against a patient in "
            "the paper, give that patient to --example.",
            "Nothing here shows that the model is right for your patients. Test it with evaluate "
            "--model-file.",
        ],
        headline=worked,
        sections=[
            Section("A worked patient", [contributions(study), worked]),
            Section("The equation", equation_blocks(study.saved)),
            Section(
                "What it needs",
                [Grid("Columns", ["Column", "Holds"], needs, text_columns=2), Paragraph(limits)],
            ),
        ],
    )


def _worked(study: DefinitionStudy) -> Grid:
    parts = linear_parts(study.saved.model.formula)
    assert parts is not None
    line, example = parts.lines[0], study.example
    several = line.intercept.size > 1
    shown = slice(int(several), None)

    values = np.array([*example.terms.values()])[:, None]
    digits = places(np.abs(np.vstack([line.intercept, line.weights * values])).max(), 6, fewest=0)

    def added(amount: float) -> str:
        """A sum is no more exact than its largest term."""
        return exact(round(amount, digits))

    def cells(weights: np.ndarray, value: float) -> list[str]:
        return [x for weight in weights[shown] for x in (exact(weight), added(weight * value))]

    rows = [["(intercept)", exact(1), *cells(line.intercept, 1)]] * bool(line.intercept.any())
    for (term, value), weights in zip(example.terms.items(), line.weights, strict=True):
        rows.append([term, exact(value), *cells(weights, value)])
    rows.append(["Sum", "", *(x for total in example.sums[shown] for x in ("", added(total)))])
    titles = (
        study.outcome.labels[1:] if several else ["Coefficient" if parts.is_whole else "Points"]
    )
    columns = ["Term", "Value", *(x for title in titles for x in (title, "Adds"))]
    return Grid("What each term adds", columns, rows)
