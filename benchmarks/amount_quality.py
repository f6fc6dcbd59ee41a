"""Coverage of the interval for one patient's amount.

Each model has two figures for the share of new patients inside their 95% interval. The first is
over all patients. For the second, patients are divided into fifths by their prediction, and the
worst fifth is shown.

A simulation has five normal features, a mean that is linear in three of them (or in its logarithm,
where skewed), and 2,000 new patients for each of 20 training sets. The real outcomes are predicted
in five folds, from what was known at baseline. The textbook interval is that of least squares under
normal theory, as R's `predict.lm` gives it. The target is 93.5% to 96.5% over all for both `auto`
and `linear`; nothing is promised for a fifth.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import stats
from sklearn.model_selection import KFold

from bedside.learners.continuous.auto import AutoAmount
from bedside.learners.continuous.linear import LeastSquares
from benchmarks.harness import DATA, Finding

SETS, NEW = 20, 2000
OUTCOMES = {
    "Normal": lambda rng, mean, X: mean + rng.normal(size=len(X)),
    "Heavy tails (t, 3 df)": lambda rng, mean, X: mean + rng.standard_t(3, len(X)),
    "Skewed (log-normal)": lambda rng, mean, X: np.exp(mean / 2 + 0.8 * rng.normal(size=len(X))),
    "Spread grows with the mean": lambda rng, mean, X: rng.normal(mean, np.exp(mean / 2)),
    "Spread grows with another feature": lambda rng, mean, X: rng.normal(mean, np.exp(X[:, 4] / 2)),
    "Half are zero": lambda rng, mean, X: np.maximum(mean + rng.normal(size=len(X)), 0),
}
_AT_ENTRY = ["age", "num.co", "scoma", "sps", "meanbp", "hrt", "resp", "temp", "sod", "dzgroup"]
REAL = {
    "NHEFS, change in weight": (
        "nhefs_quitting.csv",
        "wt82_71",
        ["sex", "race", "age", "smokeintensity", "smokeyrs", "exercise", "active", "wt71", "qsmk"],
    ),
    "SUPPORT2, days in hospital": ("support2.csv.gz", "slos", _AT_ENTRY),
    "SUPPORT2, charges": ("support2.csv.gz", "charges", _AT_ENTRY),
}


def textbook(X, y, new):
    design, new = (np.c_[np.ones(len(each)), each] for each in (X, new))
    inverse, df = np.linalg.pinv(design.T @ design), len(y) - np.linalg.matrix_rank(design)
    line = inverse @ design.T @ y
    variance = np.sum((y - design @ line) ** 2) / df * (1 + np.sum(new @ inverse * new, axis=1))
    return (new @ line)[:, None] + np.outer(stats.t.ppf(0.975, df) * np.sqrt(variance), [0, -1, 1])


def ours(learner):
    def columns(X, y, new):
        model = learner().fit(X, y)
        return np.c_[model.predict(new), model.predict_interval(new)]

    return columns


MODELS = {"`auto`": ours(AutoAmount), "`linear`": ours(LeastSquares), "textbook": textbook}


def finding(work, splits) -> Finding:
    by_fifth = {name: [] for name in MODELS}
    for X, y, new, truth in splits:
        for name, model in MODELS.items():
            predicted, low, high = model(X, y, new).T
            inside = ((low <= truth) & (truth <= high))[np.argsort(predicted, kind="stable")]
            by_fifth[name].append([fifth.mean() for fifth in np.array_split(inside, 5)])
    shares = {name: np.mean(found, axis=0) for name, found in by_fifth.items()}
    cells = [f"{name} {own.mean():.1%}, {own.min():.1%}" for name, own in shares.items()]
    met = all(0.935 <= shares[name].mean() <= 0.965 for name in ("`auto`", "`linear`"))
    return Finding(work=work, target="95%", measured="; ".join(cells), met=met)


def simulated(outcome, rows):
    rng = np.random.default_rng(rows)
    for _ in range(SETS):
        X = rng.normal(size=(rows + NEW, 5))
        y = outcome(rng, X @ [0.8, 0.5, -0.3, 0, 0], X)
        yield X[:rows], y[:rows], X[rows:], y[rows:]


def real(file, outcome, features):
    table = pl.read_csv(DATA / "data" / "clinical" / file, infer_schema_length=None)
    table = table.select(outcome, *features).drop_nulls()
    values = table.to_dummies(pl.selectors.string(), drop_first=True).to_numpy().astype(float)
    for train, test in KFold(5, shuffle=True, random_state=0).split(values):
        yield values[train, 1:], values[train, 0], values[test, 1:], values[test, 0]


def measure() -> Iterator[Finding]:
    for name, outcome in OUTCOMES.items():
        for rows in (100, 1000):
            yield finding(f"{name}, {rows:,} rows", simulated(outcome, rows))
    for name, source in REAL.items():
        yield finding(name, real(*source))
