"""`bedside.simulate`."""

from bedside.commands.result import Result
from bedside.commands.simulate.options import SimulateOptions
from bedside.commands.simulate.report import simulation_document, simulation_tables
from bedside.commands.simulate.study import SimulationStudy, study_simulation
from bedside.commands.twin import twin


class Simulation(Result, SimulationStudy):
    """Simulated series. `tables` holds `series` and `neighbours`."""

    command = "simulate"
    _document = simulation_document
    _tables = simulation_tables


def _simulate(scenario: str, options: SimulateOptions) -> Simulation:
    return Simulation._of(study_simulation(scenario, options), options)


@twin(SimulateOptions, _simulate)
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
