"""The figures of `cluster`."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.cluster.study import ClusterStudy
from bedside.report.chart.colours import WHITE, shades
from bedside.report.chart.lettering import Badge
from bedside.report.drawing import BLUE, COLOURS, GREY, INK, MARKERS, label
from bedside.report.format import decimal, percent

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas


def cluster_map(study: ClusterStudy, canvas: "Canvas") -> None:
    axes, found = canvas.subplot(), study.map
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
        axes.plot(
            across[own],
            up[own],
            marker,
            color=colour,
            markersize=size,
            alpha=0.6,
            markeredgewidth=0,
        )
        badge = Badge(WHITE, colour, is_circle=True)
        x, y = np.median(across[own]), np.median(up[own])
        axes.text(x, y, str(place + 1), ha="center", va="center", bold=True, badge=badge)
    axes.set(xlabel=titles[0], ylabel=[*titles, "Cluster"][1], xticks=[], yticks=[])


def silhouettes(study: ClusterStudy, canvas: "Canvas") -> None:
    axes, candidates = canvas.subplot(), study.candidates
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
    axes, scores = canvas.subplot(), study.contrasts.scores
    axes.cells(shades("blue-red", 0.5 + scores / 4), gap=1)
    for (row, column), score in np.ndenumerate(scores):
        colour = WHITE if abs(score) > 1.2 else INK
        text = decimal(score, 1)
        axes.text(column, row, text, ha="center", va="center", size=7.5, color=colour)
    axes.set_yticks(range(len(scores)), [label(t) for t in study.contrasts.terms])
    axes.set_xticks(range(study.k), [str(found.cluster) for found in study.clusters])
    axes.set(xlabel="Cluster", ylim=(len(scores) - 0.5, -0.5))
    axes.xaxis.is_on_top = True
    axes.tick_params(length=0)
    axes.hide_lines()
