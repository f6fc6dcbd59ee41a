"""How soon `detect` finds an outbreak

Every method gets the threshold at which it raises an alarm, anywhere, in 2% of the periods of the
same data without the outbreak. The delay runs from the outbreak's start to the first alarm at a
site with over 3% of its cases, and a miss counts as the whole window: 14 days, or 8 weeks. The
rival is the quickest of EARS C1, C2, C3 and R's C3 (baselines of 7 and 28, two floors on the
standard deviation), the CUSUM (two baselines) and, on weekly counts, Farrington. All get weekday
effects on daily data.
The rival, like `joint`'s own settings, was chosen on other seeds than those reported: other
outbreaks, but added to the same real series.

Releases come from `simulate city` with its defaults. In real series, an outbreak grows evenly over
the window to between 5 and 20 times the local noise, at one site and by half as much at its
neighbours, in every channel. The last row puts it in one series alone, where pooling cannot help.
Intervals are for the paired difference over outbreaks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bedside.metrics.estimate import normal_interval
from bedside.parallel import generator
from bedside.report.format import interval
from bedside.studies.series import read_series
from bedside.surveillance.alarms.baseline import holds_counts, weekday_factors
from bedside.surveillance.alarms.cusum import Cusum
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import Farrington
from bedside.surveillance.alarms.joint import Joint
from bedside.surveillance.city import simulate_city
from bedside.tables.panel import Panel
from benchmarks.harness import DATA, Finding

FALSE_ALARMS = 0.02
TUNING, REPORTING = range(12), range(100, 130)
OUTBREAKS_PER_SEED = 5
FOLDER = DATA / "data" / "surveillance"


@dataclass(frozen=True)
class Outbreak:
    quiet: Panel
    start: int
    added: np.ndarray
    """Periods of the window by series."""


def flat(panel):
    return panel.values.reshape(len(panel.timeline), -1)


def is_daily(panel):
    return panel.timeline.days == 1


def first_judged(panel):
    return 160 if panel.timeline.days == 7 else 200


def releases(seeds) -> Iterator[Outbreak]:
    size = {"agents": 300_000, "periods": 730, "districts": 16}
    for seed in seeds:
        quiet = simulate_city(generator(seed), **size).panel
        for day in generator(seed, 9).integers(200, 715, OUTBREAKS_PER_SEED):
            struck = simulate_city(generator(seed), **size, release=day, exposed=300).panel
            yield Outbreak(quiet, day + 1, (flat(struck) - flat(quiet))[day + 1 : day + 15])


def added_to(panel, seeds, spreading=True) -> Iterator[Outbreak]:
    values, window = flat(panel), 14 if is_daily(panel) else 8
    counts = holds_counts(values).all()
    for seed in seeds:
        rng = generator(seed)
        for _ in range(OUTBREAKS_PER_SEED):
            start = rng.integers(first_judged(panel), len(values) - window)
            site = rng.choice(np.unique(panel.neighbours))
            reach = np.zeros(panel.values.shape[1:])
            if spreading:
                reach[panel.neighbours[(panel.neighbours == site).any(axis=1)]] = 0.5
            reach[site, : None if spreading else 1] = 1
            steps = np.nan_to_num(np.diff(values[start - 14 : start], axis=0))
            noise = np.maximum(steps.std(axis=0) / np.sqrt(2), counts)
            ramp = np.arange(1, window + 1)[:, None] / window
            mean = rng.uniform(5, 20) * ramp * reach.ravel() * noise
            yield Outbreak(panel, start, rng.poisson(mean) if counts else mean)


def bounds(method, panel, values, first=0):
    factors = weekday_factors(values) if is_daily(panel) else np.ones_like(values)
    if isinstance(method, Joint):
        return method.bounds(values, factors, len(panel.sites), panel.neighbours)
    if isinstance(method, Farrington):
        return method.bounds(values, factors, first)
    return method.bounds(values, factors)


def at_equal_rate(method, panel):
    """The method, and the score above which it raises the stated share of false alarms."""

    def strongest(method):
        score = bounds(method, panel, flat(panel)).score[first_judged(panel) :]
        return np.nan_to_num(score, nan=-1e300, posinf=1e300).max(axis=1)

    if not isinstance(method, Cusum):
        return method, np.quantile(strongest(method), 1 - FALSE_ALARMS, method="higher")
    # A CUSUM starts again after each alarm, so its scores depend on its own limit.
    strict, loose = -21.0, -2.0
    for _ in range(8):
        trial = replace(method, alpha=10 ** ((strict + loose) / 2))
        if np.mean(strongest(trial) > trial.limit) > FALSE_ALARMS:
            loose = (strict + loose) / 2
        else:
            strict = (strict + loose) / 2
    method = replace(method, alpha=10**strict)
    return method, method.limit


def delays(method, outbreaks) -> np.ndarray:
    settings, found = {}, []
    for outbreak in outbreaks:
        panel, start, window = outbreak.quiet, outbreak.start, len(outbreak.added)
        if id(panel) not in settings:
            settings[id(panel)] = at_equal_rate(method, panel)
        tuned, threshold = settings[id(panel)]
        values = flat(panel)[: start + window].copy()
        values[start:] += outbreak.added
        by_site = outbreak.added.reshape(window, len(panel.sites), -1)
        cases = by_site.sum(axis=(0, 2))
        touched = np.repeat(cases > 0.03 * cases.sum(), len(panel.channels))
        if isinstance(method, Joint):
            score = bounds(tuned, panel, values).score[start:, touched]
        else:
            score = bounds(tuned, panel, values[:, touched], start).score[start:]
        alarms = (score > threshold).any(axis=1)
        found.append(alarms.argmax() if alarms.any() else window)
    return np.array(found)


def rivals(panel) -> dict:
    counts = holds_counts(flat(panel)).all()
    methods = {
        f"`ears-{variant}` (baseline {baseline}, floor {floor})": Ears(
            variant, 0.001, baseline, floor
        )
        for variant in ("c1", "c2", "c3", "c3-r")
        for baseline in (7, 28)
        for floor in ((1, 3) if counts else (0.05, 0.3))
    }
    usual = Joint.for_days(panel.timeline.days)
    methods |= {f"`cusum` (baseline {n})": Cusum(0.001, n, usual.memory) for n in (7, 28)}
    if counts and not is_daily(panel):
        methods["`farrington`"] = Farrington(alpha=0.001)
    return methods


@cache
def real(name) -> Panel:
    if name == "New York City":
        boroughs, kinds = ("BK", "BX", "MN", "QN", "SI"), ("CASE", "HOSPITALIZED", "DEATH")
        columns = [f"{borough}_{kind}_COUNT" for borough in boroughs for kind in kinds]
        file = FOLDER / "nyc_covid_data-by-day.csv"
        wide, _ = read_series(file, time="date_of_interest", value=columns)
        bridges = np.array([[0, 2], [0, 3], [0, 4], [1, 2], [1, 3], [2, 3]])
        return Panel(wide.timeline, boroughs, kinds, wide.values.reshape(-1, 5, 3), bridges)
    file, site, links = {
        "fluBYBW": ("flubybw_counts.csv", None, "flubybw_adjacency.csv"),
        "ILINet": ("ilinet_states_fluview.csv.gz", "REGION", "us_state_adjacency.csv"),
    }[name]
    return read_series(FOLDER / file, time="year,week", site=site, neighbours=FOLDER / links)[0]


SCENES = {
    "Simulated releases": releases,
    "Outbreaks added to fluBYBW": lambda seeds: added_to(real("fluBYBW"), seeds),
    "Outbreaks added to ILINet": lambda seeds: added_to(real("ILINet"), seeds),
    "Outbreaks added to New York City's boroughs": lambda s: added_to(real("New York City"), s),
    "Outbreaks in one district of fluBYBW": lambda s: added_to(real("fluBYBW"), s, False),
}


def measure() -> Iterator[Finding]:
    for scene, make in SCENES.items():
        tuning, outbreaks = list(make(TUNING)), list(make(REPORTING))
        timeline, window = tuning[0].quiet.timeline, len(tuning[0].added)
        methods = rivals(tuning[0].quiet)
        best = min(methods, key=lambda name: delays(methods[name], tuning).mean())
        ours, theirs = (
            delays(m, outbreaks) for m in (Joint.for_days(timeline.days), methods[best])
        )
        gain = normal_interval(np.mean(theirs - ours), np.std(theirs - ours) / np.sqrt(ours.size))
        yield Finding(
            f"{scene} ({ours.size})",
            "`joint` no later",
            f"`joint` {ours.mean():.2f} {timeline.noun}s, {np.mean(ours < window):.0%} found; "
            f"{best} {theirs.mean():.2f}, {np.mean(theirs < window):.0%} found; "
            f"earlier by {interval(gain, 2)}",
            bool(gain.value >= 0),
        )
