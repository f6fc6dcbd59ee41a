"""Values that a series is unlikely to hold: codes for missing, negative counts, absent zeros.

Arrays are periods by series, with NaN for gaps.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.errors import InputError, counted
from bedside.tables.panel import GAPS_ADVICE, Panel
from bedside.tables.roles.series import may_be_negative

Where = Callable[[int, int], str]
"""From a period and a series to the file, line and column."""

_NEGATIVE_CODES = (-77, -88, -97, -98, -99, -99.9, -777, -888, -998, -999, -999.9, -9999, -99999)
_SMALL_CODES = (-1, -7, -8, -9)
_POSITIVE_CODES = (99, 888, 998, 999, 8888, 9998, 9999, 99999, 999999)
_FAR = 3
_RARE = 0.1
_FEWEST_REPORTS = 8


def check_codes(values: Floats, names: Sequence[str], where: Where) -> Iterator[str]:
    """Stop at a number that can only be a code for missing, and warn of one that may be."""
    if (small := np.isin(values, _SMALL_CODES)).any():
        small &= ~_whole(values) & ~_signed(names)
    coded = small | np.isin(values, _NEGATIVE_CODES + _POSITIVE_CODES)
    if not coded.any():
        return
    others = np.where(coded, np.nan, values)
    low, high = np.fmin.reduce(others, axis=0), np.fmax.reduce(others, axis=0)
    coded &= (~np.isnan(others)).sum(axis=0) >= _FEWEST_REPORTS
    if (sure := coded & ~small & (values < np.minimum(_FAR * low, -high))).any():
        period, series = _latest(sure)
        code = values[period, series]
        raise InputError(
            f"{where(period, series)}: {code:g} looks like a code for a missing value, since the "
            f"rest of its series lies between {low[series]:g} and {high[series]:g}. Correct it, or "
            f"pass --missing {code:g}."
        )
    # One 99 is as likely to be an outbreak.
    repeated = (values != 99) | ((values == 99).sum(axis=0) > 1)
    # Among counts, a negative one has a warning of its own.
    likely = np.where(values < 0, (low >= 0) & ~_whole(values), repeated & (values > _FAR * high))
    if (likely := coded & likely).any():
        period, series = _latest(likely)
        code = values[period, series]
        yield (
            f"{where(period, series)}: {code:g} may be a code for a missing value, since the rest "
            f"of its series lies between {low[series]:g} and {high[series]:g}. It was taken as a "
            f"number. If it is a code, pass --missing {code:g}."
        )


def negative_counts(panel: Panel, where: Where) -> Iterator[str]:
    values = panel.by_series
    negative = values < 0
    if not negative.any():
        return
    lowest = np.fmin.reduce(values, axis=0)
    rare = negative.sum(axis=0) <= np.maximum(_RARE * (~np.isnan(values)).sum(axis=0), 1)
    alike = ~(negative & (values != lowest)).any(axis=0)
    one_code = alike & np.isin(lowest, _SMALL_CODES + _NEGATIVE_CODES)
    negative &= _whole(values) & (rare | one_code) & ~_signed(panel.series_names)
    if negative.any():
        period, series = _latest(negative)
        value, count = values[period, series], int(negative.sum())
        more = f", the latest of {count:,} in {panel.listed(negative.sum(axis=0) > 0)}" * (
            count > 1
        )
        yield (
            f"{where(period, series)}: {value:.15g} is a negative count{more}. It was taken as it "
            "stands, which distorts the baseline after it. Correct it, or pass "
            f"--missing {value:.15g}."
        )


def lacks_zeros(values: Floats) -> bool:
    """Whether these are counts without one zero, as where only cases are written down."""
    return bool(_whole(values).all() and not (values <= 0).any())


def absent_zeros(panel: Panel) -> Iterator[str]:
    if not lacks_zeros(values := panel.by_series):
        return
    gaps = np.isnan(values[panel.due])
    # Counts that come down to 1 or 2 would also come down to 0.
    sparse = (gaps.mean(axis=0) >= _RARE) & (np.fmin.reduce(values, axis=0) <= 2)
    if sparse.any():
        yield (
            f"No count is 0, but {counted(int(gaps[:, sparse].sum()), 'value')} of "
            f"{panel.listed(sparse)} went unreported, among small counts. {GAPS_ADVICE}"
        )


def _signed(names: Sequence[str]) -> Flags:
    return np.array([may_be_negative(name) for name in names])


def _whole(values: Floats) -> Flags:
    return np.asarray(~(np.abs(values - np.rint(values)) > 0).any(axis=0))


def _latest(cells: Flags) -> tuple[int, int]:
    """The most recent, which bears most on today's result."""
    period = int(np.flatnonzero(cells.any(axis=1))[-1])
    return period, int(np.argmax(cells[period]))
