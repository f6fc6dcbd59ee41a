"""Speed of evaluate.

Simulated risks with every digit kept and about 20% events. The peer is scikit-learn, in the same
run, and each time is the best of three. The row without a target is against one `roc_auc_score`
for each model. The scikit-learn loops run 40 replicates and are scaled to 2,000.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from bedside.metrics import replicates
from bedside.metrics.discrimination import delong
from bedside.metrics.tally import tally
from benchmarks.harness import BEDSIDE, Finding, Usage, run_command, seconds

REPLICATES, LOOPED = 2000, 40


def sample(rows, models=1):
    rng = np.random.default_rng(0)
    truth = rng.normal(-1.7, 1.2, rows)
    risks = {f"p{k}": expit(truth + rng.normal(0, 0.3 * k, rows)) for k in range(models)}
    return rng.random(rows) < expit(truth), risks


def command(folder, rows, models=1, *options, rounds=3):
    y, risks = sample(rows, models)
    pl.DataFrame({**risks, "y": y.astype(int)}).write_csv(folder / "risks.csv")
    words = [*BEDSIDE, "evaluate", folder / "risks.csv", "--out", folder / "out", *options]
    runs = [run_command(*words, "--quiet") for _ in range(rounds)]
    return Usage(min(run.seconds for run in runs), max(run.gigabytes for run in runs))


def bootstrap_auc(y, p):
    rng = np.random.default_rng(0)
    rows = replicates.ranking(y, p, np.arange(y.size), tally(y, p), np.zeros(0, int), None)
    for _ in range(REPLICATES // 10):
        replicates.rank(rows, replicates.draw_weights(y.size, 10, rng))


def loop(y, p, everything):
    rng = np.random.default_rng(0)
    logits = logit(p)[:, None]
    for _ in range(LOOPED):
        rows = rng.integers(y.size, size=y.size)
        roc_auc_score(y[rows], p[rows])
        if everything:
            brier_score_loss(y[rows], p[rows])
            LogisticRegression(C=np.inf).fit(logits[rows], y[rows])


def faster(work, target, ours, theirs):
    measured = f"{theirs / ours:.1f} times ({ours:.3g} s against {theirs:.3g} s)"
    return Finding(work, f"{target} times faster", measured, theirs / ours >= target)


def measure() -> Iterator[Finding]:
    y, risks = sample(10**6)
    ours, one_auc = seconds(
        lambda: delong(tally(y, risks["p0"])), lambda: roc_auc_score(y, risks["p0"])
    )
    yield faster("AUC with DeLong interval, 1e6 rows, against `roc_auc_score`", 3, ours, one_auc)

    y, risks = sample(10**5)
    ours, auc_loop, whole_loop = seconds(
        lambda: bootstrap_auc(y, risks["p0"]),
        lambda: loop(y, risks["p0"], False),
        lambda: loop(y, risks["p0"], True),
    )
    scale = REPLICATES / LOOPED
    yield faster("2,000 bootstrap replicates of AUC, 1e5 rows", 100, ours, auc_loop * scale)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plain = command(folder, 10**5).seconds
        added = command(folder, 10**5, 1, "--bootstrap", REPLICATES).seconds - plain
        yield faster("What `--bootstrap 2000` adds, 1e5 rows", 40, added, whole_loop * scale)

        million, three = command(folder, 10**6), command(folder, 10**6, 3)

        measured = f"{three.seconds / one_auc / 3:.1f} times ({three.seconds:.2f} s)"
        yield Finding("The whole command, 1e6 rows, three models", "", measured, None)
        for models, small in ((1, million), (3, three)):
            large = command(folder, 10**7, models, rounds=1)
            ratio = large.seconds / small.seconds
            yield Finding(
                f"1e7 rows, {'one model' if models == 1 else 'three models'}",
                "at most 13 times 1e6, under 3 GB",
                f"{ratio:.1f} times ({large.seconds:.1f} s), {large.gigabytes:.2f} GB",
                ratio <= 13 and large.gigabytes < 3,
            )

    ours, theirs = seconds(
        lambda: run_command(*BEDSIDE, "--help"),
        lambda: run_command(sys.executable, "-c", "import sklearn.linear_model"),
    )
    yield faster("`bedside --help`, against `import sklearn.linear_model`", 2, ours, theirs)
