"""`track` in the demo."""

from pathlib import Path

import polars as pl

from bedside.commands.result import Result
from bedside.commands.simulate.function import simulate
from bedside.commands.simulated_patients import written
from bedside.commands.track.function import track


def example(folder: Path) -> Result:
    """The districts of a simulated city, whose last states are left to be estimated."""
    series = simulate("city", periods=900, sites=4, release="none").tables["series"]
    early = pl.col("time").rank("dense") <= 780
    path = written(
        folder / "simulated_states.csv", series.with_columns(pl.when(early).then("state"))
    )
    return track(path, time="time", site="site", state="state")
