"""The sentences of `bulletin`."""

import math
from collections.abc import Iterator

from bedside.commands.bulletin.result import (
    LIKELY,
    RAISED,
    UNTESTED,
    BulletinStudy,
    Change,
    Standing,
)
from bedside.commands.growth.report import words as growth
from bedside.commands.growth.study import GROWING, UNCLEAR
from bedside.errors import counted, in_words, shorten
from bedside.metrics.estimate import Estimate
from bedside.report.format import decimal, interval, percent, significant
from bedside.report.series import some_names
from bedside.tables.timeline import Timeline

_MOST_NAMED, _MOST_DESCRIBED = 15, 5


def unit(study: BulletinStudy) -> str:
    return growth.change_span(study.situation.growth)[1]


def span(study: BulletinStudy, ahead: int = 0) -> str:
    timeline = study.situation.completed.panel.timeline
    name = _period(timeline, len(timeline) - 1 + ahead * study.periods)
    return f"the {study.periods} days to {name}" if study.periods > 1 else name


def _period(timeline: Timeline, period: int) -> str:
    """`2021-11-01`, `2024-W15` or `the week of 2014-09-07`."""
    name = timeline.name(period)
    if not timeline.dated:
        return f"period {name}"
    named = timeline.spelling or timeline.noun in ("day", "month")
    return name if named else f"the {timeline.noun} of {name}"


def amount(study: BulletinStudy, estimate: Estimate | float) -> str:
    def one(value: float, _: int = 0) -> str:
        if study.situation.completed.panel.percent:
            return percent(value)
        return decimal(value, 0) if float(value).is_integer() else significant(value)

    return interval(estimate, 0, one) if isinstance(estimate, Estimate) else one(estimate)


def name_of(study: BulletinStudy, each: Standing | Change) -> str:
    panel = study.situation.completed.panel
    if each.site not in panel.sites:
        return each.site
    at = panel.sites.index(each.site), panel.channels.index(each.channel)
    return shorten(panel.series_name(*at))


def trend(study: BulletinStudy, each: Standing) -> str:
    if each.rising and each.verdict != GROWING:
        longer = counted(study.situation.longer_window, study.situation.growth.unit)
        return f"growing over {longer}"
    return growth.shown_verdict(each)


def lead(study: BulletinStudy) -> Iterator[str]:
    yield _verdict(study)
    ranked = [study.sites[at] for at in study.ranking]
    described = [each for each in ranked if each.attention and each is not study.overall]
    for each in ranked if len(ranked) == 1 else described[:_MOST_DESCRIBED]:
        yield f"{name_of(study, each)}: {_described(study, each)}"
    if overall := study.overall:
        title = "All sites together" if study.summed else f"{name_of(study, overall)}, the total"
        yield f"{title}: {_described(study, overall)}"
    if study.situation.completed.open_periods:
        yield "Counts, alarms and growth allow for the reports that are still to come."


def _verdict(study: BulletinStudy) -> str:
    totals = [each for each in study.sites if each is study.overall]
    series, untested = len(study.sites) - len(totals), ""
    noun = ("site", "sites") if len({x.channel for x in study.sites}) == 1 else ("series", "series")
    if study.untested:
        untested = f"{len(study.untested):,} went untested: {some_names(study.untested)}"
    if study.attention:
        # A total comes first in the ranking.
        named = study.attention[any(each.attention for each in totals) :]
        verb = "needs" if len(named) == 1 else "need"
        among = f"{len(named):,} of {counted(series, *noun)} {verb} attention: "
        names = some_names(named, _MOST_NAMED)
        said = f"{among}{names}." if len(study.sites) > 1 else f"{names} needs attention."
        if not named:
            said = f"The total, {study.attention[0]}, needs attention, though no one site does."
        return said + f" For alarms, {untested}." * bool(untested)
    if all(each.alarm == UNTESTED for each in study.sites):
        return "No growth is clear, but nothing could be tested for alarms: this is no all clear."
    among = f", among {counted(series, *noun)}" * (series > 1)
    but = f", but {untested}" * bool(untested)
    return f"No alarm is current and no growth is clear{among}{but}."


def _described(study: BulletinStudy, each: Standing) -> str:
    trends, timeline = study.situation.growth, study.situation.completed.panel.timeline
    states = ["an alarm is likely once the reports are in"] * (each.alarm == LIKELY)
    for alarm in study.alarms:
        if (alarm.site, alarm.channel) == (each.site, each.channel):
            when = _period(timeline, timeline.labels().index(alarm.time))
            observed, expected = (amount(study, x) for x in (alarm.observed, alarm.expected))
            states.append(f"an alarm for {when} ({observed} against {expected} expected)")
    if each.verdict != UNCLEAR:
        states.append(f"{each.verdict}, and {growth.pace(trends, each)}")
    elif each.rising:
        recent = counted(trends.window, trends.unit)
        states.append(f"{trend(study, each)}, though the last {recent} alone are unclear")
    else:
        states.append("the trend is unclear")
    said = f"{'; '.join(states)}."
    if not math.isnan(each.count.value):
        estimated = "an estimated " * (not math.isnan(each.count.low))
        before = f", against {amount(study, each.before.value)} the {unit(study)} before"
        before *= not math.isnan(each.before.value)
        said += f" The latest {unit(study)} had {estimated}{amount(study, each.count)}{before}."
    return said


def changes(study: BulletinStudy) -> Iterator[str]:
    groups: dict[str, list[str]] = {title: [] for title in _TITLES}
    for change in study.changes or ():
        name = name_of(study, change)
        if isinstance(change.before, float) and isinstance(change.now, float):
            name += f" (from {amount(study, change.before)} to {amount(study, change.now)})"
        groups[_title(change)].append(name)
    for title, names in groups.items():
        if names:
            hidden = [f"{len(names) - 30:,} more"] * (len(names) > 30)
            yield f"{title.format(unit(study))}: {in_words([*names[:30], *hidden])}."


_TITLES = (
    "New alarm",
    "Now growing",
    "No longer tested",
    "Alarm no longer current",
    "No longer clearly growing",
    "Now falling",
    "No longer clearly falling",
    "Tested again",
    "Last {}'s estimate has been revised beyond its interval",
)


def _title(change: Change) -> str:
    new, growing, untested, over, slower, falling, level, tested, revised = _TITLES
    if change.kind == "alarm":
        other = over if change.before == RAISED else tested
        return {RAISED: new, UNTESTED: untested}.get(str(change.now), other)
    if change.kind == "trend" and change.now == UNCLEAR:
        return slower if change.before == GROWING else level
    if change.kind == "trend":
        return growing if change.now == GROWING else falling
    return revised
