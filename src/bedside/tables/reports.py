"""The reporting triangle: how each period's count grew as its reports came in."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, counted

LONGEST_DELAY = 120
MOST_CELLS = 30_000_000
_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Reports:
    known: Floats
    """Periods by delays by series: the count so far. NaN in the future, and without a version."""
    undated: Floats
    """Periods of report by series: the cases that have no other date."""
    now: str

    @property
    def max_delay(self) -> int:
        return self.known.shape[1] - 1


def known_at(known: Floats, origin: int, periods: int) -> Floats:
    """The last `periods` rows of a triangle, as they stood at the end of period `origin`."""
    rows = known[max(origin + 1 - periods, 0) : origin + 1]
    lags = np.arange(len(rows))[::-1, None]
    return np.where((np.arange(known.shape[1]) <= lags)[..., None], rows, np.nan)


def usual_max_delay(delays: Integers, cases: Floats) -> int:
    """The longest delay, unless a few stragglers make it twice what nearly all cases need."""
    by_delay = np.cumsum(np.bincount(delays, np.abs(cases), minlength=1))
    nearly, longest = np.searchsorted(by_delay, by_delay[-1] * np.array([_NEARLY_ALL, 1]))
    return int(np.clip(min(longest, 2 * nearly + 1), 1, LONGEST_DELAY))


def check_size(periods: int, delays: int, series: int) -> None:
    if max(periods, 4 * delays) * delays * series > MOST_CELLS:
        raise InputError(
            f"{counted(periods, 'period')}, {counted(delays, 'delay')} and "
            f"{counted(series, 'series', 'series')} are past the limit of {MOST_CELLS:,} counts. "
            "Lower --max-delay, or pass --step week."
        )
