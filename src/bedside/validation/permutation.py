"""A p-value for the whole procedure: how often shuffled outcomes give as high an AUC."""

from dataclasses import dataclass, replace

import numpy as np

from bedside import splits
from bedside.arrays import Floats, Integers
from bedside.parallel import seeded_map
from bedside.unrecorded import Unrecorded
from bedside.validation import scheme
from bedside.validation.candidates import Candidates, seed_from
from bedside.validation.fold_auc import fold_auc
from bedside.validation.refits import refit_all
from bedside.validation.sample import Sample

FOLDS = 5


@dataclass(frozen=True)
class PermutationTest:
    permutations: int
    p: float
    auc: Unrecorded[float]
    """Of the real outcomes, from one round of folds, just as for each shuffle."""
    shuffled: Unrecorded[Floats]


def permutation_test(
    sample: Sample, candidates: Candidates, permutations: int, *, seed: int, jobs: int
) -> PermutationTest:
    shared = sample, replace(candidates, baselines={})
    shuffles = [False] + [True] * permutations
    real, *rest = seeded_map(_auc, shared, shuffles, seed=seed, jobs=jobs, label="Shuffling")
    as_high = sum(not value < real - 1e-12 for value in rest)
    return PermutationTest(permutations, (as_high + 1) / (permutations + 1), real, np.array(rest))


def shuffled_outcomes(sample: Sample, rng: np.random.Generator) -> Integers:
    """Patients swap outcomes within their site, so what sites and repeat visits explain stays."""
    order = np.argsort(sample.units, kind="stable")
    y = sample.y[order]
    _, first, sizes = np.unique(sample.units[order], return_index=True, return_counts=True)
    constant = (y == np.repeat(y[first], sizes)).all()
    # Where the outcome changes between visits, a series can only replace one of its own length.
    kinds = np.zeros_like(sizes) if constant else sizes
    if sample.sites is not None:
        kinds = kinds + sample.sites[order[first]] * (sizes.max() + 1)
    donor = np.empty_like(first)
    donor[np.argsort(kinds, kind="stable")] = np.lexsort((rng.random(first.size), kinds))
    visit = 0 if constant else np.arange(y.size) - np.repeat(first, sizes)
    shuffled = np.empty_like(y)
    shuffled[order] = y[np.repeat(first[donor], sizes) + visit]
    return shuffled


def _auc(shared: tuple[Sample, Candidates], shuffle: bool, rng: np.random.Generator) -> float:
    sample, candidates = shared
    if shuffle:
        sample = replace(sample, y=shuffled_outcomes(sample, rng))
    folds = min(FOLDS, splits.rarest_count(sample.y, sample.groups))
    plan = scheme.Scheme(scheme.CROSS_VALIDATION if sample.sites is None else scheme.SITES, folds)
    seed = seed_from(rng)
    held, _ = refit_all(
        sample, candidates, plan.method, scheme.rounds(plan, sample, seed), seed=seed
    )
    against = [held] if sample.classes == 2 else map(held.against_the_rest, range(sample.classes))
    return float(np.mean([fold_auc(one, candidates.main).value for one in against]))
