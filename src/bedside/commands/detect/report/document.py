"""The page of `detect`: the latest period first, then the series, then the past."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

from bedside.commands.detect.late import SURE
from bedside.commands.detect.report.figures import MOST_SERIES_DRAWN, history_figure, series_figures
from bedside.commands.detect.report.methods import TITLES, methods
from bedside.commands.detect.result import AlarmCluster, DetectionStudy, near_misses
from bedside.errors import counted, shorten
from bedside.report import curves
from bedside.report.document import Block, Document, Grid, Paragraph, Section
from bedside.report.format import decimal, percent, significant
from bedside.report.series import measured, some_names
from bedside.surveillance.alarms.farrington import Farrington

_TERMINAL_ROWS, _MOST_ROWS, _PAST_CLUSTERS = 10, 300, 25


def detection_document(study: DetectionStudy) -> Document:
    timeline = study.panel.timeline
    alarms = _alarm_grid(study)
    latest: list[Block] = [alarms if study.alarms else Paragraph(_no_alarm(study))]
    if study.clusters:
        latest.insert(0, _cluster_grid("The groups behind the alarms", study.clusters))
    series = curves.with_the_rest_folded(list(series_figures(study)), "The other series")
    if study.series > MOST_SERIES_DRAWN:
        series.append(Paragraph(f"{MOST_SERIES_DRAWN} series are drawn; alarms.csv has them all."))
    past: list[Block] = [
        Paragraph(
            f"{counted(study.total_tests, 'test')} raised {counted(study.total_alarms, 'alarm')}."
        ),
        history_figure(study),
    ]
    if earlier := [cluster for cluster in study.all_clusters if cluster not in study.clusters]:
        caption = "The most recent earlier alarms; clusters.csv has them all"
        past.append(_cluster_grid(caption, earlier[: -_PAST_CLUSTERS - 1 : -1]))
    return Document(
        f"Alarms for {study.latest}",
        f"{measured(study.panel)}{counted(study.series, 'series', 'series')} over "
        f"{counted(len(timeline), timeline.noun)} of {shorten(study.inputs[0].name)}, "
        f"judged by {TITLES[study.method]}.",
        [*_lead(study), *study.panel.left_out],
        [
            Section(f"The latest {timeline.noun}", latest),
            Section("Each series and its bound", series),
            Section("Past alarms", past),
            Section("Methods", methods(study)),
        ],
        headline=replace(alarms, rows=alarms.rows[:_TERMINAL_ROWS]) if study.alarms else None,
    )


def _lead(study: DetectionStudy) -> Iterator[str]:
    late = bool(study.completed.open_periods)
    noun, tested = study.panel.timeline.noun, counted(study.tested, "series", "series")
    if not study.alarms:
        yield _no_alarm(study)
    else:
        top = study.alarms[0]
        yield (
            f"{counted(len(study.alarms), 'alarm')} in {_current(study)}, among {tested} tested. "
            f"The largest excess is in {shorten(study.name_of(study.ranking[0]))}: "
            f"{'an estimated ' * late}{_amount(top.observed)}{f' for {top.time}' * late} against "
            f"{significant(top.expected)} expected."
        )
    if late:
        yield (
            "Reports are still coming in, so the latest counts are nowcasts. A series has an "
            f"alarm if its complete counts are at least {SURE:.0%} likely to raise one."
        )
    if study.alarms and (near := _near_misses(study)):
        yield f"An alarm is also more likely than not in {near}, once the reports are in."
    if study.clusters:
        cluster = study.clusters[0]
        channels = f" in {some_names(cluster.channels)}" * (len(study.panel.channels) > 1)
        yield f"The strongest evidence comes from {some_names(cluster.sites)}{channels}."
    if study.tested:
        yield _chance(study)
    untested = study.series - study.tested - len(study.silent)
    if isinstance(settings := study.settings, Farrington) and untested:
        yield (
            f"{counted(untested, 'series', 'series')} had fewer than "
            f"{counted(settings.min_cases, 'case')} in {counted(settings.min_cases_window, noun)}, "
            "or too little history, and went untested."
        )
    if study.silent:
        yield f"There is no report for the latest {noun} from {some_names(study.silent)}."


def _current(study: DetectionStudy) -> str:
    noun = study.panel.timeline.noun
    if study.watched_from == study.latest:
        return f"the latest {noun}"
    return f"the {noun}s from {study.watched_from} on"


def _near_misses(study: DetectionStudy) -> str:
    return some_names(list(compress(study.panel.series_names, near_misses(study))))


def _no_alarm(study: DetectionStudy) -> str:
    noun = study.panel.timeline.noun
    if study.tested == 0:
        return f"No series could be tested in the latest {noun}, so this is not an all clear."
    buts = []
    if study.untested:
        buts.append(f"{len(study.untested):,} went untested: {some_names(study.untested)}")
    if near := _near_misses(study):
        buts.append(f"one is more likely than not in {near} once the reports are in")
    tested = counted(study.tested, "series", "series")
    but = f", but {'; and '.join(buts)}" * bool(buts)
    return f"No alarm{' yet' * bool(near)} in {_current(study)}, among {tested} tested{but}."


def _chance(study: DetectionStudy) -> str:
    chance, noun = study.chance, study.panel.timeline.noun
    if study.method == "joint":
        theory = (
            f"The threshold is set so that chance alone gives an alarm in {percent(chance.rate)} "
            f"of {noun}s, over all the series together. It is learnt from the past, so a wave "
            "like earlier ones may raise none."
        )
        past = f" {percent(chance.past_share_with_alarm)} of earlier {noun}s had one"
    else:
        theory = (
            f"Chance alone would give about {significant(chance.expected_alarms, 2)} alarms each "
            f"{noun} across this many series."
        )
        past = f" Earlier {noun}s had {significant(chance.past_alarms_per_period, 2)} on average"
    if math.isnan(chance.past_alarms_per_period):
        return theory
    return f"{theory}{past}, real outbreaks included."


def _alarm_grid(study: DetectionStudy) -> Grid:
    noun, late = study.panel.timeline.noun.capitalize(), bool(study.completed.open_periods)
    counts = [noun, "Reported", "Nowcast"] if late else ["Observed"]
    return Grid(
        f"Alarms for {_current(study) if late else study.latest}, ranked by excess",
        ["Series", *counts, "Expected", "Bound", "Excess", f"{noun}s running"],
        [
            [
                shorten(study.name_of(series)),
                *[alarm.time, _amount(alarm.reported)] * late,
                *map(_amount, (alarm.observed, alarm.expected, alarm.upper, alarm.excess)),
                str(alarm.periods_running),
            ]
            for alarm, series in zip(study.alarms[:_MOST_ROWS], study.ranking, strict=False)
        ],
        note="Excess is observed minus expected. An alarm is a reason to look, not proof of an "
        "outbreak: a late batch of reports or a change in testing raises one too."
        + f" Only the first {_MOST_ROWS} are shown."
        * (len(study.alarms) > _MOST_ROWS),
    )


def _cluster_grid(caption: str, clusters: Sequence[AlarmCluster]) -> Grid:
    groups = {
        "series": "One series",
        "site": "One site",
        "neighbourhood": "Around {}",
        "everywhere": "All series",
    }
    return Grid(
        caption,
        ["Period", "Group", "Sites", "Channels", "Evidence", "Threshold"],
        [
            [
                cluster.time,
                groups[cluster.kind].format(shorten(cluster.centre or "")),
                some_names(cluster.sites),
                some_names(cluster.channels),
                decimal(cluster.statistic, 1),
                decimal(cluster.threshold, 1),
            ]
            for cluster in clusters[:_MOST_ROWS]
        ],
        note="Evidence is in standard deviations. Sites and channels are listed strongest first.",
        text_columns=4,
    )


def _amount(value: float) -> str:
    return decimal(value, 0) if float(value).is_integer() else significant(value)
