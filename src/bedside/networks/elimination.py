"""The order in which variables are summed out, which decides the size of the junction tree."""

import heapq
import math
from collections.abc import Sequence
from itertools import combinations

from bedside.networks.graphs import Parents, children_of

# No memory holds a clique of more variables, so the search does not price one.
_WIDEST = 40


def cliques(parents: Parents, sizes: Sequence[int]) -> list[list[int]] | None:
    """For each variable in turn, it and its neighbours at that moment, all in elimination order.

    Two greedy rules are tried, and the smaller tree is kept. None if both meet too wide a clique.
    """
    tried = (_eliminate(parents, sizes, by_fill) for by_fill in (True, False))
    return min(filter(None, tried), key=lambda found: cells(found, sizes), default=None)


def plainly_too_wide(parents: Parents) -> bool:
    """A quick proof that no order can do: merging neighbours never widens a graph, and a graph is
    at least as wide as its least-linked node."""
    if sum(map(len, parents)) < _WIDEST * (_WIDEST + 1) / 2:
        return False
    linked = [{*above, *below} for above, below in zip(parents, children_of(parents), strict=True)]
    queue = sorted((len(its), node) for node, its in enumerate(linked))
    while queue:
        count, node = heapq.heappop(queue)
        others = linked[node]
        if count != len(others) or not others:
            continue
        if count >= _WIDEST:
            return True
        into = min(others, key=lambda other: len(linked[other]))
        linked[node] = set()
        linked[into] |= others - {into}
        for other in others:
            linked[other].remove(node)
            linked[other] |= {into} - {other}
            heapq.heappush(queue, (len(linked[other]), other))
    return False


def cells(found: Sequence[Sequence[int]], sizes: Sequence[int]) -> int:
    return sum(math.prod(sizes[variable] for variable in clique) for clique in found)


def _eliminate(parents: Parents, sizes: Sequence[int], by_fill: bool) -> list[list[int]] | None:
    linked: list[set[int]] = [set() for _ in parents]
    for child, family in enumerate(parents):
        for a, b in combinations((*family, child), 2):
            linked[a].add(b)
            linked[b].add(a)

    def gaps(node: int) -> list[tuple[int, int]]:
        return [(a, b) for a, b in combinations(linked[node], 2) if b not in linked[a]]

    def cost(node: int) -> tuple[float, float]:
        if len(linked[node]) >= _WIDEST:
            return math.inf, math.inf
        weight = sizes[node] * math.prod(sizes[other] for other in linked[node])
        return sum(sizes[a] * sizes[b] for a, b in gaps(node)) if by_fill else 0, weight

    costs = {node: cost(node) for node in range(len(parents))}
    queue = [(price, sizes[node], node) for node, price in costs.items()]
    heapq.heapify(queue)
    position: dict[int, int] = {}
    while costs:
        price, _, node = heapq.heappop(queue)
        if costs.get(node) != price:
            continue
        if price[1] == math.inf:
            return None
        position[node] = len(position)
        del costs[node]
        changed = set(linked[node])
        for a, b in gaps(node):
            changed |= linked[a] & linked[b]
            linked[a].add(b)
            linked[b].add(a)
        for other in linked[node]:
            linked[other].remove(node)
        for other in changed - {node}:
            costs[other] = cost(other)
            heapq.heappush(queue, (costs[other], sizes[other], other))
    return [[node, *sorted(linked[node], key=position.__getitem__)] for node in position]
