"""The account of a search for unconfirmed positives."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.errors import shorten
from bedside.outcomes import held_out_report
from bedside.outcomes.findings import UnlabelledSummary, ValidatedStudy
from bedside.outcomes.kind import Account
from bedside.report.document import Figure, Grid, Section
from bedside.report.drawing import GUIDE, as_percent, label, series_style
from bedside.report.format import interval, percent
from bedside.report.performance import frames, grids
from bedside.validation.retrieval import RECALL_WANTED, SHARES_READ

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas


def fit_account(study: ValidatedStudy) -> Account:
    assert study.unlabelled is not None
    return Account(
        title="Finding unconfirmed positives",
        outcome=held_out_report.events_phrase(study, "confirmed positive"),
        participants=held_out_report.class_counts(study),
        lead=list(_lead(study, study.unlabelled)),
        headline=headline(study),
        sections=_sections(study),
        methods=[_methods(study.unlabelled)],
        checklist={
            "13": "Confirmed and unlabelled rows were weighted equally, then mapped to "
            "probabilities.",
            "15": "A probability.",
        },
        tables={"measures": frames.measures(study.models)},
    )


def _lead(study: ValidatedStudy, found: UnlabelledSummary) -> Iterator[str]:
    called = study.models[study.main].called_positive.value
    chance = "" if found.pseudo_f.low > 1 else ", which chance could explain"
    yield (
        f"Calling {percent(called)} of the rows positive finds {grids.share(found.recall)} of the "
        f"confirmed positives. The pseudo-F is {interval(found.pseudo_f, 2)}{chance}; calling "
        "everyone positive scores 1."
    )
    share = (
        f"the stated prevalence of {percent(found.prevalence.value)}"
        if found.prevalence_stated
        else f"an estimated prevalence of {grids.share(found.prevalence)}"
    )
    tenth = min(found.yields, key=lambda step: abs(step.reviewed - found.unreviewed / 10))
    yield (
        f"With {share}, reviewing the top {tenth.reviewed:,} of the {found.unreviewed:,} "
        f"unlabelled rows should find about {tenth.expected_found:,.0f} positives, against "
        f"{tenth.reviewed * found.yields[-1].expected_yield:,.0f} in as many picked at random. "
        "The list is review.csv."
    )


def _methods(found: UnlabelledSummary) -> str:
    return (
        "Unlabelled rows were not taken as negatives. Confirmed positives were assumed to be a "
        "random sample of all positives (Elkan and Noto 2008), and the prevalence was "
        f"{'stated' if found.prevalence_stated else 'estimated from the scores'}. "
        "Performance was measured by recall and pseudo-F (Lee and Liu 2003), at a threshold "
        "chosen within each training set."
    )


def headline(study: ValidatedStudy) -> Grid:
    rows = [
        [
            shorten(name, 28),
            grids.share(model.recall),
            percent(model.called_positive.value),
            interval(model.pseudo_f, 2),
        ]
        for name, model in study.models.items()
    ]
    rows.append(["call everyone", percent(1), percent(1), "1.00"])
    note = (
        "Recall is the share of held-out confirmed positives that were called positive. Pseudo-F "
        "is recall² over the share called positive. It is proportional to precision × recall, and "
        "needs no known negatives. Each training set chose its own threshold."
    )
    columns = ["Model", "Recall (95% CI)", "Called positive", "Pseudo-F (95% CI)"]
    return Grid("Finding the confirmed positives", columns, rows, note)


def _sections(study: ValidatedStudy) -> list[Section]:
    assert study.unlabelled is not None and study.review is not None
    found, review = study.unlabelled, study.review

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        shown = np.unique(np.linspace(0, review.height - 1, 300).astype(int))
        ranks, expected = review[shown].select("rank", "expected_found").to_numpy().T
        axes.plot([0, ranks[-1]], [0, expected[-1]], **GUIDE)
        axes.plot(np.r_[0, ranks], np.r_[0, expected])
        axes.set(xlabel="Unlabelled rows reviewed", ylabel="Positives expected")
        axes.set(xlim=(0, ranks[-1]), ylim=(0, None))

    curves = {name: model.found for name, model in study.models.items()}
    caption = "Expected gain from reviewing in order of risk. The straight line is a random order."
    rows = [
        [f"{step.reviewed:,}", f"{step.expected_found:,.1f}", percent(step.expected_yield, 0)]
        for step in found.yields
    ]
    note = (
        "The sum of the rows' out-of-fold risks, given that they are unconfirmed. It rests on a "
        f"prevalence of {percent(found.prevalence.value)}, which was "
        f"{'stated' if found.prevalence_stated else 'estimated'}. Reviewing the first few dozen "
        "will show whether it holds."
    )
    columns = ["Rows reviewed", "Positives expected", "Yield"]
    return [
        Section(
            "What to review",
            [
                found_figure(curves, "confirmed positives"),
                Figure("expected_gain", caption, draw),
                Grid("Expected yield of reviewing the top of review.csv", columns, rows, note, 0),
            ],
        ),
        Section("Performance", [headline(study)]),
    ]


def found_figure(curves: Mapping[str, Floats], noun: str, note: str = "") -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        axes.plot([0, 1], [0, 1], **GUIDE)
        if note:
            axes.axhline(RECALL_WANTED, linestyle=":", **GUIDE)
        for index, (name, found) in enumerate(curves.items()):
            axes.plot(SHARES_READ, found, label=label(name), clip_on=False, **series_style(index))
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Rows read", ylabel=f"{noun.capitalize()} found")
        as_percent(axes.xaxis, axes.yaxis)
        axes.legend(loc="lower right")

    caption = (
        f"Held-out {noun} found by reading in order of risk. The diagonal is a random order.{note}"
    )
    return Figure("found_by_reading", caption, draw)
