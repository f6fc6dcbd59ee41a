"""What every way of inference answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bedside import progress
from bedside.arrays import Floats
from bedside.networks.model import Findings, Network


@dataclass(frozen=True)
class Posterior:
    """If the findings are impossible, `log_evidence` is -inf and the marginals mean nothing."""

    log_evidence: float
    marginals: list[Floats]
    standard_errors: list[Floats] | None = None
    effective_samples: float | None = None
    evidence_relative_error: float | None = None
    swing: float | None = None
    """In belief propagation, the largest relative change of a message in the last round."""

    @property
    def possible(self) -> bool:
        return self.log_evidence > -math.inf


class Inference(Protocol):
    @property
    def network(self) -> Network: ...

    def log_evidence(self, findings: Findings) -> float: ...

    def posterior(self, findings: Findings) -> Posterior: ...

    def joint(self, variables: Sequence[int], findings: Findings) -> Floats:
        """The posterior of several variables together, with an axis for each."""

    def pairs(self, target: int, findings: Findings) -> list[Floats]:
        """For each variable, its posterior together with the target, whose states are the rows."""


def pairs_by_supposing(inference: Inference, target: int, findings: Findings) -> list[Floats]:
    shares = inference.posterior(findings).marginals[target]
    tables = [np.zeros((len(shares), size)) for size in inference.network.sizes]
    possible = np.flatnonzero(shares).tolist()
    for state in progress.steps(possible, "Valuing tests", len(possible)):
        answer = inference.posterior({**findings, target: state})
        for table, marginal in zip(tables, answer.marginals, strict=True):
            table[state] = shares[state] * marginal
    return tables
