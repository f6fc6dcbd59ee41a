"""Which rows train and which test, for each way of validating."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside import splits
from bedside.arrays import Integers
from bedside.errors import InputError, counted
from bedside.parallel import generator
from bedside.splits import Split
from bedside.validation.sample import Sample

CROSS_VALIDATION, HOLDOUT, LEAVE_ONE_OUT = "cross-validation", "holdout", "leave-one-out"
BOOTSTRAP, SITES, TEST_FILE = "bootstrap", "sites", "test-file"

FEWEST_OF_A_STRATUM = 5
MOST_LEFT_OUT = 2000
# Each fit of a table this large is slow, and one round of five has to do.
_LARGE_CELLS = 10_000_000


@dataclass(frozen=True)
class Scheme:
    method: str
    folds: int = 1
    repeats: int = 1
    replicates: int = 0
    test_share: float | None = None
    """For a test file, the share of all the rows that are its own; they come last."""


def cross_validation(
    sample: Sample, folds: int | None = None, repeats: int | None = None
) -> Scheme:
    """Where the data are few, more folds waste fewer rows and repeats average out their luck."""
    rarest = sample.rarest
    units = np.unique(sample.units).size
    large = sample.features.values.size > _LARGE_CELLS
    if folds is None:
        folds = max(2, min(5 if large or units >= 2000 else 10, rarest // 2))
    elif folds > rarest:
        noun = "row" if sample.groups is None else "patient"
        raise InputError(
            f"--folds {folds} is too many: the rarest outcome has only {counted(rarest, noun)}, "
            "and every fold needs one. Pass fewer, or --validation leave-one-out."
        )
    if repeats is None:
        repeats = 1 if large else 3 if units < 500 else 2 if units < 1000 or rarest < 100 else 1
    return Scheme(CROSS_VALIDATION, folds, repeats)


def leave_one_out(sample: Sample) -> Scheme:
    units = np.unique(sample.units).size
    if units > MOST_LEFT_OUT:
        raise InputError(
            f"Leave-one-out would fit {units:,} models, and the limit is {MOST_LEFT_OUT:,}. "
            "With this many, the default cross-validation is as accurate: leave out --validation."
        )
    return Scheme(LEAVE_ONE_OUT, units)


def rounds(scheme: Scheme, sample: Sample, seed: int) -> list[list[Split]]:
    """The splits of each repeat. Within a repeat, no row is tested twice."""
    order = sample.target.canonical_order(sample.features.values)
    strata, groups = sample.strata[order], None if sample.groups is None else sample.groups[order]

    def in_place(dealt: Sequence[Split]) -> list[Split]:
        return [Split(np.sort(order[each.train]), np.sort(order[each.test])) for each in dealt]

    if scheme.method == CROSS_VALIDATION:
        return [
            in_place(splits.stratified_folds(strata, scheme.folds, generator(seed, 1, r), groups))
            for r in range(scheme.repeats)
        ]
    if scheme.method == LEAVE_ONE_OUT:
        return [splits.leave_one_group_out(sample.units)]
    if sample.sites is not None:
        return [[_apart(s, sample.units) for s in splits.leave_one_group_out(sample.sites)]]
    assert scheme.test_share is not None
    if scheme.method == HOLDOUT:
        rng = generator(seed, 1, 0)
        return [in_place([splits.stratified_holdout(strata, scheme.test_share, rng, groups)])]
    return [[Split(*np.split(np.arange(len(sample)), [development_rows(scheme, sample)]))]]


def development_rows(scheme: Scheme, sample: Sample) -> int:
    """How many of the first rows the saved model is learnt from."""
    tested = scheme.test_share if scheme.method == TEST_FILE else None
    return len(sample) - round(len(sample) * (tested or 0))


def _apart(split: Split, units: Integers) -> Split:
    """A patient seen at two sites must not teach the model that is tested on them."""
    return Split(split.train[~np.isin(units[split.train], units[split.test])], split.test)
