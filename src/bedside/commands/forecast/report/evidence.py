"""The sections of a forecast's report on its backtest and on what TM3N learnt."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bedside.commands.forecast.report import words
from bedside.commands.forecast.result import ForecastStudy, ForecastTerm
from bedside.errors import counted, in_words
from bedside.report.chart.colours import shades
from bedside.report.chart.shapes import curve
from bedside.report.document import Block, Figure, Folded, Grid, Paragraph, Section
from bedside.report.drawing import GUIDE, INK, MARKERS, as_percent, label, series_style
from bedside.report.format import decimal, interval, percent
from bedside.surveillance.forecasters.names import DEFAULT

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_SITES_DRAWN, _SITES_LISTED = 60, 500
_FEWEST_IN_POINT = 5
_SLIGHT = 0.05


def backtest(study: ForecastStudy) -> Section:
    period, noun = study.backtest_period, study.panel.timeline.noun
    introduction = (
        f"The same forecast was made from each of {counted(period.origins, f'past {noun}')}, "
        f"{period.first_origin} to {period.last_origin}, from earlier data alone. The ranked "
        "probability score measures the whole forecast's distance from what happened: 0 is "
        "perfect, and being sure but one level out costs 1."
    )
    scores = Figure(
        "backtest",
        "Ranked probability score by horizon, with 95% intervals. Lower is better.",
        partial(_draw_scores, study),
    )
    calibration = Figure(
        "calibration",
        f"Calibration of {study.model}. On the diagonal, series were elevated as often as forecast."
        f" Bars are 95% intervals; ranges with under {_FEWEST_IN_POINT} forecasts are left out.",
        partial(_draw_calibration, study),
    )
    every = Folded("Every model's scores", [_scores(study, list(study.backtest))])
    blocks: list[Block] = [Paragraph(introduction), _comparisons(study), scores, calibration]
    return Section("How far to trust it", [*blocks, _scores(study, [study.model]), every])


def _comparisons(study: ForecastStudy) -> Grid:
    rows = [
        [
            words.ahead(study, horizon),
            "yes" if one.beats_baseline else "unclear" if one.rps_difference.value < 0 else "no",
            one.baseline,
            decimal(study.backtest[one.baseline][horizon].rps.value),
            decimal(study.backtest[study.model][horizon].rps.value),
            interval(one.rps_difference),
        ]
        for horizon, one in study.comparison.items()
    ]
    return Grid(
        f"Ranked probability score of {study.model} and of the best baseline",
        ["Horizon", "Model better", "Best baseline", "Its score", "Model's score", "Difference"],
        rows,
        "The model counts as better only if the whole 95% interval of the difference is below 0.",
        text_columns=3,
    )


def _scores(study: ForecastStudy, models: list[str]) -> Grid:
    several = len(models) > 1
    rows = [
        [
            str(horizon) if several else words.ahead(study, horizon),
            *[model] * several,
            interval(one.rps),
            interval(one.accuracy, 0, percent),
            interval(one.accuracy_on_changes, 0, percent),
            interval(one.calibration_error),
        ]
        for horizon in study.trials
        for model in models
        for one in [study.backtest[model][horizon]]
    ]
    first = study.backtest[study.model][1]
    measures = [
        "Ranked probability score",
        "Accuracy",
        "Where the level changed",
        "Calibration error",
    ]
    return Grid(
        f"Scores of {'each model' if several else study.model}, with 95% intervals",
        ["Horizon", *["Model"] * several, *measures],
        rows,
        f"Accuracy is how often the likeliest level was right. Horizon 1 had "
        f"{counted(first.forecasts, 'forecast')}, and the level changed in {first.changes:,}. "
        "Calibration error is the mean gap between the chance of being elevated and how often it "
        "came true.",
        text_columns=1 + several,
    )


def _style(number: int) -> dict[str, Any]:
    # Colours and dashes repeat after eight models, so markers go round one step out of phase.
    marker = MARKERS[(number + number // len(MARKERS)) % len(MARKERS)]
    return {**series_style(number), "marker": marker, "markersize": 4}


def _draw_scores(study: ForecastStudy, canvas: "Canvas") -> None:

    axes = canvas.subplot()
    for number, (model, by_horizon) in enumerate(study.backtest.items()):
        places = np.array(list(by_horizon)) + 0.25 * (number / len(study.backtest) - 0.4)
        value, low, high = np.array([[*vars(one.rps).values()] for one in by_horizon.values()]).T
        style = _style(number)
        axes.plot(places, value, label=model, **style)
        axes.vlines(places, low, high, color=style["color"], linewidth=0.8, alpha=0.6)
    axes.set_xticks(sorted(study.trials)[:: -(-len(study.trials) // 8)])
    axes.set_xlim(min(study.trials) - 0.4, max(study.trials) + 0.4)
    axes.set_xlabel(f"{study.panel.timeline.noun.capitalize()}s ahead")
    axes.set(ylabel="Ranked probability score", ylim=(0, None))
    canvas.legend(loc="upper center", ncols=2 if len(study.backtest) < 7 else 3)


def _draw_calibration(study: ForecastStudy, canvas: "Canvas") -> None:
    axes = canvas.subplot()
    axes.plot([0, 1], [0, 1], **GUIDE)
    for number, horizon in enumerate(sorted({1, max(study.trials)})):
        bins = study.backtest[study.model][horizon].reliability
        points = [
            [b.predicted, *vars(b.observed).values()]
            for b in bins
            if b.forecasts >= _FEWEST_IN_POINT
        ]
        predicted, observed, low, high = np.reshape(points, (-1, 4)).T
        style = _style(number)
        axes.plot(predicted, observed, label=words.ahead(study, horizon), **style)
        axes.vlines(predicted, low, high, color=style["color"], linewidth=0.8, alpha=0.6)
    axes.set(xlabel="Forecast chance of being elevated", ylabel="Share that were elevated")
    as_percent(axes.xaxis, axes.yaxis)
    canvas.legend(loc="upper center", ncols=2)


def links(study: ForecastStudy) -> Section:
    noun, record = study.panel.timeline.noun, study.tm3n
    kinds = [
        (record.time, "Time", f"Level a {noun} earlier", f"its own level a {noun} earlier"),
        (record.neighbours, "Neighbours", "Neighbour's level", "each neighbour's level"),
        (record.channels, "Channels", "Other channel's level", "each other channel of its site"),
    ]
    terms = [(term, title, side) for term, title, side, _ in kinds if term]
    gains = in_words(f"{decimal(t.agreement, 2)} for matching {what}" for t, *_, what in kinds if t)
    is_tried = any(name.startswith("tm3n") for name in study.backtest)
    if not is_tried and study.model != DEFAULT:
        return Section("Links between sites", _graph(study))
    role = "" if is_tried else " It is shown to explain, and made no forecast."
    slight = record.neighbours and abs(record.neighbours.agreement) < _SLIGHT
    moral = " So neighbours add little to what their recent values say." if slight else ""
    text = (
        f"TM3N scores the levels of all series together, one {noun} ahead.{role} Beyond what "
        f"recent values say, a series' level scores {gains}.{moral} A score of 1 is the margin "
        "that training asks between a right level and a wrong one. Training ended with a duality "
        f"gap of {percent(record.duality_gap)}, which certifies the fit only where inference is "
        "exact."
    )
    figure = Figure(
        "tm3n",
        "TM3N's scores for pairs of levels, with row and column means removed. Orange pairs are "
        "favoured and purple ones avoided. Rare levels rest on few cases.",
        partial(_draw_terms, terms),
        (8.2 if len(terms) > 1 else 4.0, 3.0),
    )
    return Section(
        "What TM3N learnt about neighbours and time", [Paragraph(text), figure, *_graph(study)]
    )


def _draw_terms(terms: list[tuple[ForecastTerm, str, str]], canvas: "Canvas") -> None:
    largest = max(np.abs(term.table).max() for term, _, _ in terms) or 1
    for axes, (term, title, side) in zip(canvas.subplots(1, len(terms)), terms, strict=True):
        levels = range(len(term.table))
        axes.cells(shades("purple-orange", 0.5 + np.asarray(term.table) / (4 * largest)))
        axes.set(title=title, xlabel="Level forecast", ylabel=side, xticks=levels, yticks=levels)
        for (row, column), entry in np.ndenumerate(term.table if len(levels) <= 6 else []):
            axes.text(column, row, decimal(entry, 2), ha="center", va="center", size=7.5)


def _graph(study: ForecastStudy) -> list[Block]:
    pairs, sites = study.neighbours.pairs, study.panel.sites
    if len(sites) == 1:
        return []
    partners = defaultdict(list)
    for first, second in pairs:
        partners[first].append(second)
        partners[second].append(first)
    alone = len(sites) - len(partners)
    size = f"{counted(len(pairs), 'link')}, and {counted(alone, 'site')} without any"
    if not study.neighbours.learnt:
        return [Paragraph(f"The neighbours file gave {size}.")]
    text = (
        "No neighbours were given, so each site was linked to the few whose changes went most "
        f"closely with its own. That gave {size}. A link shows that two sites move together, not "
        "that one infects the other."
    )
    if not pairs:
        return [Paragraph(text)]
    rows = [[site, ", ".join(partners[site])] for site in sites[:_SITES_LISTED] if site in partners]
    table = Grid("Learnt links", ["Site", "Linked to"], rows, "From learnt_neighbours.csv.", 2)
    figure = Figure("links", "The learnt links.", partial(_draw_links, study), (8.2, 6.0))
    return [
        Paragraph(text),
        *[figure] * (len(sites) <= _SITES_DRAWN),
        Folded("Links by site", [table]),
    ]


def _draw_links(study: ForecastStudy, canvas: "Canvas") -> None:

    axes, panel, coding = canvas.subplot(), study.panel, study.coded.coding
    # The order of inference keeps linked sites close.
    order = list(dict.fromkeys((coding.graph.order // coding.channels).tolist()))
    angles = 2 * np.pi * np.argsort(order) / len(order)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    for first, second in points[coding.neighbours]:
        link = curve(first, (first + second) / 4, second, 16)
        axes.plot(link[:, 0], link[:, 1], linewidth=0.9, alpha=0.7)
    axes.plot(points[:, 0], points[:, 1], "o", color=INK, markersize=3)
    for site, (x, y), angle in zip(panel.sites, 1.04 * points, np.degrees(angles), strict=True):
        turned = {"rotation": angle + 180 * (x < 0), "ha": "right" if x < 0 else "left"}
        axes.text(x, y, label(site, 20), size=7.5, va="center", rotation_mode="anchor", **turned)
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.6, 1.6))
    axes.is_to_scale = True
    axes.set_axis_off()
