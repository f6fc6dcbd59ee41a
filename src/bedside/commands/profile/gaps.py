"""Which values go missing together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags
from bedside.commands.profile.column import ColumnProfile
from bedside.tables import Table

_MOST_COLUMNS = 25
_MOST_PATTERNS = 12


@dataclass(frozen=True)
class GapPattern:
    missing: tuple[str, ...]
    rows: int


@dataclass(frozen=True)
class Gaps:
    complete_rows: int
    """Rows that lack nothing, columns that are wholly empty aside."""
    columns: tuple[str, ...]
    """The columns that lack most, over which the patterns are counted."""
    patterns: tuple[GapPattern, ...]


def gaps(table: Table, columns: Mapping[str, ColumnProfile]) -> Gaps:
    lacking = [name for name, column in columns.items() if 0 < column.missing < table.rows]
    lacking.sort(key=lambda name: -columns[name].missing)
    incomplete = np.zeros(table.rows, dtype=bool)
    keys = np.zeros(table.rows, dtype=np.int64)
    for place, name in enumerate(lacking):
        absent = _absent(table, name, columns[name])
        incomplete |= absent
        if place < _MOST_COLUMNS:
            keys[absent] |= 1 << place
    shown = lacking[:_MOST_COLUMNS]
    distinct, counts = np.unique(keys, return_counts=True)
    patterns = tuple(
        GapPattern(
            tuple(name for place, name in enumerate(shown) if distinct[index] >> place & 1),
            int(counts[index]),
        )
        for index in np.argsort(-counts, kind="stable")[:_MOST_PATTERNS]
    )
    return Gaps(table.rows - int(incomplete.sum()), tuple(shown), patterns)


def _absent(table: Table, name: str, column: ColumnProfile) -> Flags:
    if column.type == "number":
        return np.isnan(table.numbers(name))
    if column.levels is not None:
        return table.categories(name).codes < 0
    return table.text(name).is_null().to_numpy()
