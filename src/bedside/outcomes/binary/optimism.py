"""The measures of an event's risks that the bootstrap corrects for optimism."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics import binning, overall
from bedside.metrics.assessment import with_holm
from bedside.metrics.estimate import Z95, two_sided_p
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.performance import Comparison, Performance
from bedside.metrics.tally import Tally
from bedside.outcomes.findings import Validated
from bedside.targets import Target
from bedside.validation.averaging import shifted
from bedside.validation.held_out_measures import with_area
from bedside.validation.optimism import Correction

_FLATTERY = 0.05
_ANY = (-math.inf, math.inf)
RANGES = {
    "auc": (0, 1),
    "brier": (0, 1),
    "scaled_brier": (-math.inf, 1),
    "log_loss": (0, math.inf),
    "calibration_in_the_large": _ANY,
    "slope": _ANY,
    "intercept_with_slope": _ANY,
}


def _corrected_model(model: Performance, corrections: Mapping[str, Correction]) -> Performance:
    """Move each out-of-bag estimate, with its interval, to the corrected value."""
    moved: dict[str, Any] = {
        name: shifted(getattr(model, name), correction.corrected, *RANGES[name])
        for name, correction in corrections.items()
    }
    return replace(with_area(model, moved.pop("auc")), **moved)


def _corrected_pair(pair: Comparison, models: Mapping[str, Performance]) -> Comparison:
    """The differences between corrected values, with the out-of-bag standard errors."""
    first, second = models[pair.first], models[pair.second]
    moved: dict[str, Any] = {
        f"{name}_difference": shifted(
            getattr(pair, f"{name}_difference"),
            getattr(first, name).value - getattr(second, name).value,
            *_ANY,
        )
        for name in ("auc", "brier", "log_loss")
    }
    change = moved["auc_difference"]
    error = (change.high - change.low) / (2 * Z95)
    z = change.value / error if error else 0.0
    return replace(pair, z=z, p=two_sided_p(z), **moved)


@np.errstate(divide="ignore", invalid="ignore")
def measures(target: Target, predictions: Floats, rows: Integers) -> dict[str, tuple[float, float]]:
    """With rows weighted by their copies, and then as they are. One sort serves both."""
    from bedside.metrics.replicates import weighted_tally

    events, own = target.y == 1, np.ones(len(target)) if target.weights is None else target.weights
    copies = own * np.bincount(rows, minlength=len(target))
    order = _rising(predictions)
    ranked, ordered = predictions[order], events[order]
    chances = np.where(ordered, ranked, 1 - ranked)
    squares, losses = (1 - chances) ** 2, overall.surprise(chances)
    found = []
    for weights in (copies[order], own[order]):
        area, scores, *counts = weighted_tally(ranked, ordered, weights)
        # Narrow bins are quick to fit, and move the fits far less than the bootstrap's own noise.
        bins = binning.narrow_bins(Tally(scores, counts[0], counts[1]), ranked[:0]).counts
        line, rate = logistic_calibration(bins), bins.event_total / bins.total
        brier = weights @ squares / bins.total
        loss = math.inf if weights[chances == 0].any() else weights @ losses / bins.total
        fits = line.calibration_in_the_large, line.slope, line.intercept_with_slope
        found.append([area, brier, 1 - brier / (rate * (1 - rate)), loss, *(f.value for f in fits)])
    return dict(zip(RANGES, map(tuple, np.array(found).T.tolist()), strict=True))


def _rising(risks: Floats) -> Integers:
    """NumPy sorts 16 bits by counting, and then has little left to do."""
    roughly = np.argsort((np.sqrt(risks) * (2**16 - 1)).astype(np.uint16), kind="stable")
    return roughly[np.argsort(risks[roughly], kind="stable")]


def corrected(
    out_of_bag: Validated, corrections: Mapping[str, Mapping[str, Correction]]
) -> tuple[Validated, list[str]]:
    models = {
        name: _corrected_model(model, corrections[name]) if name in corrections else model
        for name, model in out_of_bag.models.items()
    }
    pairs = with_holm([_corrected_pair(pair, models) for pair in out_of_bag.comparisons])
    warnings = [
        f'The bootstrap seems to flatter "{name}", as it does any model that can remember its '
        f"rows: the corrected AUC is {models[name].auc.value:.3f}, but on rows left out of the "
        f"resamples it is {model.auc.value:.3f}. Trust the default cross-validation instead."
        for name, model in out_of_bag.models.items()
        if models[name].auc.value > model.auc.value + _FLATTERY
    ]
    return replace(out_of_bag, models=models, comparisons=pairs), warnings
