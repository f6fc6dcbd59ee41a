"""`bedside.track`."""

from typing import Unpack

import polars as pl

from bedside.commands.result import Result
from bedside.commands.track.options import TrackOptions
from bedside.commands.track.report import document, states_table
from bedside.commands.track.study import TrackStudy, study_track
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions


class Tracking(Result, TrackStudy):
    command = "track"
    _document = document

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {"states": states_table(self)}


def _track(data: Source, options: TrackOptions) -> Tracking:
    table = read_table(data, **options.reading)
    links = None if options.neighbours is None else read_table(options.neighbours)
    return Tracking._of(study_track(table, links, options), options)


@twin(TrackOptions, _track)
def track(
    data: Source,
    *,
    time: Names,
    state: str,
    site: Names | None = None,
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

    The options are those of `bedside track`. Without `model`, one is chosen by forward validation.
    The first of several names gives the estimates, and the others are tested beside it.

        result = bedside.track("room.csv", time="date", state="occupied", features="CO2")
        result.tables["states"]
        result.held_out[result.model].balanced_accuracy
    """
