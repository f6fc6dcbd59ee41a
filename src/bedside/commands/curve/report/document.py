"""The page of a learning curve."""

import math
from collections.abc import Sequence

from bedside.commands.curve.report import words
from bedside.commands.curve.report.figures import figures
from bedside.commands.curve.result import CurveStudy, ModelCurve, Quartiles
from bedside.report.document import Bullets, Document, Grid, Paragraph, Section
from bedside.report.format import ABSENT, decimal, interval, percent, significant
from bedside.report.performance.methods import DELONG
from bedside.validation import scheme


def document(study: CurveStudy) -> Document:
    references = [DELONG] * (study.scales.score_key == "auc")
    references += [words.NADEAU_BENGIO] * (study.validation != scheme.TEST_FILE)
    methods = (Paragraph(" ".join(words.methods(study))), Bullets(references, numbered=True))
    gains = _gains(study)
    return Document(
        title="Learning curve",
        subtitle=words.subtitle(study),
        lead=list(words.lead(study)),
        sections=[
            Section("The curves", list(figures(study))),
            Section("Has it flattened?", [gains]),
            Section(
                "Size by size",
                [_by_size(study, *named) for named in study.models.items()],
                folded=True,
            ),
            Section("Methods", methods),
        ],
        headline=gains,
    )


def _gains(study: CurveStudy) -> Grid:
    rows = [
        (
            name,
            model.verdict,
            interval(model.points[-1].score),
            words.signed(model.score_gain),
            words.signed(model.loss_gain, words.loss_digits(study)),
        )
        for name, model in study.models.items()
    ]
    score, loss = study.scales.score, study.scales.loss.removesuffix(" score")
    end = f"{score} at {study.sizes[-1]:,} rows"
    columns = ("Model", "Curve", end, f"Gain in {score}", f"Fall in {loss}")
    caption = "What the last doubling of the training rows gained, with 95% intervals"
    return _filled(caption, columns, rows, words.rule(study), text_columns=2)


def _by_size(study: CurveStudy, name: str, model: ModelCurve) -> Grid:
    rows = [
        (
            f"{point.training_rows:,}",
            interval(point.score),
            interval(point.loss, words.loss_digits(study)),
            _quartiles(point.slope),
            percent(point.hosmer_lemeshow_passed.value, 0),
            significant(point.seconds.median, 2),
        )
        for point in model.points
    ]
    scales = study.scales
    columns = ("Rows", scales.score, scales.loss, "Slope (quartiles)", "Pass H-L", "Seconds")
    return _filled(f'"{name}": {model.description}', columns, rows)


def _quartiles(found: Quartiles) -> str:
    if math.isnan(found.median):
        return ABSENT
    return f"{decimal(found.median, 2)} ({decimal(found.lower, 2)} to {decimal(found.upper, 2)})"


def _filled(
    caption: str,
    columns: tuple[str, ...],
    rows: Sequence[tuple[str, ...]],
    note: str = "",
    text_columns: int = 1,
) -> Grid:
    """Without the measures that this kind of outcome does not have."""
    kept = [at for at in range(len(columns)) if any(row[at] != ABSENT for row in rows)]
    cells = [[row[at] for at in kept] for row in rows]
    return Grid(caption, [columns[at] for at in kept], cells, note, text_columns)
