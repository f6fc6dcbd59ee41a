"""The public data sets that stand in for the thesis's, their splits, and the measures."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedShuffleSplit

from bedside.fitted.features import Features
from bedside.metrics.discrimination import auc
from bedside.metrics.grouped_calibration import decile_cuts, hosmer_lemeshow, risk_groups
from bedside.metrics.tally import tally
from bedside.preparation import TTestSelector
from benchmarks.clinical import clinical

# The size of the thesis's largest clinical set.
MOST_ROWS = 4819
GENES = 15
WIDE = ("van 't Veer", "Arcene")
NARROW = ("Pima", "heart", "GUSTO-I", "SUPPORT2")


@cache
def patients(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Numbers, with gaps, and a flag for each level of a category but the first."""
    features, y = clinical(name)
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_ROWS])
    return _flagged(features.take(rows)), y[rows]


def _flagged(features: Features) -> np.ndarray:
    return np.column_stack(
        [
            column[:, None] == np.arange(1, len(features.levels[name]))
            if name in features.levels
            else column
            for name, column in zip(features.names, features.values.T, strict=True)
        ]
    ).astype(float)


def splits(X: np.ndarray, y: np.ndarray, share: float, count: int) -> Iterator[tuple]:
    """Training X and y, then test X and y. Gaps and genes are dealt with from the former alone."""
    splitter = StratifiedShuffleSplit(count, train_size=share, random_state=0)
    for train, test in splitter.split(X, y):
        if X.shape[1] > len(y):
            step = TTestSelector(keep=GENES).fit(X[train], y[train])
        else:
            step = SimpleImputer(strategy="median", keep_empty_features=True).fit(X[train])
        yield step.transform(X[train]), y[train], step.transform(X[test]), y[test]


def measures(y: np.ndarray, risks: np.ndarray) -> dict[str, float]:
    """As `evaluate` computes them, without the time that its intervals take."""
    counts = tally(y == 1, risks)
    passed = hosmer_lemeshow(risk_groups(counts, decile_cuts(counts))).p > 0.05
    return {"auc": auc(y == 1, risks), "brier": np.mean((risks - y) ** 2), "passed": int(passed)}
