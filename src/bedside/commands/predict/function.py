"""`bedside.predict`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, Unpack

import polars as pl

from bedside import progress
from bedside.commands.predict import report, study
from bedside.commands.predict.options import PredictOptions
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.errors import InputError
from bedside.files import refuse_to_replace, write_files
from bedside.modelfile import SavedModel
from bedside.outcomes.saved import ModelSource, read_model
from bedside.studies.lists import Numbers
from bedside.studies.missing_codes import with_remembered_codes
from bedside.tables import Source, Table, read_chunks, read_table, read_transposed, write_csv
from bedside.tables.options import ReadOptions

Rows: TypeAlias = Source | Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Prediction(Result, study.PredictionStudy):
    """New patients' risks, and how far the patients are from those the model was learnt from."""

    command = "predict"
    _document = report.document

    def _tables(self) -> dict[str, pl.DataFrame]:
        name = "predictions" if self.amounts.size else "risks"
        return {} if self.table is None else {name: self.table}


def _predict(model: ModelSource, data: Rows, options: PredictOptions) -> Prediction:
    saved = read_model(model)
    if not isinstance(model, str | os.PathLike):
        return apply(saved, data, options)
    if options.output is not None:
        refuse_to_replace([Path(options.output)], [Path(model)])
    return apply(saved, data, options, model)


@twin(PredictOptions, _predict)
def predict(
    model: ModelSource,
    data: Rows,
    /,
    *,
    output: str | os.PathLike[str] | None = None,
    name: str = "risk",
    horizon: Numbers | None = None,
    explain: bool = False,
    transpose: bool = False,
    **reading: Unpack[ReadOptions],
) -> Prediction:
    """Apply a saved model to a file, a frame, or a dictionary for each patient.

    With `output`, the rows and their risks go to that CSV file a chunk at a time; without it they
    are in the result's `table`. The options are those of `bedside predict`.

    >>> predict("model.bedside", "new_patients.csv").table["risk"]  # doctest: +SKIP
    """


def apply(
    saved: SavedModel,
    data: Rows,
    options: PredictOptions,
    source: str | os.PathLike[str] | None = None,
) -> Prediction:
    """Check every row first, so that a fault on the last line leaves no file behind."""
    output, name, transpose = options.output, options.name, options.transpose
    if not name.strip():
        raise InputError("--name must not be empty.")
    inputs = [Path(data)] if isinstance(data, str | os.PathLike) else []
    if output is not None:
        if Path(output).suffix.lower() in (".bedside", ".xlsx", ".xls", ".parquet", ".gz"):
            raise InputError(f'The risks are written as CSV, which "{output}" is not. Use .csv.')
        refuse_to_replace([Path(output)], inputs)
    reading = with_remembered_codes(saved, options.reading)
    chunks = _chunks(data, output is not None, transpose, reading)
    later = study.at_horizons(saved, options.horizon)
    survey = study.InputSurvey(other_horizons=tuple(later.values()))
    for chunk in chunks():
        survey.add(chunk, study.check(saved, chunk))
        survey.look_for_outcome(saved, chunk)

    def extended() -> Iterable[pl.DataFrame]:
        done = 0
        for chunk in chunks():
            checked, flags = study.check(saved, chunk), survey.flagged > 0
            predicted = study.predicted_columns(saved, checked, name)
            for typed, model in later.items():
                predicted = predicted.hstack(
                    study.predicted_columns(model, checked, f"{name}_{typed}")
                )
            remarks = study.remark_columns(
                saved, checked, name, explain=options.explain, flags=flags
            )
            added = predicted.with_columns(*remarks)
            study.refuse_taken_names(chunk, added)
            survey.add_predictions(saved, predicted)
            own = chunk.text(chunk.names[0]).to_frame() if transpose else chunk.as_typed()
            yield own.hstack(added)
            progress.announce("Predicting", done := done + chunk.rows, survey.rows)

    def write(file: BinaryIO) -> None:
        for number, frame in enumerate(extended()):
            write_csv(frame, file, header=number == 0)

    if output is not None:
        write_files({Path(output): write}, inputs)
    table = pl.concat(extended()) if output is None else None
    # The codes that the model remembered are recorded with those that were given.
    options = replace(options, keywords={**options.keywords, **reading})
    paths = tuple(
        Path(path).absolute() for path in (source, output) if isinstance(path, str | os.PathLike)
    )
    return Prediction._of(survey.study(saved, table), options, paths)


def as_source(data: Rows) -> Source:
    """One dictionary is one patient, and a list of them is a table."""
    records: Any = [data] if isinstance(data, Mapping) else data
    if not isinstance(records, list | tuple):
        return records
    if not records or not all(isinstance(record, Mapping) for record in records):
        raise InputError("Give a file, a frame, or a dictionary of values for each patient.")
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame(
        {str(name): [_cell(name, record.get(name)) for record in records] for name in names},
        dict.fromkeys(map(str, names), pl.String),
    )


def _cell(name: str, value: object) -> str | None:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise InputError(f'"{name}" must be one value. For several patients, pass a frame.')
    return None if value is None else str(value)


def _chunks(
    data: Rows, streamed: bool, transpose: bool, reading: ReadOptions
) -> Callable[[], Iterable[Table]]:
    """A way to go through the rows twice. Only a file on disk can be read again."""
    source = as_source(data)
    on_disk = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    if streamed and on_disk and not transpose:
        return lambda: read_chunks(source, **reading)
    table = (read_transposed if transpose else read_table)(source, **reading)
    return lambda: [table]
