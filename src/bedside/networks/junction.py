"""Exact inference in a junction tree that has one clique for each eliminated variable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.networks import elimination
from bedside.networks.model import Findings, Network
from bedside.networks.posterior import Posterior, pairs_by_supposing

# The tables, a working copy, and at most as much again for a message and its index.
BYTES_PER_CELL = 24


@dataclass(frozen=True)
class _Compiled:
    log_cells: Floats
    plan: Integers
    axes: Integers
    room: int
    spans: list[slice]


class JunctionTree:
    """Making one is cheap: no table exists before the first question. Threads may share it."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._cliques: list[list[int]] = []
        self.megabytes = math.inf
        if elimination.plainly_too_wide(network.parents):
            return
        plain = network.tabulated
        if found := elimination.cliques(plain.parents, plain.sizes):
            self._cliques = found
            self.megabytes = BYTES_PER_CELL * elimination.cells(found, plain.sizes) / 1e6

    @property
    def can_maximise(self) -> bool:
        """The links of a noisy-MAX's chain would have to be summed out first."""
        return len(self.network.tabulated) == len(self.network)

    def log_evidence(self, findings: Findings) -> float:
        return self._collect(findings)[0]

    def log_evidences(self, cases: Integers) -> Floats:
        """For many rows of states, with -1 for what was not observed."""
        from bedside.networks.propagation import collect_each

        tree = self._compiled
        if links := len(self.network.tabulated) - len(self.network):
            cases = np.pad(cases, ((0, 0), (0, links)), constant_values=-1)
        return collect_each(tree.log_cells, tree.plan, tree.axes, cases, tree.room)

    def posterior(self, findings: Findings) -> Posterior:
        from bedside.networks.propagation import distribute

        tree = self._compiled
        log_evidence, cells, seen = self._collect(findings)
        flat = np.zeros(tree.spans[-1].stop)
        if log_evidence > -math.inf:
            distribute(cells, tree.plan, tree.axes, seen, tree.room, flat)
        return Posterior(log_evidence, [flat[span] for span in tree.spans[: len(self.network)]])

    def joint(self, variables: Sequence[int], findings: Findings) -> Floats:
        sizes = self.network.sizes
        # The variable with most states is read off a marginal; the others are tried in turn.
        *tried, read = sorted(variables, key=sizes.__getitem__)
        table = np.zeros([sizes[variable] for variable in (*tried, read)])
        log_evidence = self.log_evidence(findings)
        shape = table.shape[:-1]
        for states in progress.steps(np.ndindex(shape), "Joint posterior", math.prod(shape)):
            supposed = dict(zip(tried, states, strict=True))
            if all(findings.get(variable, state) == state for variable, state in supposed.items()):
                answer = self.posterior({**findings, **supposed})
                table[states] = (
                    math.exp(answer.log_evidence - log_evidence) * answer.marginals[read]
                )
        return table.transpose([[*tried, read].index(variable) for variable in variables])

    def pairs(self, target: int, findings: Findings) -> list[Floats]:
        return pairs_by_supposing(self, target, findings)

    def most_probable(self, findings: Findings) -> tuple[dict[int, int], float]:
        """The likeliest states of all the variables together, and their log probability."""
        log_probability, cells, _ = self._collect(findings, maximise=True)
        tables = self._tables(cells)
        states = dict(findings)
        for (own, *separator), table in zip(self._cliques[::-1], tables[::-1], strict=True):
            if own not in states:
                at = tuple(states[other] for other in separator)
                states[own] = int(np.moveaxis(table, 0, -1)[at].argmax())
        return dict(sorted(states.items())), log_probability

    def _collect(
        self, findings: Findings, maximise: bool = False
    ) -> tuple[float, Floats, Integers]:
        from bedside.networks.propagation import collect

        tree = self._compiled
        seen = np.full(len(self.network.tabulated), -1)
        seen[list(findings)] = list(findings.values())
        cells = tree.log_cells.copy()
        total = float(collect(cells, tree.plan, tree.axes, seen, maximise, tree.room))
        return (min(total, 0.0) if findings or maximise else 0.0), cells, seen

    def _tables(self, cells: Floats) -> list[Floats]:
        sizes = self.network.tabulated.sizes
        shapes = [[sizes[variable] for variable in clique] for clique in self._cliques]
        bounds = pairwise(accumulate(map(math.prod, shapes), initial=0))
        return [cells[a:b].reshape(shape) for (a, b), shape in zip(bounds, shapes, strict=True)]

    @cached_property
    def _compiled(self) -> _Compiled:
        network, sizes = self.network.tabulated, self.network.tabulated.sizes
        position = {clique[0]: number for number, clique in enumerate(self._cliques)}
        log_cells = np.zeros(elimination.cells(self._cliques, sizes))
        tables = self._tables(log_cells)
        for child in range(len(network)):
            family, table = [*network.parents[child], child], network.table(child)
            places = [position[variable] for variable in family]
            shape = [sizes[v] if v in family else 1 for v in self._cliques[min(places)]]
            with np.errstate(divide="ignore"):
                tables[min(places)] += np.log(table).transpose(np.argsort(places)).reshape(shape)

        offsets = list(accumulate(sizes, initial=0))
        plan, start, room = [], 0, 1
        axes: list[tuple[int, int]] = []
        for (own, *separator), table in zip(self._cliques, tables, strict=True):
            parent = position[separator[0]] if separator else -1
            run, outer = _runs(self._cliques[parent] if separator else [], separator, sizes)
            width, first = table.size // sizes[own], len(axes)
            axes += outer
            plan.append(
                (start, sizes[own], width, own, parent, run, first, len(axes), offsets[own])
            )
            start += table.size
            room = max(room, width, math.prod(size for size, _ in outer))
        return _Compiled(
            log_cells,
            np.array(plan, np.int64),
            np.array(axes, np.int64).reshape(-1, 2),
            room,
            [slice(*span) for span in pairwise(offsets)],
        )


def _runs(
    clique: Sequence[int], separator: Sequence[int], sizes: Sequence[int]
) -> tuple[int, list[tuple[int, int]]]:
    """The cells in the last axes that both share; then, inmost first, each other axis's size and
    its stride in the separator."""
    run, stride = 1, 1
    outer: list[tuple[int, int]] = []
    for variable in reversed(clique):
        shared = variable in separator
        if shared and not outer:
            run *= sizes[variable]
        else:
            outer.append((sizes[variable], stride if shared else 0))
        stride *= sizes[variable] if shared else 1
    return run, outer
