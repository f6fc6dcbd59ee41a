"""Influence diagrams, solved exactly.

Nothing is forgotten: a decision knows its parents, the earlier decisions and all that they knew.
So the last decision can be made at its best whatever came before. Its policy then becomes an
ordinary table of the network, and the decision before it is the last.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.networks import summing
from bedside.networks.graphs import Parents, children_of, with_ancestors
from bedside.networks.model import Findings, Network

# Of the utilities' size: a smaller difference is rounding error.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Policy:
    """Its arrays have an axis for each variable in `reads`."""

    decision: int
    reads: tuple[int, ...]
    """Of all that is known by then, what can bear on the choice."""
    chances: Floats
    """Were earlier decisions left to chance."""
    parts: dict[int, Floats]
    """The expectation of each utility that it bears on, or of all for the first decision, with a
    last axis for the action."""
    utilities: Floats
    """Their sum."""
    best: Integers

    def average(self, values: Floats) -> Floats:
        """Over the situations, for each action."""
        return np.tensordot(self.chances, values, self.chances.ndim)

    @property
    def expected(self) -> Floats:
        """Of each action, if it is taken in every situation."""
        return self.average(self.utilities)

    @property
    def maximum(self) -> float:
        return float(self.average(self.utilities.max(axis=-1)))

    @property
    def table(self) -> Floats:
        return np.eye(self.utilities.shape[-1])[self.best]


def left_to_chance(network: Network) -> Network:
    """A plain network in which each action is as likely as any other, whatever is known."""
    parents = tuple(() if v in network.decisions else its for v, its in enumerate(network.parents))
    return replace(network, parents=parents, decisions=(), utilities=())


def downstream(network: Network, decisions: Collection[int]) -> set[int]:
    """These decisions, and all that they can change."""
    return with_ancestors(children_of(left_to_chance(network).parents), decisions)


class Diagram:
    """The decisions that are still open. Those among the findings have been taken.

    The findings must be possible, and none may be downstream of an open decision. `also_seen` is
    known before the first. The states of `varied` can be given other weights in `solve`.
    """

    def __init__(
        self,
        network: Network,
        findings: Findings,
        most_cells: float,
        also_seen: Sequence[int] = (),
        varied: int | None = None,
    ) -> None:
        self.network, self.findings, self.most_cells = network, findings, most_cells
        self.also_seen, self.varied = also_seen, varied
        self.open = [decision for decision in network.decisions if decision not in findings]
        self.tolerance = _ROUNDING * sum(float(abs(its.values).max()) for its in network.utilities)
        self.known: dict[int, list[int]] = {}
        known = list(also_seen)
        for decision in network.decisions:
            known += network.parents[decision]
            self.known[decision] = [v for v in dict.fromkeys(known) if v not in findings]
            known.append(decision)
        self._reads: dict[int, tuple[int, ...]] = {}
        self._bears_on: dict[int, Sequence[int]] = {}
        self._find_what_matters()
        self._joints: dict[tuple[object, ...], Floats] = {}

    def seeing(self, variable: int) -> "Diagram":
        return Diagram(self.network, self.findings, self.most_cells, [variable], self.varied)

    def varying(self, variable: int) -> "Diagram":
        return Diagram(self.network, self.findings, self.most_cells, self.also_seen, variable)

    def solve(
        self, values: Sequence[Floats] | None = None, weights: Floats | None = None
    ) -> list[Policy]:
        """The best policies, in order; perhaps with other values for the utilities."""
        values = values or [utility.values for utility in self.network.utilities]
        policies: list[Policy] = []
        for decision in reversed(self.open):
            reads = self._reads[decision]
            shape = [self.network.sizes[variable] for variable in (*reads, decision)]
            chances, parts = np.ones(shape), {}
            for number in self._bears_on[decision]:
                chances, total = self._weigh(decision, number, values[number], weights, policies)
                parts[number] = np.divide(total, chances, np.zeros(shape), where=chances > 0)
            utilities = sum(parts.values(), np.zeros(shape))
            best = (utilities >= utilities.max(-1, keepdims=True) - self.tolerance).argmax(-1)
            chances = chances.sum(axis=-1) / chances.sum()
            policies.insert(0, Policy(decision, reads, chances, parts, utilities, best))
        return policies

    def joint(self, variables: Sequence[int], policies: Sequence[Policy]) -> Floats:
        """Given the findings, if these policies are followed."""
        key = (tuple(variables), *(policy.best.tobytes() for policy in policies))
        if key not in self._joints:
            plain = self.network.tabulated
            parents, tables = list(plain.parents), list(map(plain.table, range(len(plain))))
            for policy in policies:
                parents[policy.decision], tables[policy.decision] = policy.reads, policy.table
            self._joints[key] = summing.joint(
                parents, tables, variables, self.findings, self.most_cells
            )
        return self._joints[key]

    def following(self, policies: Sequence[Policy], network: Network) -> Network:
        """The network as a plain one, in which the decisions that were taken are certain, and the
        others follow these policies."""
        plain = left_to_chance(network)
        parents, tables = list(plain.parents), list(plain.tables)
        for decision in set(self.network.decisions) - set(self.open):
            tables[decision] = np.eye(plain.sizes[decision])[self.findings[decision]]
        for policy in policies:
            parents[policy.decision], tables[policy.decision] = policy.reads, policy.table
        return replace(plain, parents=tuple(parents), tables=tuple(tables))

    def _weigh(
        self,
        decision: int,
        number: int,
        values: Floats,
        weights: Floats | None,
        later: Sequence[Policy],
    ) -> tuple[Floats, Floats]:
        """For each situation and action, its weight, and that times the expected utility."""
        family = self.network.utilities[number].parents
        values = values[tuple(self.findings.get(parent, slice(None)) for parent in family)]
        hidden = [parent for parent in family if parent not in self.findings]
        own = [*self._reads[decision], decision]
        varied = [] if self.varied is None else [self.varied]
        axes = list(dict.fromkeys([*own, *hidden, *varied]))
        joint = self.joint(axes, later)
        if weights is not None:
            joint = joint * weights.reshape([-1 if v == self.varied else 1 for v in axes])
        every, kept = list(range(len(axes))), list(range(len(own)))
        # NumPy's annotations lack the form of einsum that numbers its axes.
        operands: list[Any] = [joint, every, values, [axes.index(v) for v in hidden], kept]
        total = np.einsum(*operands)
        return joint.sum(axis=tuple(every[len(own) :])), total

    def _find_what_matters(self) -> None:
        network = self.network
        parents = list(network.tabulated.parents)
        first_utility = len(parents)
        parents += [utility.parents for utility in network.utilities]
        for decision in reversed(self.open):
            below = with_ancestors(children_of(tuple(parents)), [decision])
            ends = sorted(node for node in below if node >= first_utility)
            seen = {decision, *self.known[decision], *self.findings}
            linked = _linked(tuple(parents), ends, seen, self.varied)
            parents[decision] = tuple(v for v in self.known[decision] if v in linked)
            self._reads[decision] = parents[decision]
            self._bears_on[decision] = [node - first_utility for node in ends]
        for decision in self.open[:1]:
            self._bears_on[decision] = range(len(network.utilities))


def _linked(parents: Parents, ends: Sequence[int], seen: set[int], varied: int | None) -> set[int]:
    """What is not d-separated from `ends` by the rest of `seen`. New weights for `varied` act as
    a finding in a child of it."""
    relevant = with_ancestors(parents, [*ends, *seen, *([] if varied is None else [varied])])
    children = children_of(parents)
    found, frontier = set(ends), list(ends)
    while frontier:
        node = frontier.pop()
        families = [node, *(child for child in children[node] if child in relevant)]
        fresh = {other for child in families for other in (child, *parents[child])} - found
        found |= fresh
        frontier += fresh - seen
    return found
