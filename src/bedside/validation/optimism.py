"""Harrell's bootstrap: how much better a procedure looks on its own rows than on the population."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside import splits
from bedside.arrays import Floats, Integers
from bedside.parallel import generator, seeded_map
from bedside.targets import Target
from bedside.validation import held_out, scheme
from bedside.validation.candidates import SIMPLER, Candidates, seed_from
from bedside.validation.held_out import HeldOut
from bedside.validation.sample import Sample

# A row escapes this many replicates' out-of-bag sets about once in 100 million times.
_REPLICATES_KEPT = 40
REMEDIES = ("a smaller --bootstrap", SIMPLER)

Measuring = Callable[[Target, Floats, Integers], Mapping[str, tuple[float, float]]]
"""From the target, its predictions and a resample's rows: each measure there, and on all rows."""


@dataclass(frozen=True)
class Correction:
    apparent: float
    training: float
    """The mean over refits, on their own resamples."""
    test: float
    """The mean over refits, on the original rows."""
    optimism: float
    corrected: float


@dataclass(frozen=True)
class _Optimism:
    sample: Sample
    candidates: Candidates
    refitters: Mapping[str, Any]
    panel: Integers
    measuring: Measuring


@dataclass(frozen=True)
class _Replicate:
    measures: dict[str, Mapping[str, tuple[float, float]]]
    left_out: Integers
    risks: dict[str, Floats]
    panel_risks: dict[str, Floats]


def bootstrap_optimism(
    sample: Sample,
    candidates: Candidates,
    apparent: Mapping[str, Floats],
    measuring: Measuring,
    replicates: int,
    *,
    seed: int,
    jobs: int = 1,
) -> tuple[dict[str, dict[str, Correction]], HeldOut]:
    """The corrections by model and measure, and each row's first out-of-bag risk.

    `apparent` has the risks of each procedure, and of the main one, fitted on all the rows.
    """
    refitters = {
        name: procedure.refitter(sample.features, sample.target, sample.groups)
        for name, procedure in candidates.procedures.items()
    }
    panel = held_out.choose_panel(sample.strata, generator(seed, 2, 0))
    job = _Optimism(sample, candidates, refitters, panel, measuring)
    drawn = seeded_map(
        _replicate,
        job,
        range(replicates),
        seed=seed,
        jobs=jobs,
        label="Bootstrap",
        remedies=REMEDIES,
    )
    corrections = {
        name: {
            measure: _correction(value, np.array([r.measures[name][measure] for r in drawn]))
            for measure, (value, _) in measuring(
                sample.target, risks, np.arange(len(sample))
            ).items()
        }
        for name, risks in apparent.items()
    }
    return corrections, _out_of_bag(sample, panel, drawn[:_REPLICATES_KEPT])


def _replicate(job: _Optimism, number: int, rng: np.random.Generator) -> _Replicate:
    sample, candidates = job.sample, job.candidates
    split = splits.bootstrap_split(len(sample), rng, sample.groups)
    while _too_thin(sample, split.train):
        split = splits.bootstrap_split(len(sample), rng, sample.groups)
    seed = seed_from(rng)
    risks = {name: refitter.risks(split.train, seed) for name, refitter in job.refitters.items()}
    if candidates.main not in risks:
        resample = replace(sample, groups=sample.units).take(split.train)
        risks = {candidates.main: risks[candidates.choose(resample, seed)]} | risks
    measures = {
        name: job.measuring(sample.target, values, split.train) for name, values in risks.items()
    }
    if number >= _REPLICATES_KEPT:
        return _Replicate(measures, split.test[:0], {}, {})
    if candidates.null:
        risks[candidates.null] = sample.target.take(split.train).null_predictions(len(sample))
    return _Replicate(
        measures,
        split.test,
        {name: values[split.test] for name, values in risks.items()},
        {name: values[job.panel] for name, values in risks.items()},
    )


def _too_thin(sample: Sample, rows: Integers) -> bool:
    """Whether a resample has too few patients of one outcome to be split again for tuning."""
    kinds, units = np.flatnonzero(np.bincount(sample.strata)), sample.units

    def lacks(some: Integers) -> bool:
        owns = (units[some[sample.strata[some] == kind]] for kind in kinds)
        return any(not own.size or own.min() == own.max() for own in owns)

    # A few of the rows nearly always settle it.
    return lacks(rows[:: 1 + rows.size // 500]) and lacks(rows)


def _correction(apparent: float, pairs: Floats) -> Correction:
    """There is none if over a tenth of the replicates have no finite value."""
    finite = pairs[np.isfinite(pairs).all(axis=1)]
    enough = len(finite) >= 0.9 * len(pairs)
    training, test = finite.mean(axis=0).tolist() if enough else (math.nan, math.nan)
    return Correction(apparent, training, test, training - test, apparent - training + test)


def _out_of_bag(sample: Sample, panel: Integers, drawn: list[_Replicate]) -> HeldOut:
    fold = np.full((1, len(sample)), -1)
    risks = {
        name: np.full((1, len(sample), *values.shape[1:]), np.nan)
        for name, values in drawn[0].risks.items()
    }
    for number, replicate in reversed(list(enumerate(drawn))):
        fold[0, replicate.left_out] = number
        for name, values in replicate.risks.items():
            risks[name][0, replicate.left_out] = values
    panel_risks = {
        name: held_out.by_refit(1, [r.panel_risks[name] for r in drawn]) for name in risks
    }
    return HeldOut(scheme.BOOTSTRAP, sample.target, sample.groups, fold, risks, panel, panel_risks)
