"""Speed of evaluate under censoring.

Simulated follow-up with every digit kept, and one model. The peer is `riskRegression::Score` with
standard errors and no null model, in the same run. Each time is the best of three, in processor
time, from arrays in memory. The spread of the AUC is its standard deviation over 100 fresh samples,
which is known to within about 7%.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bedside.metrics.survival import accuracy
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.risk_sets import risk_sets
from benchmarks.follow_up import HORIZON, patients
from benchmarks.harness import BEDSIDE, Finding, run_command

ROWS = 100_000
SETTINGS = {"no competing events": 0.0, "competing events": 0.06}


def scored(sample):
    """As the R script prints them: the seconds, then each measure and its standard error."""
    start = time.process_time()
    known = known_outcomes(risk_sets(sample.time, sample.status), HORIZON)
    found = accuracy.auc(known, sample.risk), accuracy.brier(known, sample.risk)
    numbers = [x for each in found for x in (each.value, each.standard_error())]
    return time.process_time() - start, *numbers


def written(sample, folder):
    columns = {"risk": sample.risk, "time": sample.time, "status": sample.status}
    pl.DataFrame(columns).write_csv(folder / "follow_up.csv")
    return folder / "follow_up.csv"


def beside_r(setting, competing, folder):
    rng = np.random.default_rng(0)
    sample = patients(ROWS, rng, competing)
    ours, auc, error, brier, _ = min(scored(sample) for _ in range(3))
    work, target = f"AUC and Brier with intervals, 1e5 rows, {setting}", "10 times faster than R"
    if shutil.which("Rscript") is None:
        yield Finding(work, target, f"{ours:.3f} s; R is not installed", None)
        return
    words = ["Rscript", Path(__file__).with_name("score.R"), written(sample, folder), str(HORIZON)]
    printed = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout
    theirs, their_auc, their_error, their_brier, _ = map(float, printed.split())
    measured = f"{theirs / ours:.0f} times ({ours:.3f} s against {theirs:.2f} s)"
    yield Finding(work, target, measured, theirs / ours >= 10)
    gap = max(abs(auc - their_auc), abs(brier - their_brier))
    yield Finding("The larger gap from R's two values", "under 1e-8", f"{gap:.0e}", gap < 1e-8)
    spread = np.std([scored(patients(ROWS, rng, competing))[1] for _ in range(100)], ddof=1)
    yield Finding(
        "The AUC's standard error",
        "within 15% of its spread",
        f"{error:.5f}, against a spread of {spread:.5f}; R gives {their_error:.5f}",
        abs(error / spread - 1) < 0.15,
    )


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for setting, competing in SETTINGS.items():
            yield from beside_r(setting, competing, folder)
            file = written(patients(10**6, np.random.default_rng(1), competing), folder)
            options = ["--time", "time", "--outcome", "status", "--positive", 1, "--quiet"]
            options += ["--horizon", HORIZON, "--out", folder / "out"]
            used = run_command(*BEDSIDE, "evaluate", file, *options)
            yield Finding(
                f"The whole command, CSV to report, 1e6 rows, {setting}",
                "under 1 GB",
                f"{used.gigabytes:.2f} GB",
                used.gigabytes < 1,
            )
