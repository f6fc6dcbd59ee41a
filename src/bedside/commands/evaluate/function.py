"""`bedside.evaluate`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bedside.commands.applied_model import apply_model_file, with_model_named
from bedside.commands.evaluate import paper, report
from bedside.commands.evaluate.options import EvaluateOptions
from bedside.commands.evaluate.study import EvaluationStudy, study_evaluation
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.errors import InputError, listing
from bedside.outcomes.saved import ModelSource
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source, read_table
from bedside.tables.dictionary import with_labels
from bedside.tables.options import ReadOptions


class Evaluation(Result, EvaluationStudy):
    """How well risks match outcomes. Its attributes are the keys of results.json."""

    command = "evaluate"
    _document = report.document
    _paper = paper.paper
    _tables = report.tables


def _evaluate(data: Any, risks: Any, options: EvaluateOptions) -> Evaluation:
    if risks is not None:
        data = _frame(data, risks)
        options = replace(options, predictions=options.predictions or data.columns[:-1])
    if options.model_file is not None:
        applied = apply_model_file(data, options)
        study = study_evaluation(*applied.as_columns(), applied.predictors)
        return Evaluation._of(with_model_named(study, applied), options)
    # The table gets no name here, so that the study can free its text.
    study = study_evaluation(
        with_labels(read_table(data, **options.reading), options.labels), options
    )
    return Evaluation._of(study, options)


@twin(EvaluateOptions, _evaluate)
def evaluate(
    data: Source | ArrayLike,
    risks: ArrayLike | Mapping[str, ArrayLike] | None = None,
    /,
    *,
    outcome: str | None = None,
    positive: str | float | None = None,
    time: Names | None = None,
    horizon: str | float | None = None,
    censored: str | float | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    order: Names | None = None,
    weights: str | None = None,
    predictions: Names | None = None,
    scores: Names | None = None,
    lower: Names | None = None,
    at_specificity: Numbers | None = None,
    at_sensitivity: Numbers | None = None,
    model_file: "ModelSource | None" = None,
    percent: bool = False,
    thresholds: Numbers | None = None,
    prevalence: str | float | None = None,
    by: Names | None = None,
    site: str | None = None,
    patient: str | None = None,
    bootstrap: int | None = None,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Evaluation:
    """Judge predicted risks against outcomes, and compare models.

    Give a file or a frame, or else an array of outcomes and then an array of risks (or a
    dictionary of such arrays, by model). pandas Series are paired by their index, and anything
    else by position. The options are those of `bedside evaluate`.

    >>> result = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    >>> result.models["risk"].auc.value
    0.75
    """


def _frame(outcomes: Any, risks: Any) -> pl.DataFrame:
    named = risks if isinstance(risks, Mapping) else {"risk": risks}
    if not named or "outcome" in named:
        raise InputError('Give at least one model, and name none of them "outcome".')
    named = _paired(outcomes, named)
    columns = [_column(str(name), values) for name, values in named.items()]
    columns.append(_column("outcome", outcomes))
    for column in columns:
        if len(column) != len(columns[-1]):
            raise InputError(
                f'There are {len(columns[-1]):,} outcomes, but "{column.name}" has '
                f"{len(column):,} values."
            )
    return pl.DataFrame(columns)


def _paired(outcomes: Any, named: Mapping[str, Any]) -> Mapping[str, Any]:
    """Each pandas Series in the order of the outcomes."""
    indexed = {name: values for name, values in named.items() if _is_series(values)}
    if not indexed:
        return named
    index = (outcomes if _is_series(outcomes) else next(iter(indexed.values()))).index
    paired = dict(named)
    for name, values in indexed.items():
        if values.index.equals(index):
            continue
        if not _is_series(outcomes):
            fault = "differs from another model's, and the outcomes have none to pair them by"
        elif strays := [
            *index[~index.isin(values.index)],
            *values.index[~values.index.isin(index)],
        ]:
            fault = (
                f"and that of the outcomes have different members, such as {listing(strays[:3])}"
            )
        elif not (index.is_unique and values.index.is_unique):
            fault = "is not that of the outcomes, and labels that repeat cannot be paired"
        else:
            paired[name] = values.reindex(index)
            continue
        raise InputError(
            f"The index of {listing([name])} {fault}. Give them the same index, or pass "
            ".to_numpy() to pair them by position."
        )
    return paired


def _is_series(values: Any) -> bool:
    """pandas is not a dependency, so it is not imported."""
    return hasattr(values, "reindex") and hasattr(values, "index") and values.ndim == 1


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
