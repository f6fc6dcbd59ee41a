"""The sections on the held-out performance of a model of more than two classes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from bedside.errors import listing, shorten
from bedside.outcomes import held_out_report
from bedside.outcomes.binary.methods import measures as measure_sentences
from bedside.outcomes.findings import ValidatedStudy
from bedside.outcomes.held_out_report import legend
from bedside.outcomes.kind import Account
from bedside.outcomes.multiclass.measures import ClassesPerformance
from bedside.report.document import Block, Figure, Grid, Paragraph, Section
from bedside.report.drawing import label
from bedside.report.format import interval
from bedside.report.performance import figures, frames, grids, methods, subgroups

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def fit_account(study: ValidatedStudy) -> Account:
    model = study.performance
    ranking = held_out_report.ranking("Its mean AUC, each class against the rest,", model.auc)
    right = f"The likeliest class was the right one for {grids.share(model.accuracy)} of rows."
    each = "Each class was judged against the rest, and the classes' AUCs were averaged."
    return Account(
        title="Risk model",
        outcome=f". The outcome is {listing([study.outcome.column])}, with "
        f"{len(model.classes)} classes",
        participants=held_out_report.class_counts(study),
        lead=[f"{ranking} {right}".strip(), held_out_report.against_baselines(study)],
        headline=headline(study),
        sections=sections(study),
        methods=list(measure_sentences(study, each)),
        references=methods.MEASURE_REFERENCES,
        checklist={
            "15": "A probability for each class.",
            "23a": held_out_report.performance_item(study),
        },
        tables=_tables(study, model),
    )


def _tables(study: ValidatedStudy, model: ClassesPerformance) -> dict[str, pl.DataFrame]:
    confusion = [
        {"observed": observed, "likeliest": likeliest, "rows": count}
        for observed, counts in zip(model.classes, model.confusion, strict=True)
        for likeliest, count in zip(model.classes, counts, strict=True)
    ]
    return {
        "measures": frames.measures(study.models),
        "comparisons": frames.frame([frames.flat(pair) for pair in study.comparisons]),
        "classes": frames.measures(model.classes, "class"),
        "confusion": frames.frame(confusion),
    }


def headline(study: ValidatedStudy) -> Grid:
    rows = [
        [
            shorten(name, 28),
            interval(model.auc),
            grids.small(model.log_loss),
            grids.share(model.accuracy),
        ]
        for name, model in study.models.items()
    ]
    columns = ["Model", "Mean AUC (95% CI)", "Log loss", "Accuracy"]
    return Grid("Over all the classes", columns, rows)


def sections(study: ValidatedStudy) -> list[Section]:
    model = study.models[study.main]
    curves: list[Block] = []
    for number, (name, own) in enumerate(model.classes.items(), 1):
        figure = figures.calibration({name: own})
        caption = f"Calibration of {listing([name])} against the rest, with a pointwise 95% band."
        curves.append(replace(figure, name=f"calibration_{number}", caption=caption))
    by_class = [
        [
            name,
            f"{own.events:,}",
            interval(own.auc),
            interval(own.calibration_in_the_large, 2),
            interval(own.slope, 2),
            grids.small(own.ici),
        ]
        for name, own in model.classes.items()
    ]
    columns = ["Class", "Rows", "AUC", "Calibration-in-the-large", "Slope", "ICI"]
    overall = (Paragraph(legend(study)), headline(study), grids.comparisons(study.comparisons))
    each = Grid("Each class against the rest (95% CI)", columns, by_class)
    return [
        Section("Performance", [*overall, _confusion(model)]),
        Section("Each class", [each, *curves]),
        *(
            _by_part(title, section)
            for title, parts in (("Sites", study.sites), ("Subgroups", study.subgroups))
            if (section := subgroups.section(title, model.classes, parts)).blocks
        ),
    ]


def _by_part(title: str, section: Section) -> Section:
    note = "Each class is judged against the rest. Events are those of a single, rare class."
    return Section(title, [Paragraph(note), *section.blocks])


def _confusion(model: ClassesPerformance) -> Figure:
    counts, names = np.array(model.confusion), [label(name, 18) for name in model.classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            text = f"{count:,.0f}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        places = np.arange(len(names)) + 0.5
        slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 30 else {}
        axes.set_xticks(places, names, **slant)
        axes.set_yticks(places, names)
        axes.set(xlabel="Likeliest class", ylabel="Observed class", ylim=(len(names), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    caption = (
        "Confusion matrix. Held-out rows, averaged over repeats, shaded by their share of the "
        "observed class."
    )
    side = max(4.0, 1.5 + 0.36 * len(names))
    return Figure("confusion", caption, draw, (side, 0.9 * side))
