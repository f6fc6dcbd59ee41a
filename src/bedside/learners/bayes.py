"""Bayesian network classifiers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, choose
from bedside.fitted.bayes import MOST_TREE_MEGABYTES, BayesRule, Families, Likelihood, States
from bedside.fitted.formula import Formula, Matrix, chain
from bedside.learners.tuned import Settings, Tuned
from bedside.networks import augmenting
from bedside.networks.columns import quantile_cuts
from bedside.networks.graphs import Parents
from bedside.networks.junction import BYTES_PER_CELL
from bedside.networks.observations import Discrete
from bedside.parallel import generator
from bedside.preparation.blanket import categorical_mask

MOST_JOINED_COLUMNS = 300
MOST_STATES = 254
PRIOR_ROWS = 5.0
"""How many rows' worth of the simpler estimate each row of a table starts from."""

_STRUCTURES = {name: name for name in ("naive", "tan", "multinet", "ban")}


class BayesClassifier(Tuned):
    """A calibrated Bayesian network classifier, which sums out the values that are missing.

    Given the class, the columns are independent (`structure="naive"`), form one tree ("tan") or a
    tree for each class ("multinet"; Friedman, Geiger and Goldszmidt 1997), or have up to two
    parents each ("ban"; Cheng and Greiner 1999). Amounts are cut at quantiles, into the best
    number of `bins`. `categorical` is a mask of the columns whose values are codes.
    """

    _takes_missing = True
    _scale_shifts = False

    def __init__(
        self,
        structure: str = "naive",
        bins: Sequence[int] = (3, 5, 8),
        categorical: ArrayLike | None = None,
        random_state: int = 0,
    ) -> None:
        self.structure = structure
        self.bins = bins
        self.categorical = categorical
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        if choose(_STRUCTURES, self.structure, "structure") != "naive" and (
            terms > MOST_JOINED_COLUMNS
        ):
            raise InputError(
                f"This model weighs every pair of columns and takes at most {MOST_JOINED_COLUMNS}, "
                f"not {terms:,}. Pass --select markov-blanket, or choose --model naive-bayes."
            )

    def _candidates(self, X: Matrix) -> list[Settings]:
        if categorical_mask(self.categorical, X).all():
            return [{}]
        return [{"bins": bins} for bins in self.bins]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        cutter = learn_states(X, categorical_mask(self.categorical, X), settings.get("bins", 2))
        states, sizes = cutter(X), cutter.sizes
        if sizes.max() > MOST_STATES:
            raise InputError(f"A column may have {MOST_STATES} states, not {sizes.max():,}.")
        alone = Families(sizes, np.empty((0, sizes.size), np.int64))
        overall = _estimate(alone, states, np.repeat(1 / sizes, sizes))
        likelihoods = []
        for label, graph in enumerate(self._graphs(states, sizes, y)):
            own = states[y == label]
            families, probabilities = alone, _estimate(alone, own, overall)
            if any(graph):
                families = Families(sizes, _padded(graph))
                probabilities = _estimate(families, own, probabilities)
            likelihoods.append(Likelihood(families, probabilities))
        return chain(cutter, BayesRule(np.bincount(y) / len(y), tuple(likelihoods)))

    def _graphs(self, states: Integers, sizes: Integers, y: Integers) -> list[Parents]:
        """One for each class."""
        classes = int(y.max()) + 1
        structure = choose(_STRUCTURES, self.structure, "structure")
        if structure == "naive":
            return [()] * classes
        codes = np.vstack([np.where(states < 0, sizes, states).T, y])
        data = Discrete(np.ascontiguousarray(codes, np.uint8), np.append(sizes, classes))
        if structure == "multinet":
            return [augmenting.best_tree(data.take(np.flatnonzero(y == k))) for k in range(classes)]
        if structure == "tan":
            return [augmenting.best_tree(data)] * classes
        most_cells = MOST_TREE_MEGABYTES * 1e6 / BYTES_PER_CELL
        return [augmenting.best_graph(data, most_cells, generator(self.random_state, 1))] * classes


def learn_states(X: Floats, categorical: Flags, bins: int) -> States:
    cuts = np.full((bins - 1, X.shape[1]), np.nan)
    cuts[:, ~categorical] = quantile_cuts(X[:, ~categorical].T, bins).T
    columns = np.flatnonzero(categorical)
    return States(cuts, columns, tuple(np.unique(own[~np.isnan(own)]) for own in X.T[columns]))


def _padded(graph: Parents) -> Integers:
    most = max(map(len, graph))
    return np.array([[*family, *[-1] * (most - len(family))] for family in graph], np.int64).T


def _estimate(families: Families, states: Integers, simpler: Floats) -> Floats:
    """The tables, each row shrunk towards its column's `simpler` probabilities."""
    cells = np.arange(families.starts[-1])
    counts = np.bincount(families.cells(states).ravel() + 1, minlength=cells.size + 1)[1:]
    column = np.repeat(np.arange(families.sizes.size), np.diff(families.starts))
    state = (cells - families.starts[column]) % families.sizes[column]
    firsts = np.cumsum(families.sizes) - families.sizes
    smoothed = counts + PRIOR_ROWS * simpler[firsts[column] + state]
    row = np.cumsum(state == 0) - 1
    return smoothed / np.bincount(row, smoothed)[row]
