"""`bedside.cluster`."""

from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from bedside.commands.cluster.report import document as report
from bedside.commands.cluster.study import ClusterStudy, study_clusters
from bedside.commands.result import Result, recorded_options
from bedside.files import write_files
from bedside.report.document import Document
from bedside.studies.lists import Names
from bedside.tables import Source, read_table, write_csv
from bedside.tables.options import ReadOptions


class Clustering(Result, ClusterStudy):
    """Subtypes of patients. Its attributes are the keys of results.json."""

    command = "cluster"

    def _document(self) -> Document:
        return report.document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return report.tables(self)


def cluster(
    data: Source,
    *,
    features: Names | None = None,
    exclude: Names | None = None,
    categorical: Names | None = None,
    clusters: int | None = None,
    method: str = "k-means",
    name: str = "cluster",
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Clustering:
    """Find subtypes of patients, and say whether they are real and stable.

    The options are those of `bedside cluster`. `result.tables["clusters"]` is the input with each
    row's cluster.

    >>> import polars as pl
    >>> cluster(pl.DataFrame({"crp": [1, 2, 3, 4, 5, 51, 52, 53, 54, 55]})).k
    2
    """
    options = recorded_options(locals(), "data")
    study = study_clusters(
        read_table(data, **reading),
        features=features,
        exclude=exclude,
        categorical=categorical,
        clusters=clusters,
        method=method,
        name=name,
        seed=seed,
        jobs=jobs,
    )
    return Clustering._of(study, options)


def example(folder: Path) -> Clustering:
    """Simulated patients with asthma of three subtypes, and an outcome that follows the subtype."""
    rng = np.random.default_rng(0)
    rows = 400
    subtype = rng.choice(3, rows, p=[0.45, 0.33, 0.22])

    def around(means: list[float], sd: float) -> np.ndarray:
        return rng.normal(np.array(means)[subtype], sd)

    def chance(shares: list[float]) -> np.ndarray:
        return rng.random(rows) < np.array(shares)[subtype]

    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "age_at_onset": around([13, 42, 46], 6).clip(1).astype(int),
            "bmi": around([24, 25, 35], 2.5).round(1),
            "eosinophils": np.exp(around([5.6, 6.7, 4.8], 0.35)).astype(int),
            "fev1_percent": np.where(chance([0.08] * 3), np.nan, around([90, 64, 76], 7).round()),
            "allergic": np.where(chance([0.85, 0.3, 0.2]), "yes", "no"),
            "admitted": chance([0.08, 0.35, 0.2]).astype(int),
        }
    )
    path = folder / "simulated_asthma.csv"
    write_files({path: lambda file: write_csv(frame, file)})
    return cluster(path, exclude="admitted")
