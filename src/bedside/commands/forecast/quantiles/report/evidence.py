"""How the same forecast fared on the past, and how it is made."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from bedside.commands.forecast.quantiles.report import figures
from bedside.commands.forecast.quantiles.study import QuantileStudy
from bedside.commands.forecast.report.words import RPS_REFERENCE
from bedside.errors import counted, in_words, listing, shorten
from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Bullets, Figure, Folded, Grid, Paragraph, Section
from bedside.report.format import decimal, interval, percent, places
from bedside.surveillance.quantiles.blend import NETWORKS
from bedside.surveillance.quantiles.names import BASELINE

_MOST_LINES, _MOST_COLUMNS = 8, 8
_MEASURES = {"wis": "Weighted interval score", "rps": "Ranked probability score"}
_WIS_REFERENCE = (
    "Bracher J, Ray EL, Gneiting T, Reich NG. Evaluating epidemic forecasts in an interval "
    "format. PLoS Comput Biol 2021;17:e1008618."
)
_TREND = (
    "filters that follow the level and the fading growth of the log of the mean, with negative "
    "binomial counts around it"
)


def _measures(study: QuantileStudy) -> list[str]:
    asked = ["wis"] * study.gives_quantiles + ["rps"] * study.gives_categories
    return asked if study.overall else []


def _ranked(study: QuantileStudy, measure: str) -> list[str]:
    means = {name: getattr(one, measure).value for name, one in study.overall.items()}
    return sorted((name for name in means if not math.isnan(means[name])), key=means.__getitem__)


def _verdict(difference: Estimate) -> str:
    if math.isnan(difference.low):
        return "too short a record to compare with"
    if difference.excludes(0):
        return "better than" if difference.value < 0 else "worse than"
    return "not clearly different from"


def _digits(study: QuantileStudy, measure: str) -> int:
    return 3 if measure == "rps" else places(study.overall[study.model].wis.value, 3, fewest=0)


def doubts(study: QuantileStudy) -> Iterator[str]:
    for measure in _measures(study)[:1] if study.model != BASELINE else ():
        difference = getattr(study.overall[BASELINE], f"{measure}_difference")
        if difference.value >= 0:
            yield (
                "In the backtest, the model did not beat the forecast of no change. Treat it with "
                "caution."
            )


def record_in_words(study: QuantileStudy) -> Iterator[str]:
    if (period := study.backtest_period) is None:
        return
    ours = study.overall[study.model]
    for measure in _measures(study):
        verdicts: dict[str, list[str]] = {}
        digits = _digits(study, measure)
        for name in _ranked(study, measure):
            if name != study.model:
                difference = getattr(study.overall[name], f"{measure}_difference")
                theirs = decimal(getattr(study.overall[name], measure).value, digits)
                shown = f"{shorten(name, 40)} ({theirs})"
                verdicts.setdefault(_verdict(difference), []).append(shown)
        against = in_words(
            f"{word} {in_words(names) if len(names) <= 3 else counted(len(names), 'model')}"
            for word, names in verdicts.items()
        )
        score = interval(getattr(ours, measure), digits)
        yield (
            f"From {counted(period.origins, f'past {study.plan.panel.timeline.noun}')}, the "
            "model's "
            f"mean {_MEASURES[measure].lower()} was {score}{': ' * bool(verdicts)}{against}."
        )
    if study.gives_quantiles:
        yield (
            f"Its 50% and 95% intervals held {percent(ours.coverage_50.value, 0)} and "
            f"{percent(ours.coverage_95.value, 0)} of the values that followed."
        )


def score_grids(study: QuantileStudy) -> list[Grid]:
    return [_scores(study, measure) for measure in _measures(study)]


def _scores(study: QuantileStudy, measure: str) -> Grid:
    digits, rows = _digits(study, measure), []
    shares = {"accuracy": "Accuracy"}
    if measure == "wis":
        shares = {"coverage_50": "In 50%", "coverage_95": "In 95%"}
    logs = measure == "wis" and bool(study.plan.counts.all())
    for name in _ranked(study, measure):
        one = study.overall[name]
        difference = None if name == study.model else getattr(one, f"{measure}_difference")
        rows.append(
            [
                shorten(name, 40),
                f"{one.forecasts:,}",
                interval(getattr(one, measure), digits),
                interval(difference, digits),
                *[decimal(one.wis_log.value)] * logs,
                *(percent(getattr(one, share).value, 0) for share in shares),
            ]
        )
    intervals = not math.isnan(getattr(study.overall[study.model], measure).low)
    return Grid(
        f"{_MEASURES[measure]} over all horizons{', with 95% intervals' * intervals}",
        ["Model", "Forecasts", "Score", "Difference", *["Log scale"] * logs, *shares.values()],
        rows,
        f"Lower is better. The difference is {study.model}'s score less this one, on the forecasts "
        "that both made."
        + " On the scale of log(1 + x), small counts weigh as much as large ones."
        * logs,
    )


def record(study: QuantileStudy) -> list[Block]:
    period, plan, noun = study.backtest_period, study.plan, study.plan.panel.timeline.noun
    if period is None:
        return []
    data = (
        f"today's version of the earlier {noun}s, which flatters if reports come late or are "
        "revised"
    )
    if period.as_of or plan.panel.reports is not None:
        data = "the data as they stood then"
    totals = listing(name for name, total in zip(plan.names, plan.totals, strict=True) if total)
    introduction = (
        f"The same model forecast from {counted(period.origins, f'past {noun}')}, "
        f'{period.first_origin} to {period.last_origin}, with {data}. "{BASELINE}" forecasts no '
        f"change.{f' {totals} sums up the other sites, and is not scored.' * bool(totals)}"
    )
    detail: list[Block] = []
    for measure in _measures(study):
        ranked, title = _ranked(study, measure), _MEASURES[measure]
        drawn = [name for name in dict.fromkeys([*study.forecasts, *ranked]) if name in ranked]
        draw = partial(figures.scores, study, drawn[:_MOST_LINES], measure, title)
        horizons = list(study.backtest[study.model])
        if horizons[1:]:
            detail.append(Figure(measure, f"{title} by horizon. Lower is better.", draw))
        horizons, digits = horizons[:: -(-len(horizons) // _MOST_COLUMNS)], _digits(study, measure)
        rows = [
            [
                name,
                *(
                    decimal(getattr(study.backtest[name][h], measure).value, digits)
                    for h in horizons
                ),
            ]
            for name in ranked
        ]
        detail.append(
            Grid(f"{title} by horizon", ["Model", *(counted(h, noun) for h in horizons)], rows)
        )
    return [
        Paragraph(introduction),
        *score_grids(study),
        *_earlier(study),
        Folded("Scores by horizon", detail),
    ]


def _earlier(study: QuantileStudy) -> Iterator[Figure]:
    if study.gives_quantiles and len(study.plan.origins) > 2:
        sizes = np.nansum(study.plan.truth, axis=0)
        one, horizons = (
            max(study.series, key=lambda one: sizes[one.place]),
            list(study.backtest[study.model]),
        )
        draw = partial(figures.earlier, study, one, sorted({horizons[0], horizons[-1]}))
        caption = (
            f"{shorten(study.plan.names[one.place])}: earlier forecasts, with their 50% and 95% "
            "intervals, and in black what followed."
        )
        yield Figure("earlier", caption, draw, (8.2, 2.8))


def methods(study: QuantileStudy) -> Section:
    references = [_WIS_REFERENCE, *[RPS_REFERENCE] * study.gives_categories]
    return Section(
        "Methods", [Paragraph(" ".join(_method(study))), Bullets(references, numbered=True)]
    )


def _method(study: QuantileStudy) -> Iterator[str]:
    task, hub = study.plan.task, study.hub
    if study.model == "blend":
        files = f", {counted(len(task.related), 'related file')}" * bool(task.related)
        yield (
            f"The forecast is the mean of {NETWORKS} small neural networks' quantiles of the "
            "change "
            "on a fourth-root scale. They saw the recent changes, level and noise of each series "
            f"and of all together, and were trained on these series{files} and simulated "
            "epidemics, never on a later period than the origin. Half saw the time of year, and "
            "counted as far as earlier years resembled each other."
        )
        if task.cycle > 1:
            yield f"That was averaged with {_TREND}."
    else:
        yield (
            f"The forecast comes from {_TREND}."
            if study.model == "trend"
            else (
                "The forecast is no change, give or take as much as each series has changed before."
            )
        )
    if task.cycle > 1:
        part = {7: "weekday", 12: "month", 24: "hour"}[task.cycle]
        yield f"Each {part}'s usual share was taken out first, and put back afterwards."
    if study.plan.panel.vintages is not None:
        yield "The latest values were first scaled by how earlier first reports had been revised."
    if study.plan.today.open_periods:
        yield "It is the mixture of the forecasts from many draws of the nowcast."
    if hub and hub.plan.outputs & {"samples", "peak"}:
        yield "Paths join the horizons by a Gaussian copula, with the correlation of past errors."
    yield "Quantiles are scored by the weighted interval score [1]."
    if study.gives_categories:
        yield (
            "Categories follow FluSight's rules for 2025-26, and are scored by the ranked "
            "probability score [2], not normalised."
        )
    yield "The scores' intervals come from a block bootstrap over origins."
