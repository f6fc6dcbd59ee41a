"""Net benefit of several models on the same rows, so that their differences are paired."""

from collections.abc import Iterable

import numpy as np

from bedside.metrics.influence import Linearised
from bedside.outcomes.kind import Kind
from bedside.validation.held_out import HeldOut

_USUAL_ODDS = np.array([0.5, 1, 2])


def net_benefits(
    kind: Kind, held: HeldOut, names: Iterable[str], threshold: float
) -> dict[str, Linearised]:
    """Each model's, as the mean over repeats."""
    tested = held.tested
    target = held.target if tested.all() else held.target.take(tested)
    return {
        name: Linearised.mean_of(
            [kind.net_benefit(target, one, threshold) for one in held.risks[name][:, tested]]
        )
        for name in names
    }


def thresholds_around(risk: float) -> list[float]:
    """Round thresholds near a risk, and near half and twice its odds."""
    odds = _USUAL_ODDS * risk / (1 - risk)
    near = (float(f"{p:.1g}") if p < 0.1 else round(20 * p) / 20 for p in odds / (1 + odds))
    return sorted({min(threshold, 0.95) for threshold in near})
