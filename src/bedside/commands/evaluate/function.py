"""`bedside.evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bedside.commands.evaluate import report
from bedside.commands.evaluate.study import EvaluationStudy, study_evaluation
from bedside.commands.result import Result, recorded_options
from bedside.errors import InputError
from bedside.files import write_files
from bedside.report.document import Document
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source, read_table, write_csv
from bedside.tables.options import ReadOptions


class Evaluation(Result, EvaluationStudy):
    """How well risks match outcomes. Its attributes are the keys of results.json."""

    command = "evaluate"

    def _document(self) -> Document:
        return report.document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return report.tables(self)


def evaluate(
    data: Source | ArrayLike,
    risks: ArrayLike | Mapping[str, ArrayLike] | None = None,
    /,
    *,
    outcome: str | None = None,
    positive: str | float | None = None,
    predictions: Names | None = None,
    percent: bool = False,
    thresholds: Numbers | None = None,
    prevalence: str | float | None = None,
    by: Names | None = None,
    patient: str | None = None,
    bootstrap: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Evaluation:
    """Judge predicted risks against outcomes, and compare models.

    Give a file or a frame, or else an array of outcomes and then an array of risks (or a
    dictionary of such arrays, by model). The options are those of `bedside evaluate`.

    >>> result = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    >>> result.models["risk"].auc.value
    0.75
    """
    options = recorded_options(locals(), "data", "risks")
    source: Any = data
    if risks is not None:
        source = _frame(data, risks)
        predictions = predictions or source.columns[:-1]
    study = study_evaluation(
        read_table(source, **reading),
        outcome=outcome,
        positive=None if positive is None else str(positive),
        predictions=predictions,
        percent=percent,
        thresholds=thresholds,
        prevalence=prevalence,
        by=by,
        patient=patient,
        bootstrap=bootstrap,
        seed=seed,
        jobs=jobs,
    )
    return Evaluation._of(study, options)


def _frame(outcomes: Any, risks: Any) -> pl.DataFrame:
    named = risks if isinstance(risks, Mapping) else {"risk": risks}
    if not named or "outcome" in named:
        raise InputError('Give at least one model, and name none of them "outcome".')
    columns = [_column(str(name), values) for name, values in named.items()]
    columns.append(_column("outcome", outcomes))
    for column in columns:
        if len(column) != len(columns[-1]):
            raise InputError(
                f'There are {len(columns[-1]):,} outcomes, but "{column.name}" has '
                f"{len(column):,} values."
            )
    return pl.DataFrame(columns)


def _column(name: str, values: Any) -> pl.Series:
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise InputError(
            f'"{name}" must be one value for each patient, not an array of shape {array.shape}. '
            "From predict_proba, pass the event's column, [:, 1]."
        )
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        return pl.Series(name, np.asarray(array))
    cells = (None if cell is None else str(cell) for cell in array.tolist())
    return pl.Series(name, [None if cell in ("nan", "<NA>") else cell for cell in cells], pl.String)


def example(folder: Path) -> Evaluation:
    """Three simulated models of one simulated outcome: right, lacking a marker, and overfitted."""
    rng = np.random.default_rng(1)
    rows = 3000
    age, marker, noise = rng.standard_normal((3, rows))
    logits = {
        "full": -2 + 0.9 * age + 0.9 * marker,
        "age_only": -1.75 + 0.8 * age,
        "overfitted": -2.5 + 1.4 * age + 1.4 * marker + 0.9 * noise,
    }
    risks = {name: 1 / (1 + np.exp(-values)) for name, values in logits.items()}
    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "sex": rng.choice(["female", "male"], rows),
            **{name: values.clip(1e-5, 1 - 1e-5).round(5) for name, values in risks.items()},
            "died": (rng.random(rows) < risks["full"]).astype(int),
        }
    )
    path = folder / "simulated_risks.csv"
    write_files({path: lambda file: write_csv(frame, file)})
    return evaluate(path, thresholds=0.1, by="sex")
