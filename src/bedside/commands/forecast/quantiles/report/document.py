"""The report of a forecast of quantiles: the outlook, then its record beside others'."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bedside.commands.forecast.quantiles.report import evidence, figures
from bedside.commands.forecast.quantiles.study import QuantileStudy, ValueOutlook
from bedside.commands.forecast.report.words import NOWCAST, chance
from bedside.errors import counted, in_words, listing, shorten
from bedside.report import curves
from bedside.report.document import Block, Document, Figure, Folded, Grid, Paragraph, Section
from bedside.report.format import ABSENT, decimal, percent, significant
from bedside.surveillance.quantiles.distribution import at_levels
from bedside.tables.timeline import WEEKDAYS

_MOST_BARS, _MOST_FANS, _MOST_NAMED, _SHOWN, _MOST_ROWS = 60, 60, 4, 10, 500
_LIKELY = 0.6
_SHOWN_WHOLE = 16
"""A table this short is not cut, lest it hide the largest sites behind small ones that rise."""


def document(study: QuantileStudy) -> Document:
    plan = study.plan
    several = counted(len(study.series), *_unit(study))
    sent = f"Reference date {study.reference_date}: " if study.hub else ""
    ranked = _ranked(study)
    cut = len(ranked) > _SHOWN_WHOLE
    shown = ranked[:_SHOWN] if cut else ranked
    first = _outlooks(study, shown, cut) if study.gives_quantiles else None
    return Document(
        title="Hub forecast" if study.hub else "Forecast",
        subtitle=f"{sent}{several}, up to {_ahead(study, plan.task.horizon)} of {study.origin}, "
        f"from {shorten(study.inputs[0].name)}. Model: {study.model}.",
        lead=[
            *evidence.doubts(study),
            *_outlook_in_words(study, ranked),
            *[NOWCAST] * bool(plan.today.open_periods),
            *evidence.record_in_words(study),
            *_to_submit(study),
            *plan.panel.left_out,
        ],
        headline=first or next(iter(evidence.score_grids(study)), None),
        sections=[
            Section(
                "The values to expect",
                [first, *_rest(study, ranked), *_fans(study, ranked)] if first else [],
            ),
            Section("Which way each site is heading", _directions(study)),
            Section("The season's peak", _peaks(study)),
            Section("How far to trust it", evidence.record(study)),
            evidence.methods(study),
        ],
    )


def _unit(study: QuantileStudy) -> tuple[str, str]:
    return ("site", "sites") if len(study.plan.panel.channels) == 1 else ("series", "series")


def _ahead(study: QuantileStudy, horizon: int) -> str:
    return f"{counted(horizon, study.plan.panel.timeline.noun)} ahead"


def _weekday(study: QuantileStudy, ahead: int) -> str:
    """Without it, a quiet Monday would read as a fall."""
    timeline = study.plan.panel.timeline
    return WEEKDAYS[timeline.weekdays([len(timeline) - 1 + ahead])[0]] * (timeline.days == 1)


def _period(study: QuantileStudy, ahead: int) -> str:
    return f"{_weekday(study, ahead)} {study.periods.get(ahead, study.origin)}".strip()


def _heading(study: QuantileStudy, ahead: int) -> str:
    latest = "Estimate now" if study.plan.today.open_periods else "Latest"
    when = f"+{counted(ahead, study.plan.panel.timeline.noun)}" if ahead else latest
    return f"{when} ({day[:3]})" if (day := _weekday(study, ahead)) else when


def _name(study: QuantileStudy, one: ValueOutlook) -> str:
    return shorten(study.plan.names[one.place], 40)


def _rise(one: ValueOutlook) -> float:
    return float(np.nan_to_num(one.rise[len(one.rise)], nan=-1))


def _ranked(study: QuantileStudy) -> list[ValueOutlook]:
    """Any total, then the others from the likeliest to rise."""
    return sorted(study.series, key=lambda one: (not one.total, -round(_rise(one), 2), -one.value))


def _amount(study: QuantileStudy, place: int, value: float) -> str:
    if study.plan.panel.percent:
        return f"{significant(100 * value)}%" if value == value else ABSENT
    return decimal(value, 0) if study.plan.counts[place] else significant(value)


def _expected(study: QuantileStudy, one: ValueOutlook, ahead: int) -> str:
    middle, low, high = (
        _amount(study, one.place, one.quantiles[ahead][q]) for q in ("0.5", "0.025", "0.975")
    )
    return f"{middle} ({low} to {high})"


def _against(study: QuantileStudy) -> str:
    stride, noun = study.plan.task.stride, study.plan.panel.timeline.noun
    return {
        1: f"in the latest {noun}",
        7: f"on the latest {_weekday(study, study.plan.task.horizon)}",
    }.get(stride, "at that hour of the latest day")


def _outlook_in_words(study: QuantileStudy, ranked: list[ValueOutlook]) -> Iterator[str]:
    horizon, parts = study.plan.task.horizon, [one for one in ranked if not one.total]
    if study.gives_quantiles and (len(ranked) == 1 or ranked[0].total):
        one = ranked[0]
        expected = (
            f"{_expected(study, one, h)} for {_period(study, h)}" for h in sorted({1, horizon})
        )
        yield (
            f"{_name(study, one)}: after {_amount(study, one.place, one.value)} for "
            f"{_period(study, 0)}, "
            f"expect {in_words(expected)}. The intervals are 95%."
        )
    if len(parts) < 2:
        return
    likely = [one for one in parts if _rise(one) >= _LIKELY]
    named = in_words(f"{_name(study, one)} ({chance(_rise(one))})" for one in likely[:_MOST_NAMED])
    which = (
        f"{len(likely):,} of {counted(len(parts), *_unit(study))}"
        if likely
        else f"no {_unit(study)[0]}"
    )
    start = (
        f"{_ahead(study, horizon).capitalize()}, a higher value than {_against(study)} is likely "
        f"at {which}"
    )
    yield (
        f"{start}{', most of all ' if likely[_MOST_NAMED:] else ': '}{named}."
        if likely
        else f"{start}."
    )


def _to_submit(study: QuantileStudy) -> Iterator[str]:
    if (hub := study.hub) and not hub.problems:
        checked = (
            "It keeps to the hub's tasks.json" if hub.checked else "--hub-tasks would check it"
        )
        yield (
            f"{hub.file} is the file to submit, with {listing(hub.targets)}. {checked}. Its "
            "horizon 0 is 1 week ahead here."
        )


def _outlooks(study: QuantileStudy, series: list[ValueOutlook], some: bool) -> Grid:
    last = study.plan.task.horizon
    horizons = sorted({1, last})
    rows = [
        [
            _name(study, one) + " (total)" * one.total,
            _amount(study, one.place, one.value),
            *(_expected(study, one, ahead) for ahead in horizons),
            chance(_rise(one)) if _rise(one) >= 0 else ABSENT,
        ]
        for one in series
    ]
    return Grid(
        f"Medians and 95% intervals{f', for the {_unit(study)[1]} likeliest to rise' * some}",
        [
            _unit(study)[0].capitalize(),
            *(_heading(study, ahead) for ahead in (0, *horizons)),
            "Rise",
        ],
        rows,
        f"Rise is the chance that the value for {study.periods[last]} is higher than "
        f"{_against(study)}.",
    )


def _rest(study: QuantileStudy, ranked: list[ValueOutlook]) -> Iterator[Block]:
    if len(ranked) > _SHOWN_WHOLE:
        shown = ranked[:_MOST_ROWS]
        title = f"{'The first' if ranked[_MOST_ROWS:] else 'All'} {len(shown):,} {_unit(study)[1]}"
        yield Folded(title, [_outlooks(study, shown, False)])


def _fans(study: QuantileStudy, ranked: list[ValueOutlook]) -> list[Block]:
    shown, noun = ranked[:_MOST_FANS], study.plan.panel.timeline.noun
    before = " Left of the dotted line, the bands are the nowcast." * bool(
        study.plan.today.open_periods
    )
    caption = f"Recent {noun}s as reported, and the median with its 50% and 95% intervals.{before}"
    pages = [
        curves.series_figure(
            f"series-{number}", caption, len(some), partial(figures.fans, study, some)
        )
        for number, some in enumerate(curves.in_figures(shown), 1)
    ]
    return curves.with_the_rest_folded(pages, f"More {_unit(study)[1]}")


def _directions(study: QuantileStudy) -> list[Block]:
    if not study.gives_categories:
        return []

    def tendency(site: ValueOutlook) -> float:
        return -sum(rank * chance for rank, chance in enumerate(site.categories[1].values()))

    sites = sorted((one for one in study.series if not one.total), key=tendency) or list(
        study.series
    )
    shown = sites[:_MOST_BARS]
    which = f", for the {len(shown)} likeliest to rise" if len(shown) < len(sites) else ""
    caption = (
        f"The chance of each rate-change category{which}. A change of under 10 cases always "
        "counts as stable."
    )
    draw = partial(figures.chances, study, shown)
    return [Figure("categories", caption, draw, (8.2, 1.2 + 0.14 * max(len(shown), 3)))]


def _peaks(study: QuantileStudy) -> list[Block]:
    hub = study.hub
    if hub is None or hub.peak is None or hub.plan.peak is None:
        return []
    weeks, coming = hub.plan.peak.week.ids, hub.plan.peak.season > study.plan.origins[-1]
    sizes, rows = at_levels(hub.peak.size, np.array([0.5, 0.025, 0.975])), []
    for one in sorted(study.series, key=lambda one: (not one.total, -sizes[one.place, 0])):
        middle, low, high = (_amount(study, one.place, size) for size in sizes[one.place])
        chances = hub.peak.week[one.place]
        likeliest = f"{weeks[chances.argmax()]} ({chance(chances.max())})"
        size = f"{middle} ({low} to {high})"
        rows.append([_name(study, one), size, likeliest, chance(chances[coming].sum())])
    columns = ["Site", "Highest week's value", "Likeliest week", "Still to come"]
    caption = f"The peak between {min(weeks)} and {max(weeks)}, with 95% intervals"
    tested = "The backtest holds no finished season, so these forecasts are untested on these data."
    if record := hub.peak_backtest:
        tested = (
            f"Of {counted(record.forecasts, 'earlier forecast')} made before a peak, the 50% and "
            "95% "
            f"intervals held {percent(record.coverage_50, 0)} and "
            f"{percent(record.coverage_95, 0)}. "
            f"They gave the peak's week and the two beside it {percent(record.within_a_week, 0)} "
            f"on average, against {percent(record.by_chance, 0)} for an even guess."
        )
    every = Folded(f"All {len(rows)} sites", [Grid(caption, columns, rows[:_MOST_ROWS])])
    return [
        Grid(caption, columns, rows[:_SHOWN]),
        *[every] * (len(rows) > _SHOWN),
        Paragraph(tested),
    ]
