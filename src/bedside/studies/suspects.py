"""Values that are impossible, or that stand for a missing one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import numpy as np

from bedside.arrays import Floats
from bedside.errors import counted, in_words, listing
from bedside.fitted.features import Features
from bedside.studies.checks import Concern, joined
from bedside.tables import Table
from bedside.tables.roles.patients import comparable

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
_BESIDE_HIGH_CODES = _HIGH_CODES | {7, 8, 96, 97, 666, 996, 997, 7777, 9997, 9998, 77777, 88888}
_BESIDE_LOW_CODES = _LOW_CODES | {-2, -3, -4, -5, -6, -66, -97, -98, -777, -997, -998, -7777, -8888}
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
            ordered = _ordered(values)
            suspects += suspect_numbers(name, ordered, len(np.unique(ordered)))
    return suspects


def suspect_columns(table: Table, names: Sequence[str]) -> list[Concern]:
    """As `suspect_features`, for columns that have been read without fault."""
    suspects = []
    for name in names if len(names) <= _MOST_CHECKED else ():
        if table.kind(name) == "number":
            ordered = _ordered(table.numbers(name))
            suspects += suspect_numbers(name, ordered, len(np.unique(ordered)))
    return suspects


def suspect_codes(table: Table, names: Sequence[str]) -> list[Concern]:
    """Only codes such as 999, for outcomes and predictions, in which 0 needs no explaining."""
    suspects = []
    for name in names:
        if table.kind(name) == "number":
            ordered = _ordered(comparable(table, name))
            suspects += _codes(name, ordered)[0] if len(np.unique(ordered)) >= 3 else []
    return suspects


def disguised(suspects: list[Concern], place: str = "") -> Iterator[str]:
    if suspects:
        yield (
            f"Some values{place} look like missing ones in disguise: {joined(suspects)} They were "
            f"used as they stand. If they are codes, pass --missing {suspects[0].columns[0]}=CODE."
        )


def suspect_numbers(name: str, ordered: Floats, distinct: int) -> list[Concern]:
    """`ordered` holds the values that are present, sorted."""
    if distinct < 3:
        return []
    concerns, rest = _codes(name, ordered)

    def note(kind: str, what: str, rows: int, why: str) -> None:
        concerns.append(_concern(kind, name, what, rows, why))

    positive = rest[rest.searchsorted(0, "right") :]
    # A column with many negative values has been centred, and its name promises nothing.
    natural = rest.searchsorted(0) <= 0.05 * len(rest) and not _DERIVED.search(name)
    if natural and distinct >= _FEWEST_DISTINCT and len(positive) < len(rest) and len(positive):
        what = "0" if rest[0] == 0 else "0 or less"
        if _ABOVE_ZERO.search(name) and positive[-1] > 1:
            note("impossible", what, len(rest) - len(positive), "which no living patient has")
            rest = positive
        elif _far_from_zero(positive):
            note("disguised", what, len(rest) - len(positive), "far from its other values")
            rest = positive
    for pattern, (low, high) in _RANGES.items():
        if natural and pattern.fullmatch(name):
            outside = int(np.count_nonzero((rest < low) | (rest > high)))
            if 0 < outside <= 0.1 * len(rest):
                note("impossible", f"outside {low} to {high}", outside, "which cannot be right")
    return concerns


def _ordered(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _concern(kind: str, name: str, what: str, rows: int, why: str) -> Concern:
    return Concern(kind, (name,), f"{listing([name])} is {what} in {counted(rows, 'row')}, {why}.")


def _codes(name: str, rest: Floats) -> tuple[list[Concern], Floats]:
    """The codes at either end of sorted values, and the values without them."""
    found = []
    for at_end in (_high_codes, _low_codes):
        codes, why = at_end(rest[np.r_[True, rest[1:] != rest[:-1]]])
        if why:
            coded, what = np.isin(rest, codes), in_words((f"{code:g}" for code in codes), "or")
            found.append(_concern("disguised", name, what, int(coded.sum()), why))
            rest = rest[~coded]
    return found, rest


def _high_codes(distinct: Floats) -> tuple[Floats, str]:
    """Surveys have several, as in 777 for refused and 999 for unknown, which hide each other."""
    run = len(list(takewhile(_BESIDE_HIGH_CODES.__contains__, distinct[:0:-1])))
    for count in range(run if distinct[-1] in _HIGH_CODES else 0, 0, -1):
        codes, others = distinct[-count:], distinct[:-count]
        # Saturations of 96 to 99 are no codes, and nor are the ages 77 and 88.
        is_set = count == 1 or (others[0] < codes[0] / 2 and codes[-1] not in (77, 88))
        if is_set and _far_above(codes[0], others):
            return codes, f"and otherwise at most {others[-1]:g}"
    return distinct[:0], ""


def _low_codes(distinct: Floats) -> tuple[Floats, str]:
    run = len(list(takewhile(_BESIDE_LOW_CODES.__contains__, distinct[:-1])))
    for count in range(run, 0, -1):
        codes, others = distinct[:count], distinct[count:]
        # Changes of -2, -1, 0 and 1 leave no gap, and a scale of sedation may hold -5, -4 and 0.
        is_set = (codes[0] <= -7 or codes[-1] == -1) and others[0] - codes[-1] > 3
        stand_out = codes[0] in _LOW_CODES if count == 1 else is_set
        if stand_out and (why := _why_apart(codes[-1], others)):
            return codes, why
    return distinct[:0], ""


def _why_apart(code: float, others: Floats) -> str:
    if others[0] < 0:
        far = others[0] - code > 2 * (others[-1] - others[0])
        return f"and otherwise at least {others[0]:g}" if far and code < -1 else ""
    # -1, 0 and 1 are a scale.
    is_scale = code == -1 and bool(np.isin(others, (0, 1)).all())
    return "" if is_scale else "and otherwise never negative"


def _far_from_zero(positive: Floats) -> bool:
    """A count that goes 0, 1, 2 leaves no gap, however common 1 is."""
    if len(positive) < 20:
        return False
    lowest, step = positive[len(positive) // 100], np.median(np.diff(np.unique(positive)))
    return bool(lowest > 0.4 * np.median(positive) and lowest > 3 * step)


def _far_above(code: float, others: Floats) -> bool:
    if code <= 9:
        return bool(others[-1] <= min(4, code - 4))
    return bool(code - others[-1] > max(0.25 * (others[-1] - others[0]), 3))
