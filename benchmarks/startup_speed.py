"""Speed of small commands

Processor seconds of whole commands with `--out`, on one core, as multiples of those of `import
sklearn.linear_model` in the same run. A first run starts with no compiled kernels and no list of
fonts, as after `pip install`. Later runs, and the import, take turns and are the best of three.
The risks for `evaluate` are those of a logistic model of Pima's training rows, on its test rows.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import BEDSIDE, DATA, Finding, run_command

IMPORT = [sys.executable, "-c", "import sklearn.linear_model"]
FIRST_RUN, DEMO, ROUNDS = 1.5, 30, 3


def write_risks(path):
    train, test = (pl.read_csv(DATA / f"data/clinical/pima_{x}.csv") for x in ("train", "test"))
    model = LogisticRegression(max_iter=1000).fit(train.drop("type").to_numpy(), train["type"])
    risks = model.predict_proba(test.drop("type").to_numpy())[:, 1]
    test.select("type", risk=risks).write_csv(path)


def commands(risks):
    """What each is run on, its target, and its words."""
    pima, nyc = DATA / "data/clinical/pima_train.csv", "nyc_covid-like-illness.csv"
    yield "332 rows", 1.25, ["evaluate", risks]
    yield "Pima's 200 rows", 3, ["fit", pima, "--outcome", "type", "--overwrite"]
    yield "22 daily series", 1.25, ["detect", DATA / "data/surveillance" / nyc, "--time", "Date"]
    yield "Sachs's 5,400 rows", 1, ["discover", DATA / "data/networks/sachs_discrete.csv.gz"]
    yield "Asia", 0.75, ["query", DATA / "data/networks/asia.bif"]


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        caches = {key: str(folder / "caches" / key) for key in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}

        def timed(*words):
            return run_command(*words, environment=os.environ | caches).processor

        def first_run(*words):
            shutil.rmtree(folder / "caches", ignore_errors=True)
            return timed(*words)

        write_risks(folder / "risks.csv")
        for data, target, (command, *options) in commands(folder / "risks.csv"):
            words = [*BEDSIDE, command, *options, "--out", folder / command, "--quiet"]
            first = first_run(*words)
            turns = [(timed(*words), timed(*IMPORT)) for _ in range(ROUNDS)]
            later, unit = map(min, zip(*turns, strict=True))
            yield within(f"`{command}`, {data}", target, "the import", later, unit)
            yield within("Its first run", FIRST_RUN, "a later one", first, later)
        demo = first_run(*BEDSIDE, "demo", "--out", folder / "demo", "--quiet")
        unit = min(timed(*IMPORT) for _ in range(ROUNDS))
        yield within("`demo`, first run", DEMO, "the import", demo, unit)


def within(work, target, of, ours, unit):
    measured = f"{ours / unit:.2f} times ({ours:.2f} s against {unit:.2f} s)"
    return Finding(work, f"at most {target} times {of}", measured, ours <= target * unit)
