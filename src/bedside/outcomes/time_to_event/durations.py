"""Lengths of time: their unit, as users type them, and as reports print them."""

import math
import re

from bedside.errors import InputError, listing
from bedside.tables.roles.follow_up import words_of

DAYS_IN = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_SPELLINGS = {
    "hours": "h hr hrs hour hours",
    "days": "d day days",
    "weeks": "w wk wks week weeks",
    "months": "m mo mos mth mths month months",
    "years": "y yr yrs year years",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_DURATION = re.compile(r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)[ -]*([a-z]*)")


def unit_of(column: str) -> str | None:
    """The unit that a column's name states, as `fu_days` and `OS (months)` do."""
    words = words_of(column).split()
    found = {_UNITS[word] for word in words if len(word) > 1 and word in _UNITS}
    found |= {unit for unit in DAYS_IN for word in words if word.endswith(unit)}
    return found.pop() if len(found) == 1 else None


def typed_unit(typed: str | float) -> str | None:
    """The unit in a time such as 5y."""
    parts = _DURATION.fullmatch(str(typed).strip().lower())
    return _UNITS.get(parts[2]) if parts else None


def read_duration(typed: str | float, unit: str | None, option: str = "--horizon") -> float:
    """A number in the unit of follow-up or, where that is known, one such as 5y or 18 months."""
    parts = _DURATION.fullmatch(str(typed).strip().lower())
    if not parts or (parts[2] and parts[2] not in _UNITS) or not 0 < float(parts[1]) < math.inf:
        raise InputError(
            f"{option} must be one time above 0, such as 1826, 60m or 5y, not {listing([typed])}."
        )
    if not parts[2]:
        return float(parts[1])
    own = _UNITS[parts[2]]
    if unit is None:
        ways = [f"{_converted(float(parts[1]), own, u):g} if in {u}" for u in list(DAYS_IN)[1:]]
        raise InputError(
            f"{option}: {listing([typed])} cannot be converted, because the file does not show the "
            f"unit of follow-up. Give a plain number in that unit ({', '.join(ways)}), or put the "
            'unit in the column\'s name, as in "time_days", or in --labels.'
        )
    return _converted(float(parts[1]), own, unit)


def _converted(length: float, unit: str, into: str) -> float:
    return float(f"{length * DAYS_IN[unit] / DAYS_IN[into]:.12g}")


def shown_in(unit: str | None, span: float) -> tuple[str | None, float]:
    """The unit in which to draw times up to `span`, and its length in the file's unit."""
    if unit in ("days", "weeks", "months") and span * DAYS_IN[unit] > 700:
        return "years", DAYS_IN["years"] / DAYS_IN[unit]
    return unit, 1.0


def number(time: float) -> str:
    return f"{time:,.6g}" if time < 1e6 else f"{time:,.0f}"


def duration(time: float, unit: str | None) -> str:
    """`5 years` for 1,826 days, `90 days`, and `time 120` where the unit is not known."""
    shown, length = shown_in(unit, 2 * time)
    if length > 1 and abs(time / length - round(time / length)) < 0.001 * time / length:
        time, unit = round(time / length), shown
    if unit is None:
        return f"time {number(time)}"
    return f"{number(time)} {unit.removesuffix('s') if time == 1 else unit}"
