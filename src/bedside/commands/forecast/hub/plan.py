"""What to write for a hub, checked before any model is fitted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.declaration import whole_number
from bedside.commands.forecast.hub.tasks import HubTarget, read_tasks
from bedside.commands.forecast.options import ForecastOptions
from bedside.errors import InputError, choose, listing, shorten
from bedside.studies.lists import listed
from bedside.studies.study import GraveWarning
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.quantiles.distribution import QUANTILES
from bedside.surveillance.quantiles.names import DEFAULT
from bedside.surveillance.quantiles.rate_change import CATEGORIES, RATE_THRESHOLDS
from bedside.tables import Origin, Table, read_table
from bedside.tables.neighbours import SiteNames, read_populations
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline
from bedside.tables.us_states import STATES

OUTPUTS = ("quantiles", "rate-change", "samples", "peak")
ADMISSIONS, VISITS = "wk inc flu hosp", "wk inc flu prop ed visits"
RATE_CHANGE = "wk flu hosp rate change"
LONGEST_TO_PEAK = 40
_USUAL_SAMPLES, _MOST_SAMPLES = 100, 1000
_MOST_OF_VISITS = 0.3
_SATURDAY, _SUNDAY = 5, 6
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class PeakPlan:
    size: HubTarget
    week: HubTarget
    season: Integers
    """The periods that the hub lists for the peak's week."""


@dataclass(frozen=True)
class HubPlan:
    timeline: Timeline
    locations: tuple[str, ...]
    """Each site as the hub names it."""
    names: tuple[str, ...]
    """Each site as a reader would."""
    taken: Flags
    """The sites that the hub takes."""
    horizon: int
    target: str
    """The hub's name for the value itself."""
    inputs: tuple[Origin, ...]
    team: str | None
    outputs: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()
    change_target: str = RATE_CHANGE
    levels: tuple[str, ...] = tuple(f"{level:g}" for level in QUANTILES)
    highest: float = np.inf
    samples: int = _USUAL_SAMPLES
    populations: Floats | None = None
    """None unless the rate change is a target."""
    peak: PeakPlan | None = None
    rules: list[HubTarget] | None = None

    def origin_before(self, reference_day: int) -> int:
        return (reference_day - int(reference_days(self.timeline, np.array([0]))[0])) // 7


def reference_days(timeline: Timeline, origins: Integers) -> Integers:
    """Seven days after the Saturday that ends each origin's week, in days since 1970."""
    days = timeline.moments(origins).astype("datetime64[D]").astype(np.int64)
    return days + (_SATURDAY - timeline.weekdays(origins)) % 7 + 7


def reference_date(timeline: Timeline) -> str:
    return str(reference_days(timeline, np.array([len(timeline) - 1])).astype("datetime64[D]")[0])


def plan_hub(panel: Panel, options: ForecastOptions, model: str) -> HubPlan:
    _check_series(panel)
    known = {name: name for name in OUTPUTS}
    named = [] if options.hub is None else listed(options.hub) or [""]
    asked = {choose(known, name, "--hub") for name in named}
    team = options.hub_model
    if team is not None and not re.fullmatch(r"\w+-\w+", team, re.ASCII):
        raise InputError(
            f'--hub-model is the team and the model, joined by one hyphen, not "{shorten(team)}". '
            "Each may hold letters, digits and underscores."
        )
    people = None if options.populations is None else read_table(options.populations)
    populations, locations, names = None, panel.sites, panel.sites
    if people is not None:
        populations, rows = read_populations(people, panel.sites)
        locations, names = (
            _labels(people, column, rows, panel.sites) for column in ("location", "location_name")
        )
    if "US" in locations:
        states = {state.code: state.name for state in STATES}
        names = tuple(states.get(name, name) for name in names)
    plan = HubPlan(
        panel.timeline,
        locations,
        names,
        np.ones(len(names), bool),
        options.horizon,
        options.hub_target or (VISITS if _kind(panel) == "shares" else ADMISSIONS),
        () if people is None else (people.origin,),
        team,
        highest=1 if _kind(panel) == "shares" and options.hub_target is None else np.inf,
    )
    if options.hub_tasks is not None:
        plan = _under_rules(plan, panel, options)
    lacks = dict(_lacks(plan, panel, populations is not None, model))
    for output in OUTPUTS:
        if output in asked & lacks.keys():
            raise InputError(f"--hub {output} {lacks[output]}")
    outputs = frozenset(asked or set(OUTPUTS) - lacks.keys()) | (
        {"quantiles"} if options.quantiles else set()
    )
    if "rate-change" in outputs or plan.rules is None:
        whole_number(plan.horizon, 1, len(RATE_THRESHOLDS), "With --hub, --horizon")
    used = populations if "rate-change" in outputs else None
    return replace(
        plan,
        outputs=outputs,
        populations=used,
        peak=plan.peak if "peak" in outputs else None,
        warnings=(
            *_cautions(plan, panel, options, {} if asked else lacks),
            *_too_few_people(panel, used),
        ),
    )


def _too_few_people(panel: Panel, populations: Floats | None) -> Iterator[str]:
    if populations is None:
        return
    if (high := np.nan_to_num(panel.by_series).max(axis=0) > populations / 100).any():
        yield (
            f"In some weeks the count of {panel.listed(high)} is over 1% of the population. If "
            "--populations is in thousands or millions, the categories are wrong: give persons."
        )


def _kind(panel: Panel) -> str:
    if holds_counts(panel.values.clip(0)).all():
        return "counts"
    return "shares" if np.nanmax(panel.values) <= 1 else "rates"


def _under_rules(plan: HubPlan, panel: Panel, options: ForecastOptions) -> HubPlan:
    rules, origin = read_tasks(options.hub_tasks or "", reference_date(panel.timeline))
    main = _main_target(rules, _kind(panel), options.hub_target)
    listed_sites = main.columns["location"].allowed
    finder = SiteNames(listed_sites)
    places = np.array([finder.number(name) for name in plan.locations])
    if (places < 0).all():
        raise InputError(
            f"The hub's locations are {listing(listed_sites, 4)}, and the data's "
            f"{listing(plan.locations, 4)}. Give --site the column of codes, or pass the hub's "
            "locations.csv as --populations."
        )
    ahead = max(main.horizons) + 1
    samples = next((t for t in rules if (t.name, t.kind) == (main.name, "sample")), None)
    change = next((t for t in rules if t.kind == "pmf" and set(t.ids) == set(CATEGORIES)), None)
    count = 0
    if samples and "location" in samples.apart and samples.samples[0] <= _MOST_SAMPLES:
        count = int(np.clip(_USUAL_SAMPLES, *samples.samples))
    return replace(
        plan,
        locations=tuple(
            listed_sites[at] if at >= 0 else own
            for at, own in zip(places, plan.locations, strict=True)
        ),
        taken=places >= 0,
        horizon=min(options.horizon, ahead) if options.is_set("horizon") else ahead,
        target=main.name,
        inputs=(*plan.inputs, origin),
        change_target=change.name if change else "",
        levels=tuple(sorted(main.ids, key=float)),
        highest=main.highest,
        samples=count,
        peak=_peak(rules, main, plan),
        rules=rules,
    )


def _main_target(rules: list[HubTarget], kind: str, named: str | None) -> HubTarget:
    weekly = {t.name: t for t in rules if t.kind == "quantile" and max(t.horizons, default=-1) >= 0}
    if not weekly:
        raise InputError("--hub-tasks: this hub asks for no quantiles of the coming weeks.")

    def kind_of(target: HubTarget) -> str:
        return "shares" if target.highest == 1 else "counts" if "count" in target.units else "rates"

    if named is not None:
        target = choose(weekly, named, "--hub-target")
        if kind_of(target) in (kind, "rates"):
            return target
        raise InputError(
            f'The hub\'s "{target.name}" is for {kind_of(target)}, but the values are {kind}. '
            "Check --value and --hub-target."
        )
    if len(fitting := [each for each in weekly.values() if kind_of(each) == kind]) != 1:
        raise InputError(
            f"The values are {kind}, which suit {'several' if fitting else 'none'} of the hub's "
            f"targets, {listing(weekly)}. Check --value, or choose one with --hub-target."
        )
    return fitting[0]


def _peak(rules: list[HubTarget], main: HubTarget, plan: HubPlan) -> PeakPlan | None:
    peaks = [t for t in rules if "peak" in t.name and not t.horizons and t.units == main.units]
    size = next((t for t in peaks if t.kind == "quantile"), None)
    week = next((t for t in peaks if t.kind == "pmf" and all(map(_DATE.fullmatch, t.ids))), None)
    if size is None or week is None or not week.ids:
        return None
    days = np.array(week.ids, "datetime64[D]").astype(np.int64)
    return PeakPlan(size, week, np.array([plan.origin_before(day + 7) for day in days.tolist()]))


def _lacks(plan: HubPlan, panel: Panel, people: bool, model: str) -> Iterator[tuple[str, str]]:
    """Why an output cannot be made. Of two reasons, the later counts."""
    absent, last = "is not among this hub's targets for such values.", len(panel.timeline) - 1
    if not people:
        yield (
            "rate-change",
            (
                'needs --populations FILE, with a row for each site and a column "population", '
                "such "
                "as the hub's locations.csv."
            ),
        )
    if (odd := ~holds_counts(panel.values)).any():
        week, site, _ = np.unravel_index(np.argmax(odd), odd.shape)
        yield (
            "rate-change",
            (
                f'needs counts, but "{panel.sites[site]}" is {panel.values[week, site, 0]:g} on '
                f"{panel.timeline.label(int(week))}. Check --value."
            ),
        )
    if model != DEFAULT:
        yield from ((output, f"needs --model {DEFAULT}.") for output in ("samples", "peak"))
    if not plan.change_target:
        yield "rate-change", absent
    if not plan.samples:
        yield "samples", "gives paths for one location at a time, which this hub does not take."
    if plan.peak is None:
        yield "peak", absent if plan.rules else "needs --hub-tasks, which lists the season's weeks."
    elif not (plan.peak.season.min() >= 0 and 0 < plan.peak.season.max() - last <= LONGEST_TO_PEAK):
        weeks = plan.peak.week.ids
        yield (
            "peak",
            (
                f"needs data that start by {min(weeks)} and end in the {LONGEST_TO_PEAK} weeks "
                "before "
                f"{max(weeks)}, the last of the hub's season."
            ),
        )


def _cautions(
    plan: HubPlan, panel: Panel, options: ForecastOptions, skipped: dict[str, str]
) -> Iterator[str]:
    if panel.timeline.weekdays([0])[0] == _SUNDAY:
        yield "Each week was taken to start on its Sunday, as MMWR weeks do."
    if plan.rules is None and options.hub_target is None and _kind(panel) == "rates":
        yield GraveWarning(
            f'The values are not counts, but hub.csv calls them "{ADMISSIONS}". --hub-target gives '
            "another name. Shares of visits must run from 0 to 1."
        )
    if plan.target == VISITS and (most := np.nanmax(panel.values)) > _MOST_OF_VISITS:
        yield GraveWarning(
            f"The values reach {most:.3g}, which as a share is {most:.0%} of all emergency visits. "
            "If they are percentages, divide them by 100; if they are rates, check --value."
        )
    if not plan.taken.all():
        yield f"The hub does not list {panel.listed(~plan.taken)}, so hub.csv leaves that out."
    offered = {"rate-change": plan.change_target and _kind(panel) == "counts", "peak": plan.peak}
    for output, reason in skipped.items():
        if offered.get(output):
            yield f"hub.csv has no {output} target, which {reason}"


def _check_series(panel: Panel) -> None:
    timeline = panel.timeline
    if timeline.days != 7 or timeline.weekdays([0])[0] not in (_SATURDAY, _SUNDAY):
        raise InputError(
            "--hub needs MMWR weeks: a year and a week, or dates that are the Saturdays on which "
            f"the weeks end. These periods are {timeline.spacing} apart, from {timeline.label(0)}. "
            "--quantiles takes any."
        )
    if len(panel.channels) > 1:
        raise InputError(f"--hub takes one --value, not {listing(panel.channels)}.")


def _labels(table: Table, name: str, rows: Integers, sites: tuple[str, ...]) -> tuple[str, ...]:
    if (column := table.has(name)) is None:
        return sites
    labels = (own or site for own, site in zip(table.text(column).gather(rows), sites, strict=True))
    # A spreadsheet drops the zero from a state's code, and the hub refuses the file without it.
    return tuple(label.zfill(2) if label.isdecimal() else label for label in labels)
