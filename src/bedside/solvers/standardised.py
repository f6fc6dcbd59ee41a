"""A matrix with its columns centred and scaled, used without making a copy of it."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from bedside.arrays import Floats, Integers

_BLOCK_CELLS = 2**21


def column_blocks(X: Any) -> Iterator[slice]:
    """Ranges of columns small enough to copy."""
    size = max(1, _BLOCK_CELLS // max(X.shape[0], 1))
    return (slice(start, start + size) for start in range(0, X.shape[1], size))


class Standardised:
    """(X - centre) × factor. A constant column has the factor 0.

    The columns of a sparse matrix that lie within [-1, 1] are term weights or flags, and keep
    their scale: standardising would blow up the rarest words.
    """

    def __init__(self, X: Any) -> None:
        self.is_sparse = sparse.issparse(X)
        self.X = X = sparse.csc_array(X) if self.is_sparse else X
        self.shape = X.shape
        self.centre = np.asarray(X.mean(axis=0))
        if self.is_sparse:
            spread = np.sqrt(np.maximum((X * X).mean(axis=0) - self.centre**2, 0))
            scale = np.where(abs(X).max(axis=0).toarray() <= 1, 1, spread)
            varies = spread > 1e-7 * np.abs(self.centre)
        else:
            scale = spread = np.concatenate([X[:, b].std(axis=0) for b in column_blocks(X)])
            varies = spread > 1e-11 * np.abs(self.centre)
        self.factor = np.divide(1, scale, out=np.zeros_like(scale), where=varies)
        self.total_variance = float(np.sum((spread * self.factor) ** 2))

    def scalings(self) -> Iterator[tuple[str, "Standardised"]]:
        """This matrix and, if it is dense and wide, two that let variable columns count for more.

        In spectra and gene arrays the columns share a unit, and the quiet ones are mostly noise.
        """
        yield "standardised", self
        varies = self.factor > 0
        if self.is_sparse or self.shape[1] <= self.shape[0] or not varies.any():
            return
        for name, power in (("Pareto", 0.5), ("common", 1.0)):
            other = copy(self)
            spreads = self.factor[varies] ** -power
            other.factor = self.factor.copy()
            other.factor[varies] *= spreads / np.sqrt(np.mean(spreads**2))
            yield name, other

    def columns(self, which: slice | Integers = slice(None)) -> Floats:
        block = self.X[:, which].toarray() if self.is_sparse else self.X[:, which]
        block = block - self.centre[which]
        block *= self.factor[which]
        return block

    def with_intercept(self) -> Floats:
        """A column of ones and then `columns`, stored by columns and made in one piece."""
        design = np.empty((self.shape[0], self.shape[1] + 1), order="F")
        design[:, 0], terms = 1, design[:, 1:]
        np.subtract(self.X.toarray() if self.is_sparse else self.X, self.centre, out=terms)
        terms *= self.factor
        return design

    def times(self, weights: Floats) -> Floats:
        raw, shift = self.in_own_units(weights, np.zeros(weights.shape[1]))
        return self.X @ raw + shift

    def transposed_times(self, residuals: Floats) -> Floats:
        products = self.X.T @ residuals - np.outer(self.centre, residuals.sum(axis=0))
        return products * self.factor[:, None]

    def in_own_units(self, weights: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Weights (terms by outputs) and intercepts that apply to X as it is."""
        raw = weights * self.factor[:, None]
        return raw, intercept - self.centre @ raw

    def to_own_units(self) -> Floats:
        """The same change as a matrix, for coefficients with the intercept first."""
        matrix = np.diag(np.r_[1, self.factor])
        matrix[0, 1:] = -self.centre * self.factor
        return matrix

    def gram(self) -> Floats:
        """The inner products of the rows."""
        if self.is_sparse:
            scaled = sparse.csr_array(self.X * self.factor)
            products = (scaled @ scaled.T).toarray()
            means = products.mean(axis=0)
            return products - means - means[:, None] + means.mean()
        products = np.zeros((self.shape[0],) * 2)
        for block in map(self.columns, column_blocks(self.X)):
            products += block @ block.T
        return products

    def compact(self) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The rows in no more dimensions than there are rows, and the way back for weights.

        Lengths and angles are kept, so a fit with a squared penalty is the same in both spaces.
        """
        if self.shape[1] <= self.shape[0]:
            return self.columns(), lambda weights: weights
        values, vectors = np.linalg.eigh(self.gram())
        kept = values > 1e-11 * values[-1]
        lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
        return vectors * lengths, lambda weights: self.transposed_times(vectors / lengths @ weights)
