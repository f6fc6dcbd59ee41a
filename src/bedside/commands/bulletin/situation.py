"""Put the nowcast, the alarms, the growth and the outlook of each series side by side."""

import numpy as np

from bedside.arrays import Floats
from bedside.commands.bulletin.options import BulletinOptions
from bedside.commands.bulletin.result import (
    EARLIER,
    LIKELY,
    NONE,
    RAISED,
    UNTESTED,
    Situation,
    Standing,
)
from bedside.commands.completed import Completed
from bedside.commands.detect.options import DetectOptions
from bedside.commands.detect.result import DetectionStudy, near_misses
from bedside.commands.detect.study import study_detection
from bedside.commands.growth.study import latest_rates, study_growth
from bedside.metrics.estimate import Estimate
from bedside.parallel import generator
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.nowcast.completion import cycle_of
from bedside.surveillance.quantiles.trend import trend_paths

FEWEST_FOR_ALARMS = Ears("c2", 0.001).history + 1
_PERIODS_AHEAD = {7: 14, 1: 2}


def situation(done: Completed, options: BulletinOptions, alarms: bool = True) -> Situation:
    panel, span = done.panel, cycle_of(done.panel)
    growth = study_growth(done, options)
    longer_window = min(2 * growth.window, len(panel.timeline))
    longer, surely, _ = latest_rates(done, longer_window)
    _, low, high = growth.rates[:, -1]
    rising = ((low > 0) | (surely > 0) & (high > longer)).tolist()
    detection = _detection(done, options, span) if alarms else None
    paths = trend_paths(
        done.so_far, done.draws, panel.timeline, _PERIODS_AHEAD[span], generator(options.seed)
    )
    # A weekday without reports has none in any week, be it a past one or the next.
    due = np.pad(panel.due[-span:], (max(span - len(panel.timeline), 0), 0), constant_values=True)
    size = np.where(holds_counts(np.abs(panel.by_series))[-1], 1, due.sum())
    latest = done.latest_paths(2 * span)
    so_far = np.pad(panel.by_series, ((span, 0), (0, 0)))[-span:]
    reported = so_far[due].sum(axis=0) / size
    # Before its first case, a list has none.
    began = len(panel.timeline) < span and (options.line_list or panel.reports)
    count, before, outlook = (
        _summary(part[:, due].sum(axis=1) / size)
        for part in (
            np.nan_to_num(latest[:, span:]) if began else latest[:, span:],
            latest[:, :span],
            paths[:, :span],
        )
    )
    standings = tuple(
        Standing(
            **vars(trend),
            alarm=alarm,
            rising=rising[at],
            attention=alarm in (RAISED, LIKELY) or rising[at],
            reported=reported[at],
            count=Estimate(*count[:, at]),
            before=Estimate(*before[:, at]),
            outlook=Estimate(*outlook[:, at]),
        )
        for at, (trend, alarm) in enumerate(
            zip(growth.trends, _states(detection, span, len(growth.trends)), strict=True)
        )
    )
    ahead = np.where(np.resize(due, paths.shape[1])[:, None], _summary(paths), np.nan)
    return Situation(growth, longer_window, detection, ahead, standings)


def _summary(draws: Floats) -> Floats:
    """The median and a 95% interval, of which a single draw has none."""
    if len(draws) == 1:
        return np.stack([draws[0], np.nan * draws[0], np.nan * draws[0]])
    return np.quantile(draws, [0.5, 0.025, 0.975], axis=0, method="inverted_cdf")


def _detection(done: Completed, options: BulletinOptions, span: int) -> DetectionStudy | None:
    timeline = done.panel.timeline
    if options.method is None and len(timeline) < FEWEST_FOR_ALARMS:
        return None
    asked = DetectOptions(
        method=options.method,
        since=timeline.label(max(len(timeline) - max(span, done.open_periods + 1), 0)),
        weekdays=timeline.days == 1 if options.weekdays is None else options.weekdays,
        min_sigma=options.min_sigma,
        seed=options.seed,
        jobs=options.jobs,
    )
    return study_detection(done, asked)


def _states(detection: DetectionStudy | None, span: int, series: int) -> list[str]:
    if detection is None:
        return [UNTESTED] * series
    states = {
        RAISED: np.isin(np.arange(series), detection.ranking[: len(detection.alarms)]),
        LIKELY: near_misses(detection),
        UNTESTED: np.isnan(detection.upper[-1] + detection.panel.by_series[-1]),
        EARLIER: detection.raised[-span:].any(axis=0),
    }
    return np.select(list(states.values()), list(states), NONE).tolist()
