"""From a patient's findings to the best policy, and to the network that follows it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bedside.commands.query.answering import Answerer, Effort
from bedside.errors import InputError
from bedside.networks.decisions import Diagram, Policy, downstream, left_to_chance
from bedside.networks.graphs import with_ancestors
from bedside.networks.junction import BYTES_PER_CELL, JunctionTree
from bedside.networks.model import Findings, Network
from bedside.networks.summing import TooLargeError


class FindingsError(InputError):
    """The findings leave nothing to solve. The message is a sentence, without an option."""


@dataclass(frozen=True)
class QueryPlan:
    given: Findings
    """With the decisions that the findings show to have been taken."""
    diagram: Diagram
    policies: list[Policy]
    network: Network
    """A plain one, in which the policies are followed."""

    @cached_property
    def downstream(self) -> set[int]:
        return downstream(self.diagram.network, self.diagram.open)


class Planner:
    def __init__(self, network: Network, actions: Findings, effort: Effort) -> None:
        if any(set(arc) & set(actions) for arc in network.arbitrary):
            raise InputError(
                "--do touches an arc whose direction the data left open, so no action can be "
                "called best. Settle it with --require or --tier in `discover`."
            )
        self.network, self.actions, self.effort = network, actions, effort
        # Setting a decision must not make later ones forget what it knew.
        forced = {v: state for v, state in actions.items() if v not in network.decisions}
        self._acted_on = network.intervened(forced)
        self._plain = left_to_chance(self._acted_on)
        self._tree = JunctionTree(self._plain)

    def plan(self, given: Findings) -> QueryPlan:
        most_cells = self.effort.max_memory * 1e6 / BYTES_PER_CELL
        with exactly():
            given = {**given, **self._implied({**given, **self.actions})}
            diagram = Diagram(self._acted_on, {**given, **self.actions}, most_cells)
            policies = diagram.solve()
        followed = diagram.following(policies, self.network)
        return QueryPlan(given, diagram, policies, replace(followed, arbitrary=frozenset()))

    def _implied(self, findings: Findings) -> dict[int, int]:
        """A test's result shows that the test was ordered. Any other outcome of an open decision
        cannot be weighed without knowing what was decided."""
        if not findings:
            return {}
        answerer = Answerer(self._tree, {}, self.effort)
        posterior = answerer.inference.posterior(findings)
        if posterior.log_evidence == -math.inf:
            raise FindingsError(answerer.clash(findings))
        above = with_ancestors(self._plain.parents, findings) - set(findings)
        implied = {}
        for decision in (each for each in self.network.decisions if each in above):
            possible = np.flatnonzero(posterior.marginals[decision])
            if len(possible) > 1:
                below = downstream(self._acted_on, [decision])
                after = {v: state for v, state in findings.items() if v in below}
                raise FindingsError(
                    f"{answerer.quote(after)} can only be known after the decision "
                    f'"{self.network.names[decision]}". Give what was decided, too.'
                )
            implied[decision] = int(possible[0])
        return implied


@contextmanager
def exactly() -> Iterator[None]:
    try:
        yield
    except TooLargeError:
        raise InputError(
            "Decisions are only solved exactly, and these need more than --max-memory. Raise it, "
            "or draw fewer arcs into the decisions."
        ) from None
