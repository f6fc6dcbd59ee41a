"""The figures of `cluster`."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.cluster.study import ClusterStudy
from bedside.report.drawing import BLUE, COLOURS, GREY, INK, MARKERS, label
from bedside.report.format import decimal, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def cluster_map(study: ClusterStudy, canvas: "Canvas") -> None:
    axes, found = canvas.subplots(), study.map
    titles = [
        f"Component {number} ({percent(share, 0)} of the variance)"
        for number, share in enumerate(found.shares_of_variance, 1)
    ]
    across = found.positions[:, 0]
    up = found.positions[:, 1] if len(titles) > 1 else found.clusters
    size = 4 if len(across) < 400 else 2.2
    for place in range(study.k):
        if not (own := found.clusters == place + 1).any():
            continue
        colour = COLOURS[place % len(COLOURS)]
        marker = MARKERS[(place + place // len(MARKERS)) % len(MARKERS)]
        axes.plot(across[own], up[own], marker, color=colour, ms=size, alpha=0.6, mew=0)
        badge = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour, "alpha": 0.9}
        middle = (np.median(across[own]), np.median(up[own]))
        axes.annotate(str(place + 1), middle, ha="center", va="center", weight="bold", bbox=badge)
    axes.set(xlabel=titles[0], ylabel=[*titles, "Cluster"][1], xticks=[], yticks=[])


def silhouettes(study: ClusterStudy, canvas: "Canvas") -> None:
    axes, candidates = canvas.subplots(), study.candidates
    counts = [candidate.k for candidate in candidates]
    low = [candidate.no_structure_low for candidate in candidates]
    high = [candidate.no_structure_high for candidate in candidates]
    axes.vlines(counts, low, high, color=GREY, alpha=0.4, linewidth=9, label="No structure")
    own = [candidate.silhouette for candidate in candidates]
    axes.plot(counts, own, "o-", color=BLUE, markersize=4.5, label="These data")
    axes.set(xlabel="Number of clusters", ylabel="Mean silhouette", xticks=counts)
    axes.set_xlim(counts[0] - 0.5, counts[-1] + 0.5)
    axes.set_ylim(min(0, *own, *low), 1.15 * max(0.1, *own, *high))
    axes.grid(axis="y")
    axes.legend(loc="lower left")


def contrasts(study: ClusterStudy, canvas: "Canvas") -> None:
    axes, scores = canvas.subplots(), study.contrasts.scores
    axes.pcolormesh(scores, cmap="RdBu_r", vmin=-2, vmax=2, edgecolors="white", linewidth=1)
    for (row, column), score in np.ndenumerate(scores):
        colour = "white" if abs(score) > 1.2 else INK
        text = decimal(score, 1)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=7.5, color=colour)
    axes.set_yticks(np.arange(len(scores)) + 0.5, [label(t) for t in study.contrasts.terms])
    axes.set_xticks(np.arange(study.k) + 0.5, [str(found.cluster) for found in study.clusters])
    axes.set(xlabel="Cluster", ylim=(len(scores), 0))
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
