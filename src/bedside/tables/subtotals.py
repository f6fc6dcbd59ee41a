"""Rows in the middle of a table that add up the rows above them."""

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.tables.layout import Layout
from bedside.tables.rows import RowBlock

# At the end of a word, as in Subtotal or Zwischensumme, but not in the name Summers.
_LABEL = r"(?i)(?:total[es]?|totaal|summe|gesamt|ergebnis)\b"
_LABELLED_COLUMNS, _MOST_CHECKED, _WIDEST = 3, 50, 60


def subtotal_rows(block: RowBlock, layout: Layout) -> Integers:
    """The label alone never decides, since gastrectomies are total and subtotal too."""
    first, *others = layout.kept[:_LABELLED_COLUMNS]
    for place in (first, *(other for other in others if other not in layout.numeric)):
        rows = block.column(place).str.contains(_LABEL).arg_true().to_numpy().astype(np.int64)
        if not 0 < 2 * len(rows) < len(block):
            continue
        groups = list(zip([0, *rows[:_MOST_CHECKED] + 1], rows[:_MOST_CHECKED], strict=False))
        sums = sum(_adds_up(block, place, start, row) for start, row in groups)
        if 2 * sums >= len(groups):
            return rows
    return np.zeros(0, np.int64)


def _adds_up(block: RowBlock, label: int, start: int, row: int) -> bool:
    if row - start < 2:
        return False
    own, above = block.row(row), block.row(row - 1)
    group = block.cells.slice(start * block.width, (row - start + 1) * block.width)
    # A site called Total, with its date beside it like any other, is a series.
    may_repeat = "sub" in own[label].lower() or not above[label]
    sums, others, is_sure = 0, 0, False
    for place in range(min(block.width, _WIDEST)):
        if place == label or not own[place]:
            continue
        text = group.gather_every(block.width, place).str.strip_chars()
        if parts := _parts_of_last(text):
            sums, is_sure = sums + 1, is_sure or parts > 1
        elif own[place] != above[place]:
            others += own[place] != "0"
        elif not may_repeat and own[place] != "0":
            return False
    return is_sure and sums > others


def _parts_of_last(text: pl.Series) -> int:
    """How many cells other than 0 add up to the last one, with commas read in either way."""
    for comma in (".", ""):
        numbers = text.str.replace_all(",", comma).cast(pl.Float64, strict=False).to_numpy()
        parts = numbers[:-1][np.isfinite(numbers[:-1])]
        if np.isclose(parts.sum(), numbers[-1], rtol=1e-4):
            return int(np.count_nonzero(parts))
    return 0
