"""How far one patient's risk would move, had the model been learnt from another sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from bedside.metrics.estimate import Z95
from bedside.validation import scheme
from bedside.validation.fold_auc import refit_inflation
from bedside.validation.held_out import HeldOut

_BANDS = 10
_ROWS_IN_A_BAND = 10
_EDGE = 1e-6


@dataclass(frozen=True)
class Band:
    """A typical patient at this risk, and the range that 95% of models would give them."""

    risk: float
    low: float
    high: float


@dataclass(frozen=True)
class Stability:
    refits: int
    mean_change: float
    """The mean absolute difference between a refit's risk and the mean risk."""
    bands: tuple[Band, ...]


def stability(held: HeldOut, name: str) -> Stability:
    """Folds share most of their rows, so their spread is scaled up as in a jackknife."""
    risks = held.target.one_number(held.panel_risks[name])
    # Risks vary evenly on the logit scale, and amounts as they are.
    back = expit if held.target.predicts_risks else np.asarray
    refits = risks.shape[1]
    scaled = np.ma.array(logit(risks.clip(_EDGE, 1 - _EDGE)) if back is expit else risks)
    if held.method != scheme.BOOTSTRAP and refits > 2:
        # A new patient is in no training set, so their own outcome must not move their risk.
        scaled.mask = held.fold[:, None, held.panel] == np.arange(refits)[:, None]
    changes = (scaled - scaled.mean(axis=1, keepdims=True)) * np.sqrt(refit_inflation(held))
    centre = scaled.mean(axis=(0, 1)).filled()
    spread = np.sqrt((changes**2).mean(axis=(0, 1)).filled())
    moved = np.ma.array(back(centre + changes.filled(0)) - back(centre), mask=changes.mask)
    count = max(1, min(_BANDS, centre.size // _ROWS_IN_A_BAND))
    bands = [
        Band(*back(np.median(centre[rows]) + Z95 * np.median(spread[rows]) * np.array([0, -1, 1])))
        for rows in np.array_split(np.argsort(centre), count)
    ]
    return Stability(len(risks) * refits, float(np.abs(moved).mean()), tuple(bands))
