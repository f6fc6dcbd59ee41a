"""Further terms made from the given ones."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Formula, Matrix, dense, require

MOST_BINARY_TERMS = 60


@dataclass(frozen=True, eq=False)
class Squares(Formula):
    """The terms, followed by their squared distances from `centre`."""

    centre: Floats

    def __call__(self, X: Matrix) -> Floats:
        X = dense(X)
        require(self.centre.shape == X.shape[1:], "terms and their centres differ")
        return np.hstack([X, (X - self.centre) ** 2])


@dataclass(frozen=True, eq=False)
class Disagreements(Formula):
    """The terms, followed by the XOR of each pair of the binary ones, which `middles` split."""

    columns: Integers
    middles: Floats

    def __post_init__(self) -> None:
        require(self.columns.size <= MOST_BINARY_TERMS, "too many binary terms")

    def __call__(self, X: Matrix) -> Floats:
        X = dense(X)
        high = X[:, self.columns] > self.middles
        first, second = np.triu_indices(len(self.columns), 1)
        return np.hstack([X, high[:, first] != high[:, second]])


@dataclass(frozen=True, eq=False)
class NormalScores(Formula):
    """The terms, with each of `columns` carried from its `quantiles` to their `scores`."""

    columns: Integers
    quantiles: tuple[Floats, ...]
    scores: tuple[Floats, ...]

    def __call__(self, X: Matrix) -> Floats:
        X = np.array(dense(X))
        for column, quantiles, scores in zip(
            self.columns, self.quantiles, self.scores, strict=True
        ):
            X[:, column] = np.interp(X[:, column], quantiles, scores)
        return X
