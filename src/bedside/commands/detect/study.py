"""Run one method over a panel, and say what it found in the latest period."""

import math
from collections.abc import Iterator

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.commands.detect.options import DetectOptions
from bedside.commands.detect.result import Alarm, AlarmCluster, Chance, DetectionStudy
from bedside.commands.detect.settings import Method, adjusts_for_weekdays, configured, method_name
from bedside.errors import InputError, counted, listing
from bedside.parallel import generator
from bedside.surveillance.alarms.baseline import Bounds, holds_counts, weekday_factors
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import USUAL_YEARS, Farrington
from bedside.surveillance.alarms.joint import Joint, JointBounds
from bedside.tables import Origin
from bedside.tables.panel import Panel
from bedside.tables.periods import find_period

MOST_VALUES = 10_000_000
LARGEST_VALUE = 1e15

# The busiest weekday over the quietest, above which a method that ignores them misleads.
_NOTABLE_WEEKDAYS = 1.3
_RECENT_PERIODS = 28


def study_detection(
    panel: Panel, inputs: tuple[Origin, ...], options: DetectOptions
) -> DetectionStudy:
    timeline = panel.timeline
    values = panel.values.reshape(len(timeline), -1)
    _check_size(values)
    name, fallback = method_name(panel, options)
    settings = configured(name, panel, options.settings())
    weekdays = adjusts_for_weekdays(options.weekdays, name, timeline)
    first = 0 if options.since is None else find_period(timeline, options.since, "--since")

    factors = weekday_factors(values) if weekdays else np.ones_like(values)
    bounds: Bounds
    if isinstance(settings, Joint):
        bounds = settings.bounds(values, factors, len(panel.sites), panel.neighbours)
    elif isinstance(settings, Farrington):
        bounds = settings.bounds(values, factors, first, options.jobs)
    else:
        bounds = settings.bounds(values, factors)
    upper = bounds.upper.copy()
    upper[:first] = np.nan
    raised, tested = values > upper, ~np.isnan(values + upper)

    excess = values[-1] - bounds.expected[-1]
    since_alarm = np.where(raised.any(axis=0), raised[::-1].argmax(axis=0), len(values))
    ranking = np.lexsort((-np.where(raised[-1], excess, 0), since_alarm))
    names = [(site, channel) for site in panel.sites for channel in panel.channels]
    running = np.argmin(raised[::-1], axis=0)
    alarms = tuple(
        Alarm(*names[i], values[-1, i], bounds.expected[-1, i], upper[-1, i], excess[i], running[i])
        for i in map(int, ranking[: raised[-1].sum()])
    )
    clusters = tuple(_clusters(panel, bounds, raised)) if isinstance(bounds, JointBounds) else ()
    latest = timeline.label(len(timeline) - 1)
    silent = np.argwhere(np.isnan(panel.values[-1]))
    return DetectionStudy(
        inputs=inputs,
        warnings=(
            *panel.warnings,
            *fallback,
            *_cautions(name, settings, weekdays, panel, bounds, raised),
        ),
        method=name,
        settings=settings,
        weekdays=weekdays,
        latest=latest,
        series=len(names),
        tested=int(tested[-1].sum()),
        alarms=alarms,
        clusters=tuple(cluster for cluster in clusters if cluster.time == latest),
        silent=tuple(panel.series_name(site, channel) for site, channel in silent),
        chance=_chance(settings, values, raised, tested, options.seed),
        total_tests=int(tested.sum()),
        total_alarms=int(raised.sum()),
        panel=panel,
        first=first,
        expected=bounds.expected,
        upper=upper,
        raised=raised,
        ranking=ranking,
        all_clusters=clusters,
    )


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


def _named(panel: Panel, series: Flags) -> str:
    return listing(
        panel.series_name(*at) for at in np.argwhere(series.reshape(len(panel.sites), -1))
    )


def _cautions(
    name: str, settings: Method, weekdays: bool, panel: Panel, bounds: Bounds, raised: Flags
) -> Iterator[str]:
    timeline, values = panel.timeline, panel.values.reshape(raised.shape)
    if isinstance(settings, Farrington):
        years = (len(timeline) - 1 - settings.window) // settings.per_year
        if settings.years is None and years < USUAL_YEARS:
            yield f"The series has {years} past years, where Farrington's method usually takes 5."
        if not timeline.dated:
            yield "The periods have no dates, so they were taken as weeks, 52 to a year."
    elif (unjudged := np.isnan(bounds.upper[-1]) & ~np.isnan(values[-1])).any():
        yield (
            f"The latest {timeline.noun} was not tested in {_named(panel, unjudged)}: the baseline "
            "has too many gaps, or does not vary."
        )
    if isinstance(settings, Ears) and settings.variant in ("c1", "c2", "c3"):
        flat = int(np.sum(raised & (bounds.upper == bounds.expected)))
        if flat:
            remedy = "--min-sigma 1" if holds_counts(values).all() else "--min-sigma"
            yield (
                f"{counted(flat, 'alarm')} of {int(raised.sum()):,} followed a baseline that did "
                f"not vary, where any rise at all is an alarm. {remedy} sets a floor on its spread."
            )
    last_report = len(values) - 1 - np.argmin(np.isnan(values[::-1]), axis=0)
    waiting = np.isnan(values[-1]) & raised[last_report, np.arange(last_report.size)]
    if waiting.any():
        yield (
            f"There is no report for the latest {timeline.noun} from {_named(panel, waiting)}, "
            "where the last report raised an alarm."
        )
    if name == "ears-c3-r":
        yield "R's C3 ignores the size of the latest count. --method ears-c3 includes it."
    if name != "joint" and panel.neighbours is not None:
        yield f"{name} judges each series alone. Only --method joint uses the neighbours."
    if name == "joint" and panel.neighbours is None and len(panel.sites) > 1:
        yield "Without --neighbours, evidence is pooled within each site and over all sites only."
    if timeline.days == 1 and not weekdays and len(timeline) >= 56:
        latest = weekday_factors(np.nansum(values[-200:], axis=1, keepdims=True))[-7:]
        if latest.max() > _NOTABLE_WEEKDAYS * latest.min():
            yield (
                f"The busiest day of the week has {latest.max() / latest.min():.1f} times the "
                "values of the quietest. --weekdays allows for that."
            )
