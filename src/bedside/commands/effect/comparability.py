"""Whether the arms can be compared: overlap in the chance of treatment, and balance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.fitted.features import Features
from bedside.unrecorded import Unrecorded

IMBALANCE = 0.1
RARELY = 20
"""An arm is out of a patient's reach if their chance of it is this many times under the average."""
BINS = 40
_MOST_OUT_OF_REACH = 0.02
_LEAST_EFFECTIVE_SHARE = 0.25


@dataclass(frozen=True)
class Overlap:
    lowest_propensity: float
    highest_propensity: float
    largest_weight: float
    """Stabilised, so that the average is 1."""
    effective_treated: float
    effective_untreated: float
    out_of_reach: int
    poor: bool
    histogram: Unrecorded[Integers]
    """The untreated, then the treated, by equal bins of propensity from 0 to 1."""


@dataclass(frozen=True)
class Balance:
    """Of a column or one level. `before` and `after` weighting are standardised differences."""

    variable: str
    level: str | None
    treated: float
    untreated: float
    weighted_treated: float
    weighted_untreated: float
    before: float
    after: float
    variance_ratio: float
    """After weighting, for an amount."""


def stabilised_weights(propensity: Floats, treated: Flags) -> Floats:
    share = treated.mean()
    return np.where(treated, share / propensity, (1 - share) / (1 - propensity))


def overlap(propensity: Floats, treated: Flags) -> Overlap:
    weights, share, arms = (
        stabilised_weights(propensity, treated),
        treated.mean(),
        (~treated, treated),
    )
    effective = [float(weights[arm].sum() ** 2 / np.square(weights[arm]).sum()) for arm in arms]
    # Weights alone would miss it: where no one is treated, no one has a large weight.
    beyond = (propensity < share / RARELY) | (1 - propensity < (1 - share) / RARELY)
    kept = min(size / arm.sum() for size, arm in zip(effective, arms, strict=True))
    return Overlap(
        float(propensity.min()),
        float(propensity.max()),
        float(weights.max()),
        effective[1],
        effective[0],
        int(beyond.sum()),
        bool(beyond.mean() > _MOST_OUT_OF_REACH or kept < _LEAST_EFFECTIVE_SHARE),
        np.array([np.histogram(propensity[arm], BINS, (0, 1))[0] for arm in arms]),
    )


def balance_rows(features: Features, treated: Flags, propensity: Floats) -> Floats:
    """The numbers of a `Balance`, for each of `_columns`."""
    weights = stabilised_weights(propensity, treated)
    return np.array([_numbers(values, treated, weights) for *_, values in _columns(features)])


def balance(features: Features, completions: Sequence[Floats]) -> tuple[Balance, ...]:
    """The mean of each completion's `balance_rows`."""
    rows = zip(_columns(features), np.mean(completions, axis=0).tolist(), strict=True)
    return tuple(Balance(name, level, *numbers) for (name, level, _), numbers in rows)


def _columns(features: Features) -> Iterator[tuple[str, str | None, Floats]]:
    for name, values in zip(features.names, features.values.T, strict=True):
        if (levels := features.levels.get(name)) is None:
            yield name, None, values
            continue
        for code in range(len(levels) == 2, len(levels)):
            yield name, levels[code], (values == code).astype(float)


def _numbers(values: Floats, treated: Flags, weights: Floats) -> list[float]:
    arms = (treated, ~treated)
    is_flag = bool(np.isin(values, (0, 1)).all())
    means = [values[arm].mean() for arm in arms]
    weighted = [np.average(values[arm], weights=weights[arm]) for arm in arms]
    # The same unweighted scale before and after, so that only the means can move the difference.
    scale = np.sqrt(np.mean([values[arm].var(ddof=0 if is_flag else 1) for arm in arms]))
    scale = scale if np.ptp(values) and scale else np.inf
    spreads = [
        np.average((values[arm] - mean) ** 2, weights=weights[arm])
        for arm, mean in zip(arms, weighted, strict=True)
    ]
    is_amount = np.ptp(values[~treated]) and np.unique(values).size > 2
    differences = [(first - second) / scale for first, second in (means, weighted)]
    return [*means, *weighted, *differences, spreads[0] / spreads[1] if is_amount else np.nan]
