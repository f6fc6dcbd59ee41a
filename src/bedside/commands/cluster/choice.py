"""Which columns and rows are clustered."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.studies import checks
from bedside.studies.features import read_features
from bedside.studies.lists import Names, listed_columns
from bedside.studies.repeats import pasted_rows, several_rows_each
from bedside.studies.suspects import suspect_features
from bedside.tables import Table
from bedside.tables.roles.columns import MEASURED, ColumnType, column_types


@dataclass(frozen=True)
class ClusterChoice:
    features: Features
    rows: Flags
    """The rows of the table that have a value to go by."""
    types: dict[str, ColumnType]
    """Of every column that can describe the clusters, whether or not it helped to form them."""
    warnings: list[str]


def choose_columns(
    table: Table, features: Names | None, exclude: Names | None, categorical: Names | None
) -> ClusterChoice:
    named = listed_columns(table, features, "--features")
    excluded = set(listed_columns(table, exclude, "--exclude"))
    labelled = set(listed_columns(table, categorical, "--categorical"))
    wanted = [name for name in named or table.names if name not in excluded]
    numeric = [name for name in named if table.kind(name) == "number"]
    types = column_types(table, wanted, labelled, numeric)
    for name in named:
        if types.get(name, "number") not in MEASURED:
            raise InputError(
                f"--features: {listing([name])} cannot be clustered, as its type is "
                f"{types[name]}. Leave it out, or pass --categorical if it holds categories."
            )
    names = [name for name in wanted if types[name] in MEASURED]
    if not names:
        raise InputError("No column of numbers or categories is left to cluster. Check --features.")
    found = read_features(table, names, {name for name in names if types[name] != "number"})
    missing = np.isnan(found.values).mean(axis=0)
    varies = np.fmin.reduce(found.values, axis=0) < np.fmax.reduce(found.values, axis=0)
    sparse = (missing > 0.5) & (not named)
    used = varies & ~sparse
    if not used.any():
        raise InputError(
            "Every column is constant or mostly missing, so there is nothing to cluster."
        )
    left_out = {
        "as identifiers, dates, free text or empty": [
            n for n in wanted if types[n] not in MEASURED
        ],
        "as constant": [names[index] for index in np.flatnonzero(~varies)],
        "as missing in most rows": [names[index] for index in np.flatnonzero(varies & sparse)],
    }
    warnings = [f"Left out {why}: {listing(these)}." for why, these in left_out.items() if these]
    if sparse.any() or any(types[name] not in (*MEASURED, "empty") for name in wanted):
        warnings[-1] += " --features names the columns to use."
    found = found if used.all() else found.only(np.flatnonzero(used).tolist())
    rows = np.asarray(~np.isnan(found.values).all(axis=1))
    if not rows.all():
        warnings.append(
            f"No cluster is given to {counted(int((~rows).sum()), 'row')} with no value."
        )
        found = found.take(rows)
    if (filled := np.isnan(found.values).mean()) > 0.05:
        warnings.append(
            f"{filled:.0%} of the values are missing and were filled in, which draws those "
            "patients towards the middle."
        )
    warnings += _doubts(found)
    harm = "The clusters then seem stabler than they are"
    warnings += several_rows_each(table, f"{harm}: keep one row for each.")
    warnings += pasted_rows(table, found.names, harm)
    others = [name for name in table.names if name not in types and _readable(table, name)]
    types |= column_types(table, others, labelled)
    return ClusterChoice(
        found, rows, {name: types[name] for name in table.names if name in types}, warnings
    )


def _readable(table: Table, name: str) -> bool:
    """A column that is only described must not stop the run."""
    try:
        return table.kind(name) == "text" or table.numbers(name) is not None
    except InputError:
        return False


def _doubts(found: Features) -> list[str]:
    said = [concern.message for concern in checks.coded_categories(found)]
    if suspects := suspect_features(found):
        said.append(
            "Values that may stand for missing ones can form a cluster of their own: "
            + checks.joined(suspects)
        )
    return said
