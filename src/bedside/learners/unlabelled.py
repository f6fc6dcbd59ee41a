"""Learning when only some positives are known: the second class is "confirmed", the first the rest.

The risks are of being truly positive. They assume that the confirmed positives are a random sample
of all positives.
"""

from collections.abc import Callable, Iterator

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError
from bedside.fitted.expansions import MOST_BINARY_TERMS, Disagreements, Squares
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Matrix, chain, dense, line
from bedside.learners.base import Learner, refuse_too_many_cells
from bedside.learners.labelling import fit_labelling
from bedside.learners.svm import balanced_svm
from bedside.learners.tuned import (
    calibration_folds,
    default_costs,
    refuse_too_many_dimensions,
    standardised,
)
from bedside.metrics.discrimination import auc
from bedside.parallel import generator
from bedside.solvers.logistic import LogisticFit, fit_logistic, with_intercept
from bedside.solvers.standardised import Standardised
from bedside.splits import Split

_RESAMPLES = 20


class Unlabelled(Learner):
    """A linear score, with its cost chosen by the inner AUC of confirmed against unlabelled rows.

    `terms` is "linear", "poly2" (with squares) or "xor" (with the XOR of each pair of binary
    terms). `prevalence` is the share of true positives among all rows, if it is known. After
    `fit`, `labelling_` holds the chance of confirmation, the prevalence and a threshold.
    """

    _takes_classes = False
    _takes_sparse = True

    def __init__(
        self, terms: str = "linear", prevalence: float | None = None, random_state: int = 0
    ) -> None:
        self.terms = terms
        self.prevalence = prevalence
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_dimensions(rows, terms)
        if self.terms != "linear":
            refuse_too_many_cells(rows, terms)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        expansion = self._expansion(X)
        folds = calibration_folds(y, groups, self.random_state)
        confirmed = np.concatenate([y[fold.test] for fold in folds]) == 1
        scalings = Standardised(expansion(X)).scalings()
        trials = [(*self._trial(scaled, y, folds, confirmed), name) for name, scaled in scalings]
        _, cost, scores, score, scaling = max(trials, key=lambda trial: trial[0])
        self.tuning_ = {"C": cost, "scaling": scaling} if len(trials) > 1 else {"C": cost}
        intercept, slope, self.labelling_ = fit_labelling(scores, confirmed, self.prevalence)
        return chain(expansion, score, line(intercept, slope), LOGISTIC)

    def _trial(
        self, X: Standardised, y: Integers, folds: list[Split], confirmed: Flags
    ) -> tuple[float, float, Floats, Linear]:
        """The best inner AUC, its cost and held-out scores, and the fit to all rows at it."""
        rows, restored = self._space(X, y)
        costs = default_costs(rows)
        held_out = []
        for train, test in folds:
            own, others = rows[train], rows[test]
            fits = self._path(own, y[train], costs)
            held_out.append(np.hstack([standardised(fit, own)(others) for fit in fits]))
        scores = np.vstack(held_out).T
        areas = [auc(confirmed, column) for column in scores]
        best = int(np.argmax(areas))
        (linear,) = chain(standardised(next(self._path(rows, y, [costs[best]])), rows)).steps
        assert isinstance(linear, Linear)
        own_units = X.in_own_units(restored(linear.weights), linear.intercept)
        return areas[best], costs[best], scores[best], Linear(*own_units)

    def _space(self, X: Standardised, y: Integers) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The centred rows that the score is fitted to, and the way back for its weights."""
        return X.compact()

    def _path(self, X: Floats, y: Integers, costs: list[float]) -> Iterator[Linear]:
        raise NotImplementedError

    def _expansion(self, X: Matrix) -> Formula:
        if self.terms == "linear":
            return chain()
        X = dense(X)
        if self.terms == "poly2":
            return Squares(X.mean(axis=0))
        if self.terms != "xor":
            raise ValueError(f'terms must be "linear", "poly2" or "xor", not {self.terms!r}.')
        low, high = X.min(axis=0), X.max(axis=0)
        # The flag of a category's level has a third value, which fills its gaps.
        allowed = np.where((low == 0) & (high == 1), 3, 2)
        distinct = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
        binary = np.flatnonzero((distinct > 1) & (distinct <= allowed))
        if binary.size > MOST_BINARY_TERMS:
            raise InputError(
                f"XOR features take at most {MOST_BINARY_TERMS} binary terms, not "
                f"{binary.size:,}. Pass --select or --features to keep fewer."
            )
        if binary.size < 2:
            self.notes_.append("XOR features need two binary terms, so the model is linear.")
        self.check_size(len(X), X.shape[1] + binary.size * (binary.size - 1) // 2)
        return Disagreements(binary, (low + high)[binary] / 2)


class BiasedSVM(Unlabelled):
    """The hinge loss, with the confirmed and the unlabelled rows each bearing half the cost."""

    def _path(self, X: Floats, y: Integers, costs: list[float]) -> Iterator[Linear]:
        return (balanced_svm(X, y, cost) for cost in costs)


class StructuredBiasedSVM(BiasedSVM):
    """A biased SVM that prefers weights along the main directions of the unlabelled rows."""

    def check_size(self, rows: int, terms: int) -> None:
        super().check_size(rows, terms)
        refuse_too_many_cells(10 * _RESAMPLES, terms)

    def _space(self, X: Standardised, y: Integers) -> tuple[Floats, Callable[[Floats], Floats]]:
        factor = structure(X, np.flatnonzero(y == 0), generator(self.random_state, 1))
        if factor.shape[1] > factor.shape[0]:
            # Only the product of the factor with itself matters, and a square one has the same.
            factor = np.linalg.qr(factor.T).R.T
        return X.times(factor), lambda weights: factor @ weights


def structure(X: Standardised, unlabelled: Integers, rng: np.random.Generator) -> Floats:
    """F, such that FFᵀ says how alike terms load on the principal components of resamples."""
    compact, restored = X.compact()
    count = min(X.shape[1], 10, max(2, X.shape[1] // 3))
    directions = []
    for _ in range(_RESAMPLES):
        half = compact[rng.choice(unlabelled, (unlabelled.size + 1) // 2, replace=False)]
        half -= half.mean(axis=0)
        variances, vectors = np.linalg.eigh(half.T @ half)
        directions.append(vectors[:, variances > 1e-10 * variances.max(initial=0)][:, -count:])
    factor = restored(np.hstack(directions))
    lengths = np.sqrt(np.einsum("ij,ij->i", factor, factor))[:, None]
    factor *= np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-10)
    return factor


class BaggedSVM(Unlabelled):
    """The mean of 25 linear SVMs, each of the confirmed rows against as many drawn from the rest
    (Mordelet and Vert 2014).
    """

    def _path(self, X: Floats, y: Integers, costs: list[float]) -> Iterator[Linear]:
        rng, unlabelled = generator(self.random_state, 1), np.flatnonzero(y == 0)
        bags = [np.r_[np.flatnonzero(y), rng.choice(unlabelled, y.sum())] for _ in range(25)]
        for cost in costs:
            fits = [balanced_svm(X[bag], y[bag], cost * len(y) / len(bag)) for bag in bags]
            yield Linear(
                np.mean([fit.weights for fit in fits], axis=0),
                np.mean([fit.intercept for fit in fits], axis=0),
            )


class UnlabelledLogistic(Unlabelled):
    """Ridge logistic regression of confirmed against unlabelled rows, the classes balanced."""

    def _path(self, X: Floats, y: Integers, costs: list[float]) -> Iterator[Linear]:
        design, target = with_intercept(X), y.astype(float)
        weights = 1 / np.where(y == 1, 2 * target.mean(), 2 * (1 - target.mean()))
        fit: LogisticFit | None = None
        for cost in costs:
            penalty = np.r_[0, np.full(X.shape[1], 1 / (4 * cost))]
            fit = fit_logistic(
                design, target, weights=weights, penalty=penalty, start=fit, tolerance=1e-2
            )
            yield Linear(fit.coefficients[1:, None], fit.coefficients[:1])
