"""Support vector machines. With several classes there is one for each against the rest."""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import SVC

from bedside.arrays import Floats, Integers
from bedside.fitted.distances import Kernel, kernel
from bedside.fitted.formula import Formula, Linear, Matrix
from bedside.learners.tuned import OnRescaled, OnRotated, Settings, default_costs
from bedside.preparation.tuning import indicators

_SHAPES: dict[str, list[Settings]] = {
    "linear": [{"degree": 1, "gamma": 1.0}],
    "poly": [{"degree": degree, "gamma": 0.5} for degree in (2, 3)],
    "rbf": [{"gamma": gamma} for gamma in (0.25, 1.0)],
}


class LinearSVM(OnRotated):
    """A linear SVM on standardised terms, with its cost tuned and calibrated risks."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _candidates(self, X: Matrix) -> list[Settings]:
        return [{"C": cost} for cost in default_costs(X)]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        fits = [balanced_svm(X, flags, settings["C"]) for flags in indicators(y).T]
        return Linear(np.hstack([f.weights for f in fits]), np.hstack([f.intercept for f in fits]))


def balanced_svm(X: Floats, y: Floats | Integers, cost: float) -> Linear:
    from bedside.solvers.hinge import fit_balanced

    return Linear(*fit_balanced(X, y, cost))


class KernelSVM(OnRescaled):
    """The best of `kernels` ("linear", "poly", "rbf") and of their settings, calibrated.

    It learns from at most 4,000 rows, drawn at random. Gamma is given per term.
    """

    _most_rows = 4_000

    def __init__(
        self, kernels: Sequence[str] = ("linear", "poly", "rbf"), random_state: int = 0
    ) -> None:
        self.kernels = kernels
        self.random_state = random_state

    def _candidates(self, X: Matrix) -> list[Settings]:
        if not self.kernels or not set(self.kernels) <= _SHAPES.keys():
            raise ValueError(f"kernels must be a list from {list(_SHAPES)}, not {self.kernels!r}.")
        return [
            {"kernel": name, **shape, "C": cost}
            for name in self.kernels
            for shape in _SHAPES[name]
            for cost in (0.1, 1.0, 10.0)
        ]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        gamma, degree = settings["gamma"] / X.shape[1], settings.get("degree")
        products = kernel(X, X, gamma, degree)
        targets = indicators(y)
        weights, intercept = np.zeros(targets.shape), np.zeros(targets.shape[1])
        for k, target in enumerate(targets.T):
            model = SVC(kernel="precomputed", C=settings["C"], class_weight="balanced")
            model.fit(products, target)
            weights[model.support_, k], intercept[k] = model.dual_coef_[0], model.intercept_[0]
        if degree == 1:
            return Linear(gamma * X.T @ weights, intercept + weights.sum(axis=0))
        support = weights.any(axis=1)
        return Kernel(X[support], weights[support], intercept, gamma, degree)
