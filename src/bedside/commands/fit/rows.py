"""The table of held-out predictions."""

import numpy as np
import polars as pl

from bedside.outcomes.design import Design
from bedside.validation.held_out import HeldOut


def out_of_fold(design: Design, held: HeldOut) -> pl.DataFrame:
    """Rows, repeats and folds count from 1."""
    repeat, row = np.nonzero(held.fold >= 0)
    target = held.target.take(row)
    shared = {
        "row": design.rows["row"].gather(row),
        "repeat": repeat + 1,
        "fold": held.fold[repeat, row] + 1,
    }
    # So that `evaluate` can judge the file alone. Patients are numbered, and so stay unnamed.
    design_columns: dict[str, np.ndarray] = {}
    design_columns |= {} if held.groups is None else {"patient": held.groups[row] + 1}
    design_columns |= {} if target.weights is None else {"sampling_weight": target.weights}
    parts = []
    for name, every in held.risks.items():
        own = design.kind.outcome_columns(design.outcome, target, every[repeat, row])
        parts.append(pl.DataFrame(shared | {"model": name} | own | design_columns))
    return pl.concat(parts)
