"""One number of decimals in a table's column."""

from collections.abc import Sequence
from statistics import median_low

from bedside.report.document import Grid
from bedside.report.format import Number

_MOST_DECIMALS = 7


def evened_rows(grid: Grid) -> list[list[str]]:
    """Each number is written afresh from its value, so none is padded."""
    columns = map(_evened, zip(*grid.rows, strict=True))
    return [list(row) for row in zip(*columns, strict=True)]


def _evened(cells: Sequence[str]) -> list[str]:
    """A few tiny shares do not lengthen all the others: they become bounds, as in <0.1%."""
    numbers = [cell for cell in cells if isinstance(cell, Number) and cell.fewest <= _MOST_DECIMALS]
    if not numbers:
        return list(cells)
    fewest, needs = max(each.fewest for each in numbers), [each.decimals for each in numbers]
    decimals = max(fewest, median_low(needs), *(need for need in needs if need == fewest + 1))
    return [
        cell.with_decimals(decimals)
        if isinstance(cell, Number) and cell.fewest <= decimals
        else cell
        for cell in cells
    ]
