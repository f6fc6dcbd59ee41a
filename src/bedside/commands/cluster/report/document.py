"""The text and tables of the report."""

from functools import partial

import numpy as np
import polars as pl

from bedside.commands.cluster import evidence
from bedside.commands.cluster.methods import METHODS
from bedside.commands.cluster.report import figures
from bedside.commands.cluster.space import MOST_DEVIATIONS
from bedside.commands.cluster.study import DISSOLVED, LEAST_EXCESS, STABLE, ClusterStudy
from bedside.errors import counted, in_words, listing, shorten
from bedside.report import table_one
from bedside.report.document import Block, Bullets, Document, Figure, Grid, Paragraph, Section
from bedside.report.format import decimal, percent
from bedside.version import __version__

_NOTABLE = 0.3


def document(study: ClusterStudy) -> Document:
    shown = (
        "Each point is a patient" if len(study.map.clusters) == study.n else "A sample of patients"
    )
    pictures = [
        Figure(
            "map",
            f"The map. {shown}, on the directions in which the data vary most. Clusters that "
            "overlap here may lie apart in other directions.",
            partial(figures.cluster_map, study),
        ),
        Figure(
            "silhouettes",
            "Are there clusters at all? Any cloud of points can be cut up, so the silhouette "
            "counts only where it rises above the grey range, which data with no structure reach.",
            partial(figures.silhouettes, study),
        ),
    ]
    contrasts = Figure(
        "profiles",
        "What sets each cluster apart. Its mean less the mean of all patients, in standard "
        "deviations, for the features that differ most.",
        partial(figures.contrasts, study),
        (min(8.2, 3.4 + 0.55 * study.k), 1.0 + 0.22 * len(study.contrasts.terms)),
    )
    caution = Paragraph(
        "The clusters were made to differ in the features, so those differences prove nothing, and "
        "their intervals are too narrow. A difference in a column that was left out, such as an "
        "outcome, is worth more."
    )
    described = table_one.grid(study.table1, "Characteristics by cluster", "table1.csv")
    return Document(
        "Clusters of patients",
        f"{study.inputs[0].name}: {counted(study.n, 'row')}, "
        f"{counted(len(study.features), 'feature')}, {METHODS[study.method].description}.",
        _lead(study),
        [
            Section("The clusters", [_clusters(study, 3), *pictures]),
            Section("Profiles", [contrasts, caution, described]),
            Section("Methods", _methods(study)),
        ],
        _clusters(study, 2),
    )


def tables(study: ClusterStudy) -> dict[str, pl.DataFrame]:
    return {"clusters": study.labelled.as_typed(), "table1": table_one.frame(study.table1)}


def _lead(study: ClusterStudy) -> list[str]:
    best = max(study.candidates, key=lambda candidate: round(candidate.excess, 9))
    compared = (
        f"a mean silhouette of {decimal(best.silhouette, 2)}, where data with no structure give "
        f"{decimal(best.no_structure, 2)} ({decimal(best.no_structure_low, 2)} to "
        f"{decimal(best.no_structure_high, 2)})"
    )
    if study.structure:
        first = f"The patients fall into {study.k} clusters, with {compared}."
    else:
        which = "The best division" if len(study.candidates) > 1 else "The division"
        first = f"There is no evidence of subtypes. {which}, into {study.k}, has {compared}."
    low, high = study.stability_range
    verdict = "stable" if study.stability >= STABLE else "only partly stable"
    verdict = verdict if study.stability >= DISSOLVED else "unstable"
    second = (
        f"The division is {verdict}: when half of the rows are clustered afresh, the clusters "
        f"overlap with these by {decimal(study.stability, 2)} ({decimal(low, 2)} to "
        f"{decimal(high, 2)}), where 1 is perfect."
    )
    if not study.structure and study.stability >= STABLE:
        second += " One elongated cloud is also cut in the same place every time."
    return [first, second]


def _clusters(study: ClusterStudy, traits: int) -> Grid:
    rows = [
        [
            str(cluster.cluster),
            _traits(study, place, traits),
            f"{cluster.n:,} ({percent(cluster.n / study.n, 0)})",
            decimal(cluster.silhouette, 2),
            decimal(cluster.stability, 2),
        ]
        for place, cluster in enumerate(study.clusters)
    ]
    return Grid(
        "The clusters, largest first",
        ["Cluster", "Marked by", "Patients", "Silhouette", "Stability"],
        rows,
        "A silhouette runs from −1 to 1, and is 0 for a patient midway between two clusters. A "
        f"stability of {STABLE} or more is good, and a cluster under {DISSOLVED} should not be "
        "trusted. clusters.csv gives each row's cluster.",
        text_columns=2,
    )


def _traits(study: ClusterStudy, cluster: int, most: int) -> str:
    scores, contrasts = study.contrasts.scores[:, cluster], study.contrasts
    traits = [
        f"{_direction(contrasts.terms[term] in study.features, scores[term])} "
        f"{shorten(contrasts.terms[term], 24)}"
        for term in np.argsort(-np.abs(scores), kind="stable")[:most]
        if abs(scores[term]) >= _NOTABLE
    ]
    return ", ".join(traits) or "near the average"


def _direction(is_number: bool, score: float) -> str:
    return (("less often", "more often"), ("low", "high"))[is_number][bool(score > 0)]


def _methods(study: ClusterStudy) -> list[Block]:
    method, tried = METHODS[study.method], [candidate.k for candidate in study.candidates]
    reduced = f" Their first {study.components} principal components were used." * bool(
        study.components
    )
    sampled = ""
    if study.n > method.most_rows:
        sampled = f", learnt on {method.most_rows:,} rows drawn at random"
    compared = ""
    if study.n > evidence.MOST_ROWS_COMPARED:
        compared = f" of {evidence.MOST_ROWS_COMPARED:,} rows drawn at random"
    chosen = "The number of clusters was set beforehand."
    if len(tried) > 1:
        chosen = (
            f"Of {tried[0]} to {tried[-1]} clusters, the number with the greatest excess was taken."
        )
    rows = min(study.n // 2, evidence.MOST_ROWS_RESAMPLED)
    text = [
        f"Patients were clustered with bedside {__version__} by {method.description}{sampled}, on "
        f"{listing(study.features, 30)}.",
        f"Numbers were standardised and limited to {MOST_DEVIATIONS} standard deviations, and "
        "categories were coded so that a mismatch weighs as much as the average difference in a "
        f"number. Missing values were replaced by the median or by the levels' shares.{reduced}",
        f"The mean silhouette [1]{compared} was compared with that of {evidence.REFERENCES} "
        "simulated data sets with the same correlations and frequencies but a single peak in every "
        f"number, after Helgeson and colleagues [2]. {chosen} Structure was accepted if "
        + in_words(["p was at most 0.05", f"the excess at least {LEAST_EXCESS}"])
        + f"; p was {decimal(study.structure_p)}, and cannot be under "
        f"{decimal(1 / (evidence.REFERENCES + 1))}.",
        "Stability is each cluster's mean Jaccard index with its best match in "
        f"{evidence.RESAMPLES} subsamples of {rows:,} rows, clustered afresh [3].",
    ]
    references = [
        "Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation of "
        "cluster analysis. J Comput Appl Math 1987;20:53-65.",
        "Helgeson ES, Vock DM, Bair E. Nonparametric cluster significance testing with reference "
        "to a unimodal null distribution. Biometrics 2021;77:1215-1226.",
        "Hennig C. Cluster-wise assessment of cluster stability. Comput Stat Data Anal "
        "2007;52:258-271.",
    ]
    return [Paragraph(" ".join(text)), Bullets(references, numbered=True)]
