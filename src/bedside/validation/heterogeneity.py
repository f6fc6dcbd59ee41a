"""How much a measure differs between sites, beyond what their sizes explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from bedside.metrics.estimate import Z95, Estimate

# Less is the rounding of none, as where every patient of a site had the event.
_NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Spread:
    sites: int
    lowest: float
    highest: float
    between_site_sd: float
    """DerSimonian and Laird's; for the AUC, on the logit scale."""
    new_site: Estimate
    """The random-effects mean, with the 95% prediction interval for another site."""


@np.errstate(divide="ignore", invalid="ignore")
def spread(estimates: Sequence[Estimate], is_share: bool = False) -> Spread:
    """A prediction interval needs three sites (Higgins, Thompson and Spiegelhalter 2009)."""
    known = [estimate.value for estimate in estimates if math.isfinite(estimate.value)]
    extremes = (min(known, default=math.nan), max(known, default=math.nan))
    ends = np.array([(e.value, e.low, e.high) for e in estimates]).T
    values, low, high = logit(ends) if is_share else ends
    variances = ((high - low) / (2 * Z95)) ** 2
    usable = np.isfinite(values) & np.isfinite(variances) & (variances > _NO_VARIANCE)
    values, variances, count = values[usable], variances[usable], int(usable.sum())
    if count < 2:
        return Spread(len(known), *extremes, math.nan, Estimate(math.nan))
    weights = 1 / variances
    excess = weights @ (values - np.average(values, weights=weights)) ** 2 - (count - 1)
    between = max(0.0, excess / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (variances + between)
    margin = stdtrit(count - 2, 0.975) * math.sqrt(between + 1 / weights.sum())
    found = np.average(values, weights=weights) + np.array([0, -margin, margin])
    new_site = Estimate(*(expit(found) if is_share else found))
    return Spread(len(known), *extremes, math.sqrt(between), new_site)
