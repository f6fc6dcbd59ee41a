"""A decision tree, drawn from left to right so that its questions have room."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bedside.commands.fit.result import FitStudy
from bedside.errors import printable
from bedside.learners.findings import TreeNode
from bedside.report import naming
from bedside.report.chart.colours import WHITE, shades, to_hex
from bedside.report.chart.lettering import Badge
from bedside.report.document import WIDE, Block, Code, Figure, Folded
from bedside.report.drawing import GREY, INK, label
from bedside.report.format import percent

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_DEEPEST_DRAWN = 4


def tree_blocks(study: FitStudy) -> list[Block]:
    if (nodes := study.tree) is None:
        return []
    labels = study.outcome.labels
    places: dict[int, tuple[int, float]] = {}
    leaves = _place(nodes, 0, 0, 0, places)
    depth = max(across for across, _ in places.values())
    cut = len(places) < len(nodes)

    def draw(canvas: "Canvas") -> None:

        axes = canvas.subplot()
        for number, (across, down) in places.items():
            node = nodes[number]
            children = {a: c for a, c in (("yes", node.yes), ("no", node.no)) if c in places}
            for answer, child in children.items():
                x, y = places[child]
                axes.plot([across, across, x], [down, y, y], color=GREY, linewidth=0.8, zorder=1)
                axes.text(across, y, answer, (3, 2), size=7, color=GREY)
            text = f"{_verdict(node, labels, 12)} of {node.rows:,}"
            if children:
                text = f"{naming.in_figure(node.question or '', 24)}?\n{text}"
            elif node.question:
                text += " …"
            fill = WHITE if children else to_hex(shades("oranges", 0.05 + 0.55 * max(node.risks)))
            box = Badge(fill, GREY, 0.6)
            axes.text(across, down, text, ha="center", va="center", size=7.5, color=INK, badge=box)
        axes.set(xlim=(-0.5, depth + 0.5), ylim=(leaves - 0.4, -0.6))
        axes.set_axis_off()

    whose = "The saved tree" if study.chosen == "tree" else "The tree, which is not the saved model"
    caption = (
        f"{whose}. Each box gives the calibrated risk and the training rows that reach it."
        + (f" Branches marked … go on past the {_DEEPEST_DRAWN} questions drawn." if cut else "")
    )
    rules = Folded("The whole tree as text", [Code("\n".join(_lines(nodes, 0, "", labels)))])
    return [Figure("tree", caption, draw, (WIDE[0], 0.5 + 0.42 * leaves)), rules]


def _place(
    nodes: Sequence[TreeNode],
    number: int,
    depth: int,
    leaves: int,
    places: dict[int, tuple[int, float]],
) -> int:
    """Give each leaf the next line and each parent its children's middle; count the leaves."""
    node = nodes[number]
    if node.yes is None or node.no is None or depth == _DEEPEST_DRAWN:
        places[number] = depth, leaves
        return leaves + 1
    for child in (node.yes, node.no):
        leaves = _place(nodes, child, depth + 1, leaves, places)
    places[number] = depth, (places[node.yes][1] + places[node.no][1]) / 2
    return leaves


def _verdict(node: TreeNode, labels: Sequence[str], most: int) -> str:
    highest = max(node.risks)
    name = f"{label(labels[node.risks.index(highest)], most)}: " if len(node.risks) > 1 else ""
    return name + percent(highest, 0)


def _lines(
    nodes: Sequence[TreeNode], number: int, indent: str, labels: Sequence[str]
) -> Iterator[str]:
    node = nodes[number]
    if node.yes is None or node.no is None:
        yield f"{indent}{_verdict(node, labels, 60)} ({node.rows:,} rows)"
        return
    yield f"{indent}if {printable(node.question or '')}:"
    yield from _lines(nodes, node.yes, indent + "  ", labels)
    yield f"{indent}otherwise:"
    yield from _lines(nodes, node.no, indent + "  ", labels)
