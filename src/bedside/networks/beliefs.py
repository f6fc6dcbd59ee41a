"""Loopy belief propagation, which seeks a stationary point of the Bethe free energy.

It is exact where the network has no loops, and its cost grows only with the size of the tables.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.networks.graphs import with_ancestors
from bedside.networks.model import Findings, Network
from bedside.networks.posterior import Posterior, pairs_by_supposing

# Rounds, and the share of each old message that is kept. Damping is slower, but stops swings.
_SCHEDULE = ((40, 0.0), (160, 0.5), (400, 0.85))
SETTLED = 1e-8


@dataclass(frozen=True)
class _Flat:
    """Each variable's table is a factor, joined by an edge to each variable of its family."""

    cells: Floats
    cell_starts: Integers
    edge_starts: Integers
    edge_variables: Integers
    message_starts: Integers
    state_starts: Integers


class BeliefPropagation:
    def __init__(self, network: Network) -> None:
        self.network = network

    def log_evidence(self, findings: Findings) -> float:
        return self.posterior(findings).log_evidence

    def posterior(self, findings: Findings) -> Posterior:
        from bedside.networks import messages

        plain, flat = self.network.tabulated, self._flat
        # What is neither a finding nor above one sends nothing back, so it needs one pass only.
        above = with_ancestors(plain.parents, findings)
        active = np.array([v for v in plain.order if v in above], np.int64)
        rest = np.array([v for v in plain.order if v not in above], np.int64)
        logs, zeros = np.zeros(flat.state_starts[-1]), np.zeros(flat.state_starts[-1], np.int64)
        for variable, state in findings.items():
            zeros[flat.state_starts[variable] : flat.state_starts[variable + 1]] = 1
            zeros[flat.state_starts[variable] + state] = 0
        arrays = (*vars(flat).values(), np.ones(flat.message_starts[-1]), logs, zeros)
        there_and_back = np.concatenate([active, active[::-1]])
        dampings = [damping for rounds, damping in _SCHEDULE for _ in range(rounds)]
        change = 0.0
        for damping in progress.steps(dampings, "Passing beliefs", len(dampings)):
            change, log_evidence = messages.sweep(there_and_back, damping, *arrays)
            if log_evidence == -math.inf:
                return Posterior(-math.inf, [np.zeros(size) for size in self.network.sizes])
            if change < SETTLED:
                break
        log_evidence = min(0.0, messages.sweep(active, dampings[-1], *arrays)[1])
        messages.sweep(rest, 0.0, *arrays)
        starts = flat.state_starts[: len(self.network) + 1]
        logs = np.where(zeros > 0, -np.inf, logs)[: starts[-1]]
        shares = np.exp(logs - np.maximum.reduceat(logs, starts[:-1]).repeat(self.network.sizes))
        shares /= np.add.reduceat(shares, starts[:-1]).repeat(self.network.sizes)
        return Posterior(log_evidence, [shares[a:b] for a, b in pairwise(starts)], swing=change)

    def joint(self, variables: Sequence[int], findings: Findings) -> Floats:
        """By the chain rule, one variable after another."""
        first, *others = variables
        shares = self.posterior(findings).marginals[first]
        if not others:
            return shares
        table = np.zeros([self.network.sizes[variable] for variable in variables])
        for state in np.flatnonzero(shares).tolist():
            table[state] = shares[state] * self.joint(others, {**findings, first: state})
        return table

    def pairs(self, target: int, findings: Findings) -> list[Floats]:
        return pairs_by_supposing(self, target, findings)

    @cached_property
    def _flat(self) -> _Flat:
        def starts(counts: Sequence[int]) -> Integers:
            return np.array(list(accumulate(counts, initial=0)), np.int64)

        plain = self.network.tabulated
        tables = [plain.table(variable).ravel() for variable in range(len(plain))]
        edges = [v for child, family in enumerate(plain.parents) for v in (*family, child)]
        return _Flat(
            np.concatenate(tables),
            starts([len(table) for table in tables]),
            starts([len(family) + 1 for family in plain.parents]),
            np.array(edges, np.int64),
            starts([plain.sizes[variable] for variable in edges]),
            starts(plain.sizes),
        )
