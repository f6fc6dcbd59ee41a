"""Honesty of fit's cross-validated AUC.

Coverage is the share of seeded samples in which the 95% interval of the default cross-validation
holds the true AUC of the saved model. Features are normal, so that AUC is known exactly; a third of
the patients have the event. "Without" is the coverage of the same interval if it does not [allow
for shared training rows](fit.md#the-aucs-interval). With 300 samples, 95% is measured with a
standard error of 1.3 points, and with 100, of 2.2.

The shuffled outcome is that of the Pima training set, on which the default model, `auto`, is
validated in one round of 5 folds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

import bedside
from bedside.fitted.features import Features
from bedside.learners.procedure import Procedure
from bedside.targets import Events
from bedside.validation import fold_auc, scheme
from bedside.validation.candidates import Candidates
from bedside.validation.refits import refit_all
from bedside.validation.sample import Sample
from benchmarks.harness import DATA, Finding

SHUFFLES = 20


@dataclass(frozen=True)
class Setting:
    patients: int
    columns: int
    best_auc: float
    model: str = "logistic"
    samples: int = 300
    visits: int = 1


SETTINGS = (
    Setting(150, 8, 0.5),
    Setting(150, 8, 0.8),
    Setting(2000, 8, 0.75),
    Setting(150, 8, 0.8, visits=3),
    Setting(60, 200, 0.9, "ridge", samples=100),
)


def covered(setting, seed):
    """Whether the interval holds the truth, with the allowance and without."""
    rng = np.random.default_rng(seed)
    shift = np.full(setting.columns, ndtri(setting.best_auc) * np.sqrt(2 / setting.columns))
    patient = np.repeat(np.arange(setting.patients), setting.visits)
    y = (rng.random(setting.patients) < 1 / 3).astype(np.int64)[patient]
    lasting = rng.normal(size=(setting.patients, setting.columns))[patient]
    values = 0.8 * lasting + 0.6 * rng.normal(size=lasting.shape) + np.outer(y, shift)
    features = Features(tuple(map(str, range(setting.columns))), values)
    sample = Sample(features, Events(y), patient if setting.visits > 1 else None)

    procedure = Procedure(setting.model)
    weights = procedure.fit(features, sample.target, sample.groups).equation.values[1:]
    truth = ndtr(weights @ shift / np.sqrt(2 * weights @ weights))
    plan = scheme.cross_validation(sample)
    rounds = scheme.rounds(plan, sample, seed)
    held, _ = refit_all(sample, Candidates({"model": procedure}), plan.method, rounds, seed=seed)
    auc = fold_auc.fold_auc(held, "model")
    spread = fold_auc.uncertainty(auc, held)
    naive = replace(spread, standard_error=spread.standard_error / spread.widening)
    return [not fold_auc.auc_interval(auc.value, each).excludes(truth) for each in (spread, naive)]


def shuffled_intervals():
    frame = pl.read_csv(DATA / "data" / "clinical" / "pima_train.csv")
    for seed in range(SHUFFLES):
        shuffled = frame.with_columns(frame["type"][np.random.default_rng(seed).permutation(200)])
        yield bedside.fit(shuffled, outcome="type", folds=5, repeats=1, seed=seed).performance.auc


def measure() -> Iterator[Finding]:
    for setting in SETTINGS:
        ours, naive = np.mean([covered(setting, seed) for seed in range(setting.samples)], axis=0)
        visits = f" with {setting.visits} rows each" if setting.visits > 1 else ""
        work = (
            f"Coverage: `{setting.model}`, {setting.patients:,} patients{visits}, "
            f"{setting.columns} columns, best possible AUC {setting.best_auc}"
        )
        yield Finding(work, "", f"{ours:.1%} of {setting.samples} (without: {naive:.1%})", None)
    held = sum(not auc.excludes(0.5) for auc in shuffled_intervals())
    work = "The interval holds 0.5 when the outcome is shuffled"
    yield Finding(work, f"at least 17 of {SHUFFLES}", f"{held} of {SHUFFLES}", held >= 17)
