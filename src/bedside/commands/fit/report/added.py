"""The account of what the columns of `--added` add."""

import math
from collections.abc import Iterator

from bedside.commands.fit.added import LIKELIHOOD_RATIO, AddedTest, AddedValue
from bedside.commands.fit.result import FitStudy
from bedside.errors import in_words
from bedside.metrics.estimate import Estimate
from bedside.report import naming
from bedside.report.document import Block, Grid, Paragraph, Section
from bedside.report.format import decimal, in_own_unit, interval, places
from bedside.report.performance import grids
from bedside.validation import scheme
from bedside.validation.candidates import WITHOUT_ADDED


def lead(study: FitStudy) -> str:
    if (added := study.added_value) is None:
        return ""
    titles = study.kind.compared_titles
    known = {key: change for key, change in _changes(added) if not math.isnan(change.value)}
    shown = dict.fromkeys([*list(known)[:1], *["brier"] * ("brier" in known), *known])
    changes = [f"the {titles[key]} by {in_own_unit(known[key])}" for key in list(shown)[:2]]
    is_corrected = study.validation.method == scheme.BOOTSTRAP
    how = "Corrected for optimism" if is_corrected else "On held-out rows"
    text = f"{how}, adding {naming.quoted(added.columns)} changes {in_words(changes)}."
    return f"{text} {_tested(added.test)}" if added.test else text


def section(study: FitStudy) -> Section:
    if (added := study.added_value) is None:
        return Section("", [])
    blocks: list[Block] = [Paragraph(_test_paragraph(added)), _measures(study, added)]
    blocks.append(
        _benefits(study, added)
        if added.net_benefit
        else Paragraph("Net benefit needs the risk of one event, so this outcome has none.")
    )
    return Section(
        f"What {naming.quoted(added.columns)} add{'s' * (len(added.columns) == 1)}",
        blocks,
    )


def method(study: FitStudy) -> Iterator[str]:
    if added := study.added_value:
        test = f"the {added.test.method} test, and by " if added.test else ""
        yield (
            f"The value of adding {in_words(map(naming.column, added.columns))} was judged by "
            f"{test}paired differences from the same procedure without it, trained and tested on "
            "the same rows."
        )


def _changes(added: AddedValue) -> list[tuple[str, Estimate]]:
    return [(key.removesuffix("_difference"), each) for key, each in added.particulars.items()]


def _tested(test: AddedTest) -> str:
    if not test.df > 0:
        return "There is nothing to test: what is added follows exactly from the other terms."
    degrees = f"{test.df} and {test.denominator_df:,.0f}" if test.denominator_df else test.df
    return (
        f"The {test.method} test gives {'F' if test.denominator_df else 'χ²'} = "
        f"{decimal(test.statistic, 2)} on {degrees} df, {grids.p_phrase(test.p)}."
    )


def _test_paragraph(added: AddedValue) -> str:
    if (test := added.test) is None:
        return (
            "There is no test. It needs an unpenalised regression of these columns and, with "
            "weights, patients or imputations, an outcome that has a single equation."
        )
    text = f'{_tested(test)} It is of the regression "{test.model}", fitted to all the rows.'
    if test.method != LIKELIHOOD_RATIO:
        text += (
            " A likelihood ratio would not be valid with weights, several rows a patient, pooled "
            "imputations, or a penalised or subdistribution likelihood."
        )
    return (
        f"{text} The test asks whether there is any further information, and has the most power "
        "to tell. The tables show how much that is worth for new patients."
    )


def _measures(study: FitStudy, added: AddedValue) -> Grid:
    rows = []
    for key, change in _changes(added):
        digits = places(change.high - change.low, 2, fewest=0)
        ends = (getattr(study.models[name], key).value for name in (WITHOUT_ADDED, study.main))
        title = study.kind.compared_titles[key]
        cells = [decimal(value, digits) for value in ends]
        rows.append([title[0].upper() + title[1:], *cells, in_own_unit(change)])
    note = (
        "Both models are learnt and tested on the same rows, so the intervals are paired. Errors "
        "and losses are better when lower."
    )
    return Grid(
        "Validated performance", ["Measure", "Without", "With", "Change (95% CI)"], rows, note
    )


def _benefits(study: FitStudy, added: AddedValue) -> Grid:
    rows = [
        [
            f"{100 * each.threshold:g}%",
            *(decimal(1000 * value, 1) for value in (each.without_added, each.with_added)),
            interval(Estimate(*(1000 * x for x in vars(each.difference).values())), 1),
        ]
        for each in added.net_benefit
    ]
    note = (
        "True positives for each 1,000 patients, less the false ones weighed by the threshold's "
        "odds. The cost of measuring is not counted. Name the thresholds at which you would act "
        "with --thresholds."
    )
    if study.validation.method == scheme.BOOTSTRAP:
        note += " These come from rows left out of a resample, and are a little pessimistic."
    columns = ["Threshold", "Without", "With", "Change (95% CI)"]
    return Grid("Held-out net benefit", columns, rows, note)
