"""`nowcast` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.nowcast.function import Nowcast, nowcast
from bedside.commands.simulated_patients import written
from bedside.parallel import generator
from bedside.surveillance.nowcast.simulation import simulated_cases

_DAYS = 140


def write_cases(folder: Path) -> Path:
    """Three regions. In the north, cases have been doubling every week for 18 days."""
    rng, growing = generator(0), np.maximum(np.arange(_DAYS) - _DAYS + 19, 0)
    means = {"North": 14 * 2 ** (growing / 7), "South": 25 + 0 * growing, "Isles": 3 + 0 * growing}
    cases = pl.concat(
        simulated_cases(mean, rng).with_columns(region=pl.lit(name)) for name, mean in means.items()
    )
    known = cases.filter(pl.col("reported") <= pl.col("onset").max()).sort(
        "reported", "onset", "region"
    )
    return written(folder / "simulated_cases.csv", known)


def example(folder: Path) -> Nowcast:
    return nowcast(write_cases(folder), time="onset", reported="reported", site="region")
