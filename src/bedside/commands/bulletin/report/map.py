"""The map of `bulletin`: each site in the colour of its most pressing state."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats
from bedside.commands.bulletin.result import LIKELY, RAISED, UNTESTED, BulletinStudy, Standing
from bedside.commands.growth.study import FALLING
from bedside.report import drawing
from bedside.report.chart.marks import swatch
from bedside.report.chart.shapes import joined
from bedside.report.document import WIDE, Figure
from bedside.tables.regions import Region, Regions

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

# Each has its colour and its mark, the most pressing first.
_STATES = {
    "Alarm": (drawing.VERMILION, "!"),
    "Growing": ("#F7CF7A", "▲"),
    "Alarm likely": ("#E3AFCC", "?"),
    "Not tested": ("#999999", "×"),
    "Unclear": ("#E4E4E4", ""),
    "Falling": (drawing.SKY, "▼"),
    "No data": ("#FFFFFF", ""),
}
_BORDER = "#555555"
_MOST_LABELS, _FINEST = 20, 1200


def map_figure(study: BulletinStudy, regions: Regions) -> Figure:
    points = np.concatenate([rings[0] for each in regions.regions for rings in each.polygons])
    width, height = np.ptp(points, axis=0).clip(1e-9)
    caption = "Each site's most pressing state. The map shows change, not the size of the counts."
    size = WIDE[0], float(np.clip(6 * height / width, 2.5, 5))
    draw = partial(_draw, study, regions, max(width, height))
    return Figure("map", caption, draw, size, max(2.0, 0.6 * size[1]))


def _state(each: Standing) -> int:
    """Its place in `_STATES`."""
    tests = each.alarm == RAISED, each.rising, each.alarm == LIKELY
    return (*tests, each.alarm == UNTESTED, each.verdict != FALLING, True).index(True)


def _draw(study: BulletinStudy, regions: Regions, extent: float, canvas: "Canvas") -> None:

    sites, looks = study.situation.completed.panel.sites, list(_STATES.values())
    by_site = np.reshape([_state(each) for each in study.sites], (len(sites), -1)).min(axis=1)
    states = np.append(by_site, len(looks) - 1)[[each.site for each in regions.regions]]
    axes = canvas.subplot()
    axes.is_to_scale = True
    for region, state in zip(regions.regions, states, strict=True):
        outline = _outline(region, extent / _FINEST)
        axes.fill(outline, color=looks[state][0], edgecolor=_BORDER, linewidth=0.4)
    axes.set_axis_off()
    pressing = list(dict.fromkeys(at * len(sites) // len(study.sites) for at in study.ranking))
    named = {at for at in pressing[:_MOST_LABELS] if len(sites) <= _MOST_LABELS or by_site[at] < 3}
    for region, state in zip(regions.regions, states, strict=True):
        name = region.label or drawing.label(sites[region.site], 16) * (region.site in named)
        named.discard(region.site)
        text = "\n".join(filter(None, (name, looks[state][1])))
        axes.text(*_centre(region), text, ha="center", va="center", size=8 if name else 6)
    keys = [
        swatch(f"{name} {mark}", colour, _BORDER)
        for state, (name, (colour, mark)) in enumerate(_STATES.items())
        if state in states
    ]
    canvas.legend(keys, loc="center right")


def _crosses(ring: Floats) -> Floats:
    """They add up to twice the area, which is negative for a clockwise ring."""
    x, y = (ring - ring[0]).T
    return x * np.roll(y, -1) - y * np.roll(x, -1)


def _outline(region: Region, finest: float) -> Floats:

    paths = []
    for rings in region.polygons:
        for place, ring in enumerate(rings):
            # A hole shows only if it runs against its outer ring.
            turned = ring if (_crosses(ring).sum() > 0) == (place == 0) else ring[::-1]
            moved = np.diff(np.rint(turned / finest), axis=0, prepend=np.inf).any(axis=1)
            paths.append(turned[moved])
    return joined(paths)


def _centre(region: Region) -> tuple[float, float]:
    """Of the largest piece."""
    ring = max((rings[0] for rings in region.polygons), key=lambda x: abs(_crosses(x).sum()))
    crosses, sides = _crosses(ring), ring + np.roll(ring, -1, axis=0) + ring[0]
    x, y = crosses @ sides / (3 * crosses.sum()) if crosses.sum() else ring[0]
    return x, y
