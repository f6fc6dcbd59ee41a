"""A forecast's report: who is at risk, the whole picture, and then the evidence."""

from functools import partial

from bedside.commands.forecast.report import evidence, pictures, words
from bedside.commands.forecast.result import ForecastStudy, SeriesOutlook
from bedside.errors import counted, shorten
from bedside.report.document import (
    Block,
    Document,
    Figure,
    Folded,
    Grid,
    Paragraph,
    Section,
    folded,
)
from bedside.report.format import ABSENT, percent, significant
from bedside.report.series import measured

_SHOWN = 10
_HORIZONS_SHOWN = 4
_MOST_ROWS = 500
_ROWS_IN_MAP, _ROWS_IN_OPENING = 60, 14
_PANELS_IN_PAGE, _MOST_PANELS = 12, 144


def document(study: ForecastStudy) -> Document:
    timeline, (one, many) = study.panel.timeline, words.unit(study)
    ranked = _outlooks(study, study.series[:_SHOWN], f"The {many} most likely to be elevated")
    return Document(
        title="Forecast of alert levels",
        subtitle=f"{measured(study.panel)}{counted(len(study.series), one, many)}, up to "
        f"{words.ahead(study, max(study.periods))} of {study.origin}, from "
        f"{counted(len(timeline), timeline.noun)} of {shorten(study.inputs[0].name)}. "
        f"Model: {study.model}.",
        lead=[*words.lead(study), *study.panel.left_out],
        headline=ranked,
        leading=["levels-first", "levels"],
        sections=[
            Section("Where to look first", _first_look(study, ranked)),
            Section("Levels so far, and ahead", _heat_maps(study)),
            Section(f"Each {one} and its thresholds", _each_series(study)),
            Section("How many sites will be elevated", _how_many(study)),
            evidence.backtest(study),
            *folded(evidence.links(study)),
            words.methods(study),
        ],
    )


def _horizons(study: ForecastStudy) -> list[int]:
    last = max(study.periods)
    return sorted({1 + round(step * (last - 1) / 3) for step in range(_HORIZONS_SHOWN)})


def _outlooks(
    study: ForecastStudy, series: tuple[SeriesOutlook, ...], caption: str, rise: bool = False
) -> Grid:
    horizons, noun = _horizons(study), study.panel.timeline.noun
    rows = [
        [
            shorten(words.name(study, one), 40) + " *" * one.late,
            significant(one.value),
            significant(one.thresholds[one.level if rise else study.levels.elevated - 1]),
            str(one.level),
            *(words.chance((one.rise if rise else one.elevated)[h]) for h in horizons),
        ]
        for one in series
    ]
    late = f" * Late: the value and level are of the last {noun} reported."
    return Grid(
        caption,
        [
            words.unit(study)[0].capitalize(),
            "Latest",
            "Next level at" if rise else "Elevated at",
            "Level",
            *(f"+{counted(horizon, noun)}" for horizon in horizons),
        ],
        rows,
        f"Percentages are the chance of being {'above the latest level' if rise else 'elevated'} "
        f"in that {noun}." + late * any(one.late for one in series),
    )


def _first_look(study: ForecastStudy, ranked: Grid) -> list[Block]:
    many = words.unit(study)[1]
    blocks: list[Block] = [Paragraph(words.meaning_of_levels(study)), ranked]
    below_top = [one for one in study.series if one.level < study.levels.count - 1]
    rising = tuple(sorted(below_top, key=lambda one: -max(one.rise.values()))[:_SHOWN])
    # Below the elevated levels by one, to rise and to be elevated are the same thing.
    notable = [one for one in rising if max(one.rise.values()) >= words.WORTH_NAMING]
    if any(one.level != study.levels.elevated - 1 for one in notable):
        blocks.append(_outlooks(study, tuple(notable), f"The {many} most likely to rise", True))
    if len(study.series) > _SHOWN:
        shown = study.series[:_MOST_ROWS]
        title = f"{'All' if shown == study.series else 'The first'} {len(shown):,} {many}"
        blocks.append(Folded(title, [_outlooks(study, shown, "The chance of being elevated")]))
    if late := [one for one in study.series if one.late]:
        blocks.append(_estimates(study, late[:_MOST_ROWS]))
    if study.without_forecast:
        blocks.append(_omissions(study))
    return blocks


def _estimates(study: ForecastStudy, late: list[SeriesOutlook]) -> Grid:
    rows = [
        [
            words.name(study, one),
            one.last_report,
            str(one.level),
            str(study.probabilities[0, one.node].argmax()),
            words.chance(one.elevated[0]),
        ]
        for one in late
        if 0 in one.elevated
    ]
    return Grid(
        f"Estimates for {study.origin} where the report is late",
        ["Not yet reported", "Last report", "Level then", "Estimated level", "Chance of elevated"],
        rows,
        "These are estimates from the reports that have come in, not observations.",
        text_columns=2,
    )


def _omissions(study: ForecastStudy) -> Grid:
    several = len(study.panel.channels) > 1
    rows = [
        [
            f"{one.site}, {one.channel}" if several else one.site,
            one.reason,
            one.last_report or ABSENT,
        ]
        for one in study.without_forecast[:_MOST_ROWS]
    ]
    columns = [words.unit(study)[0].capitalize(), "Why", "Last report"]
    return Grid("Without a forecast", columns, rows, text_columns=3)


def _heat_maps(study: ForecastStudy) -> list[Block]:
    """A map too tall for the first screen follows one of its first rows."""
    whole = _heat_map("levels", study, _ROWS_IN_MAP)
    if len(study.series) <= _ROWS_IN_OPENING:
        return [whole]
    return [_heat_map("levels-first", study, _SHOWN), Folded("The whole map", [whole])]


def _heat_map(name: str, study: ForecastStudy, rows: int) -> Figure:
    shown = study.series[:rows]
    which = f", for the first {len(shown)}" if len(shown) < len(study.series) else ""
    height = 1.3 + 0.15 * max(len(shown), 3)
    return Figure(
        name,
        f"Levels by {words.unit(study)[0]} and {study.panel.timeline.noun}, in order of risk"
        f"{which}. Past levels use today's thresholds. On the right, the colour is the likeliest "
        "level and the number is the chance of being elevated, in percent.",
        partial(pictures.heat_map, study, shown),
        (8.2, height),
        height + 0.2,
    )


def _each_series(study: ForecastStudy) -> list[Block]:
    shown, many = study.series[:_MOST_PANELS], words.unit(study)[1]
    pages: list[Block] = []
    for start in range(0, len(shown), _PANELS_IN_PAGE):
        some = shown[start : start + _PANELS_IN_PAGE]
        which = f", for {many} {start + 1} to {start + len(some)} in order of risk"
        pages.append(
            Figure(
                f"series-{len(pages) + 1}",
                f"Recent values and thresholds{which * (len(some) < len(study.series))}. Right of "
                "the upright line, each level's band is darker the likelier it is at that horizon.",
                partial(pictures.small_multiples, study, some),
                (8.2, 3.0 if len(some) <= 2 else 0.3 + 1.55 * -(-len(some) // 3)),
            )
        )
    listed = sorted(study.series[:_MOST_ROWS], key=lambda one: one.node)
    thresholds = Grid(
        "The value at which each level begins",
        [words.unit(study)[0].capitalize(), *(f"Level {k}" for k in range(1, study.levels.count))],
        [[words.name(study, one), *map(significant, one.thresholds)] for one in listed],
        "In the data's own units. thresholds.csv has all of them, unrounded.",
    )
    more = [Folded(f"{len(shown) - _PANELS_IN_PAGE} more {many}", pages[1:])] if pages[1:] else []
    return [pages[0], *more, Folded("Thresholds", [thresholds]) if more else thresholds]


def _how_many(study: ForecastStudy) -> list[Block]:
    if len(study.panel.sites) == 1:
        return []
    several, horizons = len(study.panel.channels) > 1, _horizons(study)
    rows = [
        [
            *[channel] * several,
            words.ahead(study, horizon),
            study.periods[horizon],
            f"{counts[horizon].sites:,}",
            words.count_interval(counts[horizon]),
            percent(counts[horizon].coverage, 0),
        ]
        for channel, counts in study.elevated_sites.items()
        for horizon in (sorted({1, horizons[-1]}) if several else horizons)
    ]
    columns = [
        "Horizon",
        study.panel.timeline.noun.capitalize(),
        "Sites",
        "Expected (95% interval)",
    ]
    return [
        Figure(
            "elevated-sites",
            "The number of elevated sites so far, and the number expected, with its 95% interval.",
            partial(pictures.elevated_sites, study),
            (8.2, 3.0 if len(study.elevated_sites) <= 3 else 4.2),
        ),
        Grid(
            "The expected number of elevated sites",
            [*["Channel"] * several, *columns, "Past coverage"],
            rows,
            "The interval allows for sites rising and falling together. Past coverage is how often "
            "such intervals held the true number in the backtest.",
            text_columns=2 + several,
        ),
    ]
