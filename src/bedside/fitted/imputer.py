"""Filling a new patient's gaps from their other values, without any training row or outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features
from bedside.fitted.formula import require
from bedside.fitted.model import Model

SCORES = np.linspace(-2.5, 2.5, 21)
"""The normal scores at which a number's quantiles are kept."""
_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Scales:
    """Each column as terms that are related roughly linearly.

    A column with a few `values` has a flag for each but the first. In any other, which is
    `graded`, they are its quantiles at `SCORES`, and its one term is its normal score.
    """

    values: tuple[Floats, ...]
    graded: Integers

    def __post_init__(self) -> None:
        require(self.graded.shape == (len(self.values),), "columns and their scales differ")
        for own, graded in zip(self.values, self.graded, strict=True):
            require(own.shape == SCORES.shape if graded else own.ndim == 1, "a wrong scale")

    @cached_property
    def owners(self) -> Integers:
        """Each term's column."""
        flags = [max(own.size - 1, 0) for own in self.values]
        return np.repeat(np.arange(len(flags)), np.where(self.graded, 1, flags))

    def terms(self, values: Floats) -> Floats:
        blocks = []
        for column, own, graded in zip(values.T, self.values, self.graded, strict=True):
            if graded:
                distinct, place = np.unique(own, return_inverse=True)
                scores = np.bincount(place, SCORES) / np.bincount(place)
                block = np.interp(column, distinct, scores)[:, None]
            else:
                block = (own[1:] + own[:-1]).searchsorted(2 * column)[:, None]
                block = block == np.arange(1, own.size)
            blocks.append(np.where(np.isnan(column)[:, None], np.nan, block))
        return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class Imputer:
    """The `mean` and `covariance` of the terms of `scales` give the missing ones, from the rest.

    `chances` stand in for random numbers, by draw and term. So a patient's prediction is the same
    every time, whoever else is in the file.
    """

    scales: Scales
    mean: Floats
    covariance: Floats
    chances: Floats

    def __post_init__(self) -> None:
        size = self.scales.owners.size
        shapes = self.mean.shape, self.covariance.shape, self.chances.shape[1:]
        require(shapes == ((size,), (size, size), (size,)), "terms differ in number")
        require(len(self.chances) and np.all(abs(self.chances - 0.5) < 0.5), "wrong chances")
        require(np.all(np.linalg.eigvalsh(self.covariance) > 0), "not a covariance")

    def completed(self, values: Floats) -> Floats:
        """By draw, row and column."""
        scales, terms = self.scales, self.scales.terms(values)
        gaps = np.isnan(terms)
        drawn = np.repeat(terms[None], len(self.chances), axis=0)
        pull = np.where(gaps, 0, terms - self.mean) @ self._precision
        lacking = gaps.sum(axis=1)
        for count in np.unique(lacking[lacking > 0]):
            rows = np.flatnonzero(lacking == count)[:, None]
            unknown = np.nonzero(gaps[rows[:, 0]])[1].reshape(-1, count)
            drawn[:, rows, unknown] = self._draws(unknown, pull[rows, unknown])
        filled = np.repeat(values[None], len(self.chances), axis=0)
        for column in np.flatnonzero(np.isnan(values).any(axis=0)):
            rows, own = np.flatnonzero(np.isnan(values[:, column])), scales.values[column]
            places = np.flatnonzero(scales.owners == column)
            block = drawn[:, rows[:, None], places]
            if scales.graded[column]:
                spread = np.sqrt(self.covariance[places, places])
                scores = (block - self.mean[places]) / spread
                filled[:, rows, column] = np.interp(scores[:, :, 0], SCORES, own)
            elif own.size:
                filled[:, rows, column] = own[(block @ np.arange(1, own.size)).astype(np.int64)]
        return filled

    @cached_property
    def _precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance), np.float64)

    def _draws(self, places: Integers, pull: Floats) -> Floats:
        """Each missing term in turn, given the known ones and those drawn before it."""
        covariance = np.linalg.inv(self._precision[places[:, :, None], places[:, None, :]])
        centre = self.mean[places] - np.einsum("rij,rj->ri", covariance, pull)
        root, owners = np.linalg.cholesky(covariance), self.scales.owners[places]
        drawn, shocks = np.zeros((2, len(self.chances), *places.shape))
        flagged = np.zeros(drawn.shape[:2], bool)
        for at in range(places.shape[1]):
            expected = centre[:, at] + np.einsum("drj,rj->dr", shocks[:, :, :at], root[:, at, :at])
            chances = self.chances[:, places[:, at]]
            flagged &= owners[:, at] == owners[:, at - 1]
            flag = (chances < expected) & ~flagged
            flagged |= flag
            number = expected + root[:, at, at] * self._deviates[:, places[:, at]]
            drawn[:, :, at] = np.where(self.scales.graded[owners[:, at]], number, flag)
            shocks[:, :, at] = (drawn[:, :, at] - expected) / root[:, at, at]
        return drawn

    @cached_property
    def _deviates(self) -> Floats:
        deviates = ndtri(self.chances)
        return deviates / np.sqrt(np.maximum(np.mean(deviates**2, axis=0), 1e-12))


@dataclass(frozen=True, eq=False)
class ImputingModel(Model):
    """For a row with gaps, whatever is asked is averaged over the imputer's draws."""

    imputer: Imputer = field(kw_only=True)

    def __post_init__(self) -> None:
        require(len(self.imputer.scales.values) == len(self.columns.names), "columns differ")

    def risks(self, features: Features) -> Floats:
        return self.averaged(super().risks, features, self.formula.mixture)

    def intervals(self, features: Features) -> tuple[Floats, Floats] | None:
        bounds = super().intervals
        if bounds(features.take(slice(1))) is None:
            return None
        low, high = self.averaged(lambda rows: np.transpose(bounds(rows) or ()), features).T
        return low, high

    def contributions(
        self, features: Features, score: Callable[[Floats], Floats | None] = lambda _: None
    ) -> Floats:
        return self.averaged(partial(super().contributions, score=score), features)

    def averaged(
        self,
        answer: Callable[[Features], Floats],
        features: Features,
        mixture: Callable[[Floats], Floats] = lambda draws: draws.mean(axis=0),
    ) -> Floats:
        columns = self.columns
        own = Features(columns.names, columns.values_of(features), columns.levels, features.texts)
        gaps = np.isnan(own.values).any(axis=1)
        if not gaps.any():
            return answer(own)
        draws, terms = self.imputer.chances.shape
        size = max(1, _BLOCK_CELLS // (max(terms, len(own.names)) * max(draws, terms)))
        incomplete = np.flatnonzero(gaps)
        parts = [] if gaps.all() else [answer(own.take(np.flatnonzero(~gaps)))]
        for rows in np.split(incomplete, range(size, incomplete.size, size)):
            copies = own.take(np.tile(rows, draws))
            copies.values[:] = self.imputer.completed(own.values[rows]).reshape(len(copies), -1)
            answers = answer(copies)
            parts.append(mixture(answers.reshape(draws, rows.size, *answers.shape[1:])))
        return np.concatenate(parts)[np.argsort(np.argsort(gaps, kind="stable"))]
