"""This week's situation, what it was a week before, and which sites need attention."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bedside.arrays import Integers
from bedside.commands.bulletin.options import BulletinOptions
from bedside.commands.bulletin.result import (
    LIKELY,
    RAISED,
    UNTESTED,
    BulletinStudy,
    Change,
    Situation,
    Standing,
)
from bedside.commands.bulletin.situation import FEWEST_FOR_ALARMS, situation
from bedside.commands.completed import completed
from bedside.errors import InputError, counted, listing
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.nowcast.completion import cycle_of
from bedside.surveillance.nowcast.models import last_known
from bedside.tables import Origin
from bedside.tables.panel import Panel
from bedside.tables.regions import Regions, read_regions, state_tiles
from bedside.tables.reports import known_at
from bedside.tables.total_sites import total_sites

ALL_SITES = "All sites"
MOST_SERIES = 2000


def study_bulletin(
    panel: Panel, inputs: tuple[Origin, ...], options: BulletinOptions
) -> BulletinStudy:
    timeline, span, names = panel.timeline, cycle_of(panel), panel.series_names
    if len(names) > MOST_SERIES:
        raise InputError(
            f"A bulletin takes at most {MOST_SERIES:,} series, and this file has {len(names):,}. "
            "Use fewer sites or columns of values."
        )
    regions, total = _regions(options.map, panel), _total_site(panel)
    today = situation(completed(panel, inputs, options.seed), options)
    standings, detection = today.standings, today.detection
    summed = None if total is not None else _summed(panel, options)
    overall = summed.standings[0] if summed else None if total is None else standings[total]
    ranking = np.array(
        sorted(range(len(names)), key=lambda at: (at != total, *_urgency(standings[at])))
    )
    earlier = _a_week_before(panel, options)
    latest = timeline.label(len(timeline) - 1)
    return BulletinStudy(
        inputs=(*today.growth.inputs, *(regions.inputs if regions else ())),
        warnings=(
            *today.growth.warnings,
            *(detection.warnings if detection else [_too_short(panel)]),
            *_unmapped(regions, panel, total),
        ),
        now=panel.reports.now if panel.reports else latest,
        latest=latest,
        label=timeline.name(len(timeline) - 1),
        periods=span,
        attention=tuple(names[at] for at in ranking if standings[at].attention),
        sites=standings,
        overall=overall,
        alarms=detection.alarms if detection else (),
        untested=detection.untested if detection else (*names, *panel.unread),
        changes=None if earlier is None else tuple(_changes(earlier, today, ranking)),
        situation=today,
        summed=summed,
        ranking=ranking,
        regions=regions,
    )


def _urgency(each: Standing) -> tuple[bool, bool, bool, float]:
    size = -1 if math.isnan(each.count.value) else each.count.value
    return each.alarm != RAISED, not each.rising, each.alarm != LIKELY, -size


def _regions(given: str | Path | None, panel: Panel) -> Regions | None:
    if given is None or str(given).lower() == "us":
        return state_tiles(panel.sites, asked=given is not None)
    return read_regions(given, panel.sites)


def _total_site(panel: Panel) -> int | None:
    """Of several totals, the largest."""
    totals = np.flatnonzero(total_sites(panel.values, panel.sites)[:, 0])
    if len(panel.channels) > 1 or not totals.size:
        return None
    return int(totals[np.nansum(panel.by_series[:, totals], axis=0).argmax()])


def _summed(panel: Panel, options: BulletinOptions) -> Situation | None:
    """Only counts of one thing add up, and only while every site reports."""
    values, reports = panel.by_series, panel.reports
    addable = options.site and len(panel.channels) == 1 < len(panel.sites)
    if not addable or np.isnan(values[-1]).any() or not holds_counts(np.abs(values)).all():
        return None
    if reports is not None:
        known, undated = (x.sum(axis=-1, keepdims=True) for x in (reports.known, reports.undated))
        reports = replace(reports, known=known, undated=undated)
    values = panel.values.sum(axis=1, keepdims=True)
    whole = Panel(panel.timeline, (ALL_SITES,), panel.channels, values, reports=reports)
    return situation(completed(whole, (), options.seed), options, alarms=False)


def _a_week_before(panel: Panel, options: BulletinOptions) -> Situation | None:
    """From the reports that were in by then."""
    if (length := len(panel.timeline) - cycle_of(panel)) < 1:
        return None
    then = panel.head(length)
    if reports := panel.reports:
        known = known_at(reports.known, length - 1, length)
        reports = replace(reports, known=known, undated=reports.undated[:length])
        then = replace(
            then, values=last_known(known)[1].reshape(then.values.shape), reports=reports
        )
    try:
        return situation(completed(then, (), options.seed), options)
    except InputError:
        # Today's passed the same checks, so the series was only too short.
        return None


def _changes(earlier: Situation, today: Situation, ranking: Integers) -> Iterator[Change]:
    for at in ranking:
        then, now = earlier.standings[at], today.standings[at]
        name = now.site, now.channel
        if then.alarm != now.alarm and {RAISED, UNTESTED} & {then.alarm, now.alarm}:
            yield Change(*name, "alarm", then.alarm, now.alarm)
        if then.verdict != now.verdict:
            yield Change(*name, "trend", then.verdict, now.verdict)
        if then.count.excludes(now.before.value):
            yield Change(*name, "revision", then.count.value, now.before.value)


def _too_short(panel: Panel) -> str:
    return (
        f"Alarms need {counted(FEWEST_FOR_ALARMS, panel.timeline.noun)}, and the series has "
        f"{len(panel.timeline)}, so nothing was tested."
    )


def _unmapped(regions: Regions | None, panel: Panel, total: int | None) -> Iterator[str]:
    if regions is None:
        return
    placed = {total, *(region.site for region in regions.regions)}
    if absent := [name for at, name in enumerate(panel.sites) if at not in placed]:
        yield f"The map has no place for {listing(absent)}. The table has every site."
