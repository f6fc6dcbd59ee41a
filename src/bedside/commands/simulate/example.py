"""`simulate` in the demo."""

from functools import partial
from pathlib import Path

from bedside.commands.simulate.function import Simulation, simulate
from bedside.files import write_files
from bedside.tables import write_csv


def example(folder: Path) -> Simulation:
    """A simulated city, with a release eight days before its last day."""
    city = simulate("city", periods=600, sites=9, release=591, exposed=2500)
    files = {"series": "simulated_city.csv", "neighbours": "simulated_city_neighbours.csv"}
    write_files(
        {folder / files[name]: partial(write_csv, rows) for name, rows in city.tables.items()}
    )
    return city
