"""The report of a model's use: the risks that it gave, and where it was out of its depth."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.predict.study import RISK_EDGES, PredictionStudy
from bedside.errors import counted, in_words, listing
from bedside.metrics.estimate import Estimate
from bedside.outcomes.names import kind_named
from bedside.report.document import WIDE, Document, Figure, Grid, Paragraph, Section
from bedside.report.drawing import as_amounts, as_percent, label, series_style
from bedside.report.format import interval, percent, significant

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_BARS = 25
_MOST_COLUMNS_LISTED = 50
_UNTESTED = (
    "These rows have no values of {}, so nothing here shows that the {}s are right for them. Once "
    "the outcomes are known, check with bedside evaluate."
)
_TESTABLE = (
    "These rows also have the outcome, {}. To learn whether the {}s are right for them, give the "
    "file and the model to bedside evaluate."
)


def document(study: PredictionStudy) -> Document:
    column, event = listing([study.outcome.column]), study.outcome.event
    of = f"each class of {column}" if event is None else f"{listing([event])} in {column}"
    of += (when := kind_named(study.outcome.kind).horizon_phrase(study.outcome))
    has_risks = any(counts.any() for counts in study.histograms.values())
    noun, title = kind_named(study.outcome.kind).words.prediction, "Predicted risks"
    figures = [_histogram(study)] if has_risks else []
    if study.amounts.size:
        of, title, figures = column, "Predicted amounts", [_amounts(study)]
    known = study.outcome_column
    testable = [_TESTABLE.format(listing([known]), noun)] if known else []
    untested = [] if known else [_UNTESTED.format(column, noun)]
    return Document(
        title=title,
        subtitle=f"{study.inputs[0].name}: {counted(study.n, 'row')}. The {noun} is of {of}.",
        lead=[*_lead(study), *testable],
        sections=[
            Section(f"The {noun}s", figures),
            Section("Flagged values", [_flags(study)] if study.flagged else []),
            Section("The model", [Paragraph(" ".join([*_model(study, when), *untested]))]),
        ],
    )


def _lead(study: PredictionStudy) -> Iterator[str]:
    means = {name: mean for name, mean in study.mean_risk.items() if not math.isnan(mean)}
    about = study.about_model
    if study.amounts.size:
        mean, least, most = map(
            significant, (study.amounts.mean(), *np.sort(study.amounts)[[0, -1]])
        )
        span = f", and they run from {least} to {most}" if least != most else ""
        yield f"The mean prediction is {mean}{span}."
    elif len(means) > 1:
        each = (f"{percent(mean)} for {listing([name])}" for name, mean in means.items())
        yield f"The means are {in_words(each)}."
    elif means:
        known = (
            None if about.get("unlabelled") or about.get("weighted") else about.get("class_counts")
        )
        rate = (
            f", where {percent(known[1] / sum(known))} of the training rows had the event"
            if known
            else ""
        )
        if (follow_up := about.get("follow_up")) and follow_up["observed"] is not None:
            rate = f", where the training rows' observed risk was {percent(follow_up['observed'])}"
        yield f"The mean risk is {percent(next(iter(means.values())))}{rate}."
    gaps = f"{counted(study.incomplete, 'row')} had missing values. " if study.incomplete else ""
    yield gaps + (
        f"{counted(study.flagged, 'row is', 'rows are')} unlike the training rows, and flagged."
        if study.flagged
        else "No row is flagged."
    )


def _histogram(study: PredictionStudy) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        highest = np.flatnonzero(sum(study.histograms.values()))[-1]
        # Each bar joins a whole number of bins, and the bars end just past the highest risk.
        joined = highest // _BARS + 1
        edges = RISK_EDGES[: joined * _BARS + 1 : joined]
        alone = len(study.histograms) == 1
        for index, (name, counts) in enumerate(study.histograms.items()):
            bars = counts[: joined * _BARS].reshape(_BARS, joined).sum(axis=1)
            axes.stairs(bars, edges, fill=alone, label=label(name), **series_style(index))
        axes.set(xlabel="Predicted risk", ylabel="Rows", xlim=(0, edges[-1]))
        axes.locator_params("y", integer=True)
        as_percent(axes.xaxis)
        if not alone:
            axes.legend()

    return Figure("risks", "How many rows were given each risk.", draw, (WIDE[0], 2.8))


def _amounts(study: PredictionStudy) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        axes.stairs(*np.histogram(study.amounts, _BARS), fill=True)
        axes.set(xlabel=f"Predicted {label(study.outcome.column)}", ylabel="Rows")
        axes.locator_params("y", integer=True)
        as_amounts(axes.xaxis)

    return Figure("predictions", "How many rows were given each prediction.", draw, (WIDE[0], 2.8))


def _flags(study: PredictionStudy) -> Grid:
    kinds = (study.unseen_categories, study.outside_range, study.unexpected_gaps)
    counts = {name: [kind.get(name, 0) for kind in kinds] for each in kinds for name in each}
    worst = sorted(counts, key=lambda name: -sum(counts[name]))[:_MOST_COLUMNS_LISTED]
    columns = [
        "Column",
        "New category",
        "Outside the training range",
        "Missing, unlike in training",
    ]
    rows = [[name, *(f"{count:,}" for count in counts[name])] for name in worst]
    note = "The output's last column says which rows they are."
    if len(worst) < len(counts):
        note += f" results.json has all {len(counts):,} columns."
    return Grid("Rows flagged, by column", columns, rows, note)


def _model(study: PredictionStudy, when: str) -> Iterator[str]:
    about = study.about_model
    if {"description", "n"} <= about.keys():
        yield f"It was learnt from {counted(about['n'], 'row')}, by {about['description']}."
    if source := about.get("source"):
        yield f"It was first defined from {listing([source])}."
    if auc := about.get("auc"):
        yield f"Its validated AUC{when} was {interval(Estimate(**auc))}."
    elif validated := about.get("validated"):
        yield f"Its validated {validated}."
