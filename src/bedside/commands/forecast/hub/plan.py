"""The options of a hub forecast, checked before any model is fitted."""

from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.declaration import whole_number
from bedside.commands.forecast.planning import refuse_enormous
from bedside.errors import InputError, choose, listing
from bedside.studies.lists import Names, listed
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.backtest import possible_origins
from bedside.surveillance.hub.model import FEWEST_WEEKS
from bedside.surveillance.hub.targets import RATE_THRESHOLDS
from bedside.tables import Table
from bedside.tables.neighbours import SiteNames, read_populations
from bedside.tables.panel import Panel

RATE_CHANGE = "rate-change"
RATE_CHANGE_TARGET, ADMISSIONS_TARGET = "wk flu hosp rate change", "wk inc flu hosp"
NATION = "US"
MOST_VALUES = 500_000
_USUAL_ORIGINS, _USUAL_REFIT = 52, 4
_SATURDAY, _SUNDAY = 5, 6


@dataclass(frozen=True)
class HubPlan:
    panel: Panel
    horizon: int
    populations: Floats | None
    """None unless the rate change is a target."""
    quantiles: bool
    target: str
    """The hub's name for the value itself."""
    locations: tuple[str, ...]
    """Each site as the hub names it."""
    names: tuple[str, ...]
    """Each site as a reader would."""
    truth: Floats
    """Weeks by sites, running on past the panel's end."""
    warnings: tuple[str, ...]
    blocks: tuple[Integers, ...] = ()

    @property
    def origins(self) -> Integers:
        return np.concatenate(self.blocks)

    def reference_days(self, origins: Integers) -> Integers:
        """Seven days after the Saturday that ends each origin's week, in days since 1970."""
        timeline = self.panel.timeline
        days = timeline.moments(origins).astype("datetime64[D]").astype(np.int64)
        return days + (_SATURDAY - timeline.weekdays(origins)) % 7 + 7


def plan_hub(
    panel: Panel,
    targets: Names,
    horizon: int,
    people: Table | None,
    target: str | None,
    truth: Panel | None,
) -> HubPlan:
    known = {name: name for name in (RATE_CHANGE, "quantiles")}
    asked = {choose(known, name, "--hub") for name in listed(targets) or [""]}
    horizon = whole_number(horizon, 1, len(RATE_THRESHOLDS), "With --hub, --horizon")
    _check_series(panel, RATE_CHANGE in asked)
    if RATE_CHANGE in asked and people is None:
        raise InputError(
            "--hub rate-change needs --populations FILE, with a row for each site and a column "
            '"population", such as the hub\'s locations.csv.'
        )
    populations, locations, names = None, panel.sites, panel.sites
    if people is not None:
        populations, rows = read_populations(people, panel.sites)
        locations, names = (
            _labels(people, column, rows, panel.sites) for column in ("location", "location_name")
        )
    warnings = []
    if panel.timeline.weekdays([0])[0] == _SUNDAY:
        warnings.append("Each week was taken to start on its Sunday, as MMWR weeks do.")
    if "quantiles" in asked and target is None and not holds_counts(panel.values).all():
        warnings.append(
            f'The values are not counts, but hub.csv calls them "{ADMISSIONS_TARGET}". '
            "--hub-target gives another name."
        )
    return HubPlan(
        panel,
        horizon,
        populations if RATE_CHANGE in asked else None,
        "quantiles" in asked,
        target or ADMISSIONS_TARGET,
        locations,
        names,
        _aligned(truth or panel, panel, horizon),
        tuple(warnings),
    )


def with_backtest(
    plan: HubPlan, start: int | None, first_day: int | None, refit_every: int | None
) -> HubPlan:
    """From `start`; or from other teams' first reference date; or over the last year."""
    origins = np.array(list(possible_origins(plan.panel)))
    last = len(plan.panel.timeline) - 1
    if start is not None:
        origins = origins[origins >= start]
    elif first_day is not None:
        origins = origins[plan.reference_days(origins) >= first_day]
    else:
        origins = origins[origins >= max(last - _USUAL_ORIGINS, FEWEST_WEEKS + plan.horizon)]
    length = refit_every or _USUAL_REFIT
    past, blocks = origins[origins < last], []
    while past.size:
        blocks.append(past[past < past[0] + length])
        past = past[past >= past[0] + length]
    return replace(plan, blocks=(*blocks, np.array([last])))


def _check_series(panel: Panel, counts: bool) -> None:
    timeline, values = panel.timeline, panel.values
    if timeline.days != 7 or timeline.weekdays([0])[0] not in (_SATURDAY, _SUNDAY):
        raise InputError(
            "--hub needs MMWR weeks: a year and a week, or dates that are the Saturdays on which "
            f"the weeks end. These periods are {timeline.spacing} apart, from {timeline.label(0)}."
        )
    if len(panel.channels) > 1:
        raise InputError(f"--hub takes one --value, not {listing(panel.channels)}.")
    if values.size > MOST_VALUES:
        raise InputError(
            f"--hub takes at most {MOST_VALUES:,} values, and these series have {values.size:,}. "
            "Use fewer weeks or sites."
        )
    refuse_enormous(values)
    if (odd := ~holds_counts(values) if counts else values < 0).any():
        week, site, _ = np.unravel_index(np.argmax(odd), odd.shape)
        need = "rate-change needs counts" if counts else "needs values of 0 or more"
        raise InputError(
            f'--hub {need}, but "{panel.sites[site]}" is {values[week, site, 0]:g} on '
            f"{timeline.label(int(week))}. Check --value."
        )


def _labels(table: Table, name: str, rows: Integers, sites: tuple[str, ...]) -> tuple[str, ...]:
    if (column := table.has(name)) is None:
        return sites
    labels = (own or site for own, site in zip(table.text(column).gather(rows), sites, strict=True))
    # A spreadsheet drops the zero from a state's code, and the hub refuses the file without it.
    return tuple(label.zfill(2) if label.isdecimal() else label for label in labels)


def _aligned(truth: Panel, panel: Panel, horizon: int) -> Floats:
    weeks = panel.timeline.moments(range(len(panel.timeline) + horizon))
    _, ours, theirs = np.intersect1d(weeks, truth.timeline.moments(), return_indices=True)
    names = SiteNames(truth.sites)
    sites = np.array([names.number(site) for site in panel.sites])
    if not ours.size or (sites < 0).any() or len(truth.channels) > 1:
        lacking = listing(site for site, at in zip(panel.sites, sites, strict=True) if at < 0)
        fault = f"has no rows for {lacking}" if lacking else "must have the data's weeks and value"
        raise InputError(f"--truth {fault}. Give the final version of the same series.")
    aligned = np.full((len(weeks), len(sites)), np.nan)
    aligned[ours] = truth.values[theirs][:, sites, 0]
    return aligned
