"""Risks of an event over time, beside scikit-survival.

Each figure is the held-out Brier score, where lower is better. It is taken at each cohort's
horizon, with censoring weights, over one round of five folds that all models share. Gaps are filled
with the training fold's medians.

The peers are scikit-survival's ridge Cox (standardised, its penalty chosen from five by inner
cross-validation), its gradient boosting (100 trees of depth 3 on half-samples, at least 15 rows to
a leaf) and its random survival forest (200 trees, at least 15 rows to a leaf). They know no
competing events, so MGUS's outcome is progression or death, and a transplant in PBC is censoring.
`auto`'s settings were chosen on simulations and on five other cohorts, which come with
scikit-survival.
"""

import importlib.util
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import DATA, Finding

# The file, its horizon, the statuses that are the event, and the columns that are no predictors.
COHORTS = {
    "Rotterdam": ("rotterdam", 1826, [1], ["pid", "year", "rtime", "recur", "dtime", "death"]),
    "GBSG": ("gbsg", 1826, [1], ["pid", "rfstime"]),
    "PBC": ("pbc", 1826, [2], ["id"]),
    "MGUS": ("mgus2", 120, [1, 2], ["id", "dxyr", "ptime", "pstat", "futime", "death"]),
}


def cohort(file, events, others):
    table = pl.read_csv(DATA / "data" / "survival" / f"{file}.csv", infer_schema_length=None)
    y = table.select("time", pl.col("status").is_in(events)).to_numpy().astype(float)
    terms = table.drop("time", "status", *others)
    words = [name for name, kind in terms.schema.items() if kind == pl.String]
    return (terms.to_dummies(words) if words else terms).to_numpy().astype(float), y


def peers(X, y, new, horizon):
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    outcome = Surv.from_arrays(y[:, 1] == 1, y[:, 0])
    search = GridSearchCV(
        make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(tol=1e-6)),
        {"coxphsurvivalanalysis__alpha": [1.0, 10.0, 30.0, 100.0, 300.0]},
        cv=list(RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0).split(X, y[:, 1])),
    )
    trees = {"min_samples_leaf": 15, "random_state": 0}
    models = {
        "ridge Cox": search.fit(X, outcome).best_estimator_,
        "boosting": GradientBoostingSurvivalAnalysis(subsample=0.5, **trees).fit(X, outcome),
        "forest": RandomSurvivalForest(200, **trees).fit(X, outcome),
    }
    return {
        name: np.array([1 - curve(horizon) for curve in model.predict_survival_function(new)])
        for name, model in models.items()
    }


def ours(X, y, new, horizon):
    from bedside.learners.survival.auto import AutoHazards

    return {"auto": AutoHazards(horizon).fit(X, y).predict(new)}


def held_out_brier(X, y, horizon, contender, rounds=1):
    time, event = y[:, 0], y[:, 1] == 1
    steps = np.unique(time[~event])
    at_risk = np.array([np.sum((time > step) | (time == step) & ~event) for step in steps])
    leaving = np.array([np.sum((time == step) & ~event) for step in steps])
    uncensored = np.r_[1, np.cumprod(1 - leaving / at_risk)]
    case = event & (time <= horizon)
    place = np.where(case, steps.searchsorted(time), steps.searchsorted(horizon, side="right"))
    weights = (case | (time > horizon)) / uncensored[place]

    totals = {}
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=rounds, random_state=0)
    for train, test in folds.split(X, event):
        filled = np.where(np.isnan(X), np.nanmedian(X[train], axis=0), X)
        for name, risks in contender(filled[train], y[train], filled[test], horizon).items():
            totals[name] = totals.get(name, 0) + weights[test] @ (case[test] - risks) ** 2
    return {name: total / rounds / len(y) for name, total in totals.items()}


def measure() -> Iterator[Finding]:
    target = "No worse than each cohort's best peer"
    if importlib.util.find_spec("sksurv") is None:
        yield Finding("Brier score of `auto`", target, "scikit-survival is not installed", None)
        return
    pairs = []
    for name, (file, horizon, events, others) in COHORTS.items():
        X, y = cohort(file, events, others)
        auto = held_out_brier(X, y, horizon, ours)["auto"]
        theirs = held_out_brier(X, y, horizon, peers)
        pairs.append((auto, min(theirs.values())))
        listed = ", ".join(f"{peer} {brier:.4f}" for peer, brier in theirs.items())
        yield Finding(f"{name}, {len(y):,} patients", "", f"`auto` {auto:.4f}; {listed}", None)
    auto, best = np.mean(pairs, axis=0)
    yield Finding("Mean of the four", target, f"{auto:.4f} against {best:.4f}", bool(auto <= best))
