"""The lines of out_of_fold.csv, which `fit` and `calibrate` write and `evaluate` reads."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.validation.held_out import HeldOut

PATIENT, WEIGHT = "patient", "sampling_weight"


def held_out_table(
    held: HeldOut, numbers: Integers, columns: Callable[[Integers, Integers], dict[str, Any]]
) -> pl.DataFrame:
    """A line for each repeat and tested row, of which `columns` gives outcomes and predictions.

    `numbers` are the rows' own in the file. Repeats and folds count from 1.
    """
    repeat, row = np.nonzero(held.fold >= 0)
    place = {"row": numbers[row], "repeat": repeat + 1, "fold": held.fold[repeat, row] + 1}
    lines: dict[str, Any] = place | columns(repeat, row)
    # So that `evaluate` can judge the file alone. Patients are numbered, and so stay unnamed.
    lines |= {} if held.groups is None else {PATIENT: held.groups[row] + 1}
    lines |= {} if held.weights is None else {WEIGHT: held.weights[row]}
    return pl.DataFrame(lines)
