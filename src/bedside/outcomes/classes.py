"""What the kinds whose outcomes are classes share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from bedside.arrays import Floats
from bedside.errors import InputError, listing
from bedside.fitted.method import Method
from bedside.learners.names import LEARNERS
from bedside.outcomes.kind import Kind, ModelColumns, Options
from bedside.studies import lists, risks
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table
from bedside.targets import Target
from bedside.validation.candidates import EVENT_RATE


class ClassKind(Kind):
    learners: ClassVar[Mapping[str, Method]] = LEARNERS
    null: ClassVar[str | None] = EVENT_RATE

    def counts(self, record: OutcomeRecord, target: Target) -> tuple[int | None, dict[str, int]]:
        counts = np.bincount(target.y, minlength=len(record.labels)).tolist()
        events = None if record.event is None else counts[-1]
        return events, dict(zip(record.labels, counts, strict=True))


class SeveralClasses(ClassKind):
    """A prediction has a column for each class."""

    def has_order(self, labels: Sequence[str]) -> bool:
        """Whether a list of columns can be matched to the classes by position."""
        return True

    def read_predictions(
        self, table: Table, record: OutcomeRecord, options: Options, taken: Collection[str]
    ) -> ModelColumns:
        return read_class_risks(table, record.labels, options, taken, self.has_order(record.labels))

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        return {
            "outcome": pl.Series(record.labels).gather(target.y),
            "risk": predictions[np.arange(len(target)), target.y],
            **self.prediction_columns(record.labels, predictions, "risk"),
        }

    def is_sound(self, labels: Sequence[str], prediction: Floats) -> bool:
        return (
            prediction.shape == (1, len(labels)) and 0 <= prediction.min() <= prediction.max() <= 1
        )

    def prediction_columns(
        self, labels: Sequence[str], predictions: Floats, name: str
    ) -> dict[str, Floats]:
        return {
            f"{name}_{label}": risks for label, risks in zip(labels, predictions.T, strict=True)
        }

    def patient_fields(self, labels: Sequence[str], prediction: Any) -> dict[str, Any]:
        if np.isnan(prediction).any():
            return {}
        return {"risks": dict(zip(labels, prediction, strict=True))}


def read_class_risks(
    table: Table, labels: Sequence[str], options: Options, taken: Collection[str], in_order: bool
) -> ModelColumns:
    """A model is a column for each class: NAME_CLASS, or else `--predictions` in their order."""
    asked = lists.listed(options.predictions)
    groups = class_columns([name for name in table.names if name not in taken], labels)
    if asked and all(name in groups for name in asked):
        groups = {name: groups[name] for name in asked}
    elif asked:
        named = lists.listed_columns(table, options.predictions, "--predictions")
        groups = class_columns(named, labels) or (
            {"risk": named} if in_order and len(named) == len(labels) else {}
        )
    if not groups:
        raise InputError(
            f"{table.origin.name} needs a column of risks for each of the outcome's classes, "
            f"{listing(labels, 20)}. Call them like risk_{labels[0]}, as predict does"
            + (", or give them to --predictions in that order." if in_order else ".")
        )
    risks.refuse_too_many(len(groups))
    return ModelColumns({n: _shares(table, own, options.percent) for n, own in groups.items()}, {})


def class_columns(names: Iterable[str], labels: Sequence[str]) -> dict[str, list[str]]:
    """By model, the columns that are named after it and each class."""
    found: dict[str, dict[str, str]] = {}
    for name in names:
        for label in labels:
            start, end = name[: -len(label)], name[-len(label) :]
            if end.casefold() == label.casefold() and not start[-1:].isalnum():
                found.setdefault(start[:-1] or "risk", {})[label] = name
    return {n: [own[k] for k in labels] for n, own in found.items() if len(own) == len(labels)}


def _shares(table: Table, columns: Sequence[str], percent: bool) -> Floats:
    values = np.column_stack([risks.read_scores(table, name, percent).values for name in columns])
    totals = values.sum(axis=1)
    # Each may have been rounded to a whole percentage.
    if (wrong := (np.abs(totals - 1) > 0.0051 * len(columns)) | (values < 0).any(axis=1)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.where(row)}: {listing(columns)} sum to {totals[row]:g}. The classes' risks "
            "must sum to 1, with none negative. For percentages, pass --percent."
        )
    return values / totals[:, None]
