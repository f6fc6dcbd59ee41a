"""Colours as numbers, and scales of colour for amounts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats

BLACK, WHITE, BLUE = "#000000", "#FFFFFF", "#0072B2"

# Cynthia Brewer's scales, and van der Walt and Smith's viridis.
_SCALES = {
    "blues": "f7fbff deebf7 c6dbef 9ecae1 6baed6 4292c6 2171b5 08519c 08306b",
    "oranges": "fff5eb fee6ce fdd0a2 fdae6b fd8d3c f16913 d94801 a63603 7f2704",
    "yellow-red": "ffffcc ffeda0 fed976 feb24c fd8d3c fc4e2a e31a1c bd0026 800026",
    "blue-red": "053061 2166ac 4393c3 92c5de d1e5f0 f7f7f7 fddbc7 f4a582 d6604d b2182b 67001f",
    "purple-orange": "2d004b 542788 8073ac b2abd2 d8daeb f7f7f7 fee0b6 fdb863 e08214 b35806 7f3b08",
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
}


def to_rgb(colours: Sequence[str]) -> Floats:
    """A row of red, green and blue, from 0 to 1, for each "#RRGGBB"."""
    return np.array([list(bytes.fromhex(each.removeprefix("#"))) for each in colours]) / 255


def to_hex(rgb: ArrayLike) -> str:
    return "#" + np.rint(255 * np.asarray(rgb)).astype(np.uint8).tobytes().hex()


def shades(scale: str, shares: ArrayLike) -> Floats:
    """The red, green and blue at each share of the way along a scale. NaN is white."""
    stops = to_rgb(_SCALES[scale].split())
    places = np.linspace(0, 1, len(stops))
    parts = [np.interp(np.asarray(shares, float), places, part) for part in stops.T]
    return np.nan_to_num(np.stack(parts, axis=-1), nan=1.0)
