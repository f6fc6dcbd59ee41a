"""Speed of multiple imputation.

Processor time to impute, to fit a logistic regression to each completion and to pool, beside R's
`mice`, `glm` and `pool`. Both are warmed up first, and neither's time includes starting or reading
the file. mice has its default of 5 cycles, and bedside its own of 10. `fit` goes on to validate the
model, which mice does not do and which is not timed here.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bedside.learners.imputation import Imputation
from bedside.learners.procedure import Procedure
from bedside.studies.features import read_features
from bedside.tables import read_table
from bedside.targets import Events
from benchmarks.harness import DATA, Finding


def pima():
    rows = pl.read_csv(DATA / "reference/modelling/pima_missing.csv", null_values="NA")
    return rows.with_columns(y=(pl.col("type") == "Yes").cast(int)).drop("type")


def simulated(rows, categories):
    """Half of 20 columns lack a fifth of their values."""
    rng = np.random.default_rng(0)
    values = 0.5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 20))
    y = rng.logistic(values @ np.linspace(-0.3, 0.3, 20)) > 0
    values[:, :10][rng.random((rows, 10)) < 0.2] = np.nan
    frame = pl.DataFrame(values).fill_nan(None).with_columns(y=y.astype(int))
    cut = pl.col(frame.columns[:categories]).cut([-0.7, 0, 0.7], labels=list("abcd"))
    return frame.with_columns(cut.cast(pl.String))


def ours(frame, count):
    features = read_features(read_table(frame), frame.drop("y").columns)
    procedure, spent = Procedure("logistic", imputation=Imputation(count)), []
    for _ in range(2):
        start = time.process_time()
        procedure.fit(features, Events(frame["y"].to_numpy()), inference=True)
        spent.append(time.process_time() - start)
    return spent[-1]


def theirs(frame, count):
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(file := Path(folder) / "patients.csv")
        words = ["Rscript", Path(__file__).with_name("mice.R"), file, str(count)]
        return float(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def measure() -> Iterator[Finding]:
    target = "10 times faster than mice"
    for work, frame, count in (
        ("Pima, 300 × 7, 100 completions", pima(), 100),
        ("10,000 × 20 numbers, 10 completions", simulated(10_000, 0), 10),
        ("2,000 × 20 with 4 categories, 10 completions", simulated(2_000, 4), 10),
    ):
        spent = ours(frame, count)
        if shutil.which("Rscript") is None:
            yield Finding(work, target, f"{spent:.3g} s; R is not installed", None)
            continue
        peer = theirs(frame, count)
        measured = f"{peer / spent:,.1f} times ({spent:.3g} s against {peer:.3g} s)"
        yield Finding(work, target, measured, peer / spent >= 10)
