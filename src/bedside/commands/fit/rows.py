"""The tables that have a line for each row of the data."""

import numpy as np
import polars as pl

from bedside.arrays import Floats
from bedside.commands.fit.design import Design
from bedside.commands.fit.result import Yield
from bedside.validation.held_out import HeldOut
from bedside.validation.sample import chance_of_outcome

_REVIEWED = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)


def out_of_fold(design: Design, held: HeldOut) -> pl.DataFrame:
    """Rows, repeats and folds count from 1. An unlabelled row has no outcome."""
    repeat, row = np.nonzero(held.fold >= 0)
    y, labels = held.y[row], design.outcome.labels
    outcome = pl.Series(y) if len(labels) == 2 else pl.Series(labels).gather(y)
    if design.candidates.unlabelled:
        outcome = outcome.replace(0, None)
    shared = {
        "row": design.rows["row"].gather(row),
        "repeat": repeat + 1,
        "fold": held.fold[repeat, row] + 1,
    }
    parts = []
    for name, every in held.risks.items():
        risks = every[repeat, row]
        columns = {"risk": risks}
        if risks.ndim == 2:
            columns = {"risk": chance_of_outcome(y, risks)}
            columns |= {f"risk_{label}": risks[:, k] for k, label in enumerate(labels)}
        parts.append(pl.DataFrame(shared | {"model": name, "outcome": outcome} | columns))
    return pl.concat(parts)


def review_list(design: Design, held: HeldOut, risks: Floats) -> pl.DataFrame:
    """The unlabelled rows, likeliest first, with what reviewing down to each should find."""
    rows = np.flatnonzero(held.tested & (held.y == 0))
    rows = rows[np.argsort(-risks[rows], kind="stable")]
    rank, found = np.arange(1, rows.size + 1), np.cumsum(risks[rows])
    gains = {"risk": risks[rows], "expected_found": found, "expected_yield": found / rank}
    return pl.DataFrame({"rank": rank}).hstack(design.rows[rows]).hstack(pl.DataFrame(gains))


def yields(review: pl.DataFrame) -> tuple[Yield, ...]:
    counts = [*(count for count in _REVIEWED if count < review.height), review.height]
    columns = review.select("rank", "expected_found", "expected_yield")
    return tuple(Yield(*columns.row(count - 1)) for count in counts)
