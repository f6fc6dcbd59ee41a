"""Learners whose score is no probability: tuned, then calibrated, on the same inner folds."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.calibrators.names import calibration
from bedside.errors import InputError
from bedside.fitted.formula import Formula, Linear, Matrix, Rescale, by_class, chain
from bedside.learners.base import Learner, refuse_too_many_cells
from bedside.parallel import generator
from bedside.preparation.tuning import inner_folds
from bedside.solvers.standardised import Standardised
from bedside.solvers.weights import weights_of
from bedside.splits import Split, stratified_holdout

Settings = dict[str, Any]

MOST_DIMENSIONS = 3_000
_MOST_KEPT_CELLS = 20_000_000


class Tuned(Learner):
    """A subclass lists `_candidates` and fits one in `_scorer`.

    The candidate whose held-out scores calibrate to the least log loss is fitted to all rows.
    """

    _calibrator = "smooth"
    _scale_shifts = True
    random_state: int

    def _candidates(self, X: Matrix) -> Sequence[Settings]:
        raise NotImplementedError

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, weights: Floats | None
    ) -> Formula:
        raise NotImplementedError

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        folds = calibration_folds(y, groups, self.random_state)
        tested = np.concatenate([fold.test for fold in folds])
        outcomes, tested_weights = y[tested], weights_of(weights, tested)

        def trials() -> Iterator[tuple[float, Settings, Floats]]:
            for settings in self._candidates(X):
                scores = np.vstack(
                    [
                        self._comparable(X[train], y[train], settings, weights_of(weights, train))(
                            X[test]
                        )
                        for train, test in folds
                    ]
                )
                # Two parameters cannot flatter a candidate, as a flexible curve could.
                risks = calibration("platt", "margin", scores, outcomes, tested_weights)(scores)
                yield log_loss(risks, outcomes, tested_weights), settings, scores

        _, settings, scores = min(trials(), key=lambda trial: trial[0])
        self.tuning_ |= settings
        curve = calibration(self._calibrator, "margin", scores, outcomes, tested_weights)
        return chain(self._comparable(X, y, settings, weights), curve)

    def _comparable(
        self, X: Matrix, y: Integers, settings: Settings, weights: Floats | None
    ) -> Formula:
        scorer = self._scorer(X, y, settings, weights)
        return standardised(scorer, X) if self._scale_shifts else scorer


class OnRescaled(Tuned):
    """For scorers that need standardised terms, and may be too slow for all the rows."""

    _most_rows: int | None = None

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(min(rows, self._most_rows or rows), terms, _MOST_KEPT_CELLS)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        if self._most_rows and len(y) > self._most_rows:
            rng = generator(self.random_state, 1)
            drawn = stratified_holdout(y, self._most_rows / len(y), rng).test
            rows = np.union1d(drawn, np.unique(y, return_index=True)[1])
            X, y, groups = X[rows], y[rows], None if groups is None else groups[rows]
            weights = weights_of(weights, rows)
            self.notes_.append(
                f"This model's time grows with the square of the rows, so it learnt from about "
                f"{self._most_rows:,} of them, drawn at random."
            )
        scaled = Standardised(X)
        rescale = Rescale(scaled.centre, scaled.factor)
        return chain(rescale, super()._learn(scaled.columns(), y, groups, weights))


class OnRotated(Tuned):
    """For linear scorers with a squared penalty, which need no more dimensions than rows."""

    _takes_sparse = True

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_dimensions(rows, terms)

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        scaled = Standardised(X)
        compact, restored = scaled.compact()
        linear, *rest = chain(super()._learn(compact, y, groups, weights)).steps
        assert isinstance(linear, Linear)
        own_units = scaled.in_own_units(restored(linear.weights), linear.intercept)
        return chain(Linear(*own_units), *rest)


def default_costs(X: Matrix) -> list[float]:
    """From a fit that is nearly the difference of the class means to one hardly penalised."""
    # What matters is the cost times the leading eigenvalues of XᵀX, for which their mean weighted
    # by themselves stands.
    products = X.T @ X
    unit = float(np.trace(products) / np.sum(products**2)) if products.any() else 1.0
    return [unit * step for step in (0.3, 3.0, 30.0, 300.0)]


def refuse_too_many_dimensions(rows: int, terms: int) -> None:
    if min(rows, terms) > MOST_DIMENSIONS:
        raise InputError(
            f"This model needs at most {MOST_DIMENSIONS:,} rows or at most as many terms, not "
            f"{rows:,} rows by {terms:,} terms. Choose a logistic model, or fewer columns."
        )


def standardised(scorer: Formula, X: Matrix) -> Formula:
    """Margins with mean 0 and spread 1 on the training rows.

    Their own scale shifts with the number of rows, so a curve from the folds would not suit them.
    """
    margins = scorer(X)
    spread = margins.std(axis=0)
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
    return chain(scorer, Linear(np.diag(factor), -factor * margins.mean(axis=0)))


def calibration_folds(y: Integers, groups: Integers | None, seed: int) -> list[Split]:
    """Inner folds that between them test every class.

    Where a class has a single row or patient there are none, and the training rows must serve.
    """
    folds = inner_folds(y, groups, 5, seed)
    if folds and np.unique(np.concatenate([y[fold.test] for fold in folds])).size > y.max():
        return folds
    return [Split(np.arange(len(y)), np.arange(len(y)))]


def log_loss(risks: Floats, y: Integers, weights: Floats | None = None) -> float:
    losses = -np.log(np.maximum(by_class(risks)[np.arange(len(y)), y], 1e-15))
    return float(np.average(losses, weights=weights))
