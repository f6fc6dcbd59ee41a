"""The warnings that go with alarms, or with their absence."""

from collections.abc import Iterator

import numpy as np

from bedside.arrays import Floats
from bedside.commands.detect.settings import Method
from bedside.errors import counted
from bedside.surveillance.alarms.baseline import Bounds, holds_counts, ratio, weekday_factors
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import USUAL_YEARS, Farrington
from bedside.tables.panel import Panel

# The busiest weekday over the quietest, above which a method that ignores them misleads.
_NOTABLE_WEEKDAYS = 1.3
_RECENT_DAYS = 200


def cautions(
    name: str, settings: Method, weekdays: bool, panel: Panel, bounds: Bounds, upper: Floats
) -> Iterator[str]:
    timeline, values = panel.timeline, panel.by_series
    raised = values > upper
    if isinstance(settings, Farrington):
        years = (len(timeline) - 1 - settings.window) // settings.per_year
        if settings.years is None and years < USUAL_YEARS:
            yield f"The series has {years} past years, where Farrington's method usually takes 5."
        if not timeline.dated:
            yield "The periods have no dates, so they were taken as weeks, 52 to a year."
    elif (unjudged := np.isnan(bounds.upper[-1]) & ~np.isnan(values[-1])).any():
        yield (
            f"The latest {timeline.noun} was not tested in {panel.listed(unjudged)}: the baseline "
            f"has too many gaps, or does not vary.{panel.gaps_advice}"
        )
    if (open_question := np.isnan(upper[-1]) & ~np.isnan(bounds.upper[-1])).any():
        yield (
            f"The latest count of {panel.listed(open_question)} is suppressed, and may lie on "
            "either side of its bound. Ask for the exact count."
        )
    if isinstance(settings, Ears) and settings.variant in ("c1", "c2", "c3"):
        flat = int(np.sum(raised & (upper == bounds.expected)))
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
            f"There is no report for the latest {timeline.noun} from {panel.listed(waiting)}, "
            "where the last report raised an alarm."
        )
    if name == "ears-c3-r":
        yield "R's C3 ignores the size of the latest count. --method ears-c3 includes it."
    if name != "joint" and panel.neighbours is not None:
        yield f"{name} judges each series alone. Only --method joint uses the neighbours."
    if name == "joint" and panel.neighbours is None and len(panel.sites) > 1:
        yield "Without --neighbours, evidence is pooled within each site and over all sites only."
    daily = timeline.days == 1 and len(timeline) >= 56
    if daily and not weekdays and (contrast := _weekday_contrast(panel)) > _NOTABLE_WEEKDAYS:
        yield (
            f"The busiest day of the week has {contrast:.1f} times the values of the quietest. "
            "--weekdays allows for that."
        )


def _weekday_contrast(panel: Panel) -> float:
    """The busiest weekday over the quietest. A day without a report is not a quiet one."""
    values = panel.by_series[-_RECENT_DAYS:]
    reported = ~np.isnan(values)
    sizes = np.nansum(np.abs(values), axis=0) / np.maximum(reported.sum(axis=0), 1)
    # Each day's total is scaled up for the series that did not report.
    totals = ratio(np.nansum(values, axis=1) * sizes.sum(), reported @ sizes)
    if holds_counts(values).all():
        totals = np.rint(totals)
    factors = weekday_factors(totals[:, None])[-7:][panel.due[-7:]]
    return float(factors.max() / factors.min())
