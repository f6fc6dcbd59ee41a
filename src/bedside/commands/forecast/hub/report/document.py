"""A hub forecast's report: the outlook, then its record beside the baseline's and other teams'."""

import math
from collections.abc import Iterator
from functools import partial

from bedside.commands.forecast.hub.plan import NATION
from bedside.commands.forecast.hub.report import figures
from bedside.commands.forecast.hub.study import HubStudy, SiteOutlook
from bedside.errors import counted, in_words, listing, shorten
from bedside.metrics.estimate import Estimate
from bedside.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Folded,
    Grid,
    Paragraph,
    Section,
)
from bedside.report.format import decimal, interval, percent, places
from bedside.surveillance.hub.model import FREEDOM, WIDENING
from bedside.surveillance.hub.rolling import REVISED_WEEKS

_MOST_BARS, _FANS_IN_PAGE, _MOST_FANS, _MOST_LINES, _MOST_NAMED = 60, 12, 72, 8, 5
_MEASURES = {"rps": "Ranked probability score", "wis": "Weighted interval score"}
_REFERENCES = (
    "Bracher J, Ray EL, Gneiting T, Reich NG (2021). Evaluating epidemic forecasts in an interval "
    "format. PLoS Computational Biology 17:e1008618.",
    "Epstein ES (1969). A scoring system for probability forecasts of ranked categories. Journal "
    "of Applied Meteorology 8:985-987.",
)


def document(study: HubStudy) -> Document:
    plan = study.plan
    measures = ["rps"] * (plan.populations is not None) + ["wis"] * plan.quantiles
    grids = [_scores(study, measure) for measure in measures]
    return Document(
        title="Hub forecast",
        subtitle=f"Reference date {study.reference_date}: {counted(len(study.series), 'site')}, up "
        f"to {counted(plan.horizon, 'week')} ahead of {study.origin}, from "
        f"{shorten(study.inputs[0].name)}.",
        lead=[*_lead(study, measures[0]), *plan.panel.left_out],
        headline=grids[0],
        sections=[
            Section("Which way each site is heading", _directions(study)),
            Section("The values to expect", _fans(study)),
            Section("How far to trust it", _record(study, measures, grids)),
            Section("Methods", [Paragraph(_methods(study)), Bullets(_REFERENCES, numbered=True)]),
        ],
    )


def _rising(site: SiteOutlook) -> float:
    return site.categories[1]["increase"] + site.categories[1]["large_increase"]


def _ranked(study: HubStudy, measure: str) -> list[str]:
    means = {name: getattr(one, measure).value for name, one in study.overall.items()}
    return sorted((name for name in means if not math.isnan(means[name])), key=means.__getitem__)


def _verdict(difference: Estimate) -> str:
    if difference.excludes(0):
        return "better than" if difference.value < 0 else "worse than"
    return "not clearly different from"


def _lead(study: HubStudy, measure: str) -> Iterator[str]:
    ours, period = study.overall[study.model], study.backtest_period
    verdicts: dict[str, list[str]] = {}
    for name in _ranked(study, measure):
        if name != study.model:
            difference = getattr(study.overall[name], f"{measure}_difference")
            verdicts.setdefault(_verdict(difference), []).append(name)
    score = interval(getattr(ours, measure), _digits(study, measure))
    record = (
        f"From {counted(period.origins, 'past week')}, the model's mean "
        f"{_MEASURES[measure].lower()} was {score}: "
        f"{in_words(f'{word} {listing(names, 3)}' for word, names in verdicts.items())}."
    )
    beaten = "persistence" in verdicts.get("better than", [])
    if not beaten:
        yield "The model was not shown to beat the forecast of no change. Treat it with caution."
    if measure == "rps":
        likely = sorted((site for site in study.series if _rising(site) > 0.5), key=_rising)[::-1]
        named = [
            f"{shorten(study.plan.names[site.place])} ({percent(_rising(site), 0)})"
            for site in likely[:_MOST_NAMED]
        ]
        yield (
            f"An increase next week is more likely than not at {counted(len(likely), 'site')}, "
            f"most of all {in_words(named)}."
            if likely
            else "At no site is an increase next week more likely than not."
        )
    yield record
    if study.plan.quantiles:
        yield (
            f"Its 50% and 95% intervals held {percent(ours.coverage_50.value, 0)} and "
            f"{percent(ours.coverage_95.value, 0)} of the values that followed."
        )
    yield "hub.csv is the file to submit. Its horizon 0 is 1 week ahead here."


def _directions(study: HubStudy) -> list[Block]:
    if study.plan.populations is None:
        return []

    def tendency(site: SiteOutlook) -> float:
        return -sum(rank * chance for rank, chance in enumerate(site.categories[1].values()))

    shown = sorted(study.series, key=tendency)[:_MOST_BARS]
    which = f", for the {len(shown)} likeliest to rise" if len(shown) < len(study.series) else ""
    caption = (
        f"The chance of each rate-change category{which}. A change of under 10 cases always "
        "counts as stable."
    )
    draw = partial(figures.chances, study, shown)
    return [Figure("categories", caption, draw, (8.2, 1.2 + 0.14 * max(len(shown), 3)))]


def _fans(study: HubStudy) -> list[Block]:
    if not study.plan.quantiles:
        return []
    shown = sorted(study.series, key=lambda site: -site.value)[:_MOST_FANS]
    pages: list[Block] = []
    for start in range(0, len(shown), _FANS_IN_PAGE):
        some = shown[start : start + _FANS_IN_PAGE]
        caption = (
            "Recent weeks, and the median with its 50% and 95% intervals; largest sites first."
        )
        size = (8.2, 3.0 if len(some) <= 3 else 0.3 + 1.55 * -(-len(some) // 3))
        pages.append(
            Figure(f"series-{len(pages) + 1}", caption, partial(figures.fans, study, some), size)
        )
    more = Folded(f"{len(shown) - _FANS_IN_PAGE} more sites", pages[1:])
    return [pages[0], more] if pages[1:] else pages


def _digits(study: HubStudy, measure: str) -> int:
    return 3 if measure == "rps" else places(study.overall[study.model].wis.value, 3, fewest=0)


def _scores(study: HubStudy, measure: str) -> Grid:
    digits, rows = _digits(study, measure), []
    shares = {"accuracy": "Accuracy"}
    if measure == "wis":
        shares = {"coverage_50": "In 50%", "coverage_95": "In 95%"}
    for name in _ranked(study, measure):
        one = study.overall[name]
        difference = None if name == study.model else getattr(one, f"{measure}_difference")
        rows.append(
            [
                shorten(name, 40),
                f"{one.forecasts:,}",
                interval(getattr(one, measure), digits),
                interval(difference, digits),
                *(percent(getattr(one, share).value, 0) for share in shares),
            ]
        )
    return Grid(
        f"{_MEASURES[measure]} over all horizons, with 95% intervals",
        ["Model", "Forecasts", "Score", "Difference", *shares.values()],
        rows,
        f"Lower is better. The difference is {study.model}'s score less this one, on the forecasts "
        "that both made, so go by it where the numbers of forecasts differ.",
    )


def _record(study: HubStudy, measures: list[str], grids: list[Grid]) -> list[Block]:
    period, plan = study.backtest_period, study.plan
    data = "the data as they stood then" if period.as_of else "earlier weeks alone"
    nation = f' "{NATION}" is the sum of the other sites, and is not scored.'
    introduction = (
        f'Our model is "{study.model}", and "persistence" forecasts no change. Both forecast from '
        f"{counted(period.origins, 'past week')}, {period.first_origin} to {period.last_origin}, "
        f"with {data}.{nation * (NATION in plan.locations and len(plan.locations) > 1)}"
    )
    pictures, detail = [], []
    for measure in measures:
        ranked, title = _ranked(study, measure), _MEASURES[measure]
        drawn = list(dict.fromkeys([*study.forecasts, *ranked]))[:_MOST_LINES]
        draw = partial(figures.scores, study, drawn, measure, title)
        pictures.append(Figure(measure, f"{title} by horizon. Lower is better.", draw))
        digits = _digits(study, measure)
        rows = [
            [
                name,
                *(
                    decimal(getattr(one, measure).value, digits)
                    for one in study.backtest[name].values()
                ),
            ]
            for name in ranked
        ]
        weeks = (counted(ahead, "week") for ahead in study.backtest[study.model])
        detail.append(Grid(f"{title} by horizon", ["Model", *weeks], rows))
    return [Paragraph(introduction), *grids, *pictures, Folded("Scores by horizon", detail)]


def _methods(study: HubStudy) -> str:
    revised = (
        f" The latest {REVISED_WEEKS} weeks were first scaled by how earlier first reports had "
        "been revised. A version's date need not be the day on which it was released."
    )
    return (
        "Each site's values were divided by their mean and put on a fourth-root scale. For each "
        "horizon, ridge regression and boosted trees, pooled over sites, predicted the change from "
        "the site's and all sites' level and trend, the season's burden so far and the time of "
        f"year. The forecast is an equal mixture of two t distributions ({FREEDOM} degrees of "
        f"freedom) around them, with a fitted scale widened by {percent(WIDENING - 1, 0)}."
        f"{revised * study.backtest_period.as_of} Quantiles are scored by the weighted interval "
        "score [1], and categories, by FluSight's rules for 2025-26, by the ranked probability "
        "score [2], not normalised. Intervals come from a block bootstrap over origins."
    )
