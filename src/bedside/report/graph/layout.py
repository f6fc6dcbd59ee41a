"""Where the boxes and arcs of a graph go on a page. Lengths are inches, and y runs down."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bedside.arrays import Floats
from bedside.networks.graphs import Arc, ancestors, parents_of
from bedside.report.graph.layers import Layers, arrange, spread

PAGE_WIDTH = 8.2
_ROOM_FOR_BOXES = 7.2
_BETWEEN_BOXES = 0.09
_BETWEEN_BENDS = 0.09
_BETWEEN_PARTS = 0.2
# With more arcs than this for each node, a part is stretched across the page.
_TANGLED = 2

Size = tuple[float, float]


@dataclass(frozen=True)
class GraphLayout:
    boxes: dict[int, Floats]
    """Two opposite corners of each node's box."""
    routes: dict[Arc, Floats]
    width: float
    height: float


@lru_cache(maxsize=16)
def lay_out(sizes: tuple[Size, ...], arcs: tuple[Arc, ...]) -> GraphLayout:
    """Each connected part is laid out alone, with its arcs running down the page."""
    linked = parents_of(len(sizes), [*arcs, *(arc[::-1] for arc in arcs)])
    parts: list[GraphLayout] = []
    placed: set[int] = set()
    for node in range(len(sizes)):
        if node not in placed:
            members = sorted(ancestors(linked, node) | {node})
            placed.update(members)
            own = [arc for arc in arcs if arc[0] in members]
            layers = arrange(
                [sizes[member][0] + _BETWEEN_BOXES for member in members],
                [(members.index(parent), members.index(child)) for parent, child in own],
                _ROOM_FOR_BOXES,
            )
            parts.append(_place(layers, members, own, sizes))
    return _shelved(sorted(parts, key=lambda part: (-round(part.height, 2), -len(part.boxes))))


def _place(
    layers: Layers, members: list[int], arcs: list[Arc], sizes: tuple[Size, ...]
) -> GraphLayout:
    extents = np.zeros((len(layers.above), 2))
    extents[: len(members)] = [sizes[node] for node in members]
    margins = np.where(extents[:, 0], _BETWEEN_BOXES, _BETWEEN_BENDS)
    centres = spread(layers, extents[:, 0] + margins, PAGE_WIDTH)
    if len(arcs) > _TANGLED * len(members):
        centres = centres * np.clip(_ROOM_FOR_BOXES / (centres + extents[:, 0]).max(), 1, 2.5)
    depths = np.array([extents[row, 1].max() for row in layers.rows])
    # Arcs that travel far sideways need a wider gap, or they would run together.
    shifts = [
        max((abs(centres[a] - centres[b]) for a in row for b in layers.below[a]), default=0)
        for row in layers.rows[:-1]
    ]
    gaps = np.minimum(0.26 + 0.13 * np.array(shifts), 0.9)
    starts = np.concatenate([[0], (depths[:-1] + gaps).cumsum()])
    spans = {
        item: (start, start + depth)
        for row, start, depth in zip(layers.rows, starts, depths, strict=True)
        for item in row
    }

    def port(node: int, towards: int, others: list[int]) -> float:
        """Arcs meet a box side by side, in the order in which they come."""
        place = sorted(others, key=centres.__getitem__).index(towards) - (len(others) - 1) / 2
        return centres[node] + place * min(0.13, 0.85 * extents[node, 0] / len(others))

    routes = {}
    for arc, (first, *bends, last) in zip(arcs, layers.chains, strict=True):
        points = [
            (port(first, [*bends, last][0], layers.below[first]), spans[first][1]),
            *((centres[bend], along) for bend in bends for along in spans[bend]),
            (port(last, [first, *bends][-1], layers.above[last]), spans[last][0]),
        ]
        routes[arc] = np.array(points)
    boxes = {
        node: np.column_stack([centres[i] + extents[i, 0] * np.array([-0.5, 0.5]), spans[i]])
        for i, node in enumerate(members)
    }
    width, height = np.concatenate([*boxes.values(), *routes.values()]).max(axis=0).tolist()
    return GraphLayout(boxes, routes, width, height)


def _shelved(parts: Iterable[GraphLayout]) -> GraphLayout:
    """Parts side by side in rows, the tallest first."""
    boxes: dict[int, Floats] = {}
    routes: dict[Arc, Floats] = {}
    x = y = width = height = 0.0
    for part in parts:
        if x and x + part.width > max(PAGE_WIDTH, width):
            x, y = 0.0, height + _BETWEEN_PARTS
        corner = np.array([x, y])
        boxes |= {node: box + corner for node, box in part.boxes.items()}
        routes |= {arc: route + corner for arc, route in part.routes.items()}
        width, height = max(width, x + part.width), max(height, y + part.height)
        x += part.width + (_BETWEEN_PARTS if part.routes else 0.0)
    return GraphLayout(boxes, routes, width, height)
