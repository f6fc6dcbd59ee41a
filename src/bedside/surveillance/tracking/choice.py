"""Choosing the model by forward validation: each stretch is estimated from the earlier ones."""

from dataclasses import dataclass

import numpy as np

from bedside.metrics.estimate import Estimate
from bedside.surveillance.tracking.held_out import (
    Agreement,
    agreement,
    balanced_gain,
    estimate_forward,
)
from bedside.surveillance.tracking.recording import Recording

CANDIDATES = ("logistic", "hmm", "tm3n")
"""The simplest first, since a tie goes to it."""


@dataclass(frozen=True)
class TrackerChoice:
    forward: dict[str, Agreement]
    """The best first."""
    runner_up: str
    lead: Estimate
    """In balanced accuracy."""

    @property
    def model(self) -> str:
        return next(iter(self.forward))


def choose_model(recording: Recording, smooth: bool, seed: int, jobs: int) -> TrackerChoice:
    labels, estimates = estimate_forward(recording, CANDIDATES, smooth, seed, jobs)
    scores = {name: agreement(labels, found, seed) for name, found in estimates.items()}
    ranked = sorted(scores, key=lambda name: -np.round(scores[name].balanced_accuracy.value, 12))
    lead = balanced_gain(labels, estimates[ranked[0]], estimates[ranked[1]], seed)
    return TrackerChoice({name: scores[name] for name in ranked}, ranked[1], lead)
