"""Rows of data, in the two forms that tests of independence and scores can use."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.networks import counting, covariance
from bedside.networks.graphs import Parents, children_of
from bedside.networks.sampling import choose_states
from bedside.networks.tails import log_chi_squared_tails

ROWS_PER_CELL = 5.0
MOST_FAMILY_CELLS = 100_000
_SCREENED_TOGETHER = 16
_MOST_TERMS_FOR_GRAM = 2000
# A variable of which its parents leave less than this share unexplained follows from them.
_UNEXPLAINED = 1e-6
_DIRICHLET = {"bdeu": counting.BDEU, "k2": counting.K2}


@dataclass(frozen=True)
class Score:
    name: str = "sparse-aic"
    prior_size: float = 1.0
    """BDeu's equivalent sample size."""

    def penalties(self, rows: int, variables: int) -> tuple[float, float]:
        """What each parameter costs, and each arc.

        BIC asks far more of an arc into a large table than of one into a small table. Sparse AIC
        puts the price of searching on the arc itself.
        """
        if self.name == "sparse-aic":
            return 1.0, max(1 + math.log(variables), math.log(rows) / 2)
        return (math.log(rows) / 2 if self.name == "bic" else 0.0), 0.0


@dataclass(frozen=True, eq=False)
class Discrete:
    codes: counting.Codes
    """Variables by rows. A missing value has the code `sizes[variable]`."""
    sizes: Integers

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def rows(self) -> int:
        return self.codes.shape[1]

    def take(self, rows: Integers) -> "Discrete":
        return replace(self, codes=self.codes.take(rows, axis=1))

    def gaps(self) -> Flags:
        return self.codes == self.sizes[:, None]

    def reported(self) -> Flags:
        """Variables by rows."""
        return ~self.gaps()

    def filled(self, rng: np.random.Generator) -> "Discrete":
        return replace(self, codes=_filled(self.codes, self.gaps(), rng))

    def log_p(self, x: int, others: Integers, given: Sequence[int] = ()) -> Floats:
        """G² of x against each of the others; NaN where the rows are too few to tell."""
        family = np.array([*given, x])
        return log_chi_squared_tails(
            counting.g_squared(self.codes, self.sizes, family, others, ROWS_PER_CELL)
        )

    def associations(self, xs: Sequence[int], ceiling: float) -> Iterator[Floats]:
        """As `Gaussian.associations`."""
        for x in xs:
            yield np.insert(self.log_p(x, np.delete(np.arange(len(self)), x)), x, 0)

    def family_score(self, score: Score, child: int, parents: Sequence[int]) -> float:
        return float(self._scores(score, child, parents, np.array([-1]))[0])

    def gains(self, score: Score, child: int, parents: Sequence[int], extras: Integers) -> Floats:
        """What each extra parent would add to the child's score."""
        scores = self._scores(score, child, parents, np.append(extras, -1))
        return scores[:-1] - scores[-1]

    def _scores(self, score: Score, child: int, parents: Sequence[int], extras: Integers) -> Floats:
        family, kind = np.array([*parents, child]), _DIRICHLET.get(score.name, counting.LIKELIHOOD)
        fits = counting.family_scores(
            self.codes, self.sizes, family, extras, kind, float(score.prior_size), MOST_FAMILY_CELLS
        )
        per_parameter, per_arc = score.penalties(self.rows, len(self))
        free = math.prod(float(self.sizes[parent]) for parent in parents) * (self.sizes[child] - 1)
        added = extras >= 0
        costs = per_parameter * free * np.where(added, self.sizes[extras], 1)
        return fits - costs - per_arc * (len(parents) + added)

    def counts(self, family: Sequence[int]) -> Integers:
        """The table of these variables, from the rows that hold them all."""
        shape, codes = self.sizes[list(family)], self.codes[list(family)]
        cells = np.ravel_multi_index(tuple(codes[:, (codes < shape[:, None]).all(axis=0)]), shape)
        return np.bincount(cells, minlength=shape.prod()).reshape(shape)

    def determines(self, parents: Sequence[int], child: int) -> bool:
        cells = self.sizes[[*parents, child]].prod(dtype=float)
        if cells * ROWS_PER_CELL > self.rows:
            return False
        return bool(np.count_nonzero(self.counts([*parents, child]), axis=-1).max() == 1)

    def table(self, child: int, parents: Sequence[int], prior_size: float) -> Floats:
        """The child's probabilities: their posterior mean under the BDeu prior."""
        counts = self.counts([*parents, child])
        smoothed = counts + prior_size / counts.size
        return smoothed / smoothed.sum(axis=-1, keepdims=True)

    def redrawn(self, gaps: Flags, parents: Parents, rng: np.random.Generator) -> "Discrete":
        """One Gibbs sweep over the gaps, in the network that these parents and rows give."""
        codes = self.codes.copy()
        tables = [self.table(child, family, 1.0) for child, family in enumerate(parents)]
        children = children_of(parents)
        for variable in map(int, np.flatnonzero(gaps.any(axis=1))):
            rows, states = np.flatnonzero(gaps[variable]), np.arange(self.sizes[variable])
            logs = np.zeros((rows.size, states.size))
            for child in (variable, *children[variable]):
                family = (*parents[child], child)
                at = tuple(states if v == variable else codes[v, rows, None] for v in family)
                logs += np.log(tables[child][at])
            codes[variable, rows] = choose_states(np.exp(logs - logs.max(axis=1)[:, None]), rng)
        return replace(self, codes=codes)


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A number is one standardised term; a category has one for each level but the first."""

    values: Floats
    starts: Integers

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    def take(self, rows: Integers) -> "Gaussian":
        return replace(self, values=self.values.take(rows, axis=1))

    def gaps(self) -> Flags:
        return np.isnan(self.values)

    def reported(self) -> Flags:
        """Variables by rows, where `gaps` is terms by rows."""
        return ~np.isnan(self.values[self.starts[:-1]])

    def filled(self, rng: np.random.Generator) -> "Gaussian":
        return replace(self, values=_filled(self.values, self.gaps(), rng))

    @cached_property
    def _widths(self) -> Integers:
        return np.diff(self.starts)

    @cached_property
    def _gram(self) -> Floats:
        if len(self.values) > _MOST_TERMS_FOR_GRAM or self.gaps().any():
            return np.empty((0, 0))
        return np.atleast_2d(np.cov(self.values, bias=True)) * self.rows

    @cached_property
    def _moments(self) -> Floats:
        return covariance.moments(self.values)

    def _shared(self, x: int, others: Integers, given: Sequence[int]) -> Floats:
        if len(given) or self._gram.size or 2 * others.size < len(self):
            family = np.array([*given, x])
            return covariance.shared_variation(self.values, self._gram, self.starts, family, others)
        products = self.values @ self.values[self.starts[x]]
        return covariance.screened(self.values, self._moments, products, self.starts, x, others)

    def log_p(self, x: int, others: Integers, given: Sequence[int] = ()) -> Floats:
        return log_chi_squared_tails(covariance.independence_tests(self._shared(x, others, given)))

    def associations(self, xs: Sequence[int], ceiling: float) -> Iterator[Floats]:
        """Each x's log p with every variable, itself aside. A p above `ceiling` may be 1."""
        everything = np.arange(len(self))
        if self._gram.size:
            yield from (self.log_p(x, everything) for x in xs)
            return
        # Below this, Fisher's z cannot reach the ceiling. The margin allows for rounding.
        z = NormalDist().inv_cdf(ceiling / 2)
        least = 0.99 * math.tanh(z / max(self.rows - 3, 1) ** 0.5) ** 2
        # A pass over the values costs little more for several variables than for one.
        for start in range(0, len(xs), _SCREENED_TOGETHER):
            some = list(xs[start : start + _SCREENED_TOGETHER])
            together = self.values @ self.values[self.starts[some]].T
            for x, products in zip(some, np.ascontiguousarray(together.T), strict=True):
                known, log_p = (self._moments, products, self.starts, x), np.zeros(len(self))
                others = np.flatnonzero(covariance.beyond(least, self.rows, *known))
                shared = covariance.screened(self.values, *known, others)
                log_p[others] = log_chi_squared_tails(covariance.independence_tests(shared))
                yield log_p

    def family_score(self, score: Score, child: int, parents: Sequence[int]) -> float:
        """Counted from the score of the child alone."""
        if not len(parents):
            return 0.0
        family = np.array([*parents, child])
        terms = int(self._widths[family].sum())
        if terms * ROWS_PER_CELL > self.rows:
            return -np.inf
        shared = covariance.explained_variation(self.values, self._gram, self.starts, family)
        per_parameter, per_arc = score.penalties(self.rows, len(self))
        own = int(self._widths[child])
        return self.rows * shared / 2 - per_parameter * own * (terms - own) - per_arc * len(parents)

    def gains(self, score: Score, child: int, parents: Sequence[int], extras: Integers) -> Floats:
        widths = self._widths
        shared = self._shared(child, extras, parents)[:, 0]
        per_parameter, per_arc = score.penalties(self.rows, len(self))
        gains = self.rows * shared / 2 - per_parameter * widths[child] * widths[extras] - per_arc
        # With nearly as many terms as rows, anything fits.
        terms = widths[[*parents, child]].sum() + widths[extras]
        return np.where(terms * ROWS_PER_CELL <= self.rows, gains, -np.inf)

    def determines(self, parents: Sequence[int], child: int) -> bool:
        fit = self.family_score(Score("likelihood"), child, parents)
        return 2 * fit / self.rows > -math.log(_UNEXPLAINED)

    def redrawn(self, gaps: Flags, parents: Parents, rng: np.random.Generator) -> "Gaussian":
        means = np.nanmean(np.where(np.all(gaps, axis=1, keepdims=True), 0, self.values), axis=1)[
            :, None
        ]
        values = np.nan_to_num(self.values - means)
        terms = [range(*self.starts[variable : variable + 2]) for variable in range(len(self))]
        gram = values @ values.T + 1e-6 * self.rows * np.eye(len(values))
        # Row t turns the terms into term t's standardised residual.
        whitening = np.eye(len(values))
        for child, family in enumerate(parents):
            for term in terms[child]:
                before = [*(t for p in family for t in terms[p]), *range(terms[child][0], term)]
                slopes = np.linalg.solve(gram[np.ix_(before, before)], gram[before, term])
                whitening[term, before] = -slopes
                left = gram[term, term] - gram[term, before] @ slopes
                whitening[term] /= math.sqrt(left / self.rows)
        precision = whitening.T @ whitening
        for term in np.flatnonzero(gaps.any(axis=1)).tolist():
            rows, own = np.flatnonzero(gaps[term]), precision[term, term]
            linked = np.flatnonzero(precision[term])
            values[term, rows] -= precision[term, linked] @ values[np.ix_(linked, rows)] / own
            values[term, rows] += rng.standard_normal(rows.size) / math.sqrt(own)
        return replace(self, values=(values + means).astype(self.values.dtype))


Observations = Discrete | Gaussian


def _filled(cells: np.ndarray, gaps: Flags, rng: np.random.Generator) -> np.ndarray:
    """Each gap takes one of its variable's own values."""
    cells = cells.copy()
    for variable in np.flatnonzero(gaps.any(axis=1)):
        own, lacking = cells[variable], gaps[variable]
        own[lacking] = 0 if lacking.all() else rng.choice(own[~lacking], lacking.sum())
    return cells
