"""Net benefit compared between each pair of models, and the account of it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from bedside.metrics.estimate import Estimate
from bedside.metrics.thresholds import BenefitDifference
from bedside.outcomes.benefit import net_benefits, thresholds_around
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.kind import Kind
from bedside.report.document import Folded, Grid, Section
from bedside.report.format import decimal, interval
from bedside.report.performance.grids import threshold_text
from bedside.validation.held_out import HeldOut

_ROWS_SHOWN_OPEN = 18


def differences(
    kind: Kind,
    held: HeldOut,
    risks: Sequence[str],
    thresholds: Sequence[float],
    event_rate: Estimate | None,
) -> Iterator[BenefitDifference]:
    if not kind.has_net_benefit or len(risks) < 2 or not (event_rate and 0 < event_rate.value < 1):
        return
    for threshold in thresholds or thresholds_around(event_rate.value):
        found = net_benefits(kind, held, risks, threshold)
        for first, second in combinations(risks, 2):
            change = found[first].minus(found[second]).estimate(held.tested_groups)
            values = found[first].value, found[second].value
            yield BenefitDifference(first, second, threshold, *values, change)


def section(study: EvaluationStudy) -> Section:
    rows = [
        [
            threshold_text(each.threshold, True),
            each.first,
            each.second,
            *(decimal(1000 * x, 1) for x in (each.first_net_benefit, each.second_net_benefit)),
            interval(Estimate(*(1000 * x for x in vars(each.difference).values())), 1),
        ]
        for each in study.net_benefit_differences
    ]
    grid = Grid(
        "Net benefit for each 1,000 patients, first minus second",
        ["Threshold", "First", "Second", "Of the first", "Of the second", "Difference (95% CI)"],
        rows,
        "True positives, less the false ones weighed by the threshold's odds. A positive "
        "difference favours the first model. The intervals are paired, and do not allow for "
        "trying several thresholds: name those at which you would act with --thresholds.",
        text_columns=3,
    )
    shown = grid if len(rows) <= _ROWS_SHOWN_OPEN else Folded("Every pair of models", [grid])
    return Section("Differences in net benefit", [shown] if rows else [])


def method(study: EvaluationStudy) -> str:
    clustered = "" if study.patients is None else ", summed within patients"
    return (
        f"Differences in net benefit had paired intervals from each row's influence{clustered}."
    ) * bool(study.net_benefit_differences)
