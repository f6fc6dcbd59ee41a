"""Measurements whose unit, in a column beside them, changes from row to row."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.errors import listing
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.table import Table

# A column called "unit" may also name wards.
_UNIT = (
    r"^(?:%|percent|count|number|rate|per\d.*|[mµμunk]?g|lbs?|[cm]?m|in|°?[cf]|[^/]+/[mdµμu]?l)$"
)


def question_units(table: Table, names: Sequence[str], series: Integers | int = 0) -> None:
    """`series` numbers the groups of rows within which one unit must hold."""
    used = set(names)
    for column in table.names:
        if not column.lower().endswith(("unit", "units")):
            continue
        stem = re.sub(r"(?i)[ _.]*units?$", "", column)
        measured = table.has(stem) if stem else table.has("value") or table.has("result")
        if measured is not None and measured in used and _may_be_units(table, measured, column):
            _question(table, measured, column, "" if stem else _UNIT, series)


def _may_be_units(table: Table, measured: str, column: str) -> bool:
    """`insulin_units` holds doses, and `icu_unit` names wards beside a yes or no."""
    if table.kind(column) != "text" or table.kind(measured) != "number":
        return False
    values = table.matrix([measured])
    return not np.isin(values[~np.isnan(values)], (0, 1)).all()


def _question(table: Table, name: str, column: str, spelling: str, series: Integers | int) -> None:
    typed = table.text(column)
    unit = typed.str.to_lowercase().str.replace_all(r"[\s.]", "").str.replace("[µμ]|mc", "u")
    used = unit.str.contains(spelling).fill_null(False).to_numpy()
    used = used & ~unit.is_in(["", *BUILT_IN_MISSING]).fill_null(True).to_numpy()
    used = used & table.text(name).is_not_null().to_numpy()
    rows = pl.DataFrame({"typed": typed, "unit": unit, "series": series}).filter(used)
    mixed = rows.filter(pl.col("unit").n_unique().over("series") > 1).unique("unit", keep="first")
    if len(mixed):
        table.warn(
            f"{listing([name])} is given in {listing(mixed['typed'].sort())}, according to "
            f"{listing([column])}. Its numbers were used as they stand. Convert them to one unit."
        )
