"""Complete the latest counts, and see how the same method did on earlier days."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.commands.completed import Completed, completed
from bedside.commands.nowcast.options import NowcastOptions
from bedside.errors import InputError, counted
from bedside.metrics.estimate import Estimate
from bedside.studies.study import Study
from bedside.surveillance.nowcast.completion import cycle_of
from bedside.surveillance.nowcast.models import MODELS
from bedside.surveillance.nowcast.scoring import (
    EarlierCounts,
    NowcastScores,
    earlier_counts,
    earlier_nowcasts,
    quantiles_of,
    scored,
)
from bedside.surveillance.nowcast.spread import Nowcaster
from bedside.surveillance.quantiles.distribution import QUANTILES
from bedside.tables import Origin
from bedside.tables.panel import Panel
from bedside.unrecorded import Unrecorded

UNCORRECTED = "as-reported"
LOW, MEDIAN, HIGH = 1, len(QUANTILES) // 2, -2
_POOR_COVERAGE = 0.85


@dataclass(frozen=True)
class RecentCount:
    """One series over the `recent_periods`."""

    site: str
    reported: float
    estimate: Estimate
    """The median, and the interval that should hold the complete count."""
    before: Estimate
    """The same for as many periods before those."""


@dataclass(frozen=True, kw_only=True)
class NowcastStudy(Study):
    model: str
    now: str
    latest: str
    max_delay: int
    recent_periods: int
    recent: tuple[RecentCount, ...]
    backtest: dict[str, dict[int, NowcastScores]]
    """By model, and by the periods between the one estimated and the day of the nowcast."""
    overall: dict[str, NowcastScores]
    backtest_is_final: bool
    completed: Unrecorded[Completed]
    quantiles: Unrecorded[Floats]
    """Open periods by series by quantiles."""
    earlier: Unrecorded[EarlierCounts]
    earlier_quantiles: Unrecorded[Floats]


def study_nowcast(
    panel: Panel, inputs: tuple[Origin, ...], options: NowcastOptions
) -> NowcastStudy:
    reports, cycle, seed = panel.reports, cycle_of(panel), options.seed
    assert reports is not None
    if options.window is not None and options.window <= reports.max_delay:
        raise InputError(
            f"--window {options.window} must be longer than the longest delay, "
            f"{counted(reports.max_delay, panel.timeline.noun)}. Raise it, or lower --max-delay."
        )
    done = completed(panel, inputs, seed, options.model, options.window)
    earlier = earlier_counts(Nowcaster(reports.known, cycle))
    made = {
        name: earlier_nowcasts(
            Nowcaster(reports.known, cycle, name, options.window), earlier, seed, options.jobs
        )
        for name in dict.fromkeys([options.model, *MODELS])
    }
    made[UNCORRECTED] = np.repeat(earlier.reported[..., None], len(QUANTILES), axis=-1)
    lags = np.flatnonzero((~np.isnan(earlier.later)).any(axis=(0, 2))).tolist()
    tested = made if lags else {}
    overall = {name: scored(each, earlier.later, cycle, seed) for name, each in tested.items()}
    periods = min(cycle, len(panel.timeline))
    return NowcastStudy(
        inputs=inputs,
        warnings=(*done.panel.warnings, *_cautions(panel, overall.get(options.model))),
        model=options.model,
        now=reports.now,
        latest=panel.timeline.label(len(panel.timeline) - 1),
        max_delay=reports.max_delay,
        recent_periods=periods,
        recent=tuple(_recent(done, periods)),
        backtest={
            name: {lag: scored(each[:, lag], earlier.later[:, lag], cycle, seed) for lag in lags}
            for name, each in tested.items()
        },
        overall=overall,
        backtest_is_final=earlier.settled,
        completed=done,
        quantiles=quantiles_of(done.draws),
        earlier=earlier,
        earlier_quantiles=made[options.model],
    )


def _recent(done: Completed, periods: int) -> Iterator[RecentCount]:
    paths = done.latest_paths(2 * periods)
    latest, before = (
        quantiles_of(part.sum(axis=1))[:, [MEDIAN, LOW, HIGH]]
        for part in (paths[:, -periods:], paths[:, -2 * periods : -periods])
    )
    reported = done.panel.by_series[-periods:].sum(axis=0)
    for at, name in enumerate(done.panel.series_names):
        yield RecentCount(name, reported[at], Estimate(*latest[at]), Estimate(*before[at]))


def _cautions(panel: Panel, scores: NowcastScores | None) -> Iterator[str]:
    if scores is None:
        yield "There are too few reports to test earlier nowcasts, so the intervals are a guess."
    elif (held := scores.coverage_95.value) < _POOR_COVERAGE:
        yield (
            f"Earlier 95% intervals held only {held:.0%} of the counts, so today's may be too "
            "narrow. The delays may be changing faster than the model can follow."
        )
    if (silent := np.isnan(panel.by_series[-1])).any():
        yield (
            f"The latest version has no count for the latest {panel.timeline.noun} from "
            f"{panel.listed(silent)}, so there is no estimate of it."
        )
