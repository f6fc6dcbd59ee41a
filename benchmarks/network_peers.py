"""The published networks, samples drawn from them, and R's bnlearn."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.query.loading import load_network
from bedside.networks.model import Network
from bedside.networks.sampling import draw
from benchmarks.harness import DATA, Finding

NO_R = "skipped: R with bnlearn and jsonlite was not found"


def published(name: str) -> Network:
    return load_network(next((DATA / "data" / "networks").glob(f"{name}.bif*")))._model


def sample(network: Network, seed: int, rows: int = 5000) -> pl.DataFrame:
    codes = draw(network, rows, np.random.default_rng(seed))
    return pl.DataFrame(codes, network.names, orient="col")


def f1(found: Collection[object], true: Collection[object]) -> float:
    return 2 * len(set(found) & set(true)) / (len(found) + len(true)) if found or true else 1.0


@cache
def has_bnlearn() -> bool:
    probe = ["Rscript", "-e", "library(bnlearn); library(jsonlite)"]
    return (
        bool(shutil.which("Rscript")) and not subprocess.run(probe, capture_output=True).returncode
    )


def bnlearn(
    job: str, data: pl.DataFrame | np.ndarray, alpha: float = 0.01
) -> tuple[float, list[list[int]]]:
    """The processor seconds that a job of bnlearn.R took, and its set of columns for each node."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        if isinstance(data, pl.DataFrame):
            data.write_csv(path)
        else:
            np.ascontiguousarray(data.T, np.float32).tofile(path)
        script = Path(__file__).with_name("bnlearn.R")
        words = map(str, ["Rscript", script, job, path, alpha, len(data)])
        answer = json.loads(subprocess.run(list(words), check=True, stdout=subprocess.PIPE).stdout)
    return answer["seconds"][0], answer["sets"]


def faster(work, times, mine, its):
    target = f"{times} times faster"
    if its is None:
        return Finding(work, target, f"{mine:.2f} s; {NO_R}", None)
    return Finding(
        work, target, f"{mine:.2f} s, {its / mine:.1f} times faster", its >= times * mine
    )
