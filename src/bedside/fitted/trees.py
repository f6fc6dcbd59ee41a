"""The sum of decision trees: one tree, a forest or boosting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Formula, Matrix, dense, require

_STEPS_IN_CACHE, _FEWEST_ROWS = 2**15, 16


@dataclass(frozen=True, eq=False)
class Trees(Formula):
    """All the trees' nodes in one list. A row goes `left` if its term is at most the threshold.

    A leaf has the term -1. With `single_precision` rows are rounded first, as they were when the
    trees were grown.
    """

    roots: Integers
    term: Integers
    threshold: Floats
    left: Integers
    right: Integers
    value: Floats
    baseline: Floats
    single_precision: bool

    def __post_init__(self) -> None:
        # A file's trees could lead the walk astray, or round in a circle.
        nodes = self.term.size
        indices = (self.term, self.left, self.right)
        require(all(x.dtype == np.int64 and x.ndim == 1 for x in (self.roots, *indices)), "links")
        require(all(x.shape == (nodes,) for x in (self.threshold, *indices)), "nodes differ")
        require(self.baseline.ndim == 1 and self.value.shape == (nodes, self.baseline.size), "size")
        require(np.all((self.roots >= 0) & (self.roots < nodes)), "a root is outside its tree")
        inner = np.flatnonzero(self.term >= 0)
        for child in (self.left[inner], self.right[inner]):
            require(np.all((child > inner) & (child < nodes)), "a branch leads nowhere")

    def __call__(self, X: Matrix) -> Floats:
        X = dense(X)
        require(self.term.max(initial=-1) < X.shape[1], "a tree asks for an unknown term")
        if self.single_precision:
            largest = np.finfo(np.float32).max
            X = np.clip(X, -largest, largest).astype(np.float32)
        if not self.roots.size:
            return np.tile(self.baseline, (len(X), 1))
        together = max(_FEWEST_ROWS, _STEPS_IN_CACHE // self.roots.size)
        blocks = np.array_split(X, max(1, len(X) // together))
        return np.vstack([self._sums(np.asarray(block, np.float64)) for block in blocks])

    def _sums(self, X: Floats) -> Floats:
        first_cells = np.tile(np.arange(len(X)) * X.shape[1], self.roots.size)
        leaves = self._leaves(np.repeat(self.roots, len(X)), X.ravel(), first_cells)
        values = self.value.take(leaves.reshape(self.roots.size, len(X)), axis=0).astype(float)
        values[0] += self.baseline
        return values.sum(axis=0)

    def _leaves(self, nodes: Integers, cells: Floats, first_cells: Integers) -> Integers:
        """Every row goes down every tree at once, a level at a time."""
        while 2 * np.count_nonzero(inner := (terms := self.term.take(nodes)) >= 0) > nodes.size:
            terms += first_cells
            goes_left = cells.take(terms) <= self.threshold.take(nodes)
            nodes *= 2
            nodes += goes_left
            nodes = self._next.take(nodes)
        # Once most have arrived, the rest go on alone.
        if (rest := np.flatnonzero(inner)).size:
            nodes[rest] = self._leaves(nodes[rest], cells, first_cells[rest])
        return nodes

    @cached_property
    def _next(self) -> Integers:
        """Each node's right child and then its left. A leaf leads to itself."""
        own = np.arange(self.term.size)[:, None]
        return np.where(self.term[own] < 0, own, np.c_[self.right, self.left]).ravel()
