"""The one look of every figure, and a figure as the bytes of a file."""

import io
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bedside import console
from bedside.errors import printable, shorten
from bedside.report.document import Figure
from bedside.report.fonts import families_for, lacking

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK, GREY = "#E69F00", "#56B4E9", "#222222", "#767676"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, GREY)
# Dashes and markers keep series apart in black and white too.
DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (2, 1)))
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
GUIDE: dict[str, Any] = {"color": "#999999", "linewidth": 0.8, "zorder": 1}
"""The style of a reference line, such as the diagonal."""

FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 600},
    "tiff": {"dpi": 600, "pil_kwargs": {"compression": "tiff_lzw"}},
}
IN_WORD: dict[str, Any] = {"dpi": 200, "pil_kwargs": {"compress_level": 3}}
"""Of a PNG that is enough for a reviewer. A printer needs `--figures`."""

_UNIT = re.compile(r" \([^()]{1,10}\)$")
_STYLE: Any = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "text.parse_math": False,  # A column named "$11-$25k" is not a formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "bedside",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def render(figure: Figure, file_format: str, undrawn: set[str] | None = None) -> bytes:
    """The characters that come out as boxes, since no font has them, are added to `undrawn`."""
    return render_as(figure, {file_format: FORMATS[file_format]}, undrawn)[file_format]


def render_as(
    figure: Figure, formats: Mapping[str, dict[str, Any]], undrawn: set[str] | None = None
) -> dict[str, bytes]:
    """In each format, with its settings. It is drawn and laid out once, for the first."""
    content, missing = _drawn(figure, formats, {})
    if missing and (families := families_for(missing)):
        # A PDF can embed only TrueType fonts as such, but any font as outlines (type 3).
        fonts = {"font.family": ["DejaVu Sans", *families, "sans-serif"], "pdf.fonttype": 3}
        content, missing = _drawn(figure, formats, fonts)
    # In SVG the reader's own fonts supply the rest.
    if undrawn is not None and formats.keys() != {"svg"}:
        undrawn |= missing
    return content


def _drawn(
    figure: Figure, formats: Mapping[str, dict[str, Any]], fonts: dict[str, Any]
) -> tuple[dict[str, bytes], frozenset[str]]:
    import matplotlib.style
    from matplotlib.figure import Figure as Canvas
    from matplotlib.rcsetup import cycler
    from matplotlib.text import Text

    style: Any = ["default", _STYLE, fonts, {"axes.prop_cycle": cycler(color=COLOURS)}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Canvas(figsize=figure.size, layout="constrained")
        figure.draw(canvas)
        files = {}
        for file_format, settings in formats.items():
            canvas.savefig(file := io.BytesIO(), format=file_format, **settings)
            files[file_format] = file.getvalue()
            canvas.set_layout_engine(None)
        written = "".join(text.get_text() for text in canvas.findobj(Text))
        return files, lacking(written, fonts.get("font.family", ["DejaVu Sans"]))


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
    cleaned = shorten(whole.removesuffix(unit), room - len(unit)) + unit
    # Matplotlib leaves out of a legend any label that starts with an underscore.
    return f" {cleaned}" if cleaned.startswith("_") else cleaned


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def as_percent(*axes: "Axis") -> None:
    for axis in axes:
        axis.set_major_formatter(lambda value, _: f"{100 * value:zg}%".replace("-", "−"))


def as_amounts(*axes: "Axis") -> None:
    """Label an axis in full, with no offset or power of ten set apart."""
    for axis in axes:
        axis.set_major_formatter(lambda value, _: f"{value:z,.10g}".replace("-", "−"))


def as_plain_numbers(*axes: "Axis") -> None:
    """Label a log axis with ordinary numbers; its own labels are formulas, which are off."""
    for axis in axes:
        axis.set_major_formatter(lambda value, _: f"{value:,g}".replace("-", "−"))
        axis.set_minor_formatter("")
