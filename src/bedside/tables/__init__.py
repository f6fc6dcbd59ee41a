"""The only place that reads a user's table or writes one."""

from typing import TYPE_CHECKING

from bedside.lazy import loader

if TYPE_CHECKING:
    from bedside.tables.categories import Categories as Categories
    from bedside.tables.limits import Limits as Limits
    from bedside.tables.limits import limited as limited
    from bedside.tables.reading import Source as Source
    from bedside.tables.reading import read_chunks as read_chunks
    from bedside.tables.reading import read_table as read_table
    from bedside.tables.reading import read_transposed as read_transposed
    from bedside.tables.roles import BinaryOutcome as BinaryOutcome
    from bedside.tables.roles import binary_outcome as binary_outcome
    from bedside.tables.roles import looks_like_identifier as looks_like_identifier
    from bedside.tables.roles import outcome_classes as outcome_classes
    from bedside.tables.roles.follow_up import (
        looks_like_follow_up_time as looks_like_follow_up_time,
    )
    from bedside.tables.table import Origin as Origin
    from bedside.tables.table import Table as Table
    from bedside.tables.writing import write_csv as write_csv

_MODULES = {
    "BinaryOutcome": "roles",
    "Categories": "categories",
    "Limits": "limits",
    "Origin": "table",
    "Source": "reading",
    "Table": "table",
    "binary_outcome": "roles",
    "limited": "limits",
    "looks_like_follow_up_time": "roles.follow_up",
    "looks_like_identifier": "roles",
    "outcome_classes": "roles",
    "read_chunks": "reading",
    "read_table": "reading",
    "read_transposed": "reading",
    "write_csv": "writing",
}

# So that `--help` can import the options without polars.
__getattr__ = loader(__name__, _MODULES)
