"""Subtypes of patients, and the evidence that they are more than a cut through one cloud."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.commands.cluster import evidence
from bedside.commands.cluster.choice import choose_columns
from bedside.commands.cluster.evidence import Partition
from bedside.commands.cluster.methods import METHODS, OTHER_NAMES, ClusterMethod, silhouettes
from bedside.commands.cluster.options import ClusterOptions
from bedside.commands.cluster.space import Space, principal_components, space_of
from bedside.errors import InputError, choose, counted, listing
from bedside.parallel import generator
from bedside.studies.study import Study
from bedside.studies.table_one import Shares, TableOne, table_one
from bedside.tables import Categories, Table
from bedside.unrecorded import Unrecorded

FEWEST_ROWS = 10
MOST_TRIED = 8
MOST_CLUSTERS = 20
# With many rows, the slightest departure from one smooth cloud is significant.
LEAST_EXCESS = 0.02
STABLE, DISSOLVED = 0.75, 0.6
_ROWS_PER_CLUSTER = 5
_MOST_DRAWN = 3000
_MOST_PROFILED = 24


@dataclass(frozen=True)
class Cluster:
    cluster: int
    n: int
    silhouette: float
    stability: float


@dataclass(frozen=True)
class ClusterMap:
    positions: Floats
    clusters: Integers
    shares_of_variance: Floats


@dataclass(frozen=True)
class Departures:
    """How far each cluster's mean lies from everyone's, in standard deviations."""

    terms: list[str]
    scores: Floats


@dataclass(frozen=True, kw_only=True)
class ClusterStudy(Study):
    n: int
    method: str
    features: tuple[str, ...]
    components: int | None
    """How many principal components stood in for the features, if any did."""
    k: int
    silhouette: float
    stability: float
    stability_range: tuple[float, float]
    """The middle 95% of the resamples."""
    structure: bool
    """Whether the clusters are better separated than those of data with no structure."""
    structure_p: float
    clusters: tuple[Cluster, ...]
    candidates: tuple[Partition, ...]
    table1: Unrecorded[TableOne]
    map: Unrecorded[ClusterMap]
    contrasts: Unrecorded[Departures]
    labelled: Unrecorded[Table]
    """The input, with each row's cluster as its last column."""


def study_clusters(table: Table, options: ClusterOptions) -> ClusterStudy:
    name, seed, jobs = options.name, options.seed, options.jobs
    key = options.method.strip().lower().replace("_", "-")
    key = OTHER_NAMES.get(key, key)
    algorithm = choose(METHODS, key, "--method")
    if table.has(name) or not name.strip():
        raise InputError(
            f"{table.origin.name} has a column {listing([name])} already. Give the new one another "
            "name with --name, and leave the old one out with --exclude."
        )
    chosen = choose_columns(table, options.features, options.exclude, options.categorical)
    counts = _counts(options.clusters, len(chosen.features))
    space = space_of(chosen.features)
    candidates, p = evidence.compare(space, algorithm, counts, seed, jobs)
    best = max(candidates, key=lambda candidate: round(candidate.excess, 9))
    labels = _final_labels(space.points, algorithm, best.k, seed)
    k = int(labels.max()) + 1
    if k == 1:
        raise InputError("The rows are too alike to be divided. Name other --features.")

    overlaps = evidence.overlaps(space.points, labels, algorithm, seed, jobs)
    drawn = evidence.sampled(len(labels), _MOST_DRAWN, generator(seed, 1, 2))
    [widths] = silhouettes(space.points[drawn], [labels[drawn]])
    found = tuple(
        Cluster(label + 1, int(size), _mean(widths[labels[drawn] == label]), _mean(overlap))
        for label, (size, overlap) in enumerate(zip(np.bincount(labels), overlaps.T, strict=True))
    )
    codes = np.full(table.rows, -1)
    codes[chosen.rows] = labels
    groups = Categories(codes, tuple(str(cluster.cluster) for cluster in found))
    described = table_one(table, chosen.types, name, groups)
    structure = p <= 0.05 and best.excess >= LEAST_EXCESS
    low, high = np.quantile(np.nanmean(overlaps, axis=1), [0.025, 0.975])
    warnings = chosen.warnings + _cautions(found, structure, best.k, options.clusters, described)
    return ClusterStudy(
        n=len(labels),
        method=key,
        features=chosen.features.names,
        components=space.points.shape[1] if space.reduced else None,
        k=k,
        silhouette=float(widths.mean()),
        stability=_mean(np.array([cluster.stability for cluster in found])),
        stability_range=(float(low), float(high)),
        structure=structure,
        structure_p=p,
        clusters=found,
        candidates=tuple(candidates),
        table1=described,
        map=_map(space, labels, drawn),
        contrasts=_contrasts(space, labels),
        labelled=table.with_column(name, pl.Series(codes + 1).replace(0, None)),
        warnings=tuple(warnings),
        inputs=(table.origin,),
    )


def _counts(clusters: int | None, rows: int) -> list[int]:
    if rows < FEWEST_ROWS:
        raise InputError(f"Clustering needs {FEWEST_ROWS} rows or more, and there are {rows}.")
    if clusters is None:
        return list(range(2, min(MOST_TRIED, rows // _ROWS_PER_CLUSTER) + 1))
    most = min(MOST_CLUSTERS, rows // 3)
    if not 2 <= clusters <= most:
        raise InputError(f"--clusters must be from 2 to {most} for {rows:,} rows, not {clusters}.")
    return [clusters]


def _final_labels(points: Floats, method: ClusterMethod, k: int, seed: int) -> Integers:
    """Numbered from 0 by size, the largest first."""
    [labels] = method.divide(points, [k], generator(seed, 1, 1), starts=10)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _map(space: Space, labels: Integers, drawn: Integers) -> ClusterMap:
    positions = principal_components(space.points, 2)
    total = np.einsum("ij,ij->", space.terms, space.terms)
    return ClusterMap(positions[drawn], labels[drawn] + 1, (positions**2).sum(axis=0) / total)


def _contrasts(space: Space, labels: Integers) -> Departures:
    sizes = np.bincount(labels)
    spread = np.sqrt(np.einsum("ij,ij->j", space.terms, space.terms) / len(labels))
    scores = (np.eye(len(sizes))[labels] / sizes).T @ space.terms / np.where(spread, spread, 1)
    telling = np.argsort(-(sizes @ scores**2), kind="stable")[:_MOST_PROFILED]
    return Departures([space.term_names[term] for term in telling], scores[:, telling].T)


def _cautions(
    found: tuple[Cluster, ...], structure: bool, tried: int, asked: int | None, described: TableOne
) -> list[str]:
    said = []
    if not structure:
        said.append(
            "The clusters are no better than those of data with no structure. They divide the "
            "patients, but are no evidence of subtypes."
        )
    elif asked is None and tried == MOST_TRIED:
        said.append(f"No more than {MOST_TRIED} clusters were tried; --clusters asks for more.")
    if len(found) < tried:
        said.append(f"The rows fall into only {len(found)} clusters, and not {tried}.")
    if loose := [str(cluster.cluster) for cluster in found if not cluster.stability >= DISSOLVED]:
        said.append(
            f"{counted(len(loose), 'cluster')} ({', '.join(loose)}) could not be found again "
            "reliably in half of the rows."
        )
    copied = [
        row.name
        for row in described.characteristics
        if isinstance(row.summary, Shares) and _follows(row.summary.counts[1:], described.sizes[0])
    ]
    if copied:
        said.append(f"The clusters merely repeat the categories of {listing(copied)}.")
    return said


def _follows(counts: Integers, rows: int) -> bool:
    """Whether a row's level all but gives its cluster, and does not only follow the largest."""
    astray = rows - counts.max(axis=0).sum()
    return bool(astray <= 0.02 * (rows - counts.sum(axis=1).max()))
