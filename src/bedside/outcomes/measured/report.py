"""The tables, forest plots and sentences that follow from a kind's measures."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from bedside.errors import in_words, listing, shorten
from bedside.metrics.estimate import Estimate
from bedside.outcomes import held_out_report
from bedside.outcomes.findings import EvaluationStudy, ValidatedStudy
from bedside.outcomes.kind import Account
from bedside.outcomes.measured.measures import Measure, Measures
from bedside.report.document import Aside, Block, Folded, Grid, Paragraph, Section, even_bands
from bedside.report.format import decimal, interval, p_value, places
from bedside.report.performance import frames, grids, methods, subgroups
from bedside.report.performance.figures import MOST_DRAWN
from bedside.report.performance.forest import ForestPanel
from bedside.report.performance.methods import RANDOM_EFFECTS
from bedside.studies.subgroups import Subgroup
from bedside.validation import scheme

Models = Mapping[str, Any]
_MODELS_IN_THE_LEAD = 4
_PAIRS_SHOWN_OPEN = 15


@dataclass(frozen=True, kw_only=True)
class OwnAccount:
    """What only the kind can say. Fields are as in `Account`."""

    noun: str
    """As in "Evaluation of predicted risks"."""
    title: str
    """Of a fit."""
    outcome: str
    participants: str
    verdicts: Mapping[str, str]
    """A few sentences on each model that is shown, which can follow its name and a colon."""
    lead: Sequence[str] = ()
    figures: Sequence[Block]
    note: str = ""
    """Under the table of measures."""
    sections: Sequence[Section] = ()
    detail: Sequence[Section] = ()
    methods: Sequence[str]
    references: Sequence[str] = ()
    checklist: Mapping[str, str]
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)


def best(measures: Measures, models: Models) -> Models:
    """As many as colours can tell apart, in their own order."""
    ranked = sorted(models, key=lambda name: -getattr(models[name], measures.main).value)
    return {name: model for name, model in models.items() if name in ranked[:MOST_DRAWN]}


def shown(measure: Measure, estimate: Estimate, *beside: Estimate) -> str:
    return interval(estimate, _digits(measure, estimate, *beside))


def of_evaluation(measures: Measures, study: EvaluationStudy, own: OwnAccount) -> Account:
    first = max(own.verdicts, key=lambda name: getattr(study.models[name], measures.main).value)
    named = {name: f"{listing([name])}: {text}" for name, text in own.verdicts.items()}
    verdicts = [text if name == first else Aside(text) for name, text in named.items()]
    resampled = "rows" if study.patients is None else "whole patients"
    intervals = (
        f"The 95% intervals are percentiles of {study.bootstrap:,} bootstrap resamples of "
        f"{resampled}{', except in subgroups' * bool(study.subgroups)}."
        if study.bootstrap
        else _sandwich(study)
    )
    return Account(
        title=f"Evaluation of predicted {own.noun}",
        outcome=own.outcome,
        participants=own.participants,
        lead=[*verdicts[:_MODELS_IN_THE_LEAD], _best_against_next(measures, study), *own.lead],
        headline=headline(measures, study.models),
        sections=[
            Section("Figures", own.figures),
            Section("Performance", _performance(measures, study, own.note)),
            *own.sections,
            _parts("Subgroups", measures, best(measures, study.models), study.subgroups),
        ],
        detail=own.detail,
        methods=[*own.methods, intervals, _how_compared(measures, study)],
        references=[*own.references, *[methods.HOLM] * (len(study.comparisons) > 1)],
        tables={**_tables(study), **own.tables},
    )


def of_fit(
    measures: Measures, study: ValidatedStudy, own: OwnAccount, prediction: str, null: str
) -> Account:
    titles = {key: measure.title for key, measure in measures.named.items()}
    drawn = {name: study.models[name] for name in own.verdicts}
    sites = _parts("Sites", measures, drawn, study.sites)
    performance: list[Block] = [
        Paragraph(held_out_report.legend(study, null)),
        *_performance(measures, study, own.note),
        *held_out_report.optimism(study, titles),
    ]
    main = [
        f"{titles[key]} {shown(measures.named[key], getattr(study.performance, key))}"
        for key in (measures.main, measures.loss)
    ]
    item = f"On {study.performance.n:,} held-out rows, {in_words(main)}. See Performance."
    return Account(
        title=own.title,
        outcome=own.outcome,
        participants=own.participants,
        lead=[
            own.verdicts[study.main],
            held_out_report.against_baselines(
                study, {measures.loss: titles[measures.loss]}, prediction
            ),
            _between_sites(measures, study),
            *own.lead,
        ],
        headline=headline(measures, study.models),
        sections=[
            Section("Figures", own.figures),
            Section("Performance", performance),
            *own.sections,
            Section(sites.title, [*sites.blocks, *held_out_report.between_sites(study, titles)]),
            _parts("Subgroups", measures, drawn, study.subgroups),
        ],
        detail=own.detail,
        methods=[*own.methods, *_held_out_methods(measures, study)],
        references=own.references,
        checklist={"23a": item, **own.checklist},
        tables={**_tables(study), **own.tables},
    )


def headline(measures: Measures, models: Models) -> Grid:
    """Only the first measure has its interval, so that the table fits a terminal."""
    first, *others = measures.where(lambda measure: measure.in_headline)
    digits = {key: _column_digits(measures, models, key) for key in (first, *others)}
    rows = [
        [
            shorten(name, 28),
            interval(getattr(model, first), digits[first]),
            *(decimal(getattr(model, key).value, digits[key]) for key in others),
        ]
        for name, model in models.items()
    ]
    titles = [f"{measures.named[first].title} (95% CI)", *(measures.named[k].title for k in others)]
    return Grid("Performance", ["Model", *titles], rows)


def _digits(measure: Measure, *estimates: Estimate) -> int:
    """In the outcome's units, enough to show the width of an interval to two figures."""
    if measure.digits is not None:
        return measure.digits
    widths = [each.high - each.low for each in estimates if each.high > each.low]
    return places(max(widths, default=estimates[0].value / 10), 2, fewest=0)


def _column_digits(measures: Measures, models: Models, key: str) -> int:
    return _digits(measures.named[key], *(getattr(model, key) for model in models.values()))


def _performance(
    measures: Measures, study: EvaluationStudy | ValidatedStudy, note: str
) -> list[Block]:
    models = study.models
    digits = {key: _column_digits(measures, models, key) for key in measures.named}
    rows = [
        [name, *(interval(getattr(model, key), digits[key]) for key in measures.named)]
        for name, model in models.items()
    ]
    titles = [measure.title for measure in measures.named.values()]
    note = f"{grids.BRACKETS} {note}"
    blocks: list[Block] = [
        Grid("Performance", ["Model", *titles], rows, note, bands=even_bands(len(titles)))
    ]
    if not study.comparisons:
        return blocks
    compared = measures.where(lambda measure: measure.compared)
    rows = [
        [
            f"{shorten(pair.first, 24)} − {shorten(pair.second, 24)}",
            *(interval(getattr(pair, f"{key}_difference"), digits[key]) for key in compared),
            p_value(pair.p_holm),
        ]
        for pair in study.comparisons
    ]
    columns = ["Models", *(measures.named[key].title for key in compared), "p"]
    about = f"On the same rows. The p-value is for the difference in {columns[1]}"
    about += ", with Holm's adjustment." if len(rows) > 1 else "."
    grid = Grid("Differences between models (95% CI)", columns, rows, about)
    return [
        *blocks,
        grid if len(rows) <= _PAIRS_SHOWN_OPEN else Folded("Every pair of models", [grid]),
    ]


def _parts(title: str, measures: Measures, models: Models, parts: Sequence[Subgroup]) -> Section:
    def panels(groups: Sequence[Subgroup]) -> Iterator[ForestPanel]:
        for key, measure in measures.named.items():
            if measure.guide is not None:
                estimates = subgroups.estimates(models, groups, key)
                yield ForestPanel(measure.title, measure.guide, estimates)

    def cell(key: str) -> subgroups.Cell:
        digits = _column_digits(measures, models, key)
        return lambda model: interval(getattr(model, key), digits)

    wanted = measures.where(lambda measure: measure.in_headline or measure.guide is not None)
    cells = {measures.named[key].title: cell(key) for key in wanted}
    main = measures.named[measures.main].title
    note = (
        f"A subgroup of similar patients has a lower {main} even where its predictions are right."
    )
    return subgroups.of_measures(title, models, parts, panels, cells, note, "Few data.")


def _tables(study: EvaluationStudy | ValidatedStudy) -> dict[str, pl.DataFrame]:
    pairs = [frames.flat(pair) for pair in study.comparisons]
    return {"measures": frames.measures(study.models)} | (
        {"comparisons": frames.frame(pairs)} if pairs else {}
    )


def _best_against_next(measures: Measures, study: EvaluationStudy) -> str:
    main, measure = measures.main, measures.named[measures.main]
    top = sorted(study.models, key=lambda name: -getattr(study.models[name], main).value)[:2]
    for pair in study.comparisons:
        if {pair.first, pair.second} == set(top) and not math.isnan(pair.p_holm):
            change = getattr(pair, f"{main}_difference")
            if pair.first != top[0]:
                change = Estimate(-change.value, -change.high, -change.low)
            clear = "higher" if pair.p_holm < 0.05 else "not clearly higher"
            return (
                f"The {measure.title} of {listing(top[:1])} is {clear} than that of "
                f"{listing(top[1:])}: the difference is {shown(measure, change)}, "
                f"{grids.p_phrase(pair.p_holm)}."
            )
    return ""


def _between_sites(measures: Measures, study: ValidatedStudy) -> str:
    found = study.between_sites.get(measures.main)
    if found is None or not found.sites:
        return ""
    return (
        f"Between sites, the {measures.named[measures.main].title} runs from "
        f"{decimal(found.lowest, 2)} to {decimal(found.highest, 2)}."
    )


def _sandwich(study: EvaluationStudy | ValidatedStudy) -> str:
    clustered = "" if study.patients is None else ", summed within patients"
    return f"Unless stated above, 95% intervals came from each row's influence function{clustered}."


def _how_compared(measures: Measures, study: EvaluationStudy | ValidatedStudy) -> str:
    holm = ", with Holm's adjustment (Holm 1979)" if len(study.comparisons) > 1 else ""
    title = measures.named[measures.main].title
    return f"Models were compared by a paired z-test of the {title}{holm}." * bool(
        study.comparisons
    )


def _held_out_methods(measures: Measures, study: ValidatedStudy) -> Iterator[str]:
    method, named = study.validation.method, measures.named
    yield _sandwich(study)
    if method in (scheme.CROSS_VALIDATION, scheme.SITES):
        if ranks := [named[key].title for key in measures.where(lambda measure: measure.ranks)]:
            unit = "site" if method == scheme.SITES else "fold"
            yield f"We computed the {in_words(ranks)} within each {unit}, and averaged."
        yield (
            f"The interval of the {named[measures.main].title}, and those of differences, were "
            "widened by the jackknife variance between refits, to allow for shared training rows."
        )
    if method == scheme.BOOTSTRAP:
        yield (
            f"We corrected the {in_words(named[key].title for key in study.optimism)} for "
            "optimism. Their intervals have the margins of the out-of-bag estimates."
        )
    if study.validation.repeats > 1:
        yield "Measures were averaged over the repeats, and figures show the first."
    yield _how_compared(measures, study)
    if study.between_sites:
        yield RANDOM_EFFECTS
