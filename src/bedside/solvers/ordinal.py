"""Ordinal logistic regression (proportional odds) with a ridge penalty, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit

from bedside.arrays import Floats, Integers
from bedside.solvers.newton import Descent, Iterate, minimise, newton_step

_MOST_STEPS = 100
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class OrdinalFit:
    """Pr(level <= k) = expit(cuts[k] - features @ slopes)."""

    slopes: Floats
    cuts: Floats

    def probabilities(self, features: Floats) -> Floats:
        """The last axis, of features, becomes one of levels."""
        at_most = expit(self.cuts - (features @ self.slopes)[..., None])
        return np.diff(at_most, axis=-1, prepend=0.0, append=1.0)


def fit_ordinal(
    features: Floats,
    levels: Integers,
    n_levels: int,
    penalty: float = 1.0,
    weights: Floats | None = None,
    prior: float = 0.1,
) -> OrdinalFit:
    """Maximise the log likelihood less `penalty` / 2 times the standardised slopes squared.

    Each level also gets one made-up row of weight `prior` at the features' means, so that a level
    which never occurred keeps a small probability and finite cuts.
    """
    weights = np.ones(len(levels)) if weights is None else weights
    centre = np.average(features, axis=0, weights=weights)
    design = np.vstack([features - centre, np.zeros((n_levels, features.shape[1]))])
    scale = np.sqrt(np.einsum("i,ij,ij->j", weights, design[:-n_levels], design[:-n_levels]))
    scale /= np.sqrt(weights.sum())
    # What is left of a constant column is rounding error, which must not be scaled up.
    scale[scale <= 1e-12 * np.abs(centre)] = np.inf
    design /= scale
    problem = OrdinalProblem(
        design,
        np.append(levels, np.arange(n_levels)),
        np.append(weights, np.full(n_levels, prior)),
        penalty,
    )
    slopes, cuts = problem.split(best_ordinal(problem).last.parameters)
    return OrdinalFit(slopes / scale, cuts + (slopes / scale) @ centre)


@dataclass(frozen=True)
class OrdinalProblem:
    """Its parameters are the slopes, then the cuts. Every level must occur."""

    design: Floats
    levels: Integers
    weights: Floats
    penalty: float

    def split(self, parameters: Floats) -> tuple[Floats, Floats]:
        return parameters[: self.design.shape[1]], parameters[self.design.shape[1] :]

    def by_level(self, terms: Floats | float) -> Floats:
        return np.bincount(self.levels, self.weights * terms).astype(float)

    def _margins(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's lower and upper cut less its score, and each level's width."""
        slopes, cuts = self.split(parameters)
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        score = self.design @ slopes
        return edges[self.levels] - score, edges[self.levels + 1] - score, np.diff(edges)

    def loss(self, parameters: Floats) -> float:
        lower, upper, widths = self._margins(parameters)
        if not (widths > 0).all():
            return np.inf
        slopes, _ = self.split(parameters)
        # expit(u) - expit(l) = expit(u) expit(-l) (1 - exp(l - u)), which never cancels.
        likelihood = self.weights @ (log_expit(upper) + log_expit(-lower))
        likelihood += self.by_level(1.0) @ np.log(-np.expm1(-widths))
        return float(self.penalty / 2 * slopes @ slopes - likelihood)

    def row_gradients(self, parameters: Floats) -> Floats:
        """What each row adds to the gradient of the loss, the penalty apart."""
        lower, upper, widths = self._margins(parameters)
        below, above = expit(lower), expit(-upper)
        squeeze = (np.exp(-widths) / -np.expm1(-widths))[self.levels]
        of_cuts = np.zeros((len(self.levels), len(widths) + 1))
        rows = np.arange(len(self.levels))
        of_cuts[rows, self.levels] = below + squeeze
        of_cuts[rows, self.levels + 1] = -above - squeeze
        of_slopes = self.design * (above - below)[:, None]
        return np.hstack([of_slopes, of_cuts[:, 1:-1]]) * self.weights[:, None]

    def derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        lower, upper, widths = self._margins(parameters)
        slopes, cuts = self.split(parameters)
        below, above = expit(lower), expit(-upper)
        bend_below, bend_above = below * (1 - below), above * (1 - above)
        squeeze = np.exp(-widths) / -np.expm1(-widths)
        push = self.by_level(1.0) * squeeze
        stiffness = push * (1 + squeeze)
        gradient = np.concatenate(
            [
                (self.weights * (above - below)) @ self.design + self.penalty * slopes,
                (self.by_level(below) + push)[1:] - (self.by_level(above) + push)[:-1],
            ]
        )
        rooted = self.design * np.sqrt(self.weights * (bend_below + bend_above))[:, None]
        touching = np.zeros((len(self.levels), len(cuts) + 2))
        rows = np.arange(len(self.levels))
        touching[rows, self.levels] = self.weights * bend_below
        touching[rows, self.levels + 1] = self.weights * bend_above
        mixed = -touching[:, 1:-1].T @ self.design
        among_cuts = np.diag(touching[:, 1:-1].sum(axis=0) + stiffness[1:] + stiffness[:-1])
        among_cuts -= np.diag(stiffness[1:-1], 1) + np.diag(stiffness[1:-1], -1)
        among_slopes = rooted.T @ rooted + self.penalty * np.eye(len(slopes))
        return gradient, np.block([[among_slopes, mixed.T], [mixed, among_cuts]])


def best_ordinal(
    problem: OrdinalProblem, start: Floats | None = None, tolerance: float = _TOLERANCE
) -> Descent[None]:
    if start is None:
        counts = problem.by_level(1.0)
        cuts = logit(np.cumsum(counts)[:-1] / counts.sum())
        start = np.append(np.zeros(problem.design.shape[1]), cuts)

    def at(parameters: Floats) -> tuple[float, None]:
        return problem.loss(parameters), None

    def propose(here: Iterate[None], _: Iterate[None] | None) -> tuple[Floats, float]:
        gradient, hessian = problem.derivatives(here.parameters)
        step, gain = newton_step(gradient, hessian + 1e-10 * np.eye(len(gradient)))
        return step, gain / (1 + here.loss)

    return minimise(at, propose, start, tolerance=tolerance, most_steps=_MOST_STEPS)
