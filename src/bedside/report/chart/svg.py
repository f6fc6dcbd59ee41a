"""Shapes as SVG. Text stays text, so a reader's own fonts supply any script."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from bedside.arrays import Floats
from bedside.errors import printable
from bedside.report.chart.shapes import Box, Outline, Shape, TextLine

_ANCHORS = {0.0: "", 0.5: ' text-anchor="middle"', 1.0: ' text-anchor="end"'}


def write(shapes: Sequence[Shape], page: Box) -> bytes:
    clips = dict.fromkeys(each.clip for each in shapes if isinstance(each, Outline) and each.clip)
    names = {box: f"c{number}" for number, box in enumerate(clips)}
    width, height = f"{page.width:.6g}", f"{page.height:.6g}"
    # The page's top is at minus its height, so that turning y downwards is a change of sign.
    parts = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<g transform="translate(0 {height})" stroke-linejoin="round" '
        "font-family=\"'DejaVu Sans', Verdana, Arial, sans-serif\">",
    ]
    parts += (
        f'<clipPath id="{name}"><rect x="{box.left:.2f}" y="{-box.top:.2f}" '
        f'width="{box.width:.2f}" height="{box.height:.2f}"/></clipPath>'
        for box, name in names.items()
    )
    for number, shape in enumerate(shapes):
        if isinstance(shape, TextLine):
            parts.append(_text(shape))
        else:
            parts += _outline(shape, f"m{number}", names[shape.clip] if shape.clip else None)
    return "\n".join([*parts, "</g></svg>\n"]).encode()


def _text(words: TextLine) -> str:
    x, y = f"{words.x:.2f}", f"{-words.y:.2f}"
    look = _ANCHORS[words.anchor] + ' font-weight="bold"' * words.is_bold
    if words.degrees:
        look += f' transform="rotate({-words.degrees:.2f} {x} {y})"'
    return (
        f'<text x="{x}" y="{y}" font-size="{words.size:g}" fill="{words.colour}"{look}>'
        f"{escape(printable(words.text), quote=False)}</text>"
    )


def _outline(outline: Outline, name: str, clip: str | None) -> Iterator[str]:
    end = "z" if outline.fill else ""
    if not (route := "".join(_route(piece) + end for piece in outline.pieces())):
        return
    look = f'fill="{outline.fill or "none"}"'
    if outline.stroke:
        look += f' stroke="{outline.stroke}" stroke-width="{outline.width:.3g}"'
    if outline.dashes:
        look += f' stroke-dasharray="{" ".join(f"{length:.3g}" for length in outline.dashes)}"'
    if outline.alpha < 1:
        look += f' fill-opacity="{outline.alpha:.3g}" stroke-opacity="{outline.alpha:.3g}"'
    look += ' shape-rendering="crispEdges"' * outline.is_crisp
    clipped = f' clip-path="url(#{clip})"' if clip else ""
    if outline.copies is None:
        yield f'<path d="{route}" {look}{clipped}/>'
    elif outline.copies.size:
        yield f'<defs><path id="{name}" d="{route}" {look}/></defs><g{clipped}>'
        for x, y in outline.copies.tolist():
            yield f'<use xlink:href="#{name}" x="{x:.2f}" y="{-y:.2f}"/>'
        yield "</g>"


def _route(points: Floats) -> str:
    rounded = (points * (1, -1)).round(2)
    if len(rounded) > 8:
        # Points within a level or upright stretch, or on top of the last, add nothing.
        rounded = rounded[np.append(True, (rounded[1:] != rounded[:-1]).any(axis=1))]
        ways = np.sign(rounded[1:] - rounded[:-1])
        turns = (ways[1:] != ways[:-1]).any(axis=1) | ways[1:].all(axis=1)
        rounded = rounded[np.concatenate([[True], turns, [True]])[: len(rounded)]]
    return "M" + " ".join(["%g"] * rounded.size) % tuple(rounded.ravel().tolist())
