"""The steps from which every prediction is built. Each maps one matrix to another.

A model's last step gives one column, the risk of the event, or a column for each of several
classes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from bedside.arrays import Floats, Integers
from bedside.solvers.spline_terms import spline_terms

Matrix = Any
"""Rows by terms: a dense array, or a SciPy sparse one where there is text."""

_SMALLEST_RISK = 1e-12


class Formula:
    """A frozen dataclass of arrays, numbers, words and other formulas, and no code of its own."""

    def __call__(self, X: Matrix) -> Floats:
        raise NotImplementedError

    @property
    def keeps(self) -> str | None:
        """What this holds of individual training rows, as a sentence."""
        return None

    def mixture(self, draws: Floats) -> Floats:
        """One prediction for each row, from those for several draws of its missing values."""
        return draws.mean(axis=0)


def require(condition: object, fault: str) -> None:
    """Refuse a formula that no fit could have made."""
    if not condition:
        raise ValueError(fault)


def dense(X: Matrix) -> Floats:
    return X if isinstance(X, np.ndarray) else X.toarray()


def log_odds(risks: Floats) -> Floats:
    return logit(np.clip(risks, _SMALLEST_RISK, 1 - _SMALLEST_RISK))


def by_class(risks: Floats) -> Floats:
    """A column for every class, the non-event included."""
    return np.hstack([1 - risks, risks]) if risks.shape[1] == 1 else risks


@dataclass(frozen=True, eq=False)
class Linear(Formula):
    weights: Floats
    intercept: Floats

    def __post_init__(self) -> None:
        require(self.weights.shape[1:] == self.intercept.shape, "weights and intercepts differ")

    def __call__(self, X: Matrix) -> Floats:
        return X @ self.weights + self.intercept


def line(intercept: float, slope: float) -> Linear:
    return Linear(np.array([[slope]], dtype=float), np.array([intercept], dtype=float))


@dataclass(frozen=True, eq=False)
class Rescale(Formula):
    centre: Floats
    factor: Floats

    def __call__(self, X: Matrix) -> Floats:
        return (dense(X) - self.centre) * self.factor


_LINKS = {
    "logistic": lambda X: expit(X) if X.shape[1] == 1 else softmax(X, axis=1),
    "logit": log_odds,
    "cloglog": lambda X: np.log(-np.log1p(-np.clip(X, _SMALLEST_RISK, 1 - _SMALLEST_RISK))),
    "gompertz": lambda X: -np.expm1(-np.exp(np.minimum(X, 10))),
    "asinh": lambda X: np.arcsinh(X / 2),
    "relu": lambda X: np.maximum(X, 0),
}


@dataclass(frozen=True)
class Link(Formula):
    name: str

    def __post_init__(self) -> None:
        require(self.name in _LINKS, "unknown link")

    def __call__(self, X: Matrix) -> Floats:
        return _LINKS[self.name](X)


LOGISTIC = Link("logistic")


@dataclass(frozen=True, eq=False)
class Interpolation(Formula):
    """Straight lines or a monotone cubic through rising risks, flat beyond the ends."""

    knots: Floats
    risks: Floats
    cubic: bool

    def __call__(self, X: Matrix) -> Floats:
        if self.knots.size == 1:
            return np.where(np.isnan(X), np.nan, self.risks[0])
        if not self.cubic:
            return np.asarray(np.interp(X, self.knots, self.risks))
        from scipy.interpolate import PchipInterpolator

        # On the unit interval, so that scores in tiny units cannot overflow the cubic's slopes.
        first, span = self.knots[0], self.knots[-1] - self.knots[0]
        places, kept = np.unique(np.round((self.knots - first) / span, 15), return_index=True)
        curve = PchipInterpolator(places, self.risks[kept])
        inside = (np.clip(X, first, self.knots[-1]) - first) / span
        return np.clip(curve(inside), self.risks[0], self.risks[-1])


@dataclass(frozen=True, eq=False)
class SplineBasis(Formula):
    """The columns, followed by the restricted cubic terms of those that have knots."""

    columns: Integers
    knots: tuple[Floats, ...]

    def __call__(self, X: Matrix) -> Floats:
        X = dense(X)
        ends = np.cumsum([X.shape[1], *(knots.size - 2 for knots in self.knots)])
        terms = np.empty((len(X), ends[-1]), order="F")
        terms[:, : ends[0]] = X
        for column, knots, start, stop in zip(
            self.columns, self.knots, ends[:-1], ends[1:], strict=True
        ):
            terms[:, start:stop] = spline_terms(terms[:, column], knots)
        return terms


@dataclass(frozen=True, eq=False)
class Chain(Formula):
    steps: tuple[Formula, ...]

    def __call__(self, X: Matrix) -> Floats:
        for step in self.steps:
            X = step(X)
        return X

    @property
    def keeps(self) -> str | None:
        return next(filter(None, (step.keeps for step in self.steps)), None)


def chain(*formulas: Formula) -> Chain:
    """One formula after another, with a line folded into the linear step before it."""
    steps: list[Formula] = []
    for formula in formulas:
        for step in formula.steps if isinstance(formula, Chain) else [formula]:
            last = steps[-1] if steps else None
            if isinstance(last, Linear) and isinstance(step, Linear) and step.weights.size == 1:
                steps[-1] = Linear(last.weights @ step.weights, step(last.intercept))
            else:
                steps.append(step)
    return Chain(tuple(steps))


def logistic_equation(formula: Formula) -> Linear | None:
    """The log-odds of a formula that is a plain logistic equation of two classes."""
    match chain(formula).steps:
        case (Linear() as linear, Link("logistic")) if linear.intercept.size == 1:
            return linear
    return None


@dataclass(frozen=True, eq=False)
class Mean(Formula):
    members: tuple[Formula, ...]
    shares: Floats

    def __call__(self, X: Matrix) -> Floats:
        parts = [share * member(X) for member, share in zip(self.members, self.shares, strict=True)]
        return np.clip(np.sum(parts, axis=0), 0, 1)

    @property
    def keeps(self) -> str | None:
        return next(filter(None, (member.keeps for member in self.members)), None)


@dataclass(frozen=True, eq=False)
class EachClass(Formula):
    """A calibration curve for each class's score, with the results scaled to sum to 1."""

    curves: tuple[Formula, ...]

    def __call__(self, X: Matrix) -> Floats:
        risks = np.hstack([curve(X[:, [k]]) for k, curve in enumerate(self.curves)])
        risks = np.maximum(risks, _SMALLEST_RISK)
        return risks / risks.sum(axis=1, keepdims=True)
