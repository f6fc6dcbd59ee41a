"""A result as the strict JSON of results.json."""

import dataclasses
import datetime
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from bedside.tables import Origin
from bedside.unrecorded import recorded_items

FORMAT_VERSION = 1


def plain(value: object) -> Any:
    """Dictionaries, lists, text and finite numbers; anything not finite becomes None.

    A dataclass gives the fields that are not `Unrecorded`. `from_` is written as `from`.
    """
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Origin):
        return {key: plain(getattr(value, key)) for key in ("name", "sha256", "format", "notes")}
    if dataclasses.is_dataclass(value):
        shown = recorded_items(value)
        return {name.removesuffix("_"): plain(item) for name, item in shown.items()}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return value.name
    raise TypeError(f"results.json cannot hold a {type(value).__name__}")
