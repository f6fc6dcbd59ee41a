"""The options of a forecast of quantiles, checked before any model is fitted."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.completed import Completed
from bedside.commands.forecast.planning import refuse_enormous, refuse_many_refits
from bedside.errors import InputError, counted, listing
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.backtest import plan_blocks
from bedside.surveillance.known import settled_periods
from bedside.surveillance.quantiles.task import Task
from bedside.surveillance.quantiles.trend import FEWEST_REPORTS, LONGEST_SILENCE, can_forecast
from bedside.surveillance.quantiles.units import without_corrections
from bedside.tables.neighbours import SiteNames
from bedside.tables.panel import Panel

MOST_VALUES, MOST_AT_ONCE, MOST_TESTED = 2_000_000, 50_000, 500_000
_USUAL_ORIGINS, _USUAL_REFITS, _FEWEST_BETWEEN_REFITS, _LEAST_PAST = 52, 6, 4, 6
_MOST_NEGATIVE = 0.05


@dataclass(frozen=True)
class QuantilePlan:
    today: Completed
    task: Task
    models: tuple[str, ...]
    """The first forecasts."""
    names: tuple[str, ...]
    """Each series as a reader would name it."""
    totals: Flags
    """The series that sum up the others, and so are neither ranked nor scored."""
    truth: Floats
    """Periods by series, running on for the horizon past the panel's end; NaN where unsettled."""
    blocks: tuple[Integers, ...]
    """Of origins. The last holds today's alone."""

    @property
    def panel(self) -> Panel:
        return self.today.panel

    @property
    def counts(self) -> Flags:
        return holds_counts(self.panel.by_series.clip(0))[-1]

    @property
    def origins(self) -> Integers:
        return np.concatenate(self.blocks)


def check_series(panel: Panel, horizon: int) -> None:
    values, noun = panel.by_series, panel.timeline.noun
    if values.size > MOST_VALUES or values.shape[1] * horizon > MOST_AT_ONCE:
        raise InputError(
            f"Quantiles are forecast from at most {MOST_VALUES:,} values, and for at most "
            f"{MOST_AT_ONCE:,} series times horizons. These are {values.size:,} and "
            f"{values.shape[1] * horizon:,}. Use fewer {noun}s or sites, or a smaller --horizon."
        )
    refuse_enormous(values)
    negative = np.sum(values < 0, axis=0)
    if (signed := negative > np.maximum(2, _MOST_NEGATIVE * len(values))).any():
        raise InputError(
            f"Quantiles are for counts and rates, but {panel.listed(signed)} is often below 0. "
            "Check --value, or forecast alert levels instead."
        )
    if not can_forecast(values).any():
        raise InputError(
            f"No series can be forecast. That takes {FEWEST_REPORTS} reports, one of them in the "
            f"last {counted(LONGEST_SILENCE + 1, noun)}.{panel.gaps_advice}"
        )


def outcomes_known(today: Completed, version: Completed | None, horizon: int) -> Floats:
    panel = today.panel
    truth = np.full((len(panel.timeline) + horizon, panel.by_series.shape[1]), np.nan)
    if version is None:
        settled = settled_periods(today)
        truth[:settled] = without_corrections(panel.by_series[:settled])
        return truth
    later, periods = (
        version.panel.head(settled_periods(version)),
        panel.timeline.moments(range(len(truth))),
    )
    _, ours, theirs = np.intersect1d(periods, later.timeline.moments(), return_indices=True)
    names = SiteNames(later.sites)
    sites = np.array([names.number(site) for site in panel.sites])
    if not ours.size or (sites < 0).any() or len(later.channels) != len(panel.channels):
        lacking = listing(site for site, at in zip(panel.sites, sites, strict=True) if at < 0)
        fault = f"has no rows for {lacking}" if lacking else "must have the data's dates and values"
        raise InputError(f"--truth {fault}. Give the final version of the same series.")
    truth[ours] = without_corrections(later.values[theirs][:, sites].reshape(len(ours), -1))
    return truth


def quantile_blocks(
    panel: Panel, task: Task, truth: Floats, start: int | None, refit_every: int | None
) -> tuple[Integers, ...]:
    last, per_origin = len(panel.timeline) - 1, truth.shape[1] * task.horizon
    scorable = np.flatnonzero(~np.isnan(truth).all(axis=1)).max(initial=0)
    earliest, apart = max(_LEAST_PAST, 2 * task.stride), 1
    if start is None:
        # Every third day reaches further back at the same cost, and still meets every weekday.
        count = min(_USUAL_ORIGINS, MOST_TESTED // per_origin)
        end = min(scorable, last)
        apart = 3 if task.stride == 7 and end - earliest > 2 * count else 1
        start = end - count * apart
    elif (last - start) * per_origin > MOST_TESTED:
        raise InputError(
            f"The backtest would have over {MOST_TESTED:,} forecasts. Choose a later "
            "--backtest-from, a smaller --horizon, or fewer series."
        )
    start = max(start, earliest)
    length = refit_every or max(-(-(last - start) // _USUAL_REFITS), _FEWEST_BETWEEN_REFITS)
    blocks = plan_blocks(panel, start, length)
    blocks = [block[((block - start) % apart == 0) & (block < scorable)] for block in blocks]
    refuse_many_refits(blocks)
    return (*(block for block in blocks if block.size), np.array([last]))
