"""Simulated follow-up whose outcomes are all known, so that each measure's truth is too."""

from dataclasses import dataclass

import numpy as np

HORIZON = 5.0


@dataclass(frozen=True)
class Patients:
    time: np.ndarray
    status: np.ndarray
    risk: np.ndarray
    """The model's, which is a little too high and too extreme."""
    case: np.ndarray
    """Whether the event came by the horizon, seen or not."""


def patients(rows, rng, competing=0.0, censoring=0.1):
    score = 0.7 * rng.standard_normal(rows)
    rates = [np.full(rows, censoring), 0.08 * np.exp(score), np.full(rows, competing + 1e-12)]
    ends = rng.exponential(1 / np.array(rates))
    predicted = 0.09 * np.exp(1.2 * score + 0.2 * rng.standard_normal(rows))
    risk = predicted / (predicted + competing) * -np.expm1(-(predicted + competing) * HORIZON)
    case = ends[1] <= np.minimum(ends[2], HORIZON)
    return Patients(ends.min(axis=0), ends.argmin(axis=0), risk, case)
