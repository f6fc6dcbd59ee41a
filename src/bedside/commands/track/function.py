"""`bedside.track`."""

from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from bedside.commands.result import Result, recorded_options
from bedside.commands.simulate.function import simulate
from bedside.commands.track.report import document, states_table
from bedside.commands.track.study import TrackStudy, study_track
from bedside.files import write_files
from bedside.report.document import Document
from bedside.studies.lists import Names
from bedside.tables import Source, read_table, write_csv
from bedside.tables.options import ReadOptions


class Tracking(Result, TrackStudy):
    command = "track"

    def _document(self) -> Document:
        return document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {"states": states_table(self)}


def track(
    data: Source,
    *,
    time: Names,
    state: str,
    site: str | None = None,
    neighbours: "Source | None" = None,
    features: Names | None = None,
    model: Names | None = None,
    smooth: bool = False,
    memory: int = 8,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Tracking:
    """Estimate the state of each row where it is empty, having learnt from the other rows.

    The options are those of `bedside track`. The first of several `model` names gives the
    estimates, and the others are tested beside it.

        result = bedside.track("room.csv", time="date", state="occupied", features="CO2")
        result.tables["states"]
        result.held_out["tm3n"].balanced_accuracy
    """
    recorded = recorded_options(locals(), "data")
    study = study_track(
        read_table(data, **reading),
        None if neighbours is None else read_table(neighbours),
        time=time,
        state=state,
        site=site,
        features=features,
        model=model,
        smooth=smooth,
        memory=memory,
        weeks=weeks,
        date_order=date_order,
        seed=seed,
        jobs=jobs,
    )
    return Tracking._of(study, recorded)


def example(folder: Path) -> Result:
    """The districts of a simulated city, whose last states are left to be estimated."""
    series = simulate("city", periods=900, sites=4, release="none").tables["series"]
    early = pl.col("time").rank("dense") <= 780
    path = folder / "simulated_states.csv"
    write_files({path: partial(write_csv, series.with_columns(pl.when(early).then("state")))})
    return track(path, time="time", site="site", state="state")
