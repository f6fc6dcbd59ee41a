"""Numbers as a journal would print them."""

import math
import re
from collections.abc import Callable, Collection
from functools import partial

from bedside.errors import listing
from bedside.metrics.estimate import Estimate

ABSENT = "–"
_YEARS = (1800, 2200)
_LONGEST_LISTING = 140


class Number(str):
    """Text that remembers its value, so that a table can show it with more decimals."""

    decimals: int
    fewest: int
    """Those asked for. A share near none or all has more, which a table may do without."""
    with_decimals: Callable[[int], str]


def _number(
    text: str, decimals: int, with_decimals: Callable[[int], str], fewest: int | None = None
) -> Number:
    number = Number(text)
    number.decimals, number.with_decimals = decimals, with_decimals
    number.fewest = decimals if fewest is None else fewest
    return number


def joined(*parts: str) -> str:
    """Still a `Number`, if any part is one."""
    text, numbers = "".join(parts), [part for part in parts if isinstance(part, Number)]
    if not numbers:
        return text
    decimals, fewest = max(n.decimals for n in numbers), max(n.fewest for n in numbers)
    return _number(text, decimals, partial(_joined_with, parts), fewest)


def _joined_with(parts: tuple[str, ...], decimals: int) -> str:
    return "".join(p.with_decimals(decimals) if isinstance(p, Number) else p for p in parts)


def brief_listing(names: Collection[str]) -> str:
    """Fewer of them where they are long, so that a subtitle leaves room for the verdict."""
    texts = (listing(names, most) for most in range(8, 1, -1))
    return next((text for text in texts if len(text) <= _LONGEST_LISTING), listing(names, 1))


def are_years(*values: float | None) -> bool:
    """Whether a column that runs over these could hold years, which take no thousands mark."""
    return all(value is not None and _YEARS[0] <= value <= _YEARS[1] for value in values)


def unmarked_if_years(text: str, *values: float | None) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text) if are_years(*values) else text


def decimal(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return _number(f"{value:z,.{digits}f}".replace("-", "−"), digits, partial(decimal, value))


def exact(value: float, digits: int = 6) -> str:
    """Up to so many significant digits, without trailing zeros."""
    text = f"{value:z.{digits}g}".replace("-", "−")
    if "e" in text or not math.isfinite(value):
        return text
    return _number(text, len(text.partition(".")[2]), partial(_unmarked, value))


def _unmarked(value: float, digits: int) -> str:
    return decimal(value, digits).replace(",", "")


def significant(value: float | None, digits: int = 3) -> str:
    """For values in the data's own units, whose size is not known beforehand."""
    if value is None or not math.isfinite(value) or value == 0:
        return decimal(value, 0)
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return decimal(value, places(value, digits, fewest=0))


def places(value: float, digits: int = 2, fewest: int = 3) -> int:
    """The decimal places that show `digits` significant digits of a value."""
    if not math.isfinite(value) or value == 0:
        return fewest
    return min(9, max(fewest, digits - 1 - math.floor(math.log10(abs(value)))))


def percent(value: float | None, digits: int = 1) -> str:
    """A share, with more digits where rounding would make it look like none or all."""
    if value is None or not math.isfinite(value):
        return ABSENT
    shown = digits
    if 0 < (margin := 100 * min(value, 1 - value)) < 10**-digits:
        shown = min(4, places(margin, 1, fewest=digits))
    return _number(f"{decimal(100 * value, shown)}%", shown, partial(_bounded, value), digits)


def _bounded(share: float, digits: int) -> str:
    step = 10**-digits
    if 0 < 100 * min(share, 1 - share) < step:
        return f"<{decimal(step, digits)}%" if share < 0.5 else f">{decimal(100 - step, digits)}%"
    return f"{decimal(100 * share, digits)}%"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else decimal(p, 3)


def interval(
    estimate: Estimate | None,
    digits: int = 3,
    style: Callable[[float, int], str] = decimal,
) -> str:
    """`0.826 (0.803 to 0.849)`. Pass `style=percent` for shares."""
    if estimate is None or math.isnan(estimate.value):
        return ABSENT
    value, low, high = (style(x, digits) for x in (estimate.value, estimate.low, estimate.high))
    if math.isnan(estimate.low) and math.isnan(estimate.high):
        return value
    return joined(value, " (", low, " to ", high, ")")


def amount(value: float, _: int = 0) -> str:
    return significant(value) if abs(value) < 1e4 or math.isinf(value) else f"{value:.1e}"


def in_own_unit(estimate: Estimate) -> str:
    """With as many decimals as its interval's width calls for."""
    width = estimate.high - estimate.low
    return interval(estimate, places(width if width > 0 else estimate.value / 10, 2, fewest=0))


def ratio_interval(ratio: Estimate) -> str:
    """With enough decimals to tell a ratio for one small unit from 1."""
    if not 0.01 < ratio.value < 100 or ratio.high > 1e4:
        return interval(ratio, style=amount)
    width = ratio.high - ratio.low if math.isfinite(ratio.high) else ratio.value - 1
    return interval(ratio, min(7, places(width, 2, fewest=2)))
