"""What the columns of `--added` add to the others, in these rows and in held-out ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from bedside.errors import counted, listing
from bedside.learners.findings import Fitted
from bedside.learners.procedure import Procedure
from bedside.learners.term_tests import columns_test
from bedside.metrics.estimate import Estimate
from bedside.outcomes.benefit import net_benefits, thresholds_around
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Validated
from bedside.outcomes.kind import Kind
from bedside.unrecorded import Extensible, recorded_items
from bedside.validation.candidates import WITHOUT_ADDED
from bedside.validation.held_out import HeldOut
from bedside.validation.sample import Sample

LIKELIHOOD_RATIO = "likelihood ratio"
_MOST_COLUMNS_TESTED = 300


@dataclass(frozen=True)
class AddedTest:
    """In the regression `model`. `statistic` is χ², or F if there is a `denominator_df`."""

    method: str
    """The likelihood ratio or, where the rows have no true likelihood, Wald's."""
    model: str
    df: int
    statistic: float
    p: float
    denominator_df: float | None = None


@dataclass(frozen=True)
class AddedBenefit:
    threshold: float
    with_added: float
    without_added: float
    difference: Estimate


@dataclass(frozen=True)
class AddedValue(Extensible):
    """Each measure that compares models has a held-out `MEASURE_difference`: with less without."""

    columns: tuple[str, ...]
    test: AddedTest | None
    net_benefit: tuple[AddedBenefit, ...]


def added_value(
    design: Design,
    sample: Sample,
    finals: Mapping[str, Fitted],
    validated: Validated,
    held: HeldOut,
    thresholds: Sequence[float],
    seed: int,
) -> AddedValue | None:
    """`sample` has the development rows."""
    candidates = design.candidates
    if WITHOUT_ADDED not in candidates.baselines:
        return None
    columns = candidates.baselines[WITHOUT_ADDED].left_out
    names = candidates.main, WITHOUT_ADDED
    pair = next(each for each in validated.comparisons if (each.first, each.second) == names)
    changes: dict[str, Any] = {
        key: change for key, change in recorded_items(pair).items() if key.endswith("_difference")
    }
    return AddedValue(
        columns,
        _test(design, sample, finals, columns, seed),
        tuple(_benefits(design.kind, held, candidates.main, thresholds)),
        particulars=changes,
    )


def gap_warning(added: AddedValue | None, missing: Mapping[str, int]) -> Iterator[str]:
    if added and (gaps := [name for name in added.columns if name in missing]):
        yield (
            f"{listing(gaps[:1])} is missing in {counted(missing[gaps[0]], 'row')}. What it is "
            "found to add is its worth among patients who lack it that often, and it may owe "
            "something to who was tested."
        )


def _test(
    design: Design,
    sample: Sample,
    finals: Mapping[str, Fitted],
    columns: tuple[str, ...],
    seed: int,
) -> AddedTest | None:
    kind, main = design.kind, design.candidates.main
    asked = design.candidates.requested[main]
    if (whole := _unpenalised(kind, asked, sample)) is None:
        return None
    if whole == asked:
        larger, smaller = finals[main], finals[WITHOUT_ADDED]
    else:
        larger, smaller = (
            each.fit(sample.features, sample.target, sample.groups, seed, inference=True)
            for each in (whole, whole.without(columns))
        )
    gain = kind.log_likelihood(larger, sample) - kind.log_likelihood(smaller, sample)
    is_simple = sample.groups is None and sample.target.weights is None and larger.fits_pooled == 1
    if math.isfinite(gain) and is_simple:
        df, statistic = (larger.parameters or 0) - (smaller.parameters or 0), max(2 * gain, 0.0)
        p = float(chdtrc(df, statistic)) if df > 0 else math.nan
        return AddedTest(LIKELIHOOD_RATIO, whole.model, df, statistic, p)
    if larger.equation is None or larger.equation.covariance is None:
        return None
    test = columns_test(larger.equation, columns)
    return AddedTest("Wald", whole.model, test.df, test.statistic, test.p, test.denominator_df)


def _unpenalised(kind: Kind, asked: Procedure, sample: Sample) -> Procedure | None:
    """The model that was asked for, or else the plain regression on the same terms."""
    features, target = sample.features, sample.target
    few = len(features.names) <= min(_MOST_COLUMNS_TESTED, len(sample) / 3) and not features.texts
    for name in (asked.model, *(kind.plain, *kind.learners) * few):
        procedure = replace(asked, model=name, select=None, calibrator=None)
        if procedure.is_plain(features, target) and (few or not asked.select):
            return procedure
    return None


def _benefits(
    kind: Kind, held: HeldOut, main: str, thresholds: Sequence[float]
) -> Iterator[AddedBenefit]:
    if not kind.has_net_benefit:
        return
    target, risks, patients = held.first_repeat(WITHOUT_ADDED)
    mean_risk = float(np.average(risks, weights=target.weights))
    for threshold in thresholds or thresholds_around(mean_risk):
        larger, smaller = net_benefits(kind, held, (main, WITHOUT_ADDED), threshold).values()
        change = larger.minus(smaller).estimate(patients)
        yield AddedBenefit(threshold, larger.value, smaller.value, change)
