"""Gaps filled afresh for each bootstrap sample, without sorting or copying the rows again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bedside.arrays import Floats, Integers
from bedside.fitted.encoding import NUMBER, Encoding
from bedside.preparation.encode import median_of_sorted


class Refilling:
    """`terms` are those of `encoding`, with NaN for a gap."""

    def __init__(self, encoding: Encoding, terms: Floats) -> None:
        self._terms, self._level, self._fill = terms, encoding.level, encoding.fill
        gaps = np.isnan(terms)
        self.gaps = sparse.csc_array(gaps, dtype=float)
        self._lacking = self.gaps.T
        self._levels = np.flatnonzero(self._level >= 0)
        self._holding = sparse.csr_array(terms.T[self._levels] == 1, dtype=float)
        self._rising: dict[int, Integers] = {
            term: np.argsort(terms[:, term])[: len(terms) - gaps[:, term].sum()]
            for term in np.flatnonzero((self._level == NUMBER) & gaps.any(axis=0)).tolist()
        }

    def fills(self, weights: Floats) -> Floats:
        """What `learn_encoding` would choose. A number with no gap or no value stays as it was."""
        fill, drawn = self._fill.copy(), (weights > 0).astype(float)
        lacking = self._lacking @ drawn
        some_known = lacking < drawn.sum()
        known = np.where(some_known, weights.sum() - self._lacking @ weights, 1)
        fill[self._levels] = self._holding @ weights / known[self._levels]
        for term, rows in self._rising.items():
            if lacking[term] and some_known[term]:
                fill[term] = median_of_sorted(self._terms[:, term], rows, weights)
        return fill


@dataclass(frozen=True)
class Shifted:
    """Multiplies as would `matrix` with each column's `change` added at its `gaps`."""

    matrix: Floats
    gaps: Any
    change: Floats

    __array_ufunc__ = None  # So that `vector @ shifted` comes here.

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "size", "dtype"):
            return getattr(self.matrix, name)
        raise AttributeError(name)

    def __matmul__(self, coefficients: Floats) -> Floats:
        return self.matrix @ coefficients + self.gaps @ (self.change * coefficients)

    def __rmatmul__(self, residuals: Floats) -> Floats:
        return residuals @ self.matrix + self.change * (self.gaps.T @ residuals)

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        whole = self.gaps.toarray(order="F")
        whole *= self.change
        whole += self.matrix
        return whole
