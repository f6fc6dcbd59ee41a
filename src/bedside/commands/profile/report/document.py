"""The text and tables of the report."""

import math
from collections import Counter
from functools import partial

import polars as pl

from bedside.commands.profile.column import ColumnProfile
from bedside.commands.profile.report import event_curves, figures
from bedside.commands.profile.study import MOST_CORRELATED, ProfileStudy
from bedside.errors import counted, in_words, listing, shorten
from bedside.report import naming, table_one
from bedside.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Grid,
    Paragraph,
    Section,
    Setting,
)
from bedside.report.format import ABSENT, interval, joined, percent, significant, unmarked_if_years
from bedside.studies.risks import left_aside_sentence
from bedside.tables.roles.columns import MEASURED
from bedside.version import __version__

_MOST_LISTED = 12
_MOST_COLUMNS = 60
_SAMPLE_OF_COLUMNS = 24
_TOPICS = (
    (
        ("impossible", "disguised"),
        "Impossible or disguised values.",
        "They are counted as real values in this report. Empty those cells, or pass --missing if "
        "the code means the same in every column.",
    ),
    (
        ("leak", "follow_up"),
        "Likely leaks.",
        "A column recorded after the outcome, or made from it, must not be a predictor. No rule "
        "tells one from a strong predictor, and a leak may be absent from this list.",
    ),
    (("duplicates", "repeated_identifier"), "Repeated rows.", "They flatter any validation."),
    (("collinear",), "Collinear pairs.", "One of each pair is usually enough for a model."),
    (("constant", "coded"), "Constant and coded columns.", ""),
)
_PLURALS = {"binary": "binary", "category": "categorical", "number": "numeric", "text": "free text"}


def document(study: ProfileStudy) -> Document:
    shown = _shown(study)
    return Document(
        "Profile of the data",
        f"{study.inputs[0].name}: {counted(study.n, 'row')}, "
        f"{counted(len(study.columns), 'column')}.",
        _lead(study),
        [
            Section("What to check", _concerns(study)),
            Section("Table 1", _table_one(study)),
            *([event_curves.section(study.time_to_event)] if study.time_to_event else []),
            Section("Columns", [_columns(study, shown), *figures.distributions(study, shown)]),
            Section("Missing values", _missing(study)),
            Section("Methods", _methods(study)),
        ],
        _headline(study, shown[:30]),
    )


def tables(study: ProfileStudy) -> dict[str, pl.DataFrame]:
    counts = dict.fromkeys(["missing", "distinct", "outliers"], pl.Int64())
    amounts = ["mean", "sd", "minimum", "lower_quartile", "median", "upper_quartile", "maximum"]
    schema = {"type": pl.String(), **counts, **dict.fromkeys(amounts, pl.Float64())}
    columns = pl.DataFrame(
        [
            [name, *(getattr(column, key) for key in schema)]
            for name, column in study.columns.items()
        ],
        schema={"column": pl.String(), **schema},
        orient="row",
    )
    found = {"table1": table_one.frame(study.table1), "columns": columns}
    return found | (event_curves.tables(study.time_to_event) if study.time_to_event else {})


def _shown(study: ProfileStudy) -> list[str]:
    """Every column of an ordinary table; of a wide one, those most in need of a look."""
    if len(study.columns) <= _MOST_COLUMNS:
        return list(study.columns)
    grave = ("impossible", "disguised", "leak")
    flagged = [concern.columns[0] for concern in study.concerns if concern.kind in grave]
    others = [name for name, column in study.columns.items() if column.type != "number"]
    different = [row.name for row in study.table1.most_different(_SAMPLE_OF_COLUMNS)]
    ranked = [
        *others[-6:],
        *flagged[:6],
        *study.missingness.columns[:6],
        *different,
        *study.columns,
    ]
    return list(dict.fromkeys(ranked))[:_SAMPLE_OF_COLUMNS]


def _lead(study: ProfileStudy) -> list[str]:
    types = Counter(column.type for column in study.columns.values())
    kinds = in_words(
        f"{count:,} {_PLURALS.get(kind, kind)}"
        if kind not in ("date", "identifier")
        else counted(count, kind)
        for kind, count in types.most_common()
    )
    lead = [f"The columns: {kinds}."]
    if aside := {n: each.type for n, each in study.columns.items() if each.type not in MEASURED}:
        lead[0] += f" {left_aside_sentence(aside, '--features')}"
    lead[0] = Setting(lead[0])
    gaps = study.missingness
    if gaps.columns:
        lacking = sum(0 < column.missing < study.n for column in study.columns.values())
        worst = gaps.columns[0]
        lead.append(
            f"Values are missing in {counted(lacking, 'column')}, most of all in "
            f"{listing([worst])} ({percent(study.columns[worst].missing / study.n, 0)}). "
            f"Complete rows: {gaps.complete_rows:,} ({percent(gaps.complete_rows / study.n, 0)})."
        )
    else:
        lead.append(f"No cell is empty{' outside the empty columns' if types['empty'] else ''}.")
    if top := study.table1.most_different(3):
        gap = f"by {interval(top[0].difference, 2)} standard deviations"
        if math.isinf(top[0].difference.value):
            gap = "where they do not overlap"
        lead.append(
            f"The groups of {listing([study.table1.by])} differ most in "
            f"{listing([top[0].name])}, {gap}"
            + (f", then in {listing(row.name for row in top[1:])}." if top[1:] else ".")
        )
    if study.time_to_event:
        lead += event_curves.lead(study.time_to_event)
    if study.outcome_column is None:
        lead.append("Name the outcome with --outcome to have leaks looked for.")
    return lead


def _concerns(study: ProfileStudy) -> list[Block]:
    blocks: list[Block] = []
    for kinds, title, advice in _TOPICS:
        if found := [concern.message for concern in study.concerns if concern.kind in kinds]:
            blocks += [Paragraph(f"{title} {advice}"), Bullets(_some(found, "results.json"))]
    far = {name: column for name, column in study.columns.items() if column.outliers}
    if far:
        items = [
            f"{listing([name])} has {column.outliers:,}; "
            + "its median is {}, and it runs from {} to {}.".format(*_middle_and_ends(column))
            for name, column in sorted(far.items(), key=lambda item: -_reach(item[1]))
        ]
        advice = "They lie over three interquartile ranges beyond a quartile, and may well be real."
        blocks += [
            Paragraph(f"Outliers, the farthest first. {advice}"),
            Bullets(_some(items, "columns.csv")),
        ]
    return blocks or [Paragraph("The checks listed under Methods found nothing.")]


def _reach(column: ColumnProfile) -> float:
    low, lower, upper, high = (
        value or 0
        for value in (column.minimum, column.lower_quartile, column.upper_quartile, column.maximum)
    )
    return max(high - upper, lower - low) / (upper - lower)


def _some(items: list[str], file: str) -> list[str]:
    hidden = len(items) - _MOST_LISTED
    return items if hidden < 2 else [*items[:_MOST_LISTED], f"{file} has {hidden:,} more."]


def _table_one(study: ProfileStudy) -> list[Block]:
    table = study.table1
    if not table.characteristics:
        return []
    caption = f"Characteristics by {naming.column(table.by)}" if table.by else "Characteristics"
    blocks: list[Block] = [table_one.grid(table, caption, "table1.csv")]
    if rows := table.most_different(25):
        blocks.append(
            Figure(
                "standardised_differences",
                "The largest standardised differences. Beyond the grey line at 0.1, a difference "
                "is commonly thought to matter.",
                partial(figures.differences, rows),
                (5.0, 0.9 + 0.2 * len(rows)),
            )
        )
    return blocks


def _middle_and_ends(column: ColumnProfile) -> list[str]:
    return [
        unmarked_if_years(significant(x, 1 if x is not None and x % 1 == 0 else 3), column.median)
        for x in (column.median, column.minimum, column.maximum)
    ]


def _summary(column: ColumnProfile, most: int) -> str:
    if column.levels:
        total = [f"{shorten(label, 24)} ({rows:,})" for label, rows in column.levels.items()]
        return ", ".join(total[:most]) + (", …" if column.distinct > most else "")
    if column.type != "number":
        return ABSENT
    return "median {}, from {} to {}".format(*_middle_and_ends(column))


def _columns(study: ProfileStudy, shown: list[str]) -> Grid:
    rows = []
    for name in shown:
        column = study.columns[name]
        share = percent(column.missing / study.n)
        missing = joined(f"{column.missing:,} (", share, ")") if column.missing else "0"
        rows.append(
            [naming.column(name), column.type, _summary(column, 4), missing, f"{column.distinct:,}"]
        )
    note = "columns.csv has the quartiles, means and standard deviations of every column."
    if len(shown) < len(study.columns):
        note = (
            f"These are the {len(shown)} most in need of a look, of {len(study.columns):,}. {note}"
        )
    return Grid("The columns", ["Column", "Type", "Values", "Missing", "Distinct"], rows, note, 3)


def _headline(study: ProfileStudy, shown: list[str]) -> Grid:
    rows = [
        [
            shorten(naming.column(name), 24),
            column.type,
            shorten(_summary(column, 2), 44),
            f"{column.missing:,}",
        ]
        for name in shown
        for column in [study.columns[name]]
    ]
    if hidden := len(study.columns) - len(shown):
        rows.append([f"and {hidden:,} more", "", "", ""])
    return Grid("", ["Column", "Type", "Values", "Missing"], rows, text_columns=3)


def _missing(study: ProfileStudy) -> list[Block]:
    gaps = study.missingness
    if not gaps.columns:
        return []
    covered = sum(pattern.rows for pattern in gaps.patterns) / study.n
    return [
        Figure(
            "missing_values",
            "Which values go missing together. Left: the columns that lack most. Right: the "
            f"commonest patterns among them, which cover {percent(covered, 0)} of the rows; a dark "
            "square is a missing value.",
            partial(figures.missing, study),
            (8.2, 1.3 + 0.2 * len(gaps.columns)),
        )
    ]


def _methods(study: ProfileStudy) -> list[Block]:
    pairs = "Pairs of columns"
    if len(study.columns) > MOST_CORRELATED:
        pairs = f"Among the {MOST_CORRELATED:,} most variable columns, pairs"
    text = (
        f"The data were described with bedside {__version__}. Numbers are given as mean (standard "
        "deviation), or as median (quartiles) where their skewness exceeds 1, and categories as "
        "count (percentage of the values present). Groups were compared by standardised "
        "differences [1], extended to several levels [2]. Values over three interquartile ranges "
        f"beyond a quartile were counted as outliers [3]. {pairs} with a correlation of 0.95 or "
        "more were called collinear. The data were searched for repeated rows, for zeros and "
        "codes such as 999 that lie apart from a column's other values"
    )
    if study.outcome_column:
        text += ", and for columns that by themselves foretell the outcome"
    references = [
        "Austin PC. Balance diagnostics for comparing the distribution of baseline covariates "
        "between treatment groups in propensity-score matched samples. Stat Med 2009;28:3083-3107.",
        "Yang D, Dalton JE. A unified approach to measuring the effect size between two groups "
        "using SAS. SAS Global Forum 2012, paper 335.",
        "Tukey JW. Exploratory Data Analysis. Addison-Wesley, 1977.",
    ]
    curves = f" {event_curves.method(study.time_to_event)}" if study.time_to_event else ""
    return [Paragraph(f"{text}.{curves}"), Bullets(references, numbered=True)]
