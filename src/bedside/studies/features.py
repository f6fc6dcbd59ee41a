"""A table's columns as the features of a model."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.features import Features
from bedside.tables import Table
from bedside.tables.units import question_units


def read_features(
    table: Table,
    names: Sequence[str],
    categorical: Collection[str] = (),
    texts: Sequence[str] = (),
    references: Mapping[str, str] | None = None,
) -> Features:
    """Columns of words, and those in `categorical`, become categories. `texts` stay free text.

    A column's commonest category comes first, and so is the reference of the odds ratios,
    unless `references` names another.
    """
    coded = {name for name in names if name in categorical or table.kind(name) == "text"}
    question_units(table, names)
    levels = {}
    if not coded and names:
        values = table.matrix(names)
    else:
        values = np.empty((table.rows, len(names)))
        if numeric := [index for index, name in enumerate(names) if name not in coded]:
            values[:, numeric] = table.matrix([names[index] for index in numeric])
        for index, name in enumerate(names):
            if name in coded:
                values[:, index], levels[name] = _reference_first(
                    table, name, (references or {}).get(name)
                )
    return Features(tuple(names), values, levels, {name: free_text(table, name) for name in texts})


def free_text(table: Table, name: str) -> np.ndarray:
    return table.text(name).fill_null("").to_numpy().astype(object)


def _reference_first(
    table: Table, name: str, reference: str | None
) -> tuple[Floats, tuple[str, ...]]:
    found = table.groups(name)
    first = np.argmax([*found.counts, 0]) if reference is None else found.labels.index(reference)
    order = np.argsort(np.arange(len(found.labels)) != first, kind="stable")
    # The code -1, for a missing value, picks the NaN at the end.
    codes = np.append(np.argsort(order), np.nan)[found.codes]
    return codes, tuple(found.labels[index] for index in order)
