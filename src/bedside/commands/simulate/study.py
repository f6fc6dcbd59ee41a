"""`simulate`: surveillance data whose truth is known."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Integers
from bedside.commands.declaration import whole_number
from bedside.commands.simulate.options import SimulateOptions
from bedside.errors import InputError, choose
from bedside.parallel import generator
from bedside.studies.study import Study
from bedside.surveillance import city, lds
from bedside.tables.panel import Panel
from bedside.unrecorded import Unrecorded

MOST_ROWS = 4_000_000
MOST_AGENTS = 1_000_000_000

_DEFAULT_SIZES = {"city": (730, 16), "lds": (500, 4)}


@dataclass(frozen=True)
class ReleaseRecord:
    time: str
    period: int
    """Counted from 1."""
    site: str
    exposed: int
    fell_ill: int


@dataclass(frozen=True, kw_only=True)
class SimulationStudy(Study):
    simulated: bool = True
    scenario: str
    periods: int
    sites: tuple[str, ...]
    channels: tuple[str, ...]
    states: tuple[str, ...]
    """The meaning of state 0, 1, and so on."""
    state_shares: tuple[float, ...]
    agents: int | None
    alpha: float | None
    release: ReleaseRecord | None
    panel: Unrecorded[Panel]
    true_states: Unrecorded[Integers]


def study_simulation(scenario: str, options: SimulateOptions) -> SimulationStudy:
    scenario = choose({name: name for name in _DEFAULT_SIZES}, scenario, "simulate")
    periods = options.periods or _DEFAULT_SIZES[scenario][0]
    sites = options.sites or _DEFAULT_SIZES[scenario][1]
    agents, exposed, alpha = options.agents, options.exposed, options.alpha
    if periods * sites > MOST_ROWS:
        raise InputError(
            f"{periods:,} periods at {sites:,} sites make more than the limit of {MOST_ROWS:,} "
            "rows. Lower --periods or --sites."
        )

    record = None
    names: tuple[str, ...]
    if scenario == "lds":
        unused: dict[str, object] = {
            "--agents": agents,
            "--release": options.release,
            "--exposed": exposed,
        }
        agents, alpha = None, 0.5 if alpha is None else alpha
        panel, states = lds.simulate_lds(
            generator(options.seed), periods=periods, sites=sites, alpha=alpha
        )
        names = lds.STATES
    else:
        day = _release_period(options.release, periods, generator(options.seed, 1_000))
        unused = {"--alpha": alpha, "--exposed": exposed if day is None else None}
        alpha, agents = None, _within(agents, 300_000, "--agents", sites, MOST_AGENTS)
        town = city.simulate_city(
            generator(options.seed),
            agents=agents,
            periods=periods,
            districts=sites,
            release=day,
            exposed=_within(exposed, max(agents // 1000, min(agents, 20)), "--exposed", 1, agents),
        )
        panel, states, names, record = town.panel, town.states, city.STATES, _record(town)

    return SimulationStudy(
        inputs=(),
        warnings=tuple(
            f"{option} plays no part in this simulation."
            for option, value in unused.items()
            if value is not None
        ),
        scenario=scenario,
        periods=periods,
        sites=panel.sites,
        channels=panel.channels,
        states=names,
        state_shares=tuple(np.bincount(states.ravel(), minlength=len(names)) / states.size),
        agents=agents,
        alpha=alpha,
        release=record,
        panel=panel,
        true_states=states,
    )


def _within(value: int | None, default: int, option: str, lowest: int, highest: int) -> int:
    return default if value is None else whole_number(value, lowest, highest, option)


def _release_period(typed: str | int | None, periods: int, rng: np.random.Generator) -> int | None:
    text = "random" if typed is None else str(typed).strip().lower()
    if text == "none":
        return None
    if text == "random":
        # Late enough to leave a history, and early enough for the outbreak to show.
        return int(periods * rng.uniform(0.75, 0.9))
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= periods):
        raise InputError(
            f'--release takes random, none, or a day from 1 to {periods:,}, not "{typed}".'
        )
    return int(text) - 1


def _record(town: city.City) -> ReleaseRecord | None:
    if (release := town.release) is None:
        return None
    return ReleaseRecord(
        town.panel.timeline.label(release.period),
        release.period + 1,
        town.panel.sites[release.site],
        release.exposed,
        int(town.released_onsets.sum()),
    )
