"""Speed of Cox and Fine-Gray regression.

Processor time of one fit with its standard errors, on simulated patients whose times are all
distinct, beside R's `survival::coxph` and `cmprsk::crr` with their defaults. Each is the best of
three, except `crr`, which runs once. Reading the data is not timed. `coxph` also computes
residuals and the concordance, which it cannot be told to leave out.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bedside.solvers.cox import fit_cox, fit_fine_gray
from benchmarks.harness import Finding


def patients(rows, terms, competing):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, terms))
    event = rng.exponential(np.exp(-X @ np.linspace(-0.4, 0.4, terms)))
    other = rng.exponential(2, rows) if competing else np.full(rows, np.inf)
    times = np.c_[rng.uniform(0, 3, rows), event, other]
    return X, times.min(axis=1), times.argmin(axis=1)


def cox(X, times, status):
    fit = fit_cox(X, times, status == 1)
    return fit.coefficients, fit.covariance


def fine_gray(X, times, status):
    fit = fit_fine_gray(X, times, status)
    return fit.coefficients, fit.robust_covariance()


def timed(fit, cohort):
    spent = []
    for _ in range(3):
        start = time.process_time()
        coefficients, _ = fit(*cohort)
        spent.append(time.process_time() - start)
    return min(spent), coefficients


def in_r(function, X, times, status):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "patients.csv"
        pl.DataFrame(np.c_[times, status, X]).write_csv(file)
        words = ["Rscript", Path(__file__).with_name("hazards.R"), function, file]
        printed = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout
    spent, *coefficients = map(float, printed.split())
    return spent, coefficients


def measure() -> Iterator[Finding]:
    for work, fit, peer, times, cohort in (
        ("Cox, 100,000 × 20", cox, "coxph", 10, patients(100_000, 20, False)),
        ("Fine-Gray, 5,000 × 10", fine_gray, "crr", 200, patients(5_000, 10, True)),
    ):
        target, (ours, coefficients) = f"{times} times faster than `{peer}`", timed(fit, cohort)
        if shutil.which("Rscript") is None:
            yield Finding(work, target, f"{ours:.3g} s; R is not installed", None)
            continue
        theirs, expected = in_r(peer, *cohort)
        measured = (
            f"{theirs / ours:,.1f} times ({ours:.3g} s against {theirs:.3g} s); "
            f"coefficients within {np.abs(coefficients - expected).max():.0e}"
        )
        yield Finding(work, target, measured, theirs / ours >= times)
    small, large = (timed(fine_gray, patients(rows, 10, True))[0] for rows in (40_000, 400_000))
    measured = f"{large / small:.1f} times ({large:.3g} s against {small:.3g} s)"
    target = "As n log n, which is 12.2 times"
    yield Finding("Fine-Gray, 400,000 rows against 40,000", target, measured, large / small <= 12.2)
