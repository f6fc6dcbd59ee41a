"""`detect` in the demo."""

from pathlib import Path

from bedside.commands.detect.function import Detection, detect
from bedside.commands.simulate import example as simulate


def example(folder: Path) -> Detection:
    """A simulated city, eight days after a deliberate release."""
    simulate.example(folder)
    return detect(
        folder / "simulated_city.csv",
        time="time",
        site="site",
        neighbours=folder / "simulated_city_neighbours.csv",
    )
