"""What an observed / expected ratio and a calibration slope say, for any kind of outcome."""

import math

from bedside.errors import in_words
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.report.document import claim_and_qualifier, qualified
from bedside.report.format import decimal, interval, percent

# Large samples detect faults too small to matter. Within this of 1, a ratio is "slightly" off.
_SLIGHT = 0.1
# This far from 1, a ratio is named as a possible fault even though its interval includes 1.
_SUSPECT = 0.15
_WIDE_SLOPE = 1.0


def faults(ratio: Estimate, slope: Estimate, predicted: float, observed: float) -> str:
    """The faults that the intervals establish, and any that is suspected beside them; or empty."""
    found = []
    if ratio.excludes(1):
        mean_risk, rate = _apart(predicted, observed)
        found.append(f"{_level(ratio)} ({mean_risk} predicted, {rate} observed)")
    if slope.excludes(1):
        found.append(f"{_spread(slope)} ({_with_interval('slope', slope)})")
    if not found:
        return ""
    also = ""
    if _is_suspect(ratio) and not ratio.excludes(1):
        also = (
            f" They may also be {_level(ratio)} ({_with_interval('observed / expected', ratio)})."
        )
    elif _is_suspect(slope) and not slope.excludes(1):
        also = f" They may also be {_spread(slope)} ({_with_interval('slope', slope)})."
    return f"Its risks are {in_words(found)}.{also}"


def without_fault(ratio: Estimate, slope: Estimate) -> str:
    """Where no fault is established, which is no proof that the risks are right."""
    if slope.high - slope.low > _WIDE_SLOPE:
        return qualified(
            "Its risks vary too little to tell whether they are too extreme: the slope is "
            f"{interval(slope, 2)}.",
            still_allowed(ratio, UNKNOWN),
        )
    named = ("observed / expected", ratio), ("slope", slope)
    figures = [f"{name} {decimal(e.value, 2)}" for name, e in named if math.isfinite(e.value)]
    aside = f" ({', '.join(figures)})" if figures else ""
    opening = f"Its risks show no clear miscalibration{aside}."
    suspects = [words(e) for e, words in ((ratio, _level), (slope, _spread)) if _is_suspect(e)]
    if suspects:
        possible = " and ".join(suspects)
        opening = f"Its risks may be {possible}{aside}, though chance could explain that."
    return qualified(opening, still_allowed(ratio, slope))


def still_allowed(ratio: Estimate, slope: Estimate) -> str:
    """The ends of both intervals in words; empty if neither is known."""
    allowed = []
    if math.isfinite(slope.low + slope.high):
        allowed.append(f"a slope from {_slope_end(slope.low)} to {_slope_end(slope.high)}")
    if math.isfinite(ratio.low + ratio.high):
        ends = f"{_ratio_end(ratio.low)} to {_ratio_end(ratio.high)}"
        allowed.append(f"from {ends} events than predicted")
    return f"The data still allow {', and '.join(allowed)}." if allowed else ""


def pooled(verdict: str) -> str:
    claim, qualifier = claim_and_qualifier(verdict)
    opening = f"Pooled over sites, whose faults can cancel, {claim[0].lower()}{claim[1:]}"
    return qualified(opening, qualifier)


def _is_suspect(ratio: Estimate) -> bool:
    return math.isfinite(ratio.low + ratio.high) and abs(ratio.value - 1) >= _SUSPECT


def _slope_end(slope: float) -> str:
    meaning = "" if _is_slight(slope) else f" (risks {_spread(Estimate(slope, slope, slope))})"
    return decimal(slope, 2) + meaning


def _ratio_end(ratio: float) -> str:
    change = abs(ratio - 1)
    return f"{percent(change, 1 if change < 0.01 else 0)} {'fewer' if ratio < 1 else 'more'}"


def _with_interval(name: str, estimate: Estimate) -> str:
    value, low, high = (decimal(x, 2) for x in (estimate.value, estimate.low, estimate.high))
    return f"{name} {value}, 95% CI {low} to {high}"


def _level(ratio: Estimate) -> str:
    return f"{_too(ratio, 'high', 'low')} on average"


def _spread(slope: Estimate) -> str:
    """Near 0, whatever the sign, the risks only vary more than the outcomes bear out."""
    return "in the wrong order" if slope.high < 0 else _too(slope, "extreme", "moderate")


def _too(ratio: Estimate, below_one: str, above_one: str) -> str:
    degree = "slightly too" if _is_slight(ratio.value) else "too"
    return f"{degree} {below_one if ratio.value < 1 else above_one}"


def _is_slight(ratio: float) -> bool:
    return abs(ratio - 1) < _SLIGHT


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two shares, with enough digits to differ."""
    digits = next((d for d in (1, 2, 3) if percent(first, d) != percent(second, d)), 4)
    return percent(first, digits), percent(second, digits)
