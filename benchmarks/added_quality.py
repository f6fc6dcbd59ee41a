"""Honesty of what a new marker is found to add.

Coverage is of the 95% intervals for what the marker adds to each measure. Each seeded sample has
four established predictors and a marker, all normal and correlated 0.3, and about a quarter of its
patients have the event. `fit --added` judges the marker in one round of 5 folds. The truth is the
difference between the two models fitted to that sample, on 50,000 new patients. Net benefit is at a
threshold of 25%. With 200 samples, 95% is measured with a standard error of 1.5 points.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import bedside
from bedside.learners.logistic import Logistic
from benchmarks.harness import Finding

SAMPLES = 200
THRESHOLD = 0.25
SETTINGS = ((400, 0.0), (400, 0.5), (2000, 0.3))


def patients(rows, effect, rng):
    X = 0.7**0.5 * rng.normal(size=(rows, 5)) + 0.3**0.5 * rng.normal(size=(rows, 1))
    return X, (rng.logistic(size=rows) < X @ [0.4, 0.4, 0.3, 0.2, effect] - 1.4).astype(int)


def measures(y, risks):
    gain = (risks >= THRESHOLD) * np.where(y, 1, -THRESHOLD / (1 - THRESHOLD))
    return np.array([roc_auc_score(y, risks), np.mean((risks - y) ** 2), gain.mean()])


def trial(rows, effect, population, seed):
    X, y = patients(rows, effect, np.random.default_rng([1, seed]))
    frame = pl.DataFrame(X, ["a", "b", "c", "d", "marker"], orient="row").with_columns(died=y)
    options = {"model": "logistic", "folds": 5, "repeats": 1, "thresholds": THRESHOLD}
    found = bedside.fit(frame, outcome="died", added="marker", seed=seed, **options).added_value
    new, outcomes = population
    larger, smaller = (
        measures(outcomes, Logistic().fit(X[:, :k], y).predict_proba(new[:, :k])[:, 1])
        for k in (5, 4)
    )
    estimates = found.auc_difference, found.brier_difference, found.net_benefit[0].difference
    pairs = zip(estimates, larger - smaller, strict=True)
    return [*(each.low <= truth <= each.high for each, truth in pairs), found.test.p < 0.05]


def measure() -> Iterator[Finding]:
    for rows, effect in SETTINGS:
        population = patients(50_000, effect, np.random.default_rng(0))
        trials = [trial(rows, effect, population, seed) for seed in range(SAMPLES)]
        auc, brier, benefit, rejected = np.mean(trials, axis=0)
        yield Finding(
            f"{rows:,} patients; the marker's odds ratio is {np.exp(effect):.2g} for one SD",
            "",
            f"Coverage: AUC {auc:.1%}, Brier score {brier:.1%}, net benefit {benefit:.1%}. "
            f"The test rejects in {rejected:.1%}",
            None,
        )
