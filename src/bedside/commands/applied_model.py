"""--model-file: a saved model applied to patients whose outcomes are known."""

import hashlib
import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from bedside import modelfile
from bedside.arrays import Floats
from bedside.commands.predict.study import InputSurvey, check
from bedside.errors import InputError, listing
from bedside.fitted.features import Features
from bedside.modelfile import SavedModel
from bedside.outcomes.kind import Options
from bedside.outcomes.names import kind_named
from bedside.outcomes.reading import read_outcome
from bedside.outcomes.saved import ModelSource, read_model
from bedside.studies import lists
from bedside.studies.matching import is_coded_otherwise
from bedside.studies.missing_codes import with_remembered_codes
from bedside.studies.study import GraveWarning
from bedside.tables import Categories, Origin, Source, Table, read_table
from bedside.tables.categories import category_key
from bedside.tables.dictionary import with_labels
from bedside.tables.roles import yes_or_no

MODEL_FORMAT = "bedside model"


@dataclass(frozen=True)
class AppliedModel:
    """`options` now say how to read the outcome, and `saved` is at their horizon."""

    saved: SavedModel
    origin: Origin
    table: Table
    options: Options
    name: str
    """That of the model in a report. No column of the table has it."""
    features: Features
    predictions: Floats
    warnings: tuple[str, ...]

    @property
    def predictors(self) -> list[str]:
        """As the table spells them."""
        return list(filter(None, map(self.table.has, self.features.names)))

    def as_columns(self) -> tuple[Table, Options]:
        """The table with the predictions in it, and options that name them first."""
        kind, table = kind_named(self.saved.kind), self.table
        scale = 100 if self.options.percent and kind.words.is_risk else 1
        columns = kind.prediction_columns(self.saved.labels, scale * self.predictions, self.name)
        for name, values in columns.items():
            table = table.with_column(name, pl.Series(values).fill_nan(None))
        others = self.options.predictions
        others = [others] if others in table.names else lists.listed(others)
        return table, replace(self.options, predictions=[self.name, *others])


def apply_model_file(data: Source, options: Options) -> AppliedModel:
    saved = read_model(options.model_file)
    origin = _origin(options.model_file, saved)
    if options.kind not in (None, saved.kind):
        raise InputError(
            f"--kind is {options.kind}, but {origin.name} is a model of a {saved.kind} outcome."
        )
    reading = with_remembered_codes(saved, options.reading)
    table = read_table(data, **reading).with_value_labels(saved.about.get("value_labels", {}))
    table = with_labels(table, options.labels)
    column = table.find(options.outcome or table.has(saved.outcome) or table.names[-1], "--outcome")
    if column in map(table.has, saved.model.columns.all_names):
        raise InputError(
            f"{listing([column])} is one of the model's predictors. Name the --outcome."
        )
    # A model that was defined without --outcome has this name for it.
    is_guessed = not (options.outcome or table.has(saved.outcome) or saved.outcome == "outcome")
    options = replace(options, kind=saved.kind, outcome=column, reading=reading)
    kind, event = kind_named(saved.kind), kind_named(saved.kind).saved_record(saved).event
    classes, is_stated = table.categories(column), options.positive is not None
    is_recoded = event is not None and is_coded_otherwise(classes.labels, saved.labels)
    if event is not None and not (is_stated or is_recoded) and _holds(classes, event):
        options = replace(options, positive=event)
    options = kind.options_for(saved, table, options)
    outcome = read_outcome(table, column, options)[1]
    record, learnt = outcome.record, saved.about
    if record.event is not None and not is_recoded and _same(record.event, saved.labels[0]):
        raise InputError(
            f"The model gives the risk of {listing([event])}, not of {listing([record.event])}. "
            "Check --positive, or recode the outcome as it was for the model."
        )
    saved, notes = kind.aligned(saved, record)
    notes += kind.unlike(learnt, outcome)
    if is_guessed:
        notes.append(
            f"{table.origin.name} has no column {listing([saved.outcome])}, so its last, "
            f"{listing([column])}, was taken for the outcome. If it is not, pass --outcome."
        )
    if is_recoded and not is_stated and record.event != event:
        notes.append(
            f"The model learnt from an outcome coded {listing(sorted(saved.labels))}, whose event "
            f"was {listing([event])}. In this file, that was taken to be {listing([record.event])}."
        )
    checked, survey = check(saved, table), InputSurvey()
    survey.add(table, checked)
    notes += [
        GraveWarning(f"The model was {how} these very patients, which flatters it.")
        for key, how in (("fitted_on", "fitted to"), ("updated_on", "updated on"))
        if saved.about.get(key) == table.origin.sha256
    ]
    return AppliedModel(
        saved,
        origin,
        table,
        options,
        _free_name(Path(origin.name).stem, table),
        checked.features,
        saved.model.risks(checked.features),
        (*notes, *survey.warnings(saved)),
    )


def _same(label: str, other: str) -> bool:
    if (answer := yes_or_no(label)) is not None:
        return answer == yes_or_no(other)
    return category_key(label) == category_key(other)


def _holds(classes: Categories, event: str) -> bool:
    """A model of "no" is one of 0 too, where the column holds only such answers."""
    are_answers = None not in map(yes_or_no, (*classes.labels, event))
    return are_answers or classes.code(event) is not None


def _origin(source: ModelSource, saved: SavedModel) -> Origin:
    """A model in memory has the digest of the file that it would be saved as."""
    path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
    content = io.BytesIO()
    if path and path.is_file():
        content.write(path.read_bytes())
    else:
        modelfile.write(saved, content)
    digest = hashlib.sha256(content.getvalue()).hexdigest()
    return Origin(path.name if path else "model", str(path) if path else None, digest, MODEL_FORMAT)


def with_model_named(study: Any, applied: AppliedModel) -> Any:
    warnings = (*applied.warnings, *study.warnings)
    return replace(study, inputs=(*study.inputs, applied.origin), warnings=warnings)


def _free_name(stem: str, table: Table) -> str:
    name = "model" if stem in ("", "risk") else stem
    while any(own.casefold().startswith(name.casefold()) for own in table.names):
        name += "_file"
    return name
