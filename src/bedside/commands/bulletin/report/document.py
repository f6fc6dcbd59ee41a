"""The page of `bulletin`: who needs attention, each site, what changed, and the curves."""

from collections.abc import Callable, Iterator

from bedside.commands.bulletin.report import figures, words
from bedside.commands.bulletin.report.map import map_figure
from bedside.commands.bulletin.result import (
    EARLIER,
    LIKELY,
    NONE,
    RAISED,
    UNTESTED,
    BulletinStudy,
    Standing,
)
from bedside.commands.detect.late import SURE
from bedside.commands.detect.report.methods import TITLES
from bedside.commands.growth.report import words as growth
from bedside.errors import counted, shorten
from bedside.report.curves import with_the_rest_folded
from bedside.report.document import Block, Bullets, Document, Grid, Paragraph, Section
from bedside.report.format import ABSENT, significant
from bedside.report.series import measured
from bedside.version import __version__

_TERMINAL_ROWS, _MOST_ROWS = 10, 300
_ALARMS = {RAISED: "ALARM", LIKELY: "likely", EARLIER: "earlier", NONE: "no", UNTESTED: "untested"}


def document(study: BulletinStudy) -> Document:
    panel = study.situation.completed.panel
    sites: list[Block] = [_grid(study, _MOST_ROWS, brief=False)]
    if study.regions:
        sites.insert(0, map_figure(study, study.regions))
    some = f", up to {figures.MOST_CURVES}" * (len(study.sites) > figures.MOST_CURVES + 1)
    each = with_the_rest_folded(list(figures.site_curves(study)), f"The other sites{some}")
    curves: list[Block] = [*figures.overall_curve(study), *each]
    as_of = f", as reported by {study.now}" * (panel.reports is not None)
    return Document(
        f"Bulletin for {words.span(study)}",
        f"{measured(panel)}{counted(len(study.sites), 'series', 'series')} from "
        f"{shorten(study.inputs[0].name)}{as_of}.",
        [*words.lead(study), *panel.left_out],
        [
            Section(f"Since last {words.unit(study)}", [_changes(study)]),
            Section("Each site", sites),
            Section("Epidemic curves", curves),
            Section("Methods", [Paragraph(text) for text in _methods(study)]),
        ],
        headline=_grid(study, _TERMINAL_ROWS, brief=True),
    )


def _changes(study: BulletinStudy) -> Block:
    if study.changes is None:
        return Paragraph(f"A {words.unit(study)} ago there was too little to go by.")
    if not study.changes:
        return Paragraph("Every site's alarm and trend are as they were.")
    return Bullets(list(words.changes(study)))


def _grid(study: BulletinStudy, most: int, brief: bool) -> Grid:
    trends, unit = study.situation.growth, words.unit(study)
    late, summed = bool(study.situation.completed.open_periods), study.summed and study.overall
    columns: dict[str, Callable[[Standing], str]] = {
        "Site": lambda each: (
            words.name_of(study, each) + " (total)" * (each is study.overall and not summed)
        ),
        "Alarm": lambda each: ABSENT if each is summed else _ALARMS[each.alarm],
        "Trend": lambda each: words.trend(study, each),
    }
    if not brief:
        columns[f"{unit.capitalize()} before"] = lambda each: words.amount(study, each.before.value)
        if late:
            columns["Reported"] = lambda each: words.amount(study, each.reported)
    columns[f"Latest {unit}"] = lambda each: words.amount(study, each.count)
    if not brief:
        columns[f"Change per {unit}"] = lambda each: growth.change(trends, each)
        if trends.serial_interval:
            columns["Rt"] = growth.rt
    columns[f"Next {unit}"] = lambda each: words.amount(study, each.outlook)
    rows = [study.sites[at] for at in study.ranking[:most]] + ([summed] if summed else [])
    notes = [
        f"The latest {unit} is {words.span(study)}, and the next is {words.span(study, 1)}.",
        f"The last two {unit}s are nowcasts; Reported is what is in so far for the latest." * late,
        f"The change is the trend of the last {counted(trends.window, trends.unit)}.",
        "Intervals are 95%. Unclear is not steady.",
        "An earlier alarm fell in these days, but not on the latest."
        * any(each.alarm == EARLIER for each in rows),
        f"bulletin.csv has all {len(study.sites):,}." * (len(study.sites) > most),
    ]
    return Grid(
        "Those that need attention come first",
        list(columns),
        [[cell(each) for cell in columns.values()] for each in rows],
        note=" ".join(filter(None, notes)),
        text_columns=3,
    )


def _methods(study: BulletinStudy) -> Iterator[str]:
    done, detection = study.situation.completed, study.situation.detection
    noun, unit = done.panel.timeline.noun, words.unit(study)
    yield (
        "A site needs attention if it has an alarm, is likely to have one, or is growing. Where "
        "the latest trend is unclear, growth over twice as long counts too, unless it has clearly "
        f"slowed. Each is a reason to look, not proof of an outbreak. Last {unit}'s states were "
        "worked out again "
        + ("from the reports in by then." if done.open_periods else "from today's file.")
        + " Rates are averaged over the days, and counts summed." * (study.periods > 1)
    )
    if reports := done.panel.reports:
        yield (
            f"The nowcast estimates the count known after {counted(reports.max_delay, noun)}. "
            "The nowcast command shows how earlier ones fared on this file."
        )
    if detection:
        yield (
            f"Alarms are by {TITLES[detection.method]}"
            + ", allowing for weekdays" * detection.weekdays
            + (
                f", from {detection.watched_from} on. The complete counts must be at least "
                f"{SURE:.0%} likely to raise one; over 50%, an alarm is called likely"
            )
            * bool(done.open_periods)
            + f". Chance alone would give about {significant(detection.chance.expected_alarms, 2)} "
            f"each {noun}. A steady rise may raise none, since it lifts the baseline too."
        )
    yield " ".join(growth.methods(study.situation.growth))
    yield (
        "The outlook carries each site's recent growth forward, and lets it fade. It cannot "
        "foresee a turn, and was not tested on this file: forecast --quantiles --model trend "
        "does that. "
        f"The analysis used bedside {__version__}."
    )
