"""Multiple imputation by chained equations, with predictive mean matching."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features

CYCLES = 10
DONORS = 5
MOST_COMPLETIONS = 1_000
# On standardised terms this is a tenth of one row's evidence: it only settles what rows cannot.
_RIDGE = 0.1
# Small tables run many chains side by side, which spares Python's overhead.
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Completions:
    """`drawn` has a row for each completion: the values of the gaps of `features`, row by row."""

    features: Features
    drawn: Floats

    def __len__(self) -> int:
        return len(self.drawn)

    def __getitem__(self, number: int) -> Features:
        own = self.features
        values = own.values.copy()
        values[np.isnan(values)] = self.drawn[number]
        return Features(own.names, values, own.levels, own.texts)

    def of(self, names: Collection[str], most: int) -> list[Features]:
        """These columns of the first few."""
        return [self[number].named(names) for number in range(min(most, len(self)))]


@dataclass(frozen=True)
class _Incomplete:
    """A column with gaps. A category's terms are flags of its levels but the last, the rarest."""

    position: int
    terms: Integers
    others: Integers
    known: Integers
    gaps: Integers
    by_level: tuple[Integers, ...]
    """The rows of each level, commonest first. A number has none."""


def impute(features: Features, given: Floats, count: int, rng: np.random.Generator) -> Completions:
    """Each gap takes the value of a row that is predicted to be like it, from all other columns.

    `given` has further predictors without gaps, such as the outcome. A column in which nothing is
    known stays as it is.
    """
    values, gaps = features.values, np.isnan(features.values)
    terms, columns = _coded(features, given)
    cell = np.zeros(values.shape, np.int64)
    cell[gaps] = np.arange(gaps.sum())
    drawn = np.full((count, int(gaps.sum())), np.nan)
    size = max(1, _BLOCK_CELLS // terms.size)
    starts = range(0, count if columns else 0, size)
    for start in progress.steps(starts, "Imputing", len(starts)):
        block = drawn[start : start + size]
        for column, donors in zip(columns, _chains(terms, columns, len(block), rng), strict=True):
            block[:, cell[column.gaps, column.position]] = values[donors, column.position]
    return Completions(features, drawn)


def _coded(features: Features, given: Floats) -> tuple[Floats, list[_Incomplete]]:
    """Standardised terms, after an intercept, and the columns to impute, fewest gaps first."""
    blocks, levels = [np.ones((len(features), 1)), given], []
    for name, column in zip(features.names, features.values.T, strict=True):
        codes = np.empty(0)
        if name in features.levels:
            codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            codes = codes[np.argsort(-counts, kind="stable")]
        flags = np.where(np.isnan(column)[:, None], np.nan, column[:, None] == codes[:-1])
        blocks.append(flags if codes.size > 1 else column[:, None])
        levels.append(tuple(np.flatnonzero(column == code) for code in codes if codes.size > 1))
    terms = np.hstack(blocks)
    known = ~np.isnan(terms)
    present = np.maximum(known.sum(axis=0), 1)
    terms = np.where(known, terms - np.nansum(terms, axis=0) / present, 0)
    spread = np.sqrt(np.sum(terms**2, axis=0) / present)
    terms /= np.where(spread > 0, spread, 1)
    terms[:, 0] = 1

    every, columns = np.arange(terms.shape[1]), []
    owned = np.split(every, np.cumsum([block.shape[1] for block in blocks]))[2:-1]
    for position, (own, by_level) in enumerate(zip(owned, levels, strict=True)):
        rows = np.flatnonzero(known[:, own[0]]), np.flatnonzero(~known[:, own[0]])
        if rows[0].size and rows[1].size:
            columns.append(_Incomplete(position, own, np.delete(every, own), *rows, by_level))
    return terms, sorted(columns, key=lambda column: column.gaps.size)


def _chains(
    start: Floats, columns: list[_Incomplete], count: int, rng: np.random.Generator
) -> list[Integers]:
    """For each column, by chain and gap: the row whose value it ends with."""
    terms = np.repeat(start[None], count, axis=0)
    donors = [rng.choice(column.known, (count, column.gaps.size)) for column in columns]
    for column, rows in zip(columns, donors, strict=True):
        terms[:, column.gaps[:, None], column.terms] = start[:, column.terms][rows]
    # The cross-products are kept up to date, so each regression visits only the rows with a gap.
    products = _cross_products(terms)
    for _ in range(CYCLES if len(columns) > 1 else 1):
        for place, column in enumerate(columns):
            lacking, own = terms.take(column.gaps, axis=1), column.terms
            products -= _cross_products(lacking)
            donors[place] = _donors(terms, products, column, rng)
            lacking[:, :, own] = start[:, own][donors[place]]
            terms[:, column.gaps[:, None], own] = lacking[:, :, own]
            products += _cross_products(lacking)
    return donors


def _cross_products(terms: Floats) -> Floats:
    return terms.swapaxes(1, 2) @ terms


def _donors(
    terms: Floats, products: Floats, column: _Incomplete, rng: np.random.Generator
) -> Integers:
    """A category has no order to match on. So ask: is it the commonest? If not, the next?"""
    pool = column.known
    donors = _matched(terms, products, column, column.terms[0], pool, rng)
    undecided = np.ones(donors.shape, bool)
    for term, ruled_out in zip(column.terms[1:], column.by_level, strict=False):
        undecided &= ~np.isin(donors, ruled_out)
        if not undecided.any():
            break
        pool = np.setdiff1d(pool, ruled_out, assume_unique=True)
        products = products - _cross_products(terms.take(ruled_out, axis=1))
        donors = np.where(undecided, _matched(terms, products, column, term, pool, rng), donors)
    return donors


def _matched(
    terms: Floats,
    products: Floats,
    column: _Incomplete,
    term: int,
    pool: Integers,
    rng: np.random.Generator,
) -> Integers:
    """The pool is predicted by least squares, and the gaps by a draw from its posterior."""
    others, count = column.others, len(terms)
    information = products[:, others[:, None], others] + _RIDGE * np.eye(others.size)
    moments = products[:, others, term, None]
    noise = np.linalg.cholesky(information) @ rng.standard_normal(moments.shape)
    solved = np.linalg.solve(information, np.concatenate([moments, noise], axis=2))
    squares = products[:, term, term] - np.sum(solved[:, :, :1] * moments, axis=(1, 2))
    variance = np.maximum(squares, 0) / rng.chisquare(max(pool.size - others.size, 1), count)
    weights = np.zeros((count, 2, terms.shape[2]))
    weights[:, 0, others] = solved[:, :, 0]
    weights[:, 1, others] = solved[:, :, 0] + np.sqrt(variance)[:, None] * solved[:, :, 1]
    predicted = weights @ terms.swapaxes(1, 2)
    offered, wanted = predicted[:, 0].take(pool, axis=1), predicted[:, 1].take(column.gaps, axis=1)
    # Rows that are alike must tie, whatever the order in which their terms were added up.
    return pool[nearest_at_random(offered.round(10), wanted, rng)]


def nearest_at_random(offered: Floats, wanted: Floats, rng: np.random.Generator) -> Integers:
    """For each chain and wanted value, the place of one of the `DONORS` nearest that is offered."""
    order = np.argsort(offered, axis=1)
    offered = np.take_along_axis(offered, order, axis=1)
    near = min(DONORS, offered.shape[1])
    # The nearest are a run of the sorted values, which moves up by one at each of these points.
    turns = (offered[:, :-near] + offered[:, near:]) / 2
    places = rng.integers(near, size=wanted.shape)
    for chain, own in enumerate(places):
        own += turns[chain].searchsorted(wanted[chain])
    for chain in np.flatnonzero(np.any(offered[:, :-near] == offered[:, near:], axis=1)):
        places[chain] = _among_equals(offered[chain], places[chain], rng)
    return np.take_along_axis(order, places, axis=1)


def _among_equals(ordered: Floats, places: Integers, rng: np.random.Generator) -> Integers:
    """Where all predictors are categories, whole cells tie, and any of their rows will do.

    A Bayesian bootstrap weighs them, or the completions would take a cell's values as certain.
    """
    first, stop = (ordered.searchsorted(ordered[places], side) for side in ("left", "right"))
    edges = np.r_[0, np.cumsum(rng.exponential(size=ordered.size))]
    chosen = edges.searchsorted(rng.uniform(edges[first], edges[stop])) - 1
    return np.clip(chosen, first, stop - 1)
