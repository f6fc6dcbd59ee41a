"""`bedside.cluster`."""

from typing import Unpack

from bedside.commands.cluster.options import ClusterOptions
from bedside.commands.cluster.report import document as report
from bedside.commands.cluster.study import ClusterStudy, study_clusters
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions


class Clustering(Result, ClusterStudy):
    """Subtypes of patients. Its attributes are the keys of results.json."""

    command = "cluster"
    _document = report.document
    _tables = report.tables


def _cluster(data: Source, options: ClusterOptions) -> Clustering:
    return Clustering._of(study_clusters(read_table(data, **options.reading), options), options)


@twin(ClusterOptions, _cluster)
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
