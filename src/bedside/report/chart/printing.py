"""Shapes as PDF, PNG or TIFF, painted by matplotlib, which embeds fonts and shapes any script."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from bedside.report.chart.canvas import POINTS_IN_INCH
from bedside.report.chart.shapes import Box, Outline, Shape, TextLine


def write(
    shapes: Sequence[Shape], page: Box, families: list[str], file_format: str, **settings: Any
) -> bytes:
    """Each character is set in the first of `families` that has it."""
    # A PDF can embed only TrueType fonts as such (type 42), but any font as outlines (type 3).
    style: Any = {"pdf.fonttype": 42 if len(families) == 1 else 3, "agg.path.chunksize": 10_000}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(page.width / POINTS_IN_INCH, page.height / POINTS_IN_INCH))
        figure.add_artist(_Painter(shapes, families))
        figure.savefig(file := io.BytesIO(), format=file_format, **settings)
    return file.getvalue()


class _Painter(Artist):
    def __init__(self, shapes: Sequence[Shape], families: list[str]) -> None:
        super().__init__()
        self._shapes, self._families = shapes, families

    def draw(self, renderer: RendererBase) -> None:
        scale = float(np.asarray(renderer.points_to_pixels(1.0)))
        for shape in self._shapes:
            if isinstance(shape, TextLine):
                _write(renderer, shape, scale, self._families)
            elif pieces := list(shape.pieces()):
                _paint(renderer, shape, scale, pieces)


def _write(renderer: RendererBase, words: TextLine, scale: float, families: list[str]) -> None:
    weight = "bold" if words.is_bold else "normal"
    font = FontProperties(family=families, weight=weight, size=words.size)
    before = words.anchor * renderer.get_text_width_height_descent(words.text, font, False)[0]
    x = scale * words.x - before * math.cos(math.radians(words.degrees))
    y = scale * words.y - before * math.sin(math.radians(words.degrees))
    if renderer.flipy():
        y = renderer.get_canvas_width_height()[1] - y
    context = renderer.new_gc()
    context.set_foreground(words.colour)
    renderer.draw_text(context, x, y, words.text, font, words.degrees)
    context.restore()


def _paint(renderer: RendererBase, outline: Outline, scale: float, pieces: list[Any]) -> None:
    if outline.fill:
        paths = [Path(np.vstack([piece, piece[:1]]), closed=True) for piece in pieces]
    else:
        paths = [Path(piece) for piece in pieces]
    path, to_page = Path.make_compound_path(*paths), Affine2D().scale(scale)
    fill = to_rgba(outline.fill, outline.alpha) if outline.fill else None
    context = renderer.new_gc()
    context.set_foreground(outline.stroke or "none")
    context.set_alpha(outline.alpha)
    context.set_linewidth(outline.width if outline.stroke else 0)
    context.set_dashes(0, outline.dashes or None)
    context.set_antialiased(not outline.is_crisp)
    if outline.clip:
        context.set_clip_rectangle(Bbox.from_extents(*(scale * side for side in outline.clip)))
    if outline.copies is None:
        renderer.draw_path(context, path, to_page, fill)
    elif outline.copies.size:
        renderer.draw_markers(context, path, to_page, Path(outline.copies), to_page, fill)
    context.restore()
