"""Learning curves: fit on growing parts of each training set, and test on the same other rows."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.grades import concordance
from bedside.metrics.influence import Linearised, mean
from bedside.parallel import generator, seeded_map
from bedside.splits import Split
from bedside.targets import Target
from bedside.validation import scheme
from bedside.validation.candidates import SIMPLER, seed_from
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme

if TYPE_CHECKING:
    from bedside.learners.procedure import Procedure


@dataclass(frozen=True, eq=False)
class Measured:
    """A measure on one test set, and each test row's share of its error."""

    value: float = math.nan
    shares: Floats | None = None

    def minus(self, other: "Measured") -> "Measured":
        if self.shares is None or other.shares is None:
            return Measured()
        return Measured(self.value - other.value, self.shares - other.shares)


@dataclass(frozen=True)
class CurveScales:
    """The two measures of a curve: a score that should rise, and a loss that should fall."""

    score_key: str = "auc"
    score: str = "AUC"
    chance: float = 0.5
    loss_key: str = "brier"
    loss: str = "Brier score"
    null_key: str = "event_rate"
    """The model that knows nothing."""
    lowest_score: float = 0

    @property
    def null(self) -> str:
        return self.null_key.replace("_", " ")

    @property
    def a_score(self) -> str:
        return f"{'an' if self.score[0] in 'AR' else 'a'} {self.score}"


@dataclass(frozen=True)
class CurveFit:
    """One model, fitted once. If it could not be, `failure` says why."""

    score: Measured = Measured()
    loss: Measured = Measured()
    slope: float = math.nan
    hosmer_lemeshow_p: float = math.nan
    seconds: float = math.nan
    failure: str = ""


Measuring = Callable[[Target, Floats], CurveFit]


def growing_splits(sample: Sample, chosen: Scheme, repeats: int, seed: int) -> list[Split]:
    """A split for each repeat, with `train` in the order in which the training set grows.

    Folds and sites take turns, so that all the rows are tested about equally often.
    """
    rng, splits = generator(seed, 5, 0), list[Split]()
    while len(splits) < repeats:
        splits += scheme.rounds(chosen, sample, seed_from(rng))[0]
    return [Split(_in_order(sample, train, rng), test) for train, test in splits[:repeats]]


def rows_holding(sample: Sample, train: Integers, each: int) -> int | None:
    """How many of the first rows it takes to have `each` patients of every stratum."""
    y, units, needed = sample.strata[train], sample.units[train], 0
    for label in np.unique(sample.strata):
        rows = np.flatnonzero(y == label)
        firsts = np.sort(np.unique(units[rows], return_index=True)[1])
        if firsts.size < each:
            return None
        needed = max(needed, int(rows[firsts[each - 1]]) + 1)
    return needed


def run_all(
    sample: Sample,
    procedures: Mapping[str, "Procedure"],
    splits: Sequence[Split],
    sizes: Sequence[int],
    measuring: Measuring,
    *,
    seed: int,
    jobs: int,
) -> dict[str, list[list[CurveFit]]]:
    """By model, size and repeat."""
    tasks = [(repeat, size) for repeat in range(len(splits)) for size in sizes]
    shared = (sample, procedures, splits, measuring)
    fewer = ("fewer --repeats", "fewer --sizes", SIMPLER)
    found = seeded_map(
        _fit_each, shared, tasks, seed=seed, jobs=jobs, label="Fitting", remedies=fewer
    )
    return {
        name: [[runs[name] for runs in found[place :: len(sizes)]] for place in range(len(sizes))]
        for name in procedures
    }


def mean_over_repeats(
    measures: Sequence[Measured], tested: Sequence[Integers], shared_training: bool = False
) -> Estimate:
    """The interval allows for the finite number of repeats, and for that of patients.

    `tested` has the patient of each test row, for each repeat. Repeats test the same patients
    again, so a patient's shares are summed before they are squared. Where the test patients of
    one repeat train the others, a model that has learnt little varies up to twice as much as
    that; `shared_training` then takes Nadeau and Bengio's variance if it is the larger.
    """
    known = [(m, units) for m, units in zip(measures, tested, strict=True) if m.shares is not None]
    if len(known) < 2:
        return Estimate(known[0][0].value) if known else UNKNOWN
    values = np.array([measure.value for measure, _ in known])
    units = np.concatenate([units for _, units in known])
    sums = np.bincount(units, np.concatenate([m.shares for m, _ in known])) / values.size
    between, of_patients = values.var(ddof=1), sums @ sums
    if shared_training:
        share = min(0.5, np.mean([np.unique(units).size for units in tested]) / sums.size)
        of_patients = max(of_patients, between * share / (1 - share))
    margin = stdtrit(values.size - 1, 0.975) * math.sqrt(between / values.size + of_patients)
    return Estimate(values.mean(), values.mean() - margin, values.mean() + margin)


def _in_order(sample: Sample, train: Integers, rng: np.random.Generator) -> Integers:
    """Shuffled by patient, so that every beginning has the outcomes in their usual shares."""
    y, unit_of_row = sample.strata[train], np.unique(sample.units[train], return_inverse=True)[1]
    stratum = np.zeros(unit_of_row.max() + 1, dtype=np.int64)
    # A patient with several outcomes belongs to the rarest, which is written last.
    for label in np.argsort(-np.bincount(y), kind="stable"):
        stratum[unit_of_row[y == label]] = label
    place = np.empty(stratum.size)
    for label in np.unique(stratum):
        members = np.flatnonzero(stratum == label)
        place[members] = (rng.permutation(members.size) + 0.5) / members.size
    return train[np.lexsort((rng.random(train.size), unit_of_row, place[unit_of_row]))]


def _fit_each(
    shared: tuple[Sample, Mapping[str, "Procedure"], Sequence[Split], Measuring],
    task: tuple[int, int],
    rng: np.random.Generator,
) -> dict[str, CurveFit]:
    (sample, procedures, splits, measuring), (repeat, size), seed = shared, task, seed_from(rng)
    train = sample.take(np.sort(splits[repeat].train[:size]))
    test = sample.take(splits[repeat].test)
    return {
        name: _run(procedure, train, test, measuring, seed)
        for name, procedure in procedures.items()
    }


def _run(
    procedure: "Procedure", train: Sample, test: Sample, measuring: Measuring, seed: int
) -> CurveFit:
    try:
        procedure.check(train.features, train.target)
        start = time.perf_counter()
        model = procedure.fit(train.features, train.target, train.groups, seed).model
    except InputError as error:
        return CurveFit(failure=str(error))
    seconds = time.perf_counter() - start
    return replace(measuring(test.target, model.risks(test.features)), seconds=seconds)


def measured(found: Linearised) -> Measured:
    return Measured() if math.isnan(found.value) else Measured(found.value, found.influence)


def mean_of(values: Floats, weights: Floats | None) -> Measured:
    return measured(mean(values, weights))


def mean_auc(outcomes: Flags, risks: Floats, weights: Floats | None) -> Measured:
    """Each class against the rest, with DeLong's placement values for the shares."""
    areas, shares = [], []
    for events, scores in zip(outcomes, risks, strict=True):
        if events.all() or not events.any():
            return Measured()
        found = concordance(events.astype(np.int64), scores, weights)
        areas.append(found.value)
        shares.append(found.influence)
    return Measured(float(np.mean(areas)), np.mean(shares, axis=0))
