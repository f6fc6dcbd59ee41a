"""The sections on the held-out performance of a model of more than two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from bedside.errors import listing, shorten
from bedside.outcomes import held_out_report
from bedside.outcomes.binary.methods import measures as measure_sentences
from bedside.outcomes.findings import EvaluationStudy, ValidatedStudy
from bedside.outcomes.held_out_report import legend
from bedside.outcomes.kind import Account
from bedside.outcomes.multiclass.measures import ClassesPerformance
from bedside.report import naming
from bedside.report.chart.colours import WHITE, shades
from bedside.report.document import Block, Figure, Grid, Paragraph, Section
from bedside.report.drawing import INK, label
from bedside.report.format import interval
from bedside.report.performance import figures, frames, grids, methods, subgroups
from bedside.studies.subgroups import Subgroup

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

Judged = EvaluationStudy | ValidatedStudy
_EACH_CLASS = "Each class was judged against the rest, and the classes' AUCs were averaged."


def evaluation_account(study: EvaluationStudy) -> Account:
    ranked = sorted(study.models, key=lambda name: study.models[name].log_loss.value)
    model, several = study.models[ranked[0]], len(ranked) > 1
    note = f"The figures and subgroups are of {listing(ranked[:1])}"
    return Account(
        title="Evaluation of predicted risks",
        outcome=_outcome(study),
        participants=held_out_report.class_counts(study),
        lead=[f"{listing([name])}: {_verdict(study.models[name])}" for name in ranked[:4]],
        headline=headline(study),
        sections=sections(
            study, model, note + ", which has the lowest log loss" * several + ".", {}
        ),
        methods=[
            _EACH_CLASS,
            "The interval of that mean came from the placement values (DeLong et al. 1988).",
            methods.WEIGHTED_MEASURES if study.weighting else methods.MEASURES,
        ],
        references=[*methods.MEASURE_REFERENCES, methods.DELONG],
        tables=_tables(study, model),
    )


def fit_account(study: ValidatedStudy) -> Account:
    model = study.performance
    return Account(
        title="Risk model",
        outcome=_outcome(study),
        participants=held_out_report.class_counts(study),
        lead=[_verdict(model), held_out_report.against_baselines(study)],
        headline=headline(study),
        sections=sections(study, model, legend(study), {"Sites": study.sites}),
        methods=list(measure_sentences(study, _EACH_CLASS)),
        references=methods.MEASURE_REFERENCES,
        checklist={
            "15": "A probability for each class.",
            "23a": held_out_report.performance_item(study),
        },
        tables=_tables(study, model),
    )


def _outcome(study: Judged) -> str:
    column = listing([study.outcome.column])
    return f". The outcome is {column}, with {len(study.class_counts)} classes"


def _verdict(model: ClassesPerformance) -> str:
    ranking = held_out_report.ranking("Its mean AUC, each class against the rest,", model.auc)
    right = f"The likeliest class was the right one for {grids.share(model.accuracy)} of rows."
    return f"{ranking} {right}".strip()


def _tables(study: Judged, model: ClassesPerformance) -> dict[str, pl.DataFrame]:
    confusion = [
        {"observed": observed, "likeliest": likeliest, "rows": count}
        for observed, counts in zip(model.classes, model.confusion, strict=True)
        for likeliest, count in zip(model.classes, counts, strict=True)
    ]
    pairs = [frames.flat(pair) for pair in study.comparisons]
    return {
        "measures": frames.measures(study.models),
        **({"comparisons": frames.frame(pairs)} if pairs else {}),
        "classes": frames.measures(model.classes, "class"),
        "confusion": frames.frame(confusion),
    }


def headline(study: Judged) -> Grid:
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


def sections(
    study: Judged, model: ClassesPerformance, note: str, sites: Mapping[str, Sequence[Subgroup]]
) -> list[Section]:
    curves: list[Block] = []
    for number, (name, own) in enumerate(model.classes.items(), 1):
        name = naming.level(study.outcome.column, name)
        figure = figures.calibration({name: own})
        caption = f"Calibration of {listing([name])} against the rest, with a pointwise 95% band."
        curves.append(replace(figure, name=f"calibration_{number}", caption=caption))
    by_class = [
        [
            naming.level(study.outcome.column, name),
            f"{own.events:,}",
            interval(own.auc),
            interval(own.calibration_in_the_large, 2),
            interval(own.slope, 2),
            grids.small(own.ici),
        ]
        for name, own in model.classes.items()
    ]
    columns = ["Class", "Rows", "AUC", "Calibration-in-the-large", "Slope", "ICI"]
    overall: list[Block] = [Paragraph(note), headline(study)]
    overall += [grids.comparisons(study.comparisons)] if study.comparisons else []
    each = Grid("Each class against the rest (95% CI)", columns, by_class)
    return [
        Section("Performance", [*overall, _confusion(model, study.outcome.column)]),
        Section("Each class", [each, *curves]),
        *(
            _by_part(title, section)
            for title, parts in {**sites, "Subgroups": study.subgroups}.items()
            if (section := subgroups.section(title, model.classes, parts)).blocks
        ),
    ]


def _by_part(title: str, section: Section) -> Section:
    note = "Each class is judged against the rest. Events are those of a single, rare class."
    return Section(title, [Paragraph(note), *section.blocks])


def _confusion(model: ClassesPerformance, outcome: str) -> Figure:
    counts = np.array(model.confusion)
    names = [label(naming.level(outcome, name), 18) for name in model.classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        axes.cells(shades("blues", shares), gap=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = WHITE if shares[row, column] > 0.55 else INK
            text = f"{count:,.0f}"
            axes.text(column, row, text, ha="center", va="center", color=colour)
        places = range(len(names))
        slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 30 else {}
        axes.set_xticks(places, names, **slant)
        axes.set_yticks(places, names)
        axes.set(xlabel="Likeliest class", ylabel="Observed class", ylim=(len(names) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.hide_lines()

    caption = (
        "Confusion matrix. Held-out rows, averaged over any repeats, shaded by their share of the "
        "observed class."
    )
    side = max(4.0, 1.5 + 0.36 * len(names))
    return Figure("confusion", caption, draw, (side, 0.9 * side))
