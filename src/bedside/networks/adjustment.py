"""What to adjust for, by Pearl's back-door criterion."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from bedside.networks.graphs import Parents, Pattern, ancestors, children_of


@dataclass(frozen=True)
class BackDoors:
    """Edges without a direction may point either way that makes no cycle and no new collider.

    If none of the treatment's is `undecided`, a set without `consequences` that is valid in one
    such graph is valid in all (Perković, Kalisch and Maathuis, 2017).
    """

    pattern: Pattern
    treatment: int
    outcome: int

    @cached_property
    def parents(self) -> Parents:
        """Of one graph of the class, without the arcs that leave the treatment."""
        families = self.pattern.member()
        return tuple(tuple(p for p in family if p != self.treatment) for family in families)

    @cached_property
    def consequences(self) -> set[int]:
        """All that the treatment affects, or may."""
        onward = [a | b for a, b in zip(self.pattern.children, self.pattern.open, strict=True)]
        earlier = ancestors(self.pattern.parents, self.treatment) | {self.treatment}
        return ancestors([each - earlier for each in onward], self.treatment)

    @cached_property
    def mediators(self) -> set[int]:
        return self.consequences & self._may_cause_outcome

    @property
    def undecided(self) -> list[int]:
        """Neighbours that are confounders one way round, and mediators the other."""
        return sorted(self.pattern.open[self.treatment] & self._may_cause_outcome)

    @cached_property
    def _may_cause_outcome(self) -> set[int]:
        back = [a | b for a, b in zip(self.pattern.parents, self.pattern.open, strict=True)]
        return ancestors([each - {self.treatment} for each in back], self.outcome) - {self.outcome}

    def open_path(self, adjusted: Collection[int]) -> list[int]:
        """A shortest back-door path that the set leaves open, from the treatment; or nothing."""
        parents, children = self.parents, children_of(self.parents)
        opened = set(adjusted).union(*(ancestors(parents, node) for node in adjusted))
        # A step is a node, and whether the path came to it along an arrow.
        start = (self.treatment, False)
        before, queue = {start: start, (self.treatment, True): start}, deque([start])
        while queue:
            node, entered = step = queue.popleft()
            if node == self.outcome:
                path = [node]
                while step != start:
                    path.append((step := before[step])[0])
                return path[::-1]
            onward = [] if node in adjusted else [(child, True) for child in children[node]]
            if node in opened if entered else node not in adjusted:
                onward += [(parent, False) for parent in parents[node]]
            for each in onward:
                if each not in before:
                    before[each] = step
                    queue.append(each)
        return []

    def candidates(self, measured: Collection[int]) -> set[int]:
        """A set that is valid if any is (Tian, Paz and Pearl, 1998)."""
        ends = {self.treatment, self.outcome}
        causes = set[int]().union(*(ancestors(self.parents, end) for end in ends))
        return causes.intersection(measured) - self.consequences - ends

    def minimal_set(self, measured: Collection[int]) -> set[int] | None:
        """A valid set with nothing to spare, and near the outcome, which is more precise."""
        chosen = self.candidates(measured)
        if self.open_path(chosen):
            return None
        ends = (self.outcome, self.treatment)
        married: list[set[int]] = [set() for _ in self.parents]
        for child in set(ends).union(*(ancestors(self.parents, end) for end in ends)):
            for member in (family := {child, *self.parents[child]}):
                married[member] |= family
        for end in ends:
            chosen &= ancestors([() if v in chosen else its for v, its in enumerate(married)], end)
        return chosen
