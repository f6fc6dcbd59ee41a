"""Run one method over a panel, and say what it found in the latest period."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
from scipy.special import ndtri

from bedside.arrays import Flags, Floats
from bedside.commands.completed import Completed
from bedside.commands.detect.cautions import cautions
from bedside.commands.detect.late import late_bounds, watched_periods
from bedside.commands.detect.options import DetectOptions
from bedside.commands.detect.result import Alarm, AlarmCluster, Chance, DetectionStudy
from bedside.commands.detect.settings import Method, adjusts_for_weekdays, configured, method_name
from bedside.errors import InputError
from bedside.parallel import generator
from bedside.surveillance.alarms.baseline import Bounds, holds_counts, lagged, weekday_factors
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import Farrington
from bedside.surveillance.alarms.joint import Joint, JointBounds
from bedside.tables.panel import Panel
from bedside.tables.periods import find_period

MOST_VALUES = 10_000_000
LARGEST_VALUE = 1e15

_RECENT_PERIODS = 28
_GUARD = 2


def study_detection(completed: Completed, options: DetectOptions) -> DetectionStudy:
    panel = completed.middle
    timeline, values = panel.timeline, panel.by_series
    _check_size(values)
    name, fallback = method_name(panel, options)
    settings = configured(name, panel, options.settings())
    weekdays = adjusts_for_weekdays(options.weekdays, name, timeline)
    first = 0 if options.since is None else find_period(timeline, options.since, "--since")

    factors = weekday_factors(values) if weekdays else np.ones_like(values)
    test = partial(_bounds, settings, panel, factors)
    bounds = test(values, first, options.jobs)
    upper, probabilities = bounds.upper.copy(), (values > bounds.upper).astype(float)
    if unsure := completed.open_periods:
        upper[-unsure:], probabilities[-unsure:] = late_bounds(test, completed, options.jobs)
    if panel.suppressed is not None:
        upper = _allow_for_suppression(settings, bounds, panel.suppressed.reshape(values.shape))
    upper[:first] = np.nan
    raised, tested = values > upper, ~np.isnan(values + upper)

    watched = watched_periods(completed)
    since_alarm = np.where(raised.any(axis=0), raised[::-1].argmax(axis=0), len(values))
    current = since_alarm < watched
    period = len(values) - 1 - since_alarm * current
    excess = (values - bounds.expected)[period, np.arange(period.size)]
    ranking = np.lexsort((-np.where(current, excess, 0), since_alarm * ~current))
    names = [(site, channel) for site in panel.sites for channel in panel.channels]

    def alarm(series: int) -> Alarm:
        at = period[series], series
        return Alarm(
            *names[series],
            values[at],
            bounds.expected[at],
            upper[at],
            excess[series],
            int(np.argmin(raised[period[series] :: -1, series])),
            timeline.label(period[series]),
            completed.panel.by_series[at],
            probabilities[at],
        )

    alarms = tuple(map(alarm, ranking[: current.sum()].tolist()))
    clusters = tuple(_clusters(panel, bounds, raised)) if isinstance(bounds, JointBounds) else ()
    latest = timeline.label(len(timeline) - 1)
    times = {alarm.time for alarm in alarms}
    silent = np.argwhere(np.isnan(panel.values[-1]))
    return DetectionStudy(
        inputs=completed.inputs,
        warnings=(
            *panel.warnings,
            *fallback,
            *cautions(name, settings, weekdays, panel, bounds, upper),
        ),
        method=name,
        settings=settings,
        weekdays=weekdays,
        latest=latest,
        watched_from=timeline.label(len(timeline) - watched),
        series=len(names),
        tested=int(tested[-1].sum()),
        alarms=alarms,
        clusters=tuple(cluster for cluster in clusters if cluster.time in times),
        silent=tuple(panel.series_name(site, channel) for site, channel in silent),
        untested=(*compress(panel.series_names, ~tested[-1]), *panel.unread),
        chance=_chance(settings, values, raised, tested, options.seed),
        total_tests=int(tested.sum()),
        total_alarms=int(raised.sum()),
        panel=panel,
        completed=completed,
        probabilities=probabilities,
        first=first,
        expected=bounds.expected,
        upper=upper,
        raised=raised,
        ranking=ranking,
        all_clusters=clusters,
    )


def _bounds(
    settings: Method, panel: Panel, factors: Floats, values: Floats, first: int, jobs: int = 1
) -> Bounds:
    if isinstance(settings, Joint):
        return settings.bounds(values, factors, len(panel.sites), panel.neighbours)
    if isinstance(settings, Farrington):
        return settings.bounds(values, factors, first, jobs)
    return settings.bounds(values, factors)


def _check_size(values: Floats) -> None:
    if values.size > MOST_VALUES:
        raise InputError(
            f"detect takes at most {MOST_VALUES:,} values, and these series have {values.size:,}. "
            "Use fewer periods, sites or channels."
        )
    if np.any(np.abs(values) > LARGEST_VALUE):
        raise InputError(
            f"detect takes values up to {LARGEST_VALUE:g}, not {np.nanmax(np.abs(values)):g}. "
            "Change the unit, or pass --missing if that is a code."
        )


def _allow_for_suppression(settings: Method, bounds: Bounds, most: Floats) -> Floats:
    """Bounds under which a count such as <5 neither raises an alarm nor gives an all clear."""
    upper = bounds.upper
    if isinstance(settings, Ears | Joint):
        # A run of <5 only seems not to vary, so it is given the spread of Poisson counts. The
        # other methods never assume less than that.
        so_far = np.cumsum(~np.isnan(most), axis=0, dtype=float)
        in_baseline = lagged(so_far, 1) > np.nan_to_num(
            lagged(so_far, settings.baseline + _GUARD + 1)
        )
        poisson = bounds.expected + _deviations(settings) * np.sqrt(np.abs(bounds.expected))
        upper = np.where(in_baseline, np.maximum(upper, poisson), upper)
    return np.where(most > upper, np.nan, upper)


def _deviations(settings: Ears | Joint) -> float:
    """How many standard deviations high a value must be, to raise an alarm by itself."""
    if isinstance(settings, Joint):
        return 3.0
    # C3 counts only what lies beyond the first.
    return float(-ndtri(settings.alpha)) + settings.variant.startswith("c3")


def _chance(settings: Method, values: Floats, raised: Flags, tested: Flags, seed: int) -> Chance:
    if isinstance(settings, Joint):
        rate, tests = settings.false_alarms, int(tested[-1].any())
    else:
        recent = values[-_RECENT_PERIODS:, tested[-1]]
        counts = recent.size and holds_counts(recent).all()
        rate = settings.chance(generator(seed), np.nanmean(recent, axis=0) if counts else None)
        tests = int(tested[-1].sum())
    past = raised[:-1][tested[:-1].any(axis=1)].sum(axis=1)
    if past.size == 0:
        return Chance(rate, rate * tests, math.nan, math.nan)
    return Chance(rate, rate * tests, past.mean(), np.mean(past > 0))


def _clusters(panel: Panel, bounds: JointBounds, raised: Flags) -> Iterator[AlarmCluster]:
    """Explain each period's alarms by as few groups as will do, the strongest first."""
    groups, periods = bounds.groups, np.flatnonzero(raised.any(axis=1))
    starts, members = groups.members.indptr, groups.members.indices
    for period, time in zip(periods, panel.timeline.labels(periods), strict=True):
        statistics, threshold = bounds.statistics[period], bounds.threshold[period]
        unexplained = raised[period].copy()
        passed = np.flatnonzero(statistics > threshold)
        for group in passed[np.argsort(-statistics[passed], kind="stable")]:
            series = members[starts[group] : starts[group + 1]]
            behind = series[unexplained[series]]
            if behind.size:
                unexplained[behind] = False
                strongest_first = behind[np.argsort(-bounds.z[period, behind], kind="stable")]
                sites, channels = np.divmod(strongest_first, len(panel.channels))
                yield AlarmCluster(
                    time,
                    groups.kinds[group],
                    panel.sites[centre] if (centre := groups.centres[group]) >= 0 else None,
                    statistics[group],
                    threshold,
                    tuple(dict.fromkeys(panel.sites[site] for site in sites)),
                    tuple(dict.fromkeys(panel.channels[channel] for channel in channels)),
                )
