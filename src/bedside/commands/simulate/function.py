"""`bedside.simulate`."""

from functools import partial
from pathlib import Path

import polars as pl

from bedside.commands.result import Result, recorded_options
from bedside.commands.simulate.report import simulation_document, simulation_tables
from bedside.commands.simulate.study import SimulationStudy, study_simulation
from bedside.files import write_files
from bedside.report.document import Document
from bedside.tables import write_csv


class Simulation(Result, SimulationStudy):
    """Simulated series. `tables` holds `series` and `neighbours`."""

    command = "simulate"

    def _document(self) -> Document:
        return simulation_document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return simulation_tables(self)


def simulate(
    scenario: str,
    *,
    agents: int | None = None,
    periods: int | None = None,
    sites: int | None = None,
    release: str | int | None = None,
    exposed: int | None = None,
    alpha: float | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Simulation:
    """Make surveillance data whose true states are known.

    `scenario` is "city", an epidemic over linked districts seen through five noisy channels, or
    "lds", a linear dynamic system. A city has `agents` people, of whom a deliberate `release`
    ("random", "none", or the number of a day) reaches `exposed`. In "lds", `alpha` weighs a site's
    own past against its neighbours.

    >>> city = simulate("city", periods=200, sites=4, release=150)
    >>> city.release.period, city.tables["series"].shape
    (150, (800, 8))
    """
    options = recorded_options(locals(), "scenario")
    study = study_simulation(
        scenario,
        agents=agents,
        periods=periods,
        sites=sites,
        release=release,
        exposed=exposed,
        alpha=alpha,
        seed=seed,
    )
    return Simulation._of(study, options)


def example(folder: Path) -> Simulation:
    """A simulated city, with a release eight days before its last day."""
    city = simulate("city", periods=600, sites=9, release=591, exposed=2500)
    files = {"series": "simulated_city.csv", "neighbours": "simulated_city_neighbours.csv"}
    write_files(
        {folder / files[name]: partial(write_csv, rows) for name, rows in city.tables.items()}
    )
    return city
