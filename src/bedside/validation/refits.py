"""The outer loop: repeat the whole procedure on each training set, and predict its test set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.learners.findings import Labelling, Selection
from bedside.parallel import generator, seeded_map
from bedside.splits import Split
from bedside.validation import held_out, scheme
from bedside.validation.candidates import SIMPLER, Candidates, seed_from
from bedside.validation.held_out import HeldOut
from bedside.validation.importance import Scrambling, scramble
from bedside.validation.sample import Sample

# Enough held-out rows to rank the features; more would only slow large tables.
_SCRAMBLED_ROWS = 4000


@dataclass(frozen=True)
class Refit:
    """What one training set gave. Each dictionary is by model."""

    risks: dict[str, Floats]
    panel_risks: dict[str, Floats]
    labelling: dict[str, Labelling]
    chosen: str
    selection: Selection | None
    scrambling: Scrambling | None


@dataclass(frozen=True)
class _Refitting:
    sample: Sample
    candidates: Candidates
    panel: Integers
    scrambled_rows: int
    seed: int | None
    """The final fit's own, where a test file must judge the very model that is saved."""


def refit_all(
    sample: Sample,
    candidates: Candidates,
    method: str,
    rounds: Sequence[Sequence[Split]],
    *,
    seed: int,
    jobs: int = 1,
    importance: bool = False,
    label: str = "Validating",
) -> tuple[HeldOut, list[Refit]]:
    splits = [split for splits in rounds for split in splits]
    panel = held_out.choose_panel(sample.strata, generator(seed, 2, 0))
    scrambled = -(-_SCRAMBLED_ROWS // len(splits)) if importance else 0
    job = _Refitting(
        sample, candidates, panel, scrambled, seed if method == scheme.TEST_FILE else None
    )
    ways = remedies(method, len(rounds))
    refits = seeded_map(_refit, job, splits, seed=seed, jobs=jobs, label=label, remedies=ways)
    names = refits[0].risks
    held = HeldOut(
        method,
        sample.target,
        sample.groups,
        held_out.fold_numbers(rounds, len(sample)),
        {n: held_out.by_row(rounds, len(sample), [r.risks[n] for r in refits]) for n in names},
        panel,
        {n: held_out.by_refit(len(rounds), [r.panel_risks[n] for r in refits]) for n in names},
    )
    return held, refits


def remedies(method: str, repeats: int) -> tuple[str, ...]:
    if method != scheme.CROSS_VALIDATION:
        return (SIMPLER,)
    return "fewer --repeats" if repeats > 1 else "fewer --folds", SIMPLER


def _refit(job: _Refitting, split: Split, rng: np.random.Generator) -> Refit:
    sample, candidates, seed = job.sample, job.candidates, seed_from(rng)
    seed = seed if job.seed is None else job.seed
    train = sample.take(split.train)
    chosen = candidates.choose(train, seed)
    # Only a final fit uses every completion, and a test file must judge the model that is saved.
    final = job.seed is not None
    fits = {
        name: procedure.fit(
            train.features, train.target, train.groups, seed, final and bool(procedure.imputation)
        )
        for name, procedure in candidates.procedures.items()
    }
    del train
    wanted = np.union1d(split.test, job.panel)
    features = sample.features if wanted.size == len(sample) else sample.features.take(wanted)
    risks = {name: fitted.model.risks(features) for name, fitted in fits.items()}
    main = fits[chosen]
    fits, risks = {candidates.main: main} | fits, {candidates.main: risks[chosen]} | risks
    if candidates.null:
        risks[candidates.null] = sample.target.take(split.train).null_predictions(wanted.size)
    test, panel = np.searchsorted(wanted, split.test), np.searchsorted(wanted, job.panel)
    return Refit(
        {name: values[test] for name, values in risks.items()},
        {name: values[panel] for name, values in risks.items()},
        {name: fitted.labelling for name, fitted in fits.items() if fitted.labelling},
        chosen,
        main.selection,
        scramble(main, sample, split, job.scrambled_rows, rng),
    )
