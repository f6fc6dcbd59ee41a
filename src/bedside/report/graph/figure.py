"""A graph as a figure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.errors import counted
from bedside.networks.graphs import Arc
from bedside.report import drawing
from bedside.report.chart.colours import WHITE
from bedside.report.chart.shapes import Box, curve, rounded
from bedside.report.document import Figure

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas
    from bedside.report.graph.layout import GraphLayout

MOST_NODES = 150
MOST_ARCS = 300
# A node with arcs to this many others, and to over half of all, would bury the rest in lines.
_HUB_CHILDREN = 20
_DENSE = 60
_ARCS_A_NODE_IN_A_TANGLE = 1.5
_PORT = 0.13
_MARGIN = 0.06
_LINE = "#56616b"


@dataclass(frozen=True)
class Look:
    fill: str = "#F4F6F8"
    text: str = drawing.INK
    border: str = "#9AA4AD"
    border_width: float = 0.7


# In grey, only its outline tells the target from a strong node.
TARGET = Look(drawing.VERMILION, WHITE, "#000000", 2.2)
STRONG = Look(drawing.BLUE, WHITE, drawing.BLUE)
PALE = Look("#D6EAF7", drawing.INK, drawing.BLUE)
MARKED = Look("#FCE6B8", drawing.INK, drawing.ORANGE)


@dataclass(frozen=True)
class Graph:
    names: Sequence[str]
    arcs: Sequence[Arc]
    """Without a cycle. Those that are also in `undirected` get no arrowhead."""
    undirected: Collection[Arc] = ()
    looks: Mapping[int, Look] = field(default_factory=dict)
    """These nodes are the last to be left out of a graph that is too large."""
    remarks: Mapping[int, str] = field(default_factory=dict)
    """A second line for a node's box."""
    weights: Mapping[Arc, float] = field(default_factory=dict)
    """From 0 to 1, shown as the width of the line."""


def graph_figure(name: str, caption: str, graph: Graph) -> Figure:
    from bedside.report.graph.layers import MOST_ARCS_APART
    from bedside.report.graph.layout import lay_out

    hub, count = (Counter(parent for parent, _ in graph.arcs).most_common(1) or [(0, 0)])[0]
    hidden = {arc for arc in graph.arcs if arc[0] == hub}
    if count < max(_HUB_CHILDREN, len(graph.names) / 2):
        hidden = set()
    else:
        caption += (
            f' A dot marks each of the {count:,} variables joined to "{graph.names[hub]}"; '
            "those arcs are not drawn."
        )
    shown = _shown(graph, hidden)
    if len(shown) < len(graph.names):
        caption += (
            f" Only {counted(len(shown), 'variable')} of {len(graph.names):,} fit; "
            "network.dot has them all."
        )
    number = {node: index for index, node in enumerate(shown)}
    arcs = [arc for arc in graph.arcs if arc not in hidden and set(arc) <= number.keys()]
    if len(arcs) > MOST_ARCS_APART:
        caption += (
            " Arcs from one variable may share a line and then fork; a fork does not join the "
            "variables that it leads to."
        )
    if _arc_colours(arcs):
        caption += " An arc's colour only tells its parent from others."
    points = 9.0 if len(shown) <= 25 else 7.5
    texts = [_text(graph.names[node], graph.remarks.get(node), len(shown) > 25) for node in shown]
    sizes = [_box_size(text, points) for text in texts]
    if len(arcs) <= MOST_ARCS_APART:
        # A box is wide enough for its arcs to meet it apart.
        ends = Counter(arc[0] for arc in arcs) | Counter(arc[1] for arc in arcs)
        sizes = [(max(w, _PORT * ends[node]), h) for node, (w, h) in zip(shown, sizes, strict=True)]
    layout = lay_out(
        tuple(sizes),
        tuple((number[parent], number[child]) for parent, child in arcs),
    )
    dotted = {number[child] for _, child in hidden if child in number}
    draw = partial(_draw, graph, layout, shown, texts, dotted, points)
    size = layout.width + 2 * _MARGIN, layout.height + 2 * _MARGIN
    return Figure(name, caption, draw, size, is_rigid=True)


def _shown(graph: Graph, hidden: Collection[Arc]) -> list[int]:
    """As many nodes as can be read, spreading out from the marked ones or the best connected."""
    linked: list[list[int]] = [[] for _ in graph.names]
    for parent, child in graph.arcs:
        if (parent, child) not in hidden:
            linked[parent].append(child)
            linked[child].append(parent)
    busiest = iter(sorted(range(len(linked)), key=lambda node: -len(linked[node])))
    queue = list(graph.looks)
    kept: set[int] = set()
    arcs = 0
    while len(kept) < min(MOST_NODES, len(linked)):
        node = queue.pop(0) if queue else next(busiest)
        if node not in kept:
            arcs += len(kept.intersection(linked[node]))
            if arcs > MOST_ARCS:
                break
            kept.add(node)
            queue += linked[node]
    return sorted(kept)


def _text(name: str, remark: str | None, crowded: bool) -> str:
    """A long name breaks at the blank or underscore nearest its middle."""
    text = drawing.label(name, 40).strip()
    breaks = [found.end() for found in re.finditer(r"[ _](?=.)", text)]
    if breaks and len(text) > (11 if crowded else 16):
        middle = min(breaks, key=lambda at: abs(2 * at - len(text)))
        text = f"{text[:middle].rstrip()}\n{text[middle:]}"
    return text if remark is None else f"{text}\n{drawing.label(remark, 26)}"


def _box_size(text: str, points: float) -> tuple[float, float]:
    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw%@…":
            return 0.97
        return 0.36 if letter in "Iijlftr .,:-()/" else 0.7 if letter.isupper() else 0.62

    lines = text.split("\n")
    width = max(sum(map(ems, line)) for line in lines)
    return max(0.36, width * points / 72 + 0.11), len(lines) * 1.2 * points / 72 + 0.085


def _draw(
    graph: Graph,
    layout: "GraphLayout",
    shown: list[int],
    texts: list[str],
    dotted: set[int],
    points: float,
    canvas: "Canvas",
) -> None:

    axes = canvas.sheet()
    axes.set(xlim=(-_MARGIN, layout.width + _MARGIN), ylim=(layout.height + _MARGIN, -_MARGIN))

    for index, box in layout.boxes.items():
        look = graph.looks.get(shown[index], Look())
        outline = rounded(Box(*box.ravel()), 0.05)
        axes.fill(outline, color=look.fill, edgecolor=look.border, linewidth=look.border_width)
        x, y = box.mean(axis=0)
        axes.text(x, y, texts[index], size=points, color=look.text, ha="center", va="center")
    if dotted:
        corners = np.array([layout.boxes[index][0] + 0.012 for index in sorted(dotted)])
        x, y = corners.T
        axes.plot(x, y, "o", zorder=3, color=drawing.VERMILION, markersize=3.6, markeredgewidth=0)
    colours = _arc_colours(list(layout.routes))
    for (parent, child), route in layout.routes.items():
        arc = (shown[parent], shown[child])
        weight = 0.35 + 1.45 * graph.weights[arc] if arc in graph.weights else 1.0
        _draw_arc(
            axes,
            route,
            weight,
            colours.get(parent, _LINE),
            directed=arc not in graph.undirected,
            bridges=len(layout.routes) < _DENSE,
        )


def _arc_colours(arcs: Sequence[Arc]) -> dict[int, str]:
    """In a dense graph the busiest parents get a colour each, so that an arc can be followed."""
    busiest = Counter(parent for parent, _ in arcs).most_common(6)
    nodes = {node for arc in arcs for node in arc}
    if len(arcs) < min(_DENSE, _ARCS_A_NODE_IN_A_TANGLE * len(nodes)):
        return {}
    return {node: drawing.COLOURS[rank] for rank, (node, count) in enumerate(busiest) if count > 2}


def _draw_arc(
    axes: "Axes", route: Floats, weight: float, colour: str, directed: bool, bridges: bool
) -> None:
    """One that `bridges` clears a margin, so that at a crossing it is seen to pass over."""
    steps = np.diff(route, axis=0)
    lengths = np.hypot(*steps.T)[:, None]
    rounding = steps / lengths * np.minimum(0.14, 0.45 * lengths)
    turns = zip(route[1:-1], rounding[:-1], rounding[1:], strict=True)
    bends = [curve(corner - before, corner, corner + after, 7) for corner, before, after in turns]
    x, y = (line := np.vstack([route[0], *bends, route[-1]])).T
    if bridges:
        axes.plot(x, y, color=WHITE, linewidth=weight + 2.4, zorder=0.5)
    if directed:
        axes.arrow(line, 0.02 + 0.008 * weight, color=colour, linewidth=weight, zorder=0.5)
    else:
        axes.plot(x, y, color=colour, linewidth=weight, linestyle=(4, 1.2), zorder=0.5)
