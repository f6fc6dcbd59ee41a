"""The table of held-out predictions."""

from functools import partial
from typing import Any

import polars as pl

from bedside.arrays import Integers
from bedside.commands.held_out_table import held_out_table
from bedside.outcomes.design import Design
from bedside.validation.held_out import HeldOut


def out_of_fold(design: Design, held: HeldOut) -> pl.DataFrame:
    def columns(name: str, repeat: Integers, row: Integers) -> dict[str, Any]:
        target, risks = held.target.take(row), held.risks[name][repeat, row]
        return {"model": name} | design.kind.outcome_columns(design.outcome, target, risks)

    numbers = design.rows["row"].to_numpy()
    return pl.concat(held_out_table(held, numbers, partial(columns, name)) for name in held.risks)
