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
from bedside.report.document import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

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


TARGET = Look(drawing.VERMILION, "white", drawing.VERMILION)
STRONG = Look(drawing.BLUE, "white", drawing.BLUE)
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
    return Figure(name, caption, draw, (layout.width + 2 * _MARGIN, layout.height + 2 * _MARGIN))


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
    from matplotlib.patches import FancyBboxPatch

    canvas.set_layout_engine("none")
    axes = canvas.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-_MARGIN, layout.width + _MARGIN), ylim=(layout.height + _MARGIN, -_MARGIN))
    axes.set_axis_off()
    for index, box in layout.boxes.items():
        look = graph.looks.get(shown[index], Look())
        width, height = box[1] - box[0]
        style = "round,pad=0,rounding_size=0.05"
        axes.add_artist(
            FancyBboxPatch(box[0], width, height, style, fc=look.fill, ec=look.border, lw=0.7)
        )
        x, y = box.mean(axis=0)
        axes.text(x, y, texts[index], size=points, color=look.text, ha="center", va="center")
    if dotted:
        corners = np.array([layout.boxes[index][0] + 0.012 for index in sorted(dotted)])
        axes.plot(*corners.T, "o", color=drawing.VERMILION, markersize=3.6, markeredgewidth=0)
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
    from matplotlib.patches import PathPatch, Polygon
    from matplotlib.path import Path

    steps = np.diff(route, axis=0)
    lengths = np.hypot(*steps.T)[:, None]
    heading = steps[-1] / lengths[-1]
    end = route[-1] - (0.075 if directed else 0) * heading
    rounding = steps / lengths * np.minimum(0.14, 0.45 * lengths)
    vertices, codes = [route[0]], [Path.MOVETO]
    for corner, before, after in zip(route[1:-1], rounding[:-1], rounding[1:], strict=True):
        vertices += [corner - before, corner, corner + after]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    path = Path(np.array([*vertices, end]), [*codes, Path.LINETO])
    dashes = "-" if directed else (0, (4, 1.2))
    if bridges:
        axes.add_artist(PathPatch(path, fill=False, ec="white", lw=weight + 2.4, zorder=0.5))
    axes.add_artist(PathPatch(path, fill=False, zorder=0.5, ec=colour, lw=weight, ls=dashes))
    if directed:
        wing = (0.02 + 0.008 * weight) * np.array([-heading[1], heading[0]])
        axes.add_artist(Polygon([route[-1], end + wing, end - wing], fc=colour, lw=0))
