"""Multiple imputation by chained equations: predictive mean matching and logistic regression."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features

CYCLES = 10
DONORS = 5
MOST_COMPLETIONS = 1_000
# On standardised terms this is a tenth of one row's evidence: it only settles what rows cannot.
_RIDGE = 0.1
_NEWTON_STEPS = 6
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
    """The rows of each level, commonest first. A number has none, unless it has just two values."""


def impute(features: Features, given: Floats, count: int, rng: np.random.Generator) -> Completions:
    """A number takes the value of a row that is predicted to be like it. A level is drawn.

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
        codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        is_category = name in features.levels or codes.size == 2
        codes = codes[np.argsort(-counts, kind="stable")] if is_category else codes[:0]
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
    fits: list[dict[int, Floats]] = [{} for _ in columns]
    for _ in range(CYCLES if len(columns) > 1 else 1):
        for place, column in enumerate(columns):
            lacking, own = terms.take(column.gaps, axis=1), column.terms
            products -= _cross_products(lacking)
            if column.by_level:
                donors[place] = _drawn_levels(terms, column, fits[place], rng)
            else:
                donors[place] = _matched(terms, products, column, rng)
            lacking[:, :, own] = start[:, own][donors[place]]
            terms[:, column.gaps[:, None], own] = lacking[:, :, own]
            products += _cross_products(lacking)
    return donors


def _cross_products(terms: Floats) -> Floats:
    return terms.swapaxes(1, 2) @ terms


def _drawn_levels(
    terms: Floats, column: _Incomplete, fits: dict[int, Floats], rng: np.random.Generator
) -> Integers:
    """Is it the commonest level? If not, the next? `fits` keeps each regression between cycles.

    Matching would serve badly here: where little predicts the level, the same few rows would give
    theirs to every gap.
    """
    predictors = terms.take(column.others, axis=2)
    lacking, chosen = (
        predictors.take(column.gaps, axis=1),
        np.full((len(terms), column.gaps.size), -1),
    )
    for place, own in enumerate(column.by_level[:-1]):
        rows = predictors.take(np.concatenate(column.by_level[place:]), axis=1)
        fits[place], drawn = _logistic_draw(rows, own.size, fits.get(place), rng)
        is_own = rng.logistic(size=chosen.shape) < (lacking @ drawn)[:, :, 0]
        chosen[is_own & (chosen < 0)] = own[0]
    return np.where(chosen < 0, column.by_level[-1][0], chosen)


def _logistic_draw(
    rows: Floats, cases: int, start: Floats | None, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The first `cases` rows against the rest: each chain's fit, and a draw from its posterior."""
    count, size, width = rows.shape
    y, prior = (np.arange(size) < cases)[:, None], np.diag(np.r_[_RIDGE, np.ones(width - 1)])
    fit = np.zeros((count, width, 1)) if start is None else start
    # The rows change little from one cycle to the next, so one of Newton's steps keeps up.
    for _ in range(_NEWTON_STEPS if start is None else 1):
        risks = expit(rows @ fit)
        information = rows.swapaxes(1, 2) @ (rows * (risks * (1 - risks))) + prior
        step = np.linalg.solve(information, rows.swapaxes(1, 2) @ (y - risks) - prior @ fit)
        fit = fit + step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
    noise = np.linalg.cholesky(information) @ rng.standard_normal(fit.shape)
    drawn = fit + np.linalg.solve(information, noise)
    # Noisy slopes would make a rare level common. The intercept restores a likely share.
    share, scores = rng.beta(cases, size - cases, count), (rows @ drawn)[:, :, 0]
    for _ in range(_NEWTON_STEPS):
        risks = expit(scores)
        slope = np.mean(risks * (1 - risks), axis=1) + 1e-12
        shift = np.clip((share - risks.mean(axis=1)) / slope, -3, 3)
        scores += shift[:, None]
        drawn[:, 0, 0] += shift
        if np.abs(shift).max() < 0.2:
            break
    return fit, drawn


def _matched(
    terms: Floats,
    products: Floats,
    column: _Incomplete,
    rng: np.random.Generator,
) -> Integers:
    """Known rows are predicted by least squares, and the gaps by a draw from its posterior."""
    others, pool, term, count = column.others, column.known, column.terms[0], len(terms)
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
    order, unsorted = np.argsort(offered, axis=1), offered
    offered = np.take_along_axis(offered, order, axis=1)
    # The quick sort leaves ties in an order that depends on the processor.
    tied = np.any(offered[:, 1:] == offered[:, :-1], axis=1)
    order[tied] = np.argsort(unsorted[tied], axis=1, kind="stable")
    near = min(DONORS, offered.shape[1])
    # The nearest are a run of the sorted values, which moves up by one at each of these points.
    turns = (offered[:, :-near] + offered[:, near:]) / 2
    places = rng.integers(near, size=wanted.shape)
    for chain, own in enumerate(places):
        own += turns[chain].searchsorted(wanted[chain])
    for chain in np.flatnonzero(np.any(offered[:, :-near] == offered[:, near:], axis=1)).tolist():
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
