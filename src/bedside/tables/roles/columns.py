"""What sort of thing each column holds, and why it may be no feature or no model."""

from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
import polars as pl

from bedside.errors import InputError, listing
from bedside.tables.roles import looks_like_identifier
from bedside.tables.roles.follow_up import DATE, looks_like_follow_up_time
from bedside.tables.table import Table

ColumnType = Literal["number", "binary", "category", "date", "identifier", "text", "empty"]
MEASURED = ("number", "binary", "category")

# Also dates with a one-digit day or a month in any alphabet, and times of day.
_MOMENT = DATE + (
    r"|^(?:\d{4}[-/.]\d\d?[-/.]\d|\d\d?[- ]\p{L}{3,9}[- ]\d{2,4}|\d\d?:\d\d)(?:$|[ t:])"
)
_MOST_CATEGORIES = 200


def column_types(
    table: Table,
    names: Iterable[str],
    categorical: Collection[str] = (),
    wanted: Collection[str] = (),
) -> dict[str, ColumnType]:
    """Stops on numbers with stray codes, naming every such column at once.

    The `wanted` columns are taken as numbers or as categories, whatever else they look like.
    """
    names = list(names)
    categorical = {*categorical, *(name for name in wanted if table.kind(name) == "text")}
    mixed = [name for name in names if name not in categorical and table.kind(name) == "mixed"]
    mixed = [name for name in mixed if name in wanted or not looks_like_identifier(table, name)]
    if mixed:
        try:
            table.numbers(mixed[0])
        except InputError as error:
            others = f" The same holds for {listing(mixed[1:])}." if mixed[1:] else ""
            raise InputError(
                f"{error}{others} --categorical takes a column as labels, and --exclude leaves "
                "it out."
            ) from None
    return {name: _column_type(table, name, name in categorical, name in wanted) for name in names}


def why_no_feature(table: Table, name: str) -> str:
    """Empty if a model can learn from it."""
    if looks_like_identifier(table, name):
        return "identifier"
    if table.kind(name) != "text":
        return ""
    text = table.text(name).drop_nulls()
    distinct = text.n_unique()
    varied = distinct > min(_MOST_CATEGORIES, max(30, len(text) // 4))
    # A few dates that repeat, such as the waves of a survey, are categories.
    if (varied or distinct > len(text) / 2) and _are_dates(text):
        return "date"
    return "free text or dates" if varied else ""


def why_no_model(table: Table, name: str) -> str:
    """Empty if it can hold a model's risks or scores."""
    kind = table.kind(name)
    if kind == "empty":
        return "empty"
    if kind == "number":
        values = table.numbers(name)
        # Whatever its name, a column of fractions is no identifier and no count of days.
        if np.nanmin(values) >= 0 and np.nanmax(values) < 1:
            return ""
    if looks_like_identifier(table, name):
        return "identifier"
    if looks_like_follow_up_time(table, name):
        return "follow-up time"
    if kind != "text":
        return ""
    return "date" if _are_dates(table.text(name).drop_nulls()) else "text"


def _are_dates(text: pl.Series) -> bool:
    return bool(text[:1000].str.contains(_MOMENT).sum() > 0.9 * min(len(text), 1000))


def _column_type(table: Table, name: str, categorical: bool, wanted: bool) -> ColumnType:
    kind = table.kind(name)
    if kind == "empty":
        return "empty"
    if not categorical and not wanted and looks_like_identifier(table, name):
        return "identifier"
    if kind == "number" and not categorical:
        values = table.numbers(name)
        low, high = np.nanmin(values), np.nanmax(values)
        two = low < high and not ((values > low) & (values < high)).any()
        return "binary" if two and low in (-1, 0, 1) and high - low in (1, 2) else "number"
    text = table.text(name).drop_nulls()
    if not categorical and _are_dates(text):
        return "date"
    # Labels that hardly repeat are names or remarks, and must not be shown.
    distinct = text.str.to_lowercase().n_unique()
    if not categorical and distinct > min(_MOST_CATEGORIES, max(2, len(text) / 2)):
        return "text"
    return "binary" if len(table.categories(name).labels) == 2 else "category"
