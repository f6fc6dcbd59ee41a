"""The page of `nowcast`: the latest counts, the delays, and how earlier nowcasts fared."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bedside.commands.nowcast.report import figures
from bedside.commands.nowcast.study import HIGH, LOW, MEDIAN, UNCORRECTED, NowcastStudy
from bedside.errors import counted, shorten
from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Bullets, Document, Folded, Grid, Paragraph, Section
from bedside.report.format import decimal, interval, percent, places
from bedside.surveillance.nowcast.scoring import NowcastScores
from bedside.surveillance.nowcast.spread import PAST_ORIGINS
from bedside.version import __version__

_TERMINAL_ROWS, _MOST_ROWS = 10, 300
_TITLES = {"adaptive": "Adaptive", "chain-ladder": "Plain chain ladder", UNCORRECTED: "As reported"}
_REFERENCES = (
    "Lawless JF. Adjustments for reporting delays and the prediction of occurred but not reported "
    "events. Can J Stat 1994;22:15-31.",
    "Bracher J, Ray EL, Gneiting T, Reich NG. Evaluating epidemic forecasts in an interval format. "
    "PLoS Comput Biol 2021;17:e1008618.",
)


def document(study: NowcastStudy) -> Document:
    panel = study.completed.panel
    grid = _by_series(study) if len(study.recent) > 1 else _by_period(study)
    opening, *others = figures.nowcast_figures(study)
    return Document(
        f"Nowcast as of {study.now}",
        f"{counted(len(study.recent), 'series', 'series')} over "
        f"{counted(len(panel.timeline), _noun(study))} of {shorten(study.inputs[0].name)}.",
        [*_lead(study), *panel.left_out],
        [
            Section("The latest counts", [opening, grid, *others]),
            Section("How late reports come", [figures.delay_figure(study)]),
            *([Section("How earlier nowcasts fared", _evidence(study))] if study.overall else []),
            Section("Methods", [Paragraph(_methods(study)), Bullets(_REFERENCES, numbered=True)]),
        ],
        headline=replace(grid, rows=grid.rows[:_TERMINAL_ROWS]),
    )


def _noun(study: NowcastStudy) -> str:
    return study.completed.panel.timeline.noun


def _span_noun(study: NowcastStudy) -> str:
    return "week" if _noun(study) == "day" else _noun(study)


def _span(study: NowcastStudy) -> str:
    if study.recent_periods == 1:
        return f"the {_noun(study)} of {study.latest}"
    return f"the {study.recent_periods} days to {study.latest}"


def _lead(study: NowcastStudy) -> Iterator[str]:
    series, noun = figures.ranked(study)[0], _noun(study)
    top = study.recent[series]
    if not np.isnan(top.reported):
        where = f' in "{shorten(top.site)}", the largest series,' * (len(study.recent) > 1)
        before = f", against {top.before.value:,.0f} in the {_span_noun(study)} before"
        yield (
            f"For {_span(study)},{where} {counted(round(top.reported), 'case is', 'cases are')} "
            f"reported so far. The complete count is estimated at {top.estimate.value:,.0f} (95% "
            f"interval {top.estimate.low:,.0f} to {top.estimate.high:,.0f})"
            f"{before * (not np.isnan(top.before.value))}."
        )
    half, most = (int(np.argmax(study.completed.delay_shares[:, series] >= x)) for x in (0.5, 0.9))
    speed = f"Half of the cases are reported {_within(half, noun)}, and 90% {_within(most, noun)}."
    if half == most:
        speed = f"At least 90% of the cases are reported {_within(most, noun)}."
    yield f"{speed} A count is taken as complete after {counted(study.max_delay, noun)}."
    if study.overall:
        wis = {name: _score(scores.wis, bare=True) for name, scores in study.overall.items()}
        rival = next(name for name in wis if name != study.model)
        yield (
            f"On {counted(len(study.earlier.origins), 'earlier ' + noun)}, its 95% intervals held "
            f"{percent(study.overall[study.model].coverage_95.value, 0)} of the counts"
            f"{' known today' * (not study.backtest_is_final)}. Its error (weighted interval "
            f"score) was {wis[study.model]}, against {wis[rival]} for the "
            f"{_TITLES[rival].lower()}{' model' * (rival == 'adaptive')} and {wis[UNCORRECTED]} "
            "for the counts as reported."
        )


def _within(delay: int, noun: str) -> str:
    return f"within {counted(delay, noun)}" if delay else "in time for the first count"


def _score(wis: Estimate, bare: bool = False) -> str:
    digits = places(wis.value, 3, fewest=0)
    return decimal(wis.value, digits) if bare else interval(wis, digits)


def _by_series(study: NowcastStudy) -> Grid:
    return Grid(
        f"Cases in {_span(study)}",
        ["Series", "Reported", "Nowcast (95% interval)", f"The {_span_noun(study)} before"],
        [
            [
                shorten(each.site),
                decimal(each.reported, 0),
                interval(each.estimate, 0),
                interval(each.before, 0),
            ]
            for each in (study.recent[at] for at in figures.ranked(study)[:_MOST_ROWS])
        ],
        note=f"estimates.csv has each {_noun(study)} of every series.",
    )


def _by_period(study: NowcastStudy) -> Grid:
    panel = study.completed.panel
    return Grid(
        f"The latest {_noun(study)}s",
        [_noun(study).capitalize(), "Reported", "Nowcast (95% interval)"],
        [
            [
                panel.timeline.label(len(panel.timeline) - back),
                decimal(panel.by_series[-back, 0], 0),
                interval(Estimate(*study.quantiles[-back, 0, [MEDIAN, LOW, HIGH]]), 0),
            ]
            for back in range(1, min(len(study.quantiles), 14) + 1)
        ],
    )


def _evidence(study: NowcastStudy) -> list[Block]:
    timeline, noun = study.completed.panel.timeline, _noun(study)
    first, last = timeline.labels(study.earlier.origins[[0, -1]])
    target = (
        "Each is judged against the complete count."
        if study.backtest_is_final
        else "Too few of those counts are complete, so each model was asked for the count that "
        "would be known today. That is an easier test."
    )

    def cells(scores: NowcastScores, intervals: bool = True) -> list[str]:
        shares = (scores.coverage_50, scores.coverage_95)
        return [
            _score(scores.wis),
            *(interval(x if intervals else None, 0, percent) for x in shares),
        ]

    measures = ["Interval score", "In 50% interval", "In 95% interval"]
    by_lag = study.backtest[study.model]
    others = [name for name in study.backtest if name != study.model]
    return [
        Paragraph(
            f"The nowcast was made again for each {noun} from {first} to {last}, from the reports "
            f"that were in at the time. {target}"
        ),
        Grid(
            f"The latest {counted(len(by_lag), noun)} of each nowcast, in all series",
            ["Model", *measures],
            [
                [_TITLES[name], *cells(scores, name != UNCORRECTED)]
                for name, scores in study.overall.items()
            ],
            note="The weighted interval score is an error in cases, so lower is better. Intervals "
            "for small counts hold more than they promise, since they include both ends.",
        ),
        *figures.backtest_figures(study),
        Folded(
            f"By the age of the {noun}",
            [
                Grid(
                    f"{_TITLES[study.model]}, and the others' interval scores",
                    [f"{noun.capitalize()}s old", *measures, *(_TITLES[name] for name in others)],
                    [
                        [str(lag), *cells(scores)]
                        + [_score(study.backtest[name][lag].wis, bare=True) for name in others]
                        for lag, scores in by_lag.items()
                    ],
                )
            ],
        ),
    ]


def _methods(study: NowcastStudy) -> str:
    noun = _noun(study)
    text = (
        f"The target was the count known after {counted(study.max_delay, noun)}. The delay's "
        f"distribution was built from the growth of counts from each delay to the next, on the "
        f"{noun}s old enough to show both, which allows for right truncation. "
    )
    if study.model == "adaptive":
        text += (
            "Older reports were discounted. The factors were corrected for "
            f"{'the weekday of the report and ' * (noun == 'day')}recent drift"
            f"{', and shrunk towards those of all series' * (len(study.recent) > 1)}. Each "
            f"{noun}'s level combined its own reports with the trend of the {noun}s before, by a "
            "Poisson model with a Gaussian process prior. "
        )
    else:
        text += "Each count was divided by the share that should be in (the chain ladder). "
    return (
        f"{text}Reports still to come, and withdrawals, were negative binomial, with a spread "
        f"fitted to the errors of up to {PAST_ORIGINS} earlier nowcasts. The analysis used bedside "
        f"{__version__}."
    )
