"""A p-value for the whole procedure: how often shuffled outcomes score as well."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import seeded_map
from bedside.unrecorded import Unrecorded
from bedside.validation import scheme
from bedside.validation.candidates import Candidates, seed_from
from bedside.validation.held_out import HeldOut
from bedside.validation.refits import refit_all
from bedside.validation.sample import Sample

FOLDS = 5

Score = Callable[[HeldOut, str], float]
"""How well the named model did on held-out rows. Higher is better."""


@dataclass(frozen=True)
class PermutationTest:
    permutations: int
    p: float
    score: Unrecorded[float]
    """Of the real outcomes, from one round of folds, just as for each shuffle."""
    shuffled: Unrecorded[Floats]


def permutation_test(
    sample: Sample, candidates: Candidates, score: Score, permutations: int, *, seed: int, jobs: int
) -> PermutationTest:
    shared = sample, replace(candidates, baselines={}), score
    shuffles = [False] + [True] * permutations
    real, *rest = seeded_map(
        _scored,
        shared,
        shuffles,
        seed=seed,
        jobs=jobs,
        label="Shuffling",
        remedies=["fewer --permutations"],
    )
    as_high = sum(not value < real - 1e-12 for value in rest)
    return PermutationTest(permutations, (as_high + 1) / (permutations + 1), real, np.array(rest))


def outcome_donors(sample: Sample, rng: np.random.Generator) -> Integers:
    """For each row, the row whose outcome it takes.

    Patients swap within their site, so what sites and repeat visits explain stays.
    """
    order = np.argsort(sample.units, kind="stable")
    y = sample.target.y[order]
    _, first, sizes = np.unique(sample.units[order], return_index=True, return_counts=True)
    constant = (y == np.repeat(y[first], sizes, axis=0)).all()
    # Where the outcome changes between visits, a series can only replace one of its own length.
    kinds = np.zeros_like(sizes) if constant else sizes
    if sample.sites is not None:
        kinds = kinds + sample.sites[order[first]] * (sizes.max() + 1)
    donor = np.empty_like(first)
    donor[np.argsort(kinds, kind="stable")] = np.lexsort((rng.random(first.size), kinds))
    visit = 0 if constant else np.arange(len(y)) - np.repeat(first, sizes)
    donors = np.empty_like(order)
    donors[order] = order[np.repeat(first[donor], sizes) + visit]
    return donors


def _scored(
    shared: tuple[Sample, Candidates, Score], shuffle: bool, rng: np.random.Generator
) -> float:
    sample, candidates, score = shared
    if shuffle:
        sample = replace(sample, target=sample.target.take(outcome_donors(sample, rng)))
    folds = min(FOLDS, sample.rarest)
    plan = scheme.Scheme(scheme.CROSS_VALIDATION if sample.sites is None else scheme.SITES, folds)
    seed = seed_from(rng)
    held, _ = refit_all(
        sample, candidates, plan.method, scheme.rounds(plan, sample, seed), seed=seed
    )
    return score(held, candidates.main)
