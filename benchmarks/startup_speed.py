"""Speed of whole commands

Processor seconds with `--out`. The import is `import sklearn.linear_model`. A first
run starts with no compiled kernels and no list of fonts, as after `pip install`. Later runs take
turns with their peer, and each is the best of three. The 332 risks are those of a logistic model of
Pima's training rows, on its test rows; the million are simulated, with every digit kept.

About half of `fit` is scikit-learn's boosting, which grows some 6,000 small trees. The first
`discover` compiles its search. On a million rows, a third of `evaluate` is loading libraries.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.evaluate_speed import sample
from benchmarks.harness import BEDSIDE, DATA, Finding, run_command, seconds

IMPORT = [sys.executable, "-c", "import sklearn.linear_model"]
FIRST_RUN, MILLION, DEMO, ROUNDS = 1.5, 7, 30, 3


def write_risks(path):
    train, test = (pl.read_csv(DATA / f"data/clinical/pima_{x}.csv") for x in ("train", "test"))
    model = LogisticRegression(max_iter=1000).fit(train.drop("type").to_numpy(), train["type"])
    risks = model.predict_proba(test.drop("type").to_numpy())[:, 1]
    test.select("type", risk=risks).write_csv(path)


def commands(risks):
    """What each is run on, its target, and its words."""
    pima, nyc = DATA / "data/clinical/pima_train.csv", "nyc_covid-like-illness.csv"
    yield "332 rows", 1.25, ["evaluate", risks, "--outcome", "type", "--predictions", "risk"]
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

        def saving(command, *options):
            return [*BEDSIDE, command, *options, "--out", folder / command, "--quiet"]

        write_risks(folder / "risks.csv")
        units = []
        for data, target, words in commands(folder / "risks.csv"):
            first = first_run(*saving(*words))
            turns = [(timed(*saving(*words)), timed(*IMPORT)) for _ in range(ROUNDS)]
            later, unit = map(min, zip(*turns, strict=True))
            units.append(unit)
            yield within(f"`{words[0]}`, {data}", target, "the import", later, unit)
            yield within("Its first run", FIRST_RUN, "a later one", first, later)

        y, risks = sample(10**6)
        pl.DataFrame({**risks, "y": y.astype(int)}).write_csv(folder / "risks.csv")
        words, auc = (
            saving("evaluate", folder / "risks.csv"),
            partial(roc_auc_score, y, risks["p0"]),
        )
        turns = [
            (timed(*words), *seconds(auc, rounds=1, clock=time.process_time)) for _ in range(ROUNDS)
        ]
        least = map(min, zip(*turns, strict=True))
        yield within("`evaluate`, a million rows", MILLION, "one `roc_auc_score`", *least)

        yield within(
            "`demo`, first run", DEMO, "the import", first_run(*saving("demo")), median(units)
        )


def within(work, target, of, ours, unit):
    measured = f"{ours / unit:.2f} times ({ours:.2f} s against {unit:.2f} s)"
    return Finding(work, f"at most {target} times {of}", measured, ours <= target * unit)
