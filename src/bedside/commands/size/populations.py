"""The risks of a population in which a calibrated model has a stated AUC."""

import math

import numpy as np
from scipy.special import expit, logit, ndtri

from bedside.arrays import Floats

_DEVIATES = np.linspace(-8, 8, 801)


def binormal_risks(auc: float, prevalence: float) -> tuple[Floats, Floats]:
    """Risks, and the share of patients at each, if the log-odds are normal within each outcome."""
    spread = math.sqrt(2) * ndtri(auc)
    density = np.exp(-(_DEVIATES**2) / 2)
    log_odds = logit(prevalence) + np.add.outer([-spread / 2, spread / 2], _DEVIATES) * spread
    shares = np.outer([1 - prevalence, prevalence], density / density.sum())
    return np.clip(expit(log_odds.ravel()), 1e-15, 1 - 1e-15), shares.ravel()
