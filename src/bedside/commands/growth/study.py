"""Measure each series' growth in a moving window, and give a verdict on the latest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from bedside.arrays import Floats
from bedside.commands.completed import Completed
from bedside.commands.growth.options import TrendOptions
from bedside.commands.growth.serial import SerialInterval, serial_interval
from bedside.errors import InputError, counted, shorten
from bedside.metrics.estimate import Estimate
from bedside.studies.study import GraveWarning, Study
from bedside.surveillance.alarms.baseline import holds_counts, ratio
from bedside.surveillance.growth import reproduction
from bedside.surveillance.growth.pooling import over_completions
from bedside.surveillance.growth.trend import FEWEST_PERIODS, TWO_WEEKS, cycle_in, growth_rates
from bedside.surveillance.nowcast.completion import cycle_of
from bedside.tables.breaks import false_trends
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline
from bedside.unrecorded import Unrecorded

GROWING, FALLING, UNCLEAR = "growing", "falling", "unclear"
MOST_VALUES, LARGEST_VALUE = 2_000_000, 1e15
_LONG_PERIODS, _CORI_DAYS = 4, 7


@dataclass(frozen=True)
class Trend:
    """One series in the latest window."""

    site: str
    channel: str
    verdict: str
    rate: Estimate
    """Of the logarithm, for each period."""
    doubling_time: float
    """In periods; negative for halving."""
    rt: Estimate | None


@dataclass(frozen=True, kw_only=True)
class GrowthStudy(Study):
    method: str
    latest: str
    unit: str
    window: int
    rt_window: int | None
    serial_interval: SerialInterval | None
    trends: tuple[Trend, ...]
    completed: Unrecorded[Completed]
    rates: Unrecorded[Floats]
    """This and `rts` are the value and the interval's ends, by periods by series."""
    rts: Unrecorded[Floats | None]


def verdict(low: float, high: float) -> str:
    return GROWING if low > 0 else FALLING if high < 0 else UNCLEAR


def doubling_times(rates: Floats) -> Floats:
    # What is left of a slope of exactly 0 would give a time of 1e16.
    return np.where(np.abs(rates) < 1e-12, np.nan, ratio(np.full_like(rates, np.log(2)), rates))


def study_growth(done: Completed, options: TrendOptions, method: str = "trend") -> GrowthStudy:
    panel, timeline = done.panel, done.panel.timeline
    _check_values(panel)
    window, daily = _window(timeline, options.window, method), timeline.days == 1
    given = options.serial_interval
    serial = None if given is None else serial_interval(given)
    rts, rt_window = None, None
    if serial is None or method == "cori":
        rates = over_completions(partial(_rates, window, daily, 1), done)[:, 0]
    else:
        days = _days_in_period(timeline, method)
        cycle = cycle_in(window, daily)
        wider = reproduction.widening(serial.probabilities, window, round(days), cycle)
        both = over_completions(partial(_rates, window, daily, wider), done)
        rates, rt_window = both[:, 0], window
        rts = reproduction.from_growth(both[:, 1] / days, serial.probabilities)
    if serial is not None and method == "cori":
        _days_in_period(timeline, method)
        rt_window = options.window or _CORI_DAYS
        rts = np.exp(over_completions(partial(_log_cori, serial.probabilities, rt_window), done))

    names = [(site, channel) for site in panel.sites for channel in panel.channels]
    times = doubling_times(rates[0, -1])
    trends = tuple(
        Trend(
            *name,
            verdict(*rates[1:, -1, at]),
            Estimate(*rates[:, -1, at]),
            times[at],
            None if rts is None else Estimate(*rts[:, -1, at]),
        )
        for at, name in enumerate(names)
    )
    return GrowthStudy(
        inputs=(*done.inputs, *(serial.inputs if serial else ())),
        warnings=(*panel.warnings, *_cautions(panel, options, method, window, trends)),
        method=method,
        latest=timeline.label(len(timeline) - 1),
        unit=timeline.noun,
        window=window,
        rt_window=rt_window,
        serial_interval=serial,
        trends=trends,
        completed=done,
        rates=rates,
        rts=rts,
    )


def latest_rates(done: Completed, window: int) -> Floats:
    """The value and the interval's ends, by series."""
    estimator = partial(_rates, window, done.panel.timeline.days == 1, 1)
    return over_completions(estimator, done)[:, 0, -1]


def _rates(window: int, daily: bool, wider: float, values: Floats, first: int) -> Floats:
    """As fitted, and with the interval that Rt needs."""
    rates = growth_rates(values.clip(0), window, daily, first)
    return np.stack([rates, rates[0] + wider * (rates - rates[0])], axis=1)


def _log_cori(serial: Floats, window: int, values: Floats, first: int) -> Floats:
    return np.log(reproduction.cori(values.clip(0), serial, window, first))


def _window(timeline: Timeline, given: int | None, method: str) -> int:
    """For the rate. With Cori's method, a short `--window` is that of Rt alone."""
    usual = min(_LONG_PERIODS if timeline.days >= 7 else TWO_WEEKS, len(timeline))
    window = max(given or 0, usual) if method == "cori" else given or usual
    if len(timeline) < FEWEST_PERIODS:
        raise InputError(
            f"Growth needs at least {counted(FEWEST_PERIODS, timeline.noun)}, and the series has "
            f"{len(timeline)}."
        )
    if not FEWEST_PERIODS <= window <= len(timeline):
        raise InputError(
            f"--window {given} must lie between {FEWEST_PERIODS} and the series' length, "
            f"{counted(len(timeline), timeline.noun)}."
        )
    return window


def _days_in_period(timeline: Timeline, method: str) -> float:
    days = timeline.days if timeline.dated else timeline.step
    if method == "cori" and days != 1:
        raise InputError(
            f"--method cori needs daily counts, but periods are {timeline.spacing} apart. Leave "
            "out --method."
        )
    if not 1 <= days <= 31:
        raise InputError(
            f"Rt needs days, weeks or months, but periods are {timeline.spacing} apart. Leave out "
            "--serial-interval."
        )
    return days


def _check_values(panel: Panel) -> None:
    values = panel.by_series
    if values.size > MOST_VALUES:
        raise InputError(
            f"Growth is measured on at most {MOST_VALUES:,} values, and these series have "
            f"{values.size:,}. Use fewer periods, sites or channels."
        )
    negative = (values < 0) & ((values < 0).sum(axis=0) > 1 + (values > 0).sum(axis=0) / 10)
    if (odd := negative | (values > LARGEST_VALUE)).any():
        period, series = map(int, np.argwhere(odd)[0])
        raise InputError(
            f'Growth needs counts or rates, but "{shorten(panel.series_names[series])}" is '
            f"{values[period, series]:g} on {panel.timeline.label(period)}. Choose other columns "
            "with --value, or pass --missing if that is a code."
        )


def _cautions(
    panel: Panel, options: TrendOptions, method: str, window: int, trends: tuple[Trend, ...]
) -> Iterator[str]:
    recent, noun = panel.by_series[-window:], panel.timeline.noun
    yield from false_trends(panel, window)
    if (silent := np.isnan(recent[-1])).any():
        yield (
            f"There is no report for the latest {noun} from {panel.listed(silent)}, so any growth "
            f"given is that of the {noun}s before.{panel.gaps_advice}"
        )
    if (negative := np.sum(recent < 0, axis=0) > 0).any():
        yield f"For its growth, a negative value of {panel.listed(negative)} was taken as 0."
    warned = any(isinstance(warning, GraveWarning) for warning in panel.warnings)
    totals, span = panel.by_series.sum(axis=1), cycle_of(panel)
    falling = totals[-span:].sum() < totals[-2 * span : -span].sum()
    falling |= any(trend.verdict == FALLING for trend in trends)
    if options.line_list and panel.reports is None and falling and not warned:
        yield (
            f"If the latest {noun}s' cases are not all reported yet, a fall may be only that. "
            "Given each case's date of report, --reported allows for it."
        )
    if options.serial_interval is not None and not panel.timeline.dated:
        yield "The periods have no dates, so for the serial interval their numbers count days."
    if method == "cori":
        if not (counts := holds_counts(np.abs(panel.by_series))[-1]).all():
            yield GraveWarning(
                f"Cori's intervals hold only for counts, which {panel.listed(~counts)} does not "
                "hold. Leave out --method."
            )
        yield (
            "Cori's intervals assume Poisson counts and no weekly pattern, so on most real counts "
            "they are too narrow. The verdicts come from the growth rate, which allows for both."
        )
