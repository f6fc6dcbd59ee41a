"""Outlines for a map of the sites: from a GeoJSON file, or a tile for each state of the US."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, listing
from bedside.tables.content import content_of
from bedside.tables.neighbours import SiteNames
from bedside.tables.table import Origin
from bedside.tables.us_states import STATES

MOST_BYTES = 100_000_000
_FEWEST_STATES, _FEWEST_CODES, _MOSTLY = 3, 40, 0.8
_TILE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * 0.93


@dataclass(frozen=True)
class Region:
    site: int
    """-1 for none."""
    polygons: Sequence[Sequence[Floats]]
    """Each is its outer ring and then its holes, as points by x and y."""
    label: str = ""


@dataclass(frozen=True)
class Regions:
    regions: tuple[Region, ...]
    inputs: tuple[Origin, ...] = ()


def state_tiles(sites: Sequence[str], asked: bool = False) -> Regions | None:
    """Unless `asked` for, only if nearly all sites are states, by name, abbreviation or code."""
    names = SiteNames(sites)
    by_name = [max(names.number(state.name), names.number(state.letters)) for state in STATES]
    by_code = [names.number(state.code) for state in STATES]
    named, coded = (sum(site >= 0 for site in each) for each in (by_name, by_code))
    # Sites that are merely numbered would use 3 or 7, which no state has.
    gapped = max(names.number("3"), names.number("7")) < 0
    coded *= asked or (gapped and coded >= _FEWEST_CODES)
    if asked and not named + coded:
        raise InputError(
            f"--map us: none of the sites, {listing(sites, 4)}, is a state of the US. Give a "
            "GeoJSON file."
        )
    if not asked and max(named, coded) < max(_FEWEST_STATES, _MOSTLY * len(sites)):
        return None
    return Regions(
        tuple(
            Region(site, [[_TILE + np.array([state.column, -state.row])]], state.letters)
            for state, site in zip(STATES, by_name if named >= coded else by_code, strict=True)
        )
    )


def read_regions(path: str | os.PathLike[str], sites: Sequence[str]) -> Regions:
    """The features are matched by whichever property names the most sites."""
    content, text = content_of(path), bytearray()
    for piece in content.pieces():
        text += piece
        if len(text) > MOST_BYTES:
            raise InputError(
                f"{content.name} is past the limit of {MOST_BYTES // 10**6} MB for a map. Simplify "
                "its outlines."
            )
    try:
        features = [each for each in json.loads(text)["features"] if _polygons(each["geometry"])]
        shapes = [list(map(_rings, _polygons(each["geometry"]))) for each in features]
        known = [{"id": each.get("id")} | (each.get("properties") or {}) for each in features]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{content.name} is not a GeoJSON FeatureCollection of polygons in UTF-8. Export the "
            "map as one."
        ) from error
    if not features:
        raise InputError(f"{content.name} has no polygons. A map needs the sites' outlines.")
    names, keys = SiteNames(sites), dict.fromkeys(key for each in known for key in each)
    matches = {key: [names.number(_text(each.get(key))) for each in known] for key in keys}
    # On a tie, a property comes before the feature's own id, which may only count them.
    key = max(reversed(matches), key=lambda key: len(set(matches[key]) - {-1}))
    if max(matches[key]) < 0:
        raise InputError(
            f"No property of {content.name} holds the name of any site, such as "
            f"{listing(sites, 3)}. Its first feature has "
            f"{listing(filter(None, map(_text, known[0].values()))) or 'no properties'}. Rename "
            "the one or the other."
        )
    note = f"Sites were matched by {listing([key])}."
    origin = Origin(content.name, content.path, content.sha256(), "GeoJSON", (note,))
    return Regions(tuple(map(Region, matches[key], _flattened(shapes))), (origin,))


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _polygons(geometry: Any) -> list[Any]:
    kind = geometry and geometry["type"]
    if kind == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    if kind not in ("Polygon", "MultiPolygon"):
        return []
    return list(
        filter(None, [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"])
    )


def _rings(polygon: Any) -> list[Floats]:
    rings = [np.array([point[:2] for point in ring], float) for ring in polygon]
    if not all(ring.shape[1] == 2 and np.all(np.abs(ring) < 1e12) for ring in rings):
        raise ValueError("A position needs two finite numbers.")
    return rings


def _flattened(shapes: list[list[list[Floats]]]) -> Iterator[list[list[Floats]]]:
    """Degrees in their true proportions, in one piece across the date line. Metres stay."""
    x, y = np.concatenate([ring for shape in shapes for each in shape for ring in each]).T
    degrees = np.abs(x).max() <= 360 and np.abs(y).max() <= 90
    turn = 360 * (degrees and np.ptp(x % 360) < min(np.ptp(x), 180))
    scale = np.array([np.cos(np.radians(y.min() + y.max()) / 2) if degrees else 1, 1])
    for shape in shapes:
        yield [[(ring + (ring < 0) * [turn, 0]) * scale for ring in each] for each in shape]
