"""The size and week of the season's peak, and how such forecasts fared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.hub.plan import LONGEST_TO_PEAK, PeakPlan
from bedside.commands.forecast.quantiles.plan import QuantilePlan
from bedside.parallel import generator
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.distribution import USUAL, covered
from bedside.surveillance.quantiles.names import DEFAULT
from bedside.surveillance.quantiles.paths import Peak, season_peak
from bedside.surveillance.quantiles.rolling import rolling_forecasts
from bedside.tables.timeline import YEAR_IN_DAYS


@dataclass(frozen=True)
class PeakRecord:
    """Of the backtest's forecasts that were made before their site's peak, in finished seasons."""

    forecasts: int
    coverage_50: float
    coverage_95: float
    within_a_week: float
    """The mean chance given to the peak's week and the two beside it."""
    by_chance: float
    """The same, had all the season's remaining weeks been thought equally likely."""


def forecast_peaks(
    plan: QuantilePlan,
    peak: PeakPlan,
    known: Mapping[int, Known],
    near: Floats,
    seed: int,
    jobs: int,
) -> tuple[Peak, PeakRecord | None]:
    """`near` is the main forecast from each origin, which the paths follow as far as it goes."""
    today = int(plan.origins[-1])
    seasons = {at: _season_of(peak.season, at) for at in plan.origins.tolist()}
    wanted = [at for at, weeks in seasons.items() if at == today or _can_test(plan, at, weeks)]
    blocks = [kept for block in plan.blocks if (kept := block[np.isin(block, wanted)]).size]
    task = replace(plan.task, horizon=LONGEST_TO_PEAK)
    rolled = rolling_forecasts(task, known, [DEFAULT], blocks, seed, jobs, "Forecasting peaks")
    fits = (fit for fit, block in zip(rolled.blends, blocks, strict=True) for _ in block)
    made = {}
    for at, far, fit in zip(wanted, rolled.forecasts[DEFAULT], fits, strict=True):
        first = near[np.searchsorted(plan.origins, at)][:LONGEST_TO_PEAK]
        whole = np.concatenate([first, far[len(first) :]])
        rng = generator(seed, at, 2)
        made[at] = season_peak(known[at].values, whole, fit.correlation, seasons[at], rng)
    latest = made.pop(today)
    cases = [_judged(plan, at, seasons[at], each) for at, each in made.items()]
    if not (judged := np.concatenate([np.empty((0, 4)), *cases])).size:
        return latest, None
    return latest, PeakRecord(len(judged), *judged.mean(axis=0).tolist())


def _season_of(weeks: Integers, origin: int) -> Integers:
    """The same weeks of the first year in which some are still to come."""
    year = YEAR_IN_DAYS / 7
    return weeks - round((weeks.max() - origin - 1) // year * year)


def _can_test(plan: QuantilePlan, origin: int, weeks: Integers) -> bool:
    if weeks.min() < 0 or not 0 < weeks.max() - origin <= LONGEST_TO_PEAK:
        return False
    return weeks.max() < len(plan.truth) and not np.isnan(plan.truth[weeks.max()]).all()


def _judged(plan: QuantilePlan, origin: int, weeks: Integers, made: Peak) -> Floats:
    truth = np.nan_to_num(plan.truth[weeks])
    when, size = weeks[truth.argmax(axis=0)], truth.max(axis=0)
    close = np.abs(weeks - when[:, None]) <= 1
    held = [covered(made.size[:, USUAL], size, share) for share in (0.5, 0.95)]
    chances = [(made.week * close).sum(axis=1), close[:, weeks > origin].mean(axis=1)]
    counted = (when > origin) & ~plan.totals & ~np.isnan(made.size[:, 0])
    return np.column_stack([*held, *chances])[counted]
