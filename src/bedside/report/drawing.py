"""The one look of every figure, and a figure as the bytes of a file."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bedside import console
from bedside.errors import printable, shorten
from bedside.report.chart import preview, svg
from bedside.report.chart.axis import Axis
from bedside.report.chart.canvas import Canvas
from bedside.report.chart.shapes import TextLine
from bedside.report.document import Figure
from bedside.report.fonts import families_for, lacking

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK, GREY = "#E69F00", "#56B4E9", "#222222", "#767676"
PALE_GREY = "#BBBBBB"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, GREY)

# Dashes and markers keep series apart in black and white too.
DASHES = (
    "-",
    (5, 1.5),
    (4, 1.2, 1, 1.2),
    (2, 1),
    (10, 2),
    (4, 1, 1, 1, 1, 1),
    (1, 2),
    (3, 3),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
GUIDE: dict[str, Any] = {"color": "#999999", "linewidth": 0.8, "zorder": 1}
"""The style of a reference line, such as the diagonal."""

FORMATS: dict[str, dict[str, Any]] = {
    "svg": {},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 600},
    "tiff": {"dpi": 600, "pil_kwargs": {"compression": "tiff_lzw"}},
}
IN_WORD: dict[str, Any] = {"dpi": 200}
"""Of a PNG that is enough for a reviewer. A printer needs `--figures`."""

_UNIT = re.compile(r" \([^()]{1,10}\)$")
_FAMILY = "DejaVu Sans"


def render(figure: Figure, file_format: str, undrawn: set[str] | None = None) -> bytes:
    """The characters that come out as boxes, since no font has them, are added to `undrawn`."""
    return render_as(figure, {file_format: FORMATS[file_format]}, undrawn)[file_format]


def for_phone(figure: Figure) -> bytes:
    """As SVG."""
    figure.draw(canvas := Canvas(figure.phone_size, is_for_phone=True))
    return svg.write(canvas.shapes(), canvas.box)


def render_as(
    figure: Figure, formats: Mapping[str, dict[str, Any]], undrawn: set[str] | None = None
) -> dict[str, bytes]:
    """In each format, with its settings. It is laid out once."""
    content, missing = _drawn(figure, formats)
    if undrawn is not None:
        undrawn |= missing
    return content


def _drawn(
    figure: Figure, formats: Mapping[str, dict[str, Any]]
) -> tuple[dict[str, bytes], frozenset[str]]:
    figure.draw(canvas := Canvas(figure.size))
    shapes = canvas.shapes()
    written = "".join(shape.text for shape in shapes if isinstance(shape, TextLine))
    files, missing = {}, frozenset[str]()
    for name, settings in formats.items():
        if name == "svg":
            files[name] = svg.write(shapes, canvas.box)
        elif settings is IN_WORD and preview.can_write(written):
            files[name] = preview.write(shapes, canvas.box, **settings)
        else:
            from bedside.report.chart import printing

            families = [_FAMILY]
            if missing := lacking(written, families):
                families += families_for(missing)
                missing = lacking(written, families)
            files[name] = printing.write(shapes, canvas.box, families, name, **settings)
    return files, missing


class Pictures:
    """The figures of a page and of its manuscript, of which those in both are laid out once."""

    def __init__(self, in_word: Iterable[Figure] = (), undrawn: set[str] | None = None) -> None:
        self._in_word, self._undrawn = {id(figure.draw) for figure in in_word}, undrawn
        self._pngs: dict[int, bytes] = {}

    def svg(self, figure: Figure) -> bytes:
        if id(figure.draw) not in self._in_word:
            return render(figure, "svg")
        files = render_as(figure, {"svg": FORMATS["svg"], "png": IN_WORD}, self._undrawn)
        self._pngs[id(figure.draw)] = files["png"]
        return files["svg"]

    def png(self, figure: Figure) -> bytes:
        made = self._pngs.get(id(figure.draw))
        return made or render_as(figure, {"png": IN_WORD}, self._undrawn)["png"]


def label(text: object, most: int = 28) -> str:
    """A user's text, fit for a legend, title or axis."""
    whole = printable(str(text))
    room = max(2, most * len(whole) // max(1, console.width(whole)))
    # A unit outlasts the words before it.
    unit = found[0] if room >= 20 and (found := _UNIT.search(whole)) else ""
    return shorten(whole.removesuffix(unit), room - len(unit)) + unit


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def as_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda value: f"{100 * value:zg}%".replace("-", "−"))


def as_amounts(*axes: Axis) -> None:
    """Label an axis in full, with no offset or power of ten set apart."""
    for axis in axes:
        axis.set_major_formatter(lambda value: f"{value:z,.10g}".replace("-", "−"))


def as_plain_numbers(*axes: Axis) -> None:
    """Label a log axis, whose numbers each need their own decimals."""
    for axis in axes:
        axis.set_major_formatter(lambda value: f"{value:,g}".replace("-", "−"))
