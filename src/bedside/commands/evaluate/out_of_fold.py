"""The out_of_fold.csv of `fit` or `calibrate`, which has a line for each row, repeat and model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.evaluate.options import EvaluateOptions
from bedside.commands.held_out_table import PATIENT, WEIGHT
from bedside.errors import InputError, counted, listing
from bedside.outcomes.kind import ModelColumns
from bedside.studies import lists
from bedside.tables import Table
from bedside.tables.roles.patients import comparable
from bedside.validation import scheme
from bedside.validation.held_out import HeldOut
from bedside.validation.scheme import Scheme

_PLACE = ("row", "repeat", "fold")
_MODEL = "model"
_PREDICTED = ("risk", "prediction", "before", "after")
# The options that a column's presence stands for.
_IMPLIED: Mapping[str, Mapping[str, Any]] = {
    "outcome": {"outcome": "outcome"},
    "prediction_low": {"kind": "continuous"},
    PATIENT: {"patient": PATIENT},
    WEIGHT: {"weights": WEIGHT},
}
_FOLLOW_UP = {"outcome": "status", "positive": "1", "time": "time"}


@dataclass(frozen=True)
class OutOfFold:
    table: Table
    lines: Mapping[str, Integers]
    """By model, which is nameless if the models are columns; then by row and repeat."""
    fold: Integers
    """By row and repeat, from 0."""

    @property
    def other_columns(self) -> set[str]:
        """Those that hold no predictions, such as any that the user has added for --by."""
        return {name for name in self.table.names if not name.startswith(_PREDICTED)}

    def one_line_for_each_row(self) -> Table:
        return self.table.take(next(iter(self.lines.values()))[:, 0])

    def settled(self, options: EvaluateOptions) -> tuple["OutOfFold", EvaluateOptions]:
        """Only the models that were asked for, and the options that the file implies."""
        names = self.table.names
        followed = "outcome" not in names and {"time", "status"} <= set(names)
        implied = {
            option: value
            for each in (_FOLLOW_UP if followed else {}, *(_IMPLIED.get(n, {}) for n in names))
            for option, value in each.items()
            if getattr(options, option) is None
        }
        by = [n for n in lists.listed_columns(self.table, options.by, "--by") if n != _MODEL]
        options = replace(options, by=by, **implied)
        given = {"--outcome": options.outcome, "--patient": options.patient, "--site": options.site}
        for name in (*by, *(self.table.find(n, flag) for flag, n in given.items() if n)):
            self._refuse_if_varying(name)
        asked = lists.listed(options.predictions)
        if asked and set(asked) <= set(self.lines):
            chosen = replace(self, lines={name: self.lines[name] for name in asked})
            return chosen, replace(options, predictions=None)
        return self, options

    def by_model(self, read: ModelColumns, null: str | None) -> ModelColumns:
        """Each model's predictions by row and repeat. The null model counts only if it is alone."""
        lines = {name: at for name, at in self.lines.items() if name != null} or self.lines
        left_out = [
            f"Left out {listing([name])}, which gives everyone the same prediction."
            for name in self.lines.keys() - lines.keys()
        ]
        pairs = {
            model if model and len(read.values) == 1 else f"{model} {column}".strip(): (column, at)
            for model, at in lines.items()
            for column in read.values
        }
        return replace(
            read,
            values={name: read.values[column][at] for name, (column, at) in pairs.items()},
            warnings=[*read.warnings, *left_out],
            scores_only=[name for name, (column, _) in pairs.items() if column in read.scores_only],
        )

    def held_out(self, first: HeldOut, values: Mapping[str, Floats], kept: Flags) -> HeldOut:
        """`first` has the first repeat as if it were one fold. The file knows nothing of refits."""
        fold = self.fold[kept].T
        if np.unique(fold[0]).size == np.unique(first.units).size:
            method = scheme.LEAVE_ONE_OUT
        else:
            method = scheme.CROSS_VALIDATION if np.ptp(fold) else scheme.HOLDOUT
        risks = {name: np.moveaxis(each[kept], 1, 0) for name, each in values.items()}
        return replace(first, method=method, fold=fold, risks=risks)

    def _refuse_if_varying(self, name: str) -> None:
        values = np.nan_to_num(comparable(self.table, name), nan=np.inf)
        lines = np.hstack(list(self.lines.values()))
        if (differs := values[lines] != values[lines[:, :1]]).any():
            raise InputError(
                f"{self.table.where(int(lines[differs][0]), name)} differs from an earlier line of "
                "the same row. In held-out predictions, a row has one outcome, one patient and "
                "one subgroup in every repeat. Name another column."
            )


def recognise(table: Table) -> OutOfFold | None:
    if not set(_PLACE) <= set(table.names) or any(table.kind(n) != "number" for n in _PLACE):
        return None
    if not any(name.startswith(_PREDICTED) for name in table.names):
        return None
    row, repeat, fold = (np.unique(table.numbers(name), return_inverse=True)[1] for name in _PLACE)
    labels, model = [""], np.zeros(table.rows, np.int64)
    if _MODEL in table.names:
        names = table.text(_MODEL).fill_null("")
        labels = names.unique(maintain_order=True).to_list()
        model = names.replace_strict(labels, range(len(labels))).to_numpy()
    shape = (len(labels), int(row.max()) + 1, int(repeat.max()) + 1)
    place = (model * shape[1] + row) * shape[2] + repeat
    if np.unique(place).size != table.rows or table.rows != np.prod(shape, dtype=float):
        raise InputError(
            f"{table.origin.name} has the columns of held-out predictions, {listing(_PLACE)}, but "
            "not exactly one line for each row, repeat and model. Use the file as it was written, "
            "or remove whole rows, repeats or models. To pool all its lines, rename those columns."
        )
    lines = np.argsort(place).reshape(shape)
    if (fold[lines] != fold[lines[0]]).any():
        raise InputError(
            f"{table.origin.name}: the models were not tested in the same folds, so they cannot "
            "be compared. Evaluate the file of each run by itself."
        )
    return OutOfFold(table, dict(zip(labels, lines, strict=True)), fold[lines[0]])


def scheme_of(held: HeldOut) -> Scheme | None:
    """None where there is only one fold."""
    if held.is_one_fold:
        return None
    return Scheme(held.method, np.unique(held.fold[0]).size, len(held.fold))


def explanation(found: Scheme) -> str:
    if found.method == scheme.LEAVE_ONE_OUT:
        return "These are leave-one-out predictions, which give no measure of ranking."
    repeats = f" in each of {found.repeats} repeats" if found.repeats > 1 else ""
    return (
        f"These are held-out predictions from {counted(found.folds, 'fold')}{repeats}. Ranking "
        "was measured within folds and all else within repeats, and then averaged."
    )


def limits(held: HeldOut) -> Iterator[str]:
    """What the command that wrote the file knew, and the file does not say."""
    if held.is_one_fold:
        return
    yield (
        "The file does not show how the model varied between refits or sites, so the intervals for "
        "ranking and for differences are narrower than those of the command that wrote it. Quote "
        "those."
    )
    sizes = np.unique(held.fold[0], return_counts=True)[1]
    if held.method == scheme.CROSS_VALIDATION and sizes.max() > 2 * sizes.min():
        yield (
            "The folds differ much in size. If they are bootstrap resamples, these are out-of-bag "
            "figures, and more pessimistic than those corrected for optimism."
        )
