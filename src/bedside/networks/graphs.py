"""Directed acyclic graphs, and the partly directed graphs that stand for classes of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

Arc = tuple[int, int]
Parents = tuple[tuple[int, ...], ...]


def arcs_of(parents: Parents) -> list[Arc]:
    return [(parent, child) for child, family in enumerate(parents) for parent in family]


def parents_of(size: int, arcs: Iterable[Arc]) -> Parents:
    families: list[list[int]] = [[] for _ in range(size)]
    for parent, child in sorted(arcs):
        families[child].append(parent)
    return tuple(map(tuple, families))


def children_of(parents: Parents) -> Parents:
    return parents_of(len(parents), [(child, parent) for parent, child in arcs_of(parents)])


def topological_order(parents: Parents) -> list[int]:
    """Parents before children. Nodes on a cycle, or below one, are left out."""
    children = children_of(parents)
    waiting = [len(family) for family in parents]
    order = [node for node, count in enumerate(waiting) if count == 0]
    for node in order:
        for child in children[node]:
            waiting[child] -= 1
            if waiting[child] == 0:
                order.append(child)
    return order


def find_cycle(parents: Parents) -> list[int]:
    """The nodes of one cycle in the direction of its arcs, the first repeated last; or nothing."""
    stuck = set(range(len(parents))) - set(topological_order(parents))
    if not stuck:
        return []
    steps: dict[int, int] = {}
    node = min(stuck)
    while node not in steps:
        steps[node] = len(steps)
        node = next(parent for parent in parents[node] if parent in stuck)
    return [node, *reversed(list(steps)[steps[node] :])]


def ancestors(parents: Sequence[Iterable[int]], node: int) -> set[int]:
    return with_ancestors(parents, parents[node])


def with_ancestors(parents: Sequence[Iterable[int]], nodes: Iterable[int]) -> set[int]:
    found = set(nodes)
    frontier = list(found)
    while frontier:
        fresh = set(parents[frontier.pop()]) - found
        found |= fresh
        frontier += fresh
    return found


def neighbours(parents: Parents, node: int) -> set[int]:
    return {*parents[node], *(child for child, family in enumerate(parents) if node in family)}


def markov_blanket(parents: Parents, node: int) -> set[int]:
    """Parents, children, and the children's other parents."""
    spouses = {other for family in parents if node in family for other in family}
    return (neighbours(parents, node) | spouses) - {node}


class Pattern:
    """A graph in which only some edges have a direction."""

    def __init__(self, size: int, edges: Iterable[Arc]) -> None:
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        self.open: list[set[int]] = [set() for _ in range(size)]
        """The other ends of the edges without a direction."""
        for one, other in edges:
            self.open[one].add(other)
            self.open[other].add(one)

    @classmethod
    def of(cls, parents: Parents, known: Iterable[Arc] = ()) -> "Pattern":
        """The directions shared by all graphs that fit as this one does and have the known arcs."""
        pattern = cls(len(parents), arcs_of(parents))
        for child, family in enumerate(parents):
            for one, other in combinations(family, 2):
                if not pattern.adjacent(one, other):
                    pattern.direct(one, child)
                    pattern.direct(other, child)
        for arc in known:
            pattern.direct(*arc)
        pattern.complete()
        return pattern

    @property
    def directed(self) -> list[Arc]:
        return sorted((parent, child) for child, its in enumerate(self.parents) for parent in its)

    @property
    def undirected(self) -> list[Arc]:
        return sorted((a, b) for a, others in enumerate(self.open) for b in others if a < b)

    def copy(self) -> "Pattern":
        twin = Pattern(len(self.open), self.directed + self.undirected)
        for arc in self.directed:
            twin.direct(*arc)
        return twin

    def adjacent(self, a: int, b: int) -> bool:
        return b in self.open[a] or b in self.parents[a] or b in self.children[a]

    def direct(self, parent: int, child: int) -> None:
        self.open[parent].discard(child)
        self.open[child].discard(parent)
        self.parents[child].add(parent)
        self.children[parent].add(child)

    def direct_if_acyclic(self, parent: int, child: int) -> bool:
        possible = child in self.open[parent] and child not in ancestors(self.parents, parent)
        if possible:
            self.direct(parent, child)
        return possible

    def complete(self) -> None:
        """Direct every edge whose other direction would make a cycle or a new collider."""
        changed = True
        while changed:
            changed = False
            for one, other in self.undirected:
                for a, b in ((one, other), (other, one)):
                    if b in self.open[a] and self._compelled(a, b):
                        changed |= self.direct_if_acyclic(a, b)

    def _compelled(self, a: int, b: int) -> bool:
        """The four rules of Meek (1995), for a → b."""
        return (
            any(not self.adjacent(c, b) for c in self.parents[a])
            or bool(self.children[a] & self.parents[b])
            or any(
                not self.adjacent(c, d) for c, d in combinations(self.open[a] & self.parents[b], 2)
            )
            or any(
                c != b and not self.adjacent(c, b)
                for d in self.parents[b]
                if self.adjacent(a, d)
                for c in self.parents[d] & self.open[a]
            )
        )

    def member(self) -> Parents:
        """One graph of the class, by Dor and Tarsi (1992).

        Tests that contradict each other can leave a pattern with no member. The graph then keeps
        every edge and direction, at the price of colliders that the pattern lacks.
        """
        left = set(range(len(self.open)))
        arcs = self.directed
        while left:
            sinks = [node for node in sorted(left, reverse=True) if not self.children[node] & left]
            sink = next((node for node in sinks if self._simplicial(node, left)), sinks[0])
            left.remove(sink)
            arcs += [(other, sink) for other in self.open[sink] & left]
        return parents_of(len(self.open), arcs)

    def _simplicial(self, node: int, left: set[int]) -> bool:
        around = (self.open[node] | self.parents[node]) & left
        return all(a == b or self.adjacent(a, b) for a in self.open[node] & left for b in around)

    def settled_around(self, nodes: Iterable[int]) -> Iterator["Pattern"]:
        """Every way to direct the edges at these nodes that keeps within the class."""
        nodes = list(nodes)
        pending = [self]
        while pending:
            pattern = pending.pop()
            edge = next(((a, b) for a in nodes for b in sorted(pattern.open[a])), None)
            if edge is None:
                yield pattern
                continue
            for arc in (edge, edge[::-1]):
                branch = pattern.copy()
                branch.direct(*arc)
                branch.complete()
                pending.append(branch)


def hamming_distance(first: Pattern, second: Pattern) -> int:
    """The pairs of nodes that the two join differently: missing, extra or otherwise directed."""
    differing = set(first.directed) ^ set(second.directed)
    differing |= set(first.undirected) ^ set(second.undirected)
    return len(set(map(frozenset, differing)))
