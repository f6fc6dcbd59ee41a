"""The state that a number falls in, from a network's bounds or else from its states' names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_TYPED = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?\d+,(?!\d{3}$)\d+", re.ASCII)
_BRACKETS = re.compile(rf"([\[(\]])({_NUMBER}|-inf) ?[,;] ?({_NUMBER}|inf)([\])\[])")
_UNIT = r" ?(?P<unit>[a-z%/ ]*)"
_RANGE = re.compile(
    rf"(?P<start>[a-z ]*?(?:>=? ?)?)(?P<low>{_NUMBER})"
    rf"(?P<link> ?(?:-|to|a|(?:and|&)(?= ?<)) ?| )(?P<end>(?:<=?)?) ?(?P<high>{_NUMBER}){_UNIT}"
)
# In 5k and minus_5, the digits are not the number.
_OTHER_NUMBER = re.compile(r"\d ?k\b|\b(?:minus|neg) ?\d")
# The side of the number on which the interval lies, and whether it holds the number itself.
_BEFORE = {
    "<=|le|at most": (-1, True),
    "<|lt|under|below|less than|menor(?: de| que)?|menos de|moins de|unter": (-1, False),
    ">=|ge|at least": (1, True),
    ">|gt|over|above|more than|plus de|mais de|m[aá]s de|über": (1, False),
    "up ?to": (-1, None),
}
_AFTER = {
    r"\+|plus|(?:or|and) (?:over|above|more|older|up)": (1, True),
    "(?:e|ou) mais|[yo] m[aá]s|(?:et|ou) plus|(?:und|oder) (?:mehr|älter)": (1, True),
    "(?:or|and) (?:under|below|less|fewer|younger)": (-1, True),
}
_ONE_SIDED = {
    **{rf"(?:(?!not? )[a-z]+ )?(?:{w}) ?({_NUMBER}){_UNIT}": how for w, how in _BEFORE.items()},
    **{rf"[a-z ]*?({_NUMBER}) ?(?:{w}){_UNIT}": how for w, how in _AFTER.items()},
}
_SPELLINGS = str.maketrans({"_": " ", "–": "-", "−": "-", "≤": "<=", "≥": ">="})


@dataclass(frozen=True)
class Interval:
    """Whether it holds an end is None where its name leaves that open, as 5-12 does."""

    low: float
    high: float
    holds_low: bool | None = None
    holds_high: bool | None = None
    unit: str = ""

    def claim(self, value: float) -> int:
        """2 if it holds the value, 1 if it may, and 0 if it does not."""
        if value not in (self.low, self.high):
            return 2 * (self.low < value < self.high)
        if self.low == self.high:
            return 3
        holds = self.holds_low if value == self.low else self.holds_high
        return 1 if holds is None else 2 * holds


def typed_number(text: str) -> float | None:
    """A comma is a decimal mark, unless it could mark thousands."""
    text = text.strip().lower().replace("−", "-")
    value = float(text.replace(",", ".")) if _TYPED.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None


def holding(intervals: dict[int, Interval], value: float) -> list[int]:
    """The states with the best claim to a value: just one, unless it is in a gap or in doubt."""
    claims = {state: interval.claim(value) for state, interval in intervals.items()}
    best = max(claims.values(), default=0)
    return [state for state, claim in claims.items() if claim == best > 0]


def of_cuts(cuts: Sequence[float]) -> dict[int, Interval]:
    last = len(cuts) - 2
    return {at: Interval(*ends, True, at == last) for at, ends in enumerate(pairwise(cuts))}


def of_names(states: Sequence[str]) -> dict[int, Interval]:
    """Nothing, unless two or more are intervals in one unit, which do not overlap."""
    found = {at: interval for at, name in enumerate(states) if (interval := _named(name))}
    ordered = sorted(found.values(), key=lambda each: (each.low, each.high))
    if (
        len(found) < 2
        or all(each.low == each.high for each in ordered)
        or any(first.high > second.low for first, second in pairwise(ordered))
        or len({each.unit.rstrip("s") for each in ordered} - {""}) > 1
    ):
        return {}
    # Between <=3 and >9, a shared bound belongs to the interval below; between <3 and 9+, above.
    ends = {ordered[0].holds_high, None if (top := ordered[-1].holds_low) is None else not top}
    shared = all(first.high == second.low for first, second in pairwise(ordered))
    if shared and len(ends := ends - {None}) == 1:
        upper = ends.pop()
        for at, each in found.items():
            if each.holds_low is None and each is not ordered[0]:
                found[at] = each = replace(each, holds_low=not upper)
            if each.holds_high is None and each is not ordered[-1]:
                found[at] = replace(each, holds_high=upper)
    return found


def _named(name: str) -> Interval | None:
    text = " ".join(name[:100].lower().translate(_SPELLINGS).split())
    if _OTHER_NUMBER.search(text):
        return None
    if re.fullmatch(_NUMBER, text):
        return Interval(float(text), float(text))
    if found := _BRACKETS.fullmatch(text):
        return Interval(float(found[2]), float(found[3]), found[1] == "[", found[4] == "]")
    for pattern, (side, holds) in _ONE_SIDED.items():
        if found := re.fullmatch(pattern, text):
            end, unit = float(found[1]), found["unit"]
            if side > 0:
                return Interval(end, math.inf, holds, unit=unit)
            return Interval(-math.inf, end, None, holds, unit)
    found = _RANGE.fullmatch(text)
    return _between(found) if found else None


def _between(found: re.Match[str]) -> Interval | None:
    low, high, start = float(found["low"]), float(found["high"]), found["start"].strip()
    signs = (how for w, how in _BEFORE.items() if re.fullmatch(rf"(?:[a-z]+ )?(?:{w})", start))
    side, holds_low = next(signs, (0, None))
    holds_high = {"<": False, "<=": True}.get(found["end"])
    # A name that can hold no point may write 2.5 as 2_5, as in below_2_5.
    if side < 0 or (side and (found["link"] + found["end"] == " " or low > high)):
        return None
    return Interval(min(low, high), max(low, high), holds_low, holds_high, found["unit"])
