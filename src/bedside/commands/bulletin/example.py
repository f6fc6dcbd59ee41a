"""`bulletin` in the demo."""

import json
from pathlib import Path

from bedside.commands.bulletin.function import Bulletin, bulletin
from bedside.commands.nowcast.example import write_cases

_OUTLINES = {
    "North": [[(2, 4), (5, 3.4), (8, 4.2), (8.6, 6), (6, 7.4), (3, 7), (1.6, 5.4)]],
    "South": [[(2, 4), (2.6, 1.4), (5, 0), (8.4, 1), (9, 2.8), (8, 4.2), (5, 3.4)]],
    "Isles": [
        [(-1.6, 2), (0, 1.6), (1, 2.8), (0.2, 4), (-1.4, 3.6)],
        [(-0.6, 4.8), (0.4, 4.6), (0.6, 5.6), (-0.3, 5.8)],
    ],
}


def example(folder: Path) -> Bulletin:
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {"type": "MultiPolygon", "coordinates": [[[*x, x[0]]] for x in rings]},
        }
        for name, rings in _OUTLINES.items()
    ]
    cases, outlines = write_cases(folder), folder / "simulated_regions.geojson"
    outlines.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return bulletin(cases, time="onset", reported="reported", site="region", map=outlines)
