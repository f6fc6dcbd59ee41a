"""Small counts that a publisher has hidden behind a limit, such as <5."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bedside.arrays import Floats
from bedside.errors import InputError, counted, listing
from bedside.tables.table import Table

_LIMIT = r"(?i)^(?:(?<below><|less than|fewer than)|<=|≤|1 ?(?:-|–|to)) ?(?<limit>\d\d?)$"


def suppressed_limits(table: Table, name: str) -> Floats | None:
    """The most that each suppressed cell can be, and NaN elsewhere; None if it is no such column.

    Among measurements, <5 is a limit of detection, which says nothing of the kind.
    """
    if table.kind(name) not in ("text", "mixed"):
        return None
    below, limit = table.text(name).str.extract_groups(_LIMIT).struct.unnest()
    limits = (limit.cast(pl.Float64) - below.is_not_null().cast(pl.Float64)).to_numpy()
    hidden = limits >= 1
    if not hidden.any() or (shown := table.take(~hidden)).kind(name) == "text":
        return None
    try:
        counts = shown.numbers(name)
    except InputError:
        # Reading the counts will name the cell that is at fault.
        return np.where(hidden, limits, np.nan)
    return None if np.any(counts % 1 > 0) else np.where(hidden, limits, np.nan)


def read_counts(table: Table, columns: Sequence[str]) -> tuple[Floats, Floats | None]:
    """The columns' numbers, with a suppressed count at the middle of its range, and the limits."""
    found = {
        place: limits
        for place, name in enumerate(columns)
        if (limits := suppressed_limits(table, name)) is not None
    }
    if not found:
        return table.matrix(columns), None
    numbers, most = np.full((2, table.rows, len(columns)), np.nan)
    plain = [place for place in range(len(columns)) if place not in found]
    if plain:
        numbers[:, plain] = table.matrix([columns[place] for place in plain])
    for place, limits in found.items():
        shown = np.isnan(limits)
        most[:, place], numbers[:, place] = limits, np.ceil(limits / 2)
        numbers[shown, place] = table.take(shown).numbers(columns[place])
    return numbers, most


def suppression_warning(typed: str, most: float, count: int, series: Sequence[str]) -> str:
    return (
        f"{counted(count, 'count')} in {listing(series)} {'is' if count == 1 else 'are'} "
        f'suppressed, and taken at the middle of the range: {np.ceil(most / 2):g} for "{typed}". '
        f'--missing "{typed}" leaves such counts out instead.'
    )
