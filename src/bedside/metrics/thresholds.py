"""What follows from acting at a threshold: the 2×2 table, its rates, and net benefit."""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.metrics.estimate import (
    UNKNOWN,
    Z95,
    Estimate,
    normal_interval,
    ratio_interval,
    weighted_share,
)
from bedside.metrics.tally import Tally


@dataclass(frozen=True, kw_only=True)
class Cutpoint:
    """The rule `score >= threshold`, and how it does. The four counts are of rows, unweighted."""

    threshold: float
    tp: int
    fp: int
    fn: int
    tn: int
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    positive_likelihood_ratio: Estimate
    negative_likelihood_ratio: Estimate
    ppv_at_prevalence: Estimate
    npv_at_prevalence: Estimate
    net_benefit: Estimate
    standardised_net_benefit: Estimate


@dataclass(frozen=True)
class DecisionCurve:
    """With sampling weights, `tp` and `fp` are sums of weights that have a mean of 1."""

    threshold: Floats
    tp: Floats
    fp: Floats
    net_benefit: Floats
    low: Floats
    high: Floats
    treat_all: Floats


@dataclass(frozen=True)
class BenefitDifference:
    """First minus second, on the same rows."""

    first: str
    second: str
    threshold: float
    first_net_benefit: float
    second_net_benefit: float
    difference: Estimate


def youden_threshold(counts: Tally) -> float:
    """Midway between the two scores where sensitivity plus specificity is highest.

    Of equal maxima, the most sensitive is taken. NaN where no threshold beats chance.
    """
    gain = (
        counts.non_events_below * counts.event_total - counts.events_below * counts.non_event_total
    )
    cut = int(np.argmax(gain))
    if gain[cut] <= 0:
        return math.nan
    below, above = counts.scores[cut - 1 : cut + 1]
    # Between neighbouring floats the midpoint rounds to one of them.
    return float(max(below / 2 + above / 2, np.nextafter(below, above)))


def called_positive(counts: Tally, thresholds: Floats) -> tuple[Floats, Floats]:
    """The true and the false positives at each threshold."""
    cuts = np.searchsorted(counts.scores, thresholds)
    return (
        counts.event_total - counts.events_below[cuts],
        counts.non_event_total - counts.non_events_below[cuts],
    )


def net_benefit(tp: Floats, fp: Floats, rows: Floats | float, threshold: Floats | float) -> Floats:
    return (tp - fp * threshold / (1 - threshold)) / rows


@np.errstate(divide="ignore", invalid="ignore")
def rates(
    tp: Floats, fp: Floats, fn: Floats, tn: Floats, risk: float, prevalence: float
) -> dict[str, Floats]:
    """Each estimate of a `Cutpoint`. `risk` is the threshold if it is a probability, else NaN."""
    rows = tp + fp + fn + tn
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    positive_ratio = sensitivity / (1 - specificity)
    negative_ratio = (1 - sensitivity) / specificity
    return {
        "accuracy": (tp + tn) / rows,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "positive_likelihood_ratio": positive_ratio,
        "negative_likelihood_ratio": negative_ratio,
        "ppv_at_prevalence": _risk_after(positive_ratio, prevalence),
        "npv_at_prevalence": 1 - _risk_after(negative_ratio, prevalence),
        "net_benefit": net_benefit(tp, fp, rows, risk),
        "standardised_net_benefit": net_benefit(tp, fp, tp + fn, risk),
    }


@np.errstate(divide="ignore", invalid="ignore")
def cutpoint(counts: Tally, threshold: float, *, is_risk: bool, prevalence: float) -> Cutpoint:
    """Wilson's intervals for proportions; Simel's for likelihood ratios and what they imply."""
    tp, fp, fn, tn = _table(counts, threshold)
    tp2, fp2, fn2, tn2 = _table(counts.squared, threshold)
    rows = _table(counts.unweighted, threshold)
    events = counts.event_total
    risk = threshold if is_risk and threshold < 1 else math.nan
    value = {name: float(x) for name, x in rates(tp, fp, fn, tn, risk, prevalence).items()}
    positive = ratio_interval(
        value["positive_likelihood_ratio"],
        np.sqrt(_log_variance(tp, fn, tp2, fn2) + _log_variance(fp, tn, fp2, tn2)),
    )
    negative = ratio_interval(
        value["negative_likelihood_ratio"],
        np.sqrt(_log_variance(fn, tp, fn2, tp2) + _log_variance(tn, fp, tn2, fp2)),
    )
    odds, standardised = risk / (1 - risk), value["standardised_net_benefit"]
    squares = tp2 * (1 - standardised) ** 2 + fn2 * standardised**2 + fp2 * odds**2
    ppv = _risk_after(np.array([positive.value, positive.low, positive.high]), prevalence)
    npv = 1 - _risk_after(np.array([negative.value, negative.high, negative.low]), prevalence)
    return Cutpoint(
        threshold=threshold,
        tp=int(rows[0]),
        fp=int(rows[1]),
        fn=int(rows[2]),
        tn=int(rows[3]),
        accuracy=weighted_share((tp + tn, fp + fn), (tp2 + tn2, fp2 + fn2)),
        sensitivity=weighted_share((tp, fn), (tp2, fn2)),
        specificity=weighted_share((tn, fp), (tn2, fp2)),
        ppv=weighted_share((tp, fp), (tp2, fp2)),
        npv=weighted_share((tn, fn), (tn2, fn2)),
        positive_likelihood_ratio=positive,
        negative_likelihood_ratio=negative,
        ppv_at_prevalence=Estimate(*ppv),
        npv_at_prevalence=Estimate(*npv),
        net_benefit=normal_interval(value["net_benefit"], _error(counts, np.array([risk]))[0]),
        standardised_net_benefit=(
            normal_interval(standardised, np.sqrt(squares) / events, highest=1)
            if events
            else UNKNOWN
        ),
    )


def decision_curve(counts: Tally, thresholds: Floats) -> DecisionCurve:
    """Net benefit (Vickers and Elkin 2006) beside treating everyone; treating no one scores 0."""
    tp, fp = called_positive(counts, thresholds)
    benefit = net_benefit(tp, fp, counts.total, thresholds)
    margin = Z95 * _error(counts, thresholds)
    everyone = net_benefit(*called_positive(counts, np.zeros(1)), counts.total, thresholds)
    tp, fp = tp / counts.mean_weight, fp / counts.mean_weight
    return DecisionCurve(thresholds, tp, fp, benefit, benefit - margin, benefit + margin, everyone)


def _table(counts: Tally, threshold: float) -> Floats:
    """The true and false positives, and the false and true negatives."""
    (tp,), (fp,) = called_positive(counts, np.array([threshold]))
    return np.array([tp, fp, counts.event_total - tp, counts.non_event_total - fp])


def _log_variance(part: float, rest: float, part_squares: float, rest_squares: float) -> float:
    """Of the log of a share. Without weights it is 1 / part - 1 / (part + rest)."""
    return (part_squares * (rest / part) ** 2 + rest_squares) / (part + rest) ** 2


def _error(counts: Tally, thresholds: Floats) -> Floats:
    """Of net benefit: the mean of 1 for a true positive, minus the odds for a false one, else 0."""
    benefit = net_benefit(*called_positive(counts, thresholds), counts.total, thresholds)
    tp, fp = called_positive(counts.squared, thresholds)
    odds, negatives = thresholds / (1 - thresholds), np.maximum(counts.squared.total - tp - fp, 0)
    squares = tp * (1 - benefit) ** 2 + fp * (odds + benefit) ** 2 + negatives * benefit**2
    return np.sqrt(squares) / counts.total


def _risk_after(likelihood_ratio: Floats, prevalence: float) -> Floats:
    return 1 / (1 + (1 - prevalence) / (prevalence * likelihood_ratio))
