"""Shapes as a PNG for a manuscript, painted by Pillow, which loads far sooner than matplotlib.

Pillow does not soften edges, so outlines are painted large and then reduced.
"""

import io
import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from bedside.arrays import Floats
from bedside.report.chart.canvas import POINTS_IN_INCH
from bedside.report.chart.lettering import font
from bedside.report.chart.shapes import Box, Outline, Shape, TextLine

_FINER = 2
# Latin, Greek, Cyrillic, punctuation and signs: all in the one font, and set a letter at a time.
_SIMPLE = re.compile("[ -~\xa0-\u024f\u0391-\u03a1\u03a3-\u04ff\u2010-\u2027\u2190-\u22ff]*")


def can_write(text: str) -> bool:
    return bool(_SIMPLE.fullmatch(text))


def write(shapes: Sequence[Shape], page: Box, dpi: int) -> bytes:
    """All text lies above all outlines."""
    scale = dpi / POINTS_IN_INCH
    width, height = round(scale * page.width), round(scale * page.height)
    large = Image.new("RGB", (_FINER * width, _FINER * height), "white")
    for shape in shapes:
        if isinstance(shape, Outline):
            _paint(large, shape, _FINER * scale)
    image = large.reduce(_FINER)
    for shape in shapes:
        if isinstance(shape, TextLine):
            _write(image, shape, scale)
    image.save(file := io.BytesIO(), "png", compress_level=1, dpi=(dpi, dpi))
    return file.getvalue()


def _paint(image: Image.Image, outline: Outline, scale: float) -> None:
    pieces = list(outline.pieces())
    if outline.copies is not None:
        pieces = [piece + place for place in outline.copies for piece in pieces]
    pieces = [piece * (scale, -scale) + (0, image.height) for piece in pieces]
    left, bottom, right, top = (
        (scale * side for side in outline.clip) if outline.clip else (0, 0, *image.size)
    )
    window = np.array([[left, image.height - top], [right, image.height - bottom]])
    pen, width = ImageDraw.Draw(image, "RGBA"), scale * outline.width
    opacity = round(255 * outline.alpha)
    for piece in pieces:
        if outline.fill and len(ring := _cut(piece, window)) > 2:
            pen.polygon(ring.ravel().tolist(), (*ImageColor.getrgb(outline.fill), opacity))
        if outline.stroke:
            line = np.vstack([piece, piece[:1]]) if outline.fill else piece
            colour = (*ImageColor.getrgb(outline.stroke), opacity)
            for part in _within(line, window + np.array([[-1], [1]])):
                for dash in _dashed(part, [scale * length for length in outline.dashes]):
                    pen.line(dash.ravel().tolist(), colour, round(width))
                    for x, y in _corners(dash) if outline.alpha == 1 else ():
                        pen.circle((x, y), max(width / 2 - 0.5, 0), colour)


def _with_crossings(line: Floats, window: Floats) -> Floats:
    """With a point wherever it crosses the line of one of the window's sides."""
    for direction, side in np.ndindex(2, 2):
        beyond = line[:, direction] - window[side, direction]
        if (at := np.flatnonzero(beyond[:-1] * beyond[1:] < 0)).size:
            along = (beyond[at] / (beyond[at] - beyond[at + 1]))[:, None]
            line = np.insert(line, at + 1, line[at] + along * (line[at + 1] - line[at]), axis=0)
    return line


def _is_inside(points: Floats, window: Floats) -> np.ndarray:
    return ((window[0] - 1e-3 <= points) & (points <= window[1] + 1e-3)).all(axis=1)


def _cut(ring: Floats, window: Floats) -> Floats:
    if _is_inside(ring, window).all():
        return ring
    return _with_crossings(np.vstack([ring, ring[:1]]), window).clip(*window)


def _within(line: Floats, window: Floats) -> list[Floats]:
    if _is_inside(line, window).all():
        return [line]
    line = _with_crossings(line, window)
    changes = np.diff(_is_inside(line, window), prepend=False, append=False)
    return [line[a:b] for a, b in np.flatnonzero(changes).reshape(-1, 2) if b - a > 1]


def _dashed(line: Floats, lengths: list[float]) -> Iterator[Floats]:
    if not lengths:
        yield line
        return
    gone = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    cuts = np.cumsum([0, *lengths * math.ceil(gone[-1] / sum(lengths))])[:-1].clip(0, gone[-1])
    ends = np.column_stack([np.interp(cuts, gone, part) for part in line.T])
    after = gone.searchsorted(cuts)
    for at in range(0, cuts.size, 2):
        yield np.vstack([ends[at], line[after[at] : after[at + 1]], ends[at + 1]])


def _corners(line: Floats) -> list[list[float]]:
    """Where a thick line turns enough to show a notch."""
    if len(line) < 3:
        return []
    headings = np.arctan2(*np.diff(line, axis=0).T)
    return line[1:-1][np.abs(np.diff(headings)) > 0.1].tolist()


def _write(image: Image.Image, words: TextLine, scale: float) -> None:
    mask, (x, y) = _lettered(
        words.text, scale * words.size, words.is_bold, words.anchor, words.degrees
    )
    corner = round(scale * words.x + x), round(image.height - scale * words.y + y)
    image.paste(words.colour, corner, mask)


@lru_cache(maxsize=256)
def _lettered(
    text: str, pixels: float, bold: bool, anchor: float, degrees: float
) -> tuple[Image.Image, tuple[float, float]]:
    """A stencil of the text, and its upper left corner from the text's own point."""
    face = font(_FINER * pixels, bold)
    length, half = face.getlength(text), math.ceil(1.1 * face.size)
    mask = Image.new("L", (math.ceil(length) + 2 * half, 2 * half))
    ImageDraw.Draw(mask).text((mask.width / 2, half), text, 255, face, "ms")
    if degrees:
        mask = mask.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    ahead, angle = (0.5 - anchor) * length, math.radians(degrees)
    x, y = ahead * math.cos(angle) - mask.width / 2, -ahead * math.sin(angle) - mask.height / 2
    return mask.reduce(_FINER), (x / _FINER, y / _FINER)
