"""One number of decimals in a table's column."""

from collections.abc import Sequence

from bedside.report.document import Grid
from bedside.report.format import Number

_MOST_DECIMALS = 7


def evened_rows(grid: Grid) -> list[list[str]]:
    """Each number is written afresh from its value: none is padded, and none loses a digit."""
    if grid.has_a_measure_in_each_row:
        return [_evened(row) for row in grid.rows]
    columns = map(_evened, zip(*grid.rows, strict=True))
    return [list(row) for row in zip(*columns, strict=True)]


def _evened(cells: Sequence[str]) -> list[str]:
    """A tiny number that needs many more decimals than the others keeps them to itself."""
    evened = list(cells)
    for are_shares in (False, True):
        alike = {
            place: cell
            for place, cell in enumerate(cells)
            if isinstance(cell, Number) and ("%" in cell) == are_shares
        }
        needs = [cell.decimals for cell in alike.values()]
        most = min(needs, default=0) + 1 if are_shares else _MOST_DECIMALS
        decimals = max((need for need in needs if need <= most), default=0)
        for place, cell in alike.items():
            if cell.decimals <= decimals:
                evened[place] = cell.with_decimals(decimals)
    return evened
