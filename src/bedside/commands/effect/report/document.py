"""The document and the tables of `effect`."""

from collections.abc import Iterator
from dataclasses import astuple, fields

import polars as pl

from bedside.commands.effect.comparability import Balance
from bedside.commands.effect.graph import CausalGraph
from bedside.commands.effect.report import figures, words
from bedside.commands.effect.study import EffectStudy
from bedside.report import naming, table_one
from bedside.report.document import Block, Bullets, Document, Folded, Grid, Paragraph, Section
from bedside.report.format import decimal, ratio_interval, significant, unmarked_if_years


def document(study: EffectStudy) -> Document:
    treatment, outcome = (naming.column(own.column) for own in (study.treatment, study.outcome))
    return Document(
        f"The effect of {treatment} on {outcome}",
        f"{study.inputs[0].name}: {study.n:,} patients, of whom {study.n_treated:,} were treated. "
        "Intervals are 95%.",
        list(words.lead(study)),
        list(_sections(study)),
        _estimates(study),
    )


def tables(study: EffectStudy) -> dict[str, pl.DataFrame]:
    measures = [
        (method, measure, *astuple(estimate))
        for method, found in study.methods.items()
        for measure, estimate in vars(found).items()
        if estimate
    ]
    schema = {each.name: pl.Float64() for each in fields(Balance)}
    names = dict.fromkeys(["variable", "level"], pl.String())
    frames = {
        "estimates": pl.DataFrame(
            measures, ["method", "measure", "value", "low", "high"], orient="row"
        ),
        "balance": pl.DataFrame(list(map(astuple, study.balance)), schema | names, orient="row"),
    }
    frames |= {"table_one": table_one.frame(study.table_one)} if study.adjusted_for else {}
    return {name: frame.fill_nan(None) for name, frame in frames.items()}


def _sections(study: EffectStudy) -> Iterator[Section]:
    forest = [figures.estimates(study)] if study.adjusted_for else []
    yield Section("Estimates", [_estimates(study), *forest])
    assumed: list[Block] = [
        Bullets(list(words.assumptions(study))),
        Paragraph(words.sensitivity(study)),
    ]
    yield Section("What must be assumed", assumed)
    if study.graph:
        about = Paragraph(_about_graph(study, study.graph))
        yield Section("What to adjust for", [about, figures.causes(study, study.graph)])
    if study.adjusted_for:
        yield Section("Overlap", [Paragraph(words.overlap(study)), figures.overlap(study)])
        yield Section(
            "Balance",
            [
                Paragraph(words.balance(study)),
                figures.balance(study),
                table_one.grid(study.table_one, "The arms before weighting", "table_one.csv"),
                Folded("The arms after weighting", [_weighted(study)]),
            ],
        )
    yield Section("Methods", list(map(Paragraph, words.methods(study))))


def _estimates(study: EffectStudy) -> Grid:
    rows = [
        [
            words.METHODS[name],
            words.mean(study, found.treated.value),
            words.mean(study, found.untreated.value),
            words.difference(study, found.difference),
            *([ratio_interval(found.ratio)] if found.ratio else []),
        ]
        for name, found in study.methods.items()
        if study.adjusted_for or name == "crude"
    ]
    note = "The doubly robust estimate is the one to report." if study.adjusted_for else ""
    if study.events is None:
        columns = ["Method", "Treated", "Untreated", "Difference"]
        return Grid(f"Mean of {words.outcome(study)}, with 95% intervals", columns, rows, note)
    note += (
        f" The event befell {study.events[0]:,} of {study.n_treated:,} treated patients, and "
        f"{study.events[1]:,} of {study.n - study.n_treated:,} untreated."
    )
    columns = ["Method", "Treated", "Untreated", "Difference (points)", "Risk ratio"]
    return Grid(f"Risk of {words.outcome(study)}, with 95% intervals", columns, rows, note.strip())


def _weighted(study: EffectStudy) -> Grid:
    rows = [
        [
            words.row_name(row),
            *(
                unmarked_if_years(significant(mean), mean)
                for mean in (row.weighted_untreated, row.weighted_treated)
            ),
            decimal(row.after, 2),
            decimal(row.variance_ratio, 2),
        ]
        for row in study.balance[: table_one.MOST_SHOWN]
    ]
    columns = ["", "Untreated", "Treated", "Standardised difference", "Ratio of variances"]
    note = "A ratio far from 1 calls for a curve in that column. balance.csv has the whole table."
    return Grid("Weighted means and shares", columns, rows, note)


def _about_graph(study: EffectStudy, graph: CausalGraph) -> str:
    if not study.adjusted_for:
        text = "By the graph, no path needs closing."
    else:
        text = (
            f"By the graph, adjusting for {naming.quoted(study.adjusted_for, 30)} closes every "
            "back-door path from the treatment to the outcome."
        )
        text += " None of them can be spared." * study.chosen_by_graph
    if later := graph.named(graph.doors.consequences & graph.measured - {graph.doors.outcome}):
        text += f" What the treatment may affect is not adjusted for: {naming.quoted(later)}."
    if graph.unmeasured:
        text += f" Taken as unmeasured: {naming.quoted(graph.unmeasured)}."
    return text
