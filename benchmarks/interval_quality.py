"""Intervals for one patient's amount.

Each figure is the share of new patients inside their 95% interval. In brackets are the shares
below and above it, which should be 2.5% each, and then the coverage in the third of patients with
the lowest and with the highest predictions. Simulated outcomes depend on three of six normal
columns; each model is fitted to 40 samples (10 of 2,000 rows) and tested on 2,000 new rows.
Real data are cross-validated in five folds. The peer is the classical interval of least squares,
as R's `predict` gives it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from bedside.learners.continuous.auto import AutoAmount
from bedside.learners.continuous.linear import LeastSquares
from bedside.preparation.encode import learn_encoding
from bedside.studies.features import read_features
from bedside.tables import read_table
from benchmarks.clinical import SUPPORT2_LEAKS
from benchmarks.harness import DATA, Finding

OUTCOMES = {
    "normal": lambda score, X, rng: score + rng.normal(size=len(X)),
    "log-normal": lambda score, X, rng: np.exp(0.6 * score + 0.8 * rng.normal(size=len(X))),
    "spread that grows": lambda score, X, rng: (
        score + np.exp(0.5 * X[:, 0]) * rng.normal(size=len(X))
    ),
}
REAL = {
    "SUPPORT2, total cost": ("support2.csv.gz", "totcst", SUPPORT2_LEAKS + ",hospdead"),
    "SUPPORT2, length of stay": ("support2.csv.gz", "slos", SUPPORT2_LEAKS + ",hospdead"),
    "NHEFS, change in weight": ("nhefs_quitting.csv", "wt82_71", "seqn,death"),
    "Pima, glucose": ("pima_test.csv", "glu", "type"),
    "aSAH, S100B": ("asah.csv", "s100b", "gos6,outcome"),
}


def classical(X, y, new):
    design, new = (np.c_[np.ones(len(x)), x] for x in (X, new))
    inverse = np.linalg.pinv(design)
    df = len(y) - np.linalg.matrix_rank(design)
    variance = np.sum((y - design @ (inverse @ y)) ** 2) / df
    leverage = np.sum(new @ (inverse @ inverse.T) * new, axis=1)
    margin = stdtrit(df, 0.975) * np.sqrt(variance * (1 + leverage))
    return (new @ (inverse @ y))[:, None] + margin[:, None] * [0, -1, 1]


MODELS = {
    "auto": lambda X, y, new: AutoAmount().fit(X, y).formula_(new),
    "linear": lambda X, y, new: LeastSquares().fit(X, y).formula_(new),
    "peer": classical,
}


def shares(y, columns):
    prediction, low, high = columns.T
    inside = (low <= y) & (y <= high)
    lowest, _, highest = np.array_split(inside[np.argsort(prediction)], 3)
    return [x.mean() for x in (inside, y < low, y > high, lowest, highest)]


def finding(work, splits):
    """`splits` are the training terms and outcomes, then the test ones."""
    found = {
        name: 100 * np.mean([shares(new_y, model(X, y, new)) for X, y, new, new_y in splits], 0)
        for name, model in MODELS.items()
    }
    pattern = "{} {:.1f}% ({:.1f}, {:.1f}; {:.0f}, {:.0f})"
    measured = "; ".join(pattern.format(name, *values) for name, values in found.items())
    met = all(93.5 <= found[name][0] <= 97 for name in ("auto", "linear"))
    return Finding(work, "93.5% to 97%", measured, met)


def simulated(outcome, rows, rng):
    X = rng.normal(size=(rows + 2_000, 6))
    y = outcome(X[:, :3] @ [0.8, 0.5, 0.3], X, rng)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def real(file, outcome, excluded):
    table = read_table(DATA / "data" / "clinical" / file)
    names = [name for name in table.names if name not in {outcome, *excluded.split(",")}]
    features, y = read_features(table, names), read_features(table, [outcome]).values[:, 0]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(y)))
    for test in np.array_split(rows, 5):
        train = np.setdiff1d(rows, test)
        X = learn_encoding(features.take(train), reference=True).matrix(features)
        yield X[train], y[train], X[test], y[test]


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    for name, outcome in OUTCOMES.items():
        for rows, samples in ((50, 40), (300, 40), (2_000, 10)):
            splits = [simulated(outcome, rows, rng) for _ in range(samples)]
            yield finding(f"Simulated, {name}, {rows:,} rows", splits)
    for name, source in REAL.items():
        yield finding(name, list(real(*source)))
