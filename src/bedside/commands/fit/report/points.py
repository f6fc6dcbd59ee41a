"""The section on using the model by hand."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Any

from bedside.commands.fit.points.nomogram import number_text
from bedside.commands.fit.points.score import ScoreItem
from bedside.commands.fit.points.study import PointScore
from bedside.commands.fit.report import nomogram
from bedside.commands.fit.result import FitStudy
from bedside.report import naming
from bedside.report.document import Block, Grid, Paragraph, Section
from bedside.report.format import decimal, in_own_unit, percent, places, significant

_TITLE = "Nomogram and score in points"
_LARGE_GAP = 0.1
_LONG_TABLE = 14


def section(study: FitStudy) -> Section:
    if study.nomogram is None or (score := study.point_score) is None:
        text = f"This model has neither: {study.why_no_points}."
        return Section(_TITLE, [Paragraph(text)], "supplement")
    titles = _titles(study, score)
    blocks: list[Block] = [
        nomogram.figure(study.nomogram, titles, study.kind.words.is_risk),
        Paragraph(
            "The nomogram is the saved model itself. The score below is a rounded form of "
            "it. Both need every value."
        ),
        _sheet(study, score),
        _totals(study, score, titles),
        Paragraph(_gaps(study, score)),
        *_losses(study, score),
    ]
    return Section(_TITLE, blocks, "supplement")


def method(study: FitStudy) -> Iterator[str]:
    if study.point_score:
        yield (
            "The final model was drawn as a nomogram, and simplified to a score by banding each "
            "number and rounding each effect to whole points. The score was compared with the "
            "model on the development rows, and was not validated separately."
        )


def rows(study: FitStudy) -> dict[str, list[dict[str, Any]]]:
    """Of the tables that are saved as CSV. Values are text, since some are levels."""
    if study.nomogram is None or (score := study.point_score) is None:
        return {}

    def row(item: Any, when: dict[str, Any]) -> dict[str, Any]:
        value = None if item.value is None else str(item.value)
        fits = ", ".join(f"{name} = {own}" for name, own in when.items())
        return {"when": fits} | vars(item) | {"when": fits, "value": value}

    return {
        "nomogram": [
            {"column": axis.column} | row(mark, axis.when)
            for axis in study.nomogram.axes
            for mark in axis.marks
        ],
        "points": [{"column": item.column} | row(item, item.when) for item in score.items],
        "points_total": [{"points": t.points, "n": t.n, **t.predictions} for t in score.totals],
    }


def _titles(study: FitStudy, score: PointScore) -> dict[str, str]:
    keys, kind = list(score.totals[0].predictions), study.kind
    if len(keys) > 1:
        return {key: f"Risk of {key}" for key in keys}
    amount = f"Predicted {naming.column(study.outcome.column)}"
    return {keys[0]: f"Risk{kind.horizon_phrase(study.outcome)}" if kind.words.is_risk else amount}


def _band(item: ScoreItem) -> str:
    if item.value is not None:
        return nomogram.value_text(item.column, item.value)
    if item.at_least is None:
        return "any" if item.below is None else f"under {number_text(item.below)}"
    upper = "or more" if item.below is None else f"to under {number_text(item.below)}"
    return f"{number_text(item.at_least)} {upper}"


def _sheet(study: FitStudy, score: PointScore) -> Grid:
    def title(item: ScoreItem) -> str:
        when = f", if {nomogram.condition(item.when)}" if item.when else ""
        return naming.column(item.column) + when

    cells = [
        ["" if place else name, _band(item), f"{item.points}"]
        for name, items in groupby(score.items, title)
        for place, item in enumerate(items)
    ]
    note = (
        "Take one row for each predictor, and add the points. A point adds "
        f"{significant(score.unit)} to the {study.kind.equation_scale(study)}."
    )
    return Grid("The score", ["Predictor", "Value", "Points"], cells, note, 2)


def _totals(study: FitStudy, score: PointScore, titles: dict[str, str]) -> Grid:
    digits = places(score.unit, 2, fewest=0)
    seen = [total.points for total in score.totals if total.n]
    cells = [
        [
            f"{total.points}",
            f"{total.n:,}",
            *(
                percent(value) if study.kind.words.is_risk else decimal(value, digits)
                for value in total.predictions.values()
            ),
        ]
        for total in score.totals[seen[0] : seen[-1] + 1]
    ]
    note = "These are the model's predictions, and no more certain than it is."
    if len(cells) < len(score.totals):
        note += (
            f" Totals from 0 to {score.totals[-1].points} are possible, but no row had one "
            "outside this table. points_total.csv has them all."
        )
    columns = ["Total points", "Rows", *titles.values()]
    if len(titles) == 1 and len(cells) > _LONG_TABLE:
        half = -(-len(cells) // 2)
        pairs = zip_longest(cells[:half], cells[half:], fillvalue=[""] * len(columns))
        columns, cells = columns * 2, [[*left, *right] for left, right in pairs]
    return Grid("What each total means", columns, cells, note, 0)


def _gaps(study: FitStudy, score: PointScore) -> str:
    cost, words = score.rounding, study.kind.words
    among = "rows of the first imputation" if study.imputation else "complete rows"
    mean, most, worst = (
        decimal(100 * gap, 1) if words.is_risk else significant(gap, 2)
        for gap in (cost.mean_gap, cost.gap_95, cost.largest_gap)
    )
    return (
        f"Among the {cost.n:,} {among}, the score's {words.prediction} differs from the "
        f"model's by {mean}{' percentage points' * words.is_risk} on average, by at most {most} in "
        f"95% of rows, and by {worst} at worst."
        + " Where a decision is close, use the nomogram or the equation."
        * (words.is_risk and cost.largest_gap > _LARGE_GAP)
    )


def _losses(study: FitStudy, score: PointScore) -> Iterator[Grid]:
    cells = []
    for key, loss in score.rounding.measures.items():
        title, change = study.kind.compared_titles[key], loss.difference
        digits = places(change.high - change.low, 2, fewest=0) or places(loss.equation, 3, 0)
        values = (decimal(value, digits) for value in (loss.equation, loss.score))
        cells.append([title[0].upper() + title[1:], *values, in_own_unit(change)])
    note = (
        "Both are judged on the rows that the model was learnt from, so both are flattered. Quote "
        "only the change: add it to the validated figure for a rough idea of how the score will do."
    )
    if cells:
        columns = ["Measure", "Model", "Score", "Change (95% CI)"]
        yield Grid("What the rounding costs", columns, cells, note)
