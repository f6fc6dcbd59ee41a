"""Drawing patients from a network, and inference by likelihood weighting."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.networks.model import Findings, Network
from bedside.networks.noisy import NoisyMax
from bedside.networks.posterior import Posterior
from bedside.parallel import generator

_CELLS_AT_ONCE = 4_000_000


def draw(network: Network, rows: int, rng: np.random.Generator) -> Integers:
    """States, as variables by rows."""
    return _weighted_draws(network, {}, rows, rng)[0]


def choose_states(shares: Floats, rng: np.random.Generator) -> Integers:
    """One state for each row of probabilities, which need not add up to 1."""
    bounds = shares.cumsum(axis=1)
    return (bounds <= rng.random((len(bounds), 1)) * bounds[:, -1:]).sum(axis=1)


def _weighted_draws(
    network: Network, findings: Findings, rows: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    states = np.empty((len(network), rows), np.int64)
    log_weights = np.zeros(rows)
    for variable in network.order:
        given = tuple(states[parent] for parent in network.parents[variable])
        table = network.tables[variable]
        shares = table.rows(given) if isinstance(table, NoisyMax) else table[given]
        shares = np.broadcast_to(shares, (rows, network.sizes[variable]))
        if variable in findings:
            states[variable] = findings[variable]
            with np.errstate(divide="ignore"):
                log_weights += np.log(shares[:, findings[variable]])
        else:
            states[variable] = choose_states(shares, rng)
    return states, log_weights


@dataclass(frozen=True)
class LikelihoodWeighting:
    """Every question is answered from the same random stream."""

    network: Network
    samples: int
    seed: int

    def log_evidence(self, findings: Findings) -> float:
        return self.posterior(findings).log_evidence

    def posterior(self, findings: Findings) -> Posterior:
        log_scale, sums, squares = self._tally(findings, list, self.network.sizes)
        total, total_of_squares = sums[0].sum(), squares[0].sum()
        if total == 0:
            return Posterior(-math.inf, sums)
        marginals = [its / total for its in sums]
        # The delta method for a ratio: the sum of w² (indicator - p)², over (the sum of w)².
        errors = [
            np.sqrt(np.maximum(0, square * (1 - 2 * p) + total_of_squares * p**2)) / total
            for p, square in zip(marginals, squares, strict=True)
        ]
        effective = float(total**2 / total_of_squares)
        return Posterior(
            log_scale + math.log(total / self.samples),
            marginals,
            errors,
            effective,
            math.sqrt(max(0, 1 / effective - 1 / self.samples)),
        )

    def joint(self, variables: Sequence[int], findings: Findings) -> Floats:
        shape = [self.network.sizes[variable] for variable in variables]
        _, (sums,), _ = self._tally(
            findings,
            lambda states: [np.ravel_multi_index(tuple(states[list(variables)]), shape)],
            [math.prod(shape)],
        )
        return (sums / sums.sum()).reshape(shape)

    def pairs(self, target: int, findings: Findings) -> list[Floats]:
        size = self.network.sizes[target]
        _, sums, _ = self._tally(
            findings,
            lambda states: list(states * size + states[target]),
            [size * other for other in self.network.sizes],
        )
        return [(its / its.sum()).reshape(-1, size).T for its in sums]

    def _tally(
        self,
        findings: Findings,
        cells_of: Callable[[Integers], list[Integers]],
        sizes: Sequence[int],
    ) -> tuple[float, list[Floats], list[Floats]]:
        """The sums of weights and of their squares in the cells of several tables, and the log of
        the unit in which the weights are counted."""
        sums, squares = ([np.zeros(size) for size in sizes] for _ in range(2))
        log_scale = -math.inf
        for states, log_weights in self._batches(findings):
            top = max(log_scale, float(log_weights.max()))
            if top == -math.inf:
                continue
            shrink, log_scale = math.exp(log_scale - top), top
            weights = np.exp(log_weights - top)
            for index, cells in enumerate(cells_of(states)):
                sums[index] = shrink * sums[index] + np.bincount(cells, weights, sizes[index])
                squares[index] *= shrink**2
                squares[index] += np.bincount(cells, weights**2, sizes[index])
        return log_scale, sums, squares

    def _batches(self, findings: Findings) -> Iterator[tuple[Integers, Floats]]:
        rng = generator(self.seed)
        size = max(1, _CELLS_AT_ONCE // max(len(self.network), *self.network.sizes))
        starts = range(0, self.samples, size)
        for start in progress.steps(starts, "Sampling", len(starts)):
            yield _weighted_draws(self.network, findings, min(size, self.samples - start), rng)
