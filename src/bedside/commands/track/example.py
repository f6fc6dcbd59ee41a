"""`track` in the demo."""

from functools import partial
from pathlib import Path

import polars as pl

from bedside.commands.result import Result
from bedside.commands.simulate.function import simulate
from bedside.commands.track.function import track
from bedside.files import write_files
from bedside.tables import write_csv


def example(folder: Path) -> Result:
    """The districts of a simulated city, whose last states are left to be estimated."""
    series = simulate("city", periods=900, sites=4, release="none").tables["series"]
    early = pl.col("time").rank("dense") <= 780
    path = folder / "simulated_states.csv"
    write_files({path: partial(write_csv, series.with_columns(pl.when(early).then("state")))})
    return track(path, time="time", site="site", state="state")
