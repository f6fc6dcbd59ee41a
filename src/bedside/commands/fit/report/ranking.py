"""The sections on reading rows in order of risk: for unlabelled rows, and for screening texts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.commands.fit.result import FitStudy
from bedside.errors import shorten
from bedside.report.document import Figure, Grid, Section
from bedside.report.drawing import GUIDE, as_percent, label, series_style
from bedside.report.format import interval, percent
from bedside.report.performance import grids
from bedside.validation.retrieval import RECALL_WANTED, SHARES_READ

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def headline(study: FitStudy) -> Grid:
    rows = [
        [
            shorten(name, 28),
            grids.share(model.recall),
            percent(model.called_positive.value),
            interval(model.pseudo_f, 2),
        ]
        for name, model in study.recoveries.items()
    ]
    rows.append(["call everyone", percent(1), percent(1), "1.00"])
    note = (
        "Recall is the share of held-out confirmed positives that were called positive. Pseudo-F "
        "is recall² over the share called positive. It is proportional to precision × recall, and "
        "needs no known negatives. Each training set chose its own threshold."
    )
    columns = ["Model", "Recall (95% CI)", "Called positive", "Pseudo-F (95% CI)"]
    return Grid("Finding the confirmed positives", columns, rows, note)


def unlabelled_sections(study: FitStudy) -> list[Section]:
    assert study.unlabelled is not None and study.review is not None
    found, review = study.unlabelled, study.review

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        shown = np.unique(np.linspace(0, review.height - 1, 300).astype(int))
        ranks, expected = review[shown].select("rank", "expected_found").to_numpy().T
        axes.plot([0, ranks[-1]], [0, expected[-1]], **GUIDE)
        axes.plot(np.r_[0, ranks], np.r_[0, expected])
        axes.set(xlabel="Unlabelled rows reviewed", ylabel="Positives expected")
        axes.set(xlim=(0, ranks[-1]), ylim=(0, None))

    curves = {name: model.found for name, model in study.recoveries.items()}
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
                _found(curves, "confirmed positives"),
                Figure("expected_gain", caption, draw),
                Grid("Expected yield of reviewing the top of review.csv", columns, rows, note, 0),
            ],
        ),
        Section("Performance", [headline(study)]),
    ]


def screening_section(study: FitStudy) -> Section:
    if study.found_by_reading is None or study.reading_saved is None:
        return Section("", [])
    note = (
        f" The dotted line is 95% recall, at which the work saved over sampling is "
        f"{grids.share(study.reading_saved)}."
    )
    return Section("Reading saved", [_found({study.main: study.found_by_reading}, "events", note)])


def _found(curves: Mapping[str, Floats], noun: str, note: str = "") -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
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
