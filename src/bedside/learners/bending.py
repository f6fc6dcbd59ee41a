"""Splines of every continuous term, made ready for a ridge penalty."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.fitted.formula import Formula, Linear, SplineBasis, chain
from bedside.learners.base import refuse_too_many_cells
from bedside.preparation.splines import spline_basis
from bedside.solvers.standardised import Standardised

_MOST_TERMS = 2_000
# A curved term is expected to be this large beside a straight one, so it is penalised more.
_BEND = 0.4


@dataclass(frozen=True, eq=False)
class Bent:
    """A regression is fitted to `scaled`, and `formula` carries its line back to the terms."""

    basis: SplineBasis
    mixing: Floats
    scaled: Standardised

    @classmethod
    def of(cls, X: Floats, knots: int | SplineBasis) -> "Bent":
        """`knots` are a number to place, or those of an earlier fit."""
        basis = knots if isinstance(knots, SplineBasis) else spline_basis(X, knots)
        terms = basis(X)
        mixing = _decorrelate(terms, basis)
        scaled = Standardised(terms)
        scaled.factor[X.shape[1] :] *= _BEND
        return cls(basis, mixing, scaled)

    def formula(self, line: Linear) -> Formula:
        return chain(self.basis, Linear(self.weights(line), line.intercept))

    def weights(self, line: Linear) -> Floats:
        """Of the terms of `basis`."""
        return self.mixing @ line.weights


def refuse_too_many_for_splines(rows: int, terms: int) -> None:
    refuse_too_many_cells(rows, terms)
    if terms > _MOST_TERMS:
        raise InputError(
            f"Splines take at most {_MOST_TERMS:,} terms, not {terms:,}. "
            "Pass --select to keep fewer columns, or choose --model ridge."
        )


def _decorrelate(terms: Floats, basis: SplineBasis) -> Floats:
    """Make each curved term uncorrelated with its column's simpler terms, and give the matrix.

    Truncated powers are nearly collinear, so a penalty on them would hardly let a curve bend.
    """
    mixing = np.eye(terms.shape[1])
    start = terms.shape[1] - sum(knots.size - 2 for knots in basis.knots)
    for column, knots in zip(basis.columns, basis.knots, strict=True):
        own = np.r_[column, start : start + knots.size - 2]
        start += knots.size - 2
        block = terms.T[own]
        covariance = np.cov(block)
        factor = np.linalg.cholesky(covariance + 1e-9 * np.diag(covariance.diagonal()))
        change = np.linalg.inv(factor / factor.diagonal())
        mixing[np.ix_(own, own)], terms.T[own] = change.T, change @ block
    return mixing
