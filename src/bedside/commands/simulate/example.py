"""`simulate` in the demo."""

from pathlib import Path

from bedside.commands.simulate.function import Simulation, simulate
from bedside.commands.simulated_patients import written


def example(folder: Path) -> Simulation:
    """A simulated city, with a release eight days before its last day."""
    city = simulate("city", periods=600, sites=9, release=591, exposed=2500)
    written(folder / "simulated_city.csv", city.tables["series"])
    written(folder / "simulated_city_neighbours.csv", city.tables["neighbours"])
    return city
