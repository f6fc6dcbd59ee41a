"""Terms cut into bins before boosting.

Given weights, scikit-learn 1.9 takes a quarter of a second to bin each continuous term. It takes
no time over terms that have few values.
"""

from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.trees import Trees


@dataclass(frozen=True, eq=False)
class Binned:
    """Trees are grown on `codes`, and `on_terms` makes them ask about the terms themselves."""

    codes: Floats
    edges: Floats
    """Terms by bins: the highest value of each bin."""

    @classmethod
    def of(cls, X: Floats, bins: int = 64) -> "Binned":
        codes, edges = np.empty(X.shape), np.full((X.shape[1], bins), np.finfo(float).max)
        for term, column in enumerate(X.T):
            values = np.unique(column)
            tops = np.arange(len(values) - 1)
            if len(values) > bins:
                quantiles = np.quantile(column, np.arange(1, bins) / bins, method="lower")
                tops = np.intersect1d(tops, values.searchsorted(quantiles))
            edges[term, : len(tops)] = values[tops] / 2 + values[tops + 1] / 2
            codes[:, term] = edges[term].searchsorted(column)
        return cls(codes, edges)

    def on_terms(self, trees: Trees) -> Trees:
        bins = np.clip(trees.threshold, 0, self.edges.shape[1] - 1).astype(np.int64)
        thresholds = np.where(trees.term < 0, 0, self.edges[trees.term, bins])
        return replace(trees, threshold=thresholds, single_precision=False)
