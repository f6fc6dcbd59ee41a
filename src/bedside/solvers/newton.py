"""Newton's method with step-halving, the one loop behind every likelihood that is fitted here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bedside.arrays import Floats

Details = TypeVar("Details")

_MOST_HALVINGS = 40


class Iterate(NamedTuple, Generic[Details]):
    """`details` is whatever was found along with the loss that the next step needs too."""

    parameters: Floats
    loss: float
    details: Details
    halvings: int = 0
    """Of the step that led here."""


@dataclass(frozen=True)
class Descent(Generic[Details]):
    """`step` is the one proposed from `last` and not taken, and `gain` is what it promised."""

    last: Iterate[Details]
    step: Floats
    gain: float
    steps: int
    converged: bool


def minimise(
    at: Callable[[Floats], tuple[float, Details]],
    propose: Callable[[Iterate[Details], Iterate[Details] | None], tuple[Floats, float]],
    start: Floats,
    *,
    tolerance: float,
    most_steps: int = 200,
    slack: float = 1e-13,
) -> Descent[Details]:
    """Take proposed steps, each halved until the loss falls, until one gains under `tolerance`.

    `at` gives the loss, infinite where the parameters are not allowed, and the details. `propose`
    gives a step and its gain, from this iterate and the one before. A loss that rises by `slack`
    of itself is put down to rounding.

    >>> def at(x):
    ...     return float(np.exp(x[0]) - 2 * x[0]), np.exp(x)
    >>> def propose(here, before):
    ...     return newton_step(here.details - 2, np.diag(here.details))
    >>> np.exp(minimise(at, propose, np.array([-3.0]), tolerance=1e-14).last.parameters).round(6)
    array([2.])
    """
    here, before, steps = Iterate(start, *at(start)), None, 0
    while True:
        step, gain = propose(here, before)
        steps += 1
        if gain < tolerance or steps > most_steps:
            return Descent(here, step, gain, steps, gain < tolerance)
        for halvings in range(_MOST_HALVINGS):
            trial = here.parameters + step
            loss, details = at(trial)
            if loss <= here.loss + slack * abs(here.loss):
                before, here = here, Iterate(trial, loss, details, halvings)
                break
            step = step / 2
        else:
            return Descent(here, step, gain, steps, converged=False)


def newton_step(gradient: Floats, curvature: Floats) -> tuple[Floats, float]:
    """The step to the minimum of the loss's quadratic, and twice the fall that it promises."""
    step = np.asarray(np.linalg.solve(curvature, -gradient), np.float64)
    return step, abs(float(gradient @ step))


def bfgs_update(curvature: Floats, step: Floats, change: Floats) -> Floats | None:
    """The BFGS update, which makes the matrix agree with the gradient's last change."""
    expected = curvature @ step
    if min(change @ step, expected @ step) <= 0:
        return None
    gained, lost = change / np.sqrt(change @ step), expected / np.sqrt(expected @ step)
    return curvature + np.outer(gained, gained) - np.outer(lost, lost)
