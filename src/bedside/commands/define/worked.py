"""One patient taken through a model term by term, to check against the paper."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bedside.commands.predict.study import check
from bedside.errors import InputError, listing
from bedside.fitted.equations import linear_parts
from bedside.fitted.features import Features
from bedside.fitted.terms import as_terms
from bedside.modelfile import SavedModel
from bedside.outcomes.names import kind_named
from bedside.studies import lists
from bedside.tables import read_table
from bedside.tables.names import ColumnLookup

_ROUND_VALUES = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 1000.0, 0.5, -1.0)


@dataclass(frozen=True)
class WorkedPatient:
    given: bool
    """Whether the user stated the values."""
    values: dict[str, str]
    terms: dict[str, float]
    sums: tuple[float, ...]
    predictions: dict[str, float]
    """By the columns of `predict`."""


def worked_patient(saved: SavedModel, example: lists.Names | None) -> WorkedPatient:
    model = saved.model
    values = _made_up(saved) if example is None else _stated(saved, example)
    try:
        features = check(saved, read_table(pl.DataFrame([values]))).features
    except InputError as error:
        raise InputError(f"--example: {str(error).removeprefix('data frame, row 1, ')}") from None
    if np.isnan(terms := model.encoding.matrix(features)).any():
        name = model.columns.names[int(np.isnan(features.values[0]).argmax())]
        levels = model.columns.levels.get(name)
        raise InputError(
            f"--example: {listing([name])} cannot be {listing([values[name]])}."
            + (f" Its levels are {listing(levels)}." if levels else "")
        )
    parts = linear_parts(model.formula)
    assert parts is not None
    predicted = kind_named(saved.kind).prediction_columns(
        saved.labels, model.risks(features), "risk"
    )
    return WorkedPatient(
        example is not None,
        values,
        dict(zip(model.encoding.term_names(), terms[0].tolist(), strict=True)),
        tuple(parts.lines[0](terms)[0].tolist()),
        {name: float(column[0]) for name, column in predicted.items()},
    )


def _stated(saved: SavedModel, example: lists.Names) -> dict[str, str]:
    names = saved.model.columns.names
    pairs = (item.partition("=") for item in lists.listed(example))
    find = ColumnLookup(names).find
    values = {
        find(name.strip(), "--example", "the model"): value.strip() for name, _, value in pairs
    }
    if absent := [name for name in names if not values.get(name)]:
        raise InputError(f"--example needs a value for {listing(absent)}, as in {absent[0]}=1.")
    return values


def _made_up(saved: SavedModel) -> dict[str, str]:
    """Round numbers at which every term is defined. A paper's table holds no typical ones."""
    columns, encoding = saved.model.columns, as_terms(saved.model.encoding)
    row = np.array([len(columns.levels.get(name, "ab")) - 1.0 for name in columns.names])

    def undefined(place: int, value: float) -> int:
        row[place] = value
        features = Features(columns.names, row[None], columns.levels)
        return int(np.isnan(encoding.matrix(features)).sum())

    for place in np.flatnonzero(~columns.categorical).tolist():
        if undefined(place, row[place]):
            row[place] = min(_ROUND_VALUES, key=lambda value: undefined(place, value))
    return {
        name: columns.levels[name][-1] if name in columns.levels else f"{value:g}"
        for name, value in zip(columns.names, row, strict=True)
    }
