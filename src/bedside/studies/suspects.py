"""Values that are impossible, or that stand for a missing one."""

import re
from collections.abc import Mapping

import numpy as np

from bedside.arrays import Floats
from bedside.errors import counted, listing
from bedside.fitted.features import Features
from bedside.studies.checks import Concern

# Limits that hold in any unit in which the quantity is usually given.
_ABOVE_ZERO = re.compile(
    r"(?:^|[\W_])(?:pulse|heart.?rate|hr|[sd]bp|bp|(?:sys|dia|mean)bp|trestbps|blood.?pressure"
    r"|systolic|diastolic|chol|cholesterol|glu|glucose|bmi|height|weight|crea|creatinine|sodium"
    r"|potassium|albumin|ha?emoglobin|hba1c|ph|s[ap]o2)(?:$|[\W_])",
    re.IGNORECASE,
)
_DERIVED = re.compile(r"change|delta|diff|gain|loss|log|scaled|cent[er]|std|score|_z\b|\bz_", re.I)
_RANGES = {
    re.compile(r"age(?:\W*_?y(?:ea)?rs?\W?)?", re.I): (0, 120),
    re.compile(r"s[ap]o2", re.I): (0, 100),
}
_HIGH_CODES = frozenset({9, 77, 88, 98, 99, 99.9, 777, 888, 998, 999, 999.9, 8888, 9999, 99999})
_LOW_CODES = frozenset({-1, -7, -8, -9, -77, -88, -99, -888, -999, -9999})
_UNKNOWN = re.compile(
    r"\?+|-+|\.|n/?a|nan|null|unk(?:nown)?|missing|not (?:known|recorded|stated|available|done)",
    re.IGNORECASE,
)
_FEWEST_DISTINCT = 10
_MOST_CHECKED = 2000


def suspect_labels(name: str, levels: Mapping[str, int]) -> list[Concern]:
    return [
        Concern(
            "disguised",
            (name,),
            f"{listing([name])} is {listing([label])} in {counted(rows, 'row')}.",
        )
        for label, rows in levels.items()
        if _UNKNOWN.fullmatch(label)
    ]


def suspect_features(features: Features) -> list[Concern]:
    """Among the columns of numbers, unless they are too many to go through."""
    if len(features.names) > _MOST_CHECKED:
        return []
    suspects = []
    for name, values in zip(features.names, features.values.T, strict=True):
        if name not in features.levels:
            ordered = np.sort(values[~np.isnan(values)])
            suspects += suspect_numbers(name, ordered, len(np.unique(ordered)))
    return suspects


def suspect_numbers(name: str, ordered: Floats, distinct: int) -> list[Concern]:
    """`ordered` holds the values that are present, sorted."""
    if distinct < 3:
        return []
    concerns = []

    def note(kind: str, what: str, rows: int, why: str) -> None:
        message = f"{listing([name])} is {what} in {counted(rows, 'row')}, {why}."
        concerns.append(Concern(kind, (name,), message))

    rest = ordered
    if rest[-1] in _HIGH_CODES and _far_above(rest[-1], below := rest[rest < rest[-1]]):
        note(
            "disguised",
            f"{rest[-1]:g}",
            len(rest) - len(below),
            f"and otherwise at most {below[-1]:g}",
        )
        rest = below
    if rest[0] in _LOW_CODES and (above := rest[rest > rest[0]])[0] >= 0 and above[-1] > 1:
        note("disguised", f"{rest[0]:g}", len(rest) - len(above), "and otherwise never negative")
        rest = above
    positive = rest[rest.searchsorted(0, "right") :]
    # A column with many negative values has been centred, and its name promises nothing.
    natural = rest.searchsorted(0) <= 0.05 * len(rest) and not _DERIVED.search(name)
    if natural and distinct >= _FEWEST_DISTINCT and len(positive) < len(rest) and len(positive):
        what = "0" if rest[0] == 0 else "0 or less"
        if _ABOVE_ZERO.search(name) and positive[-1] > 1:
            note("impossible", what, len(rest) - len(positive), "which no living patient has")
            rest = positive
        elif len(positive) >= 20 and positive[len(positive) // 100] > 0.4 * np.median(positive):
            note("disguised", what, len(rest) - len(positive), "far from its other values")
            rest = positive
    for pattern, (low, high) in _RANGES.items():
        if natural and pattern.fullmatch(name):
            outside = int(np.count_nonzero((rest < low) | (rest > high)))
            if 0 < outside <= 0.1 * len(rest):
                note("impossible", f"outside {low} to {high}", outside, "which cannot be right")
    return concerns


def _far_above(code: float, others: Floats) -> bool:
    if code == 9:
        return bool(others[-1] <= 4)
    return bool(code - others[-1] > max(0.25 * (others[-1] - others[0]), 3))
