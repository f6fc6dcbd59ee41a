"""The calibrators by name."""

from typing import TYPE_CHECKING

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import choose
from bedside.fitted.encoding import NUMBER, Encoding
from bedside.fitted.features import Columns
from bedside.fitted.formula import EachClass, Formula
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.solvers.weights import as_evidence

if TYPE_CHECKING:
    from bedside.calibrators.base import Calibrator

CALIBRATORS = {
    "smooth": Method(
        "calibrators.isotonic.SmoothCalibrator",
        "smooth isotonic regression shrunk towards a logistic curve",
    ),
    "platt": Method("calibrators.sigmoid.PlattCalibrator", "Platt scaling"),
    "isotonic": Method("calibrators.isotonic.IsotonicCalibrator", "isotonic regression"),
    "logistic": Method(
        "calibrators.sigmoid.LogisticCalibrator", "logistic recalibration of intercept and slope"
    ),
    "intercept": Method(
        "calibrators.sigmoid.InterceptCalibrator", "recalibration of the intercept alone"
    ),
    "sir": Method("calibrators.isotonic.SmoothIsotonicCalibrator", "smooth isotonic regression"),
}
UPDATES = CALIBRATORS | {
    "refit": Method("", "of a saved model, every coefficient afresh"),
    "closed-test": Method("", "of a saved model, the least update that the data demand"),
}
"""The methods of `calibrate`."""


def calibrator(name: str, scores: str = "auto") -> "Calibrator":
    return choose(CALIBRATORS, name, "--calibrator").make(scores=scores)


def calibration(
    name: str, kind: str, scores: Floats, y: Integers, weights: Floats | None = None
) -> Formula:
    """The curve for one column of scores, or for each class's column against the rest.

    `weights` are sampling weights, whereas a calibrator's own `sample_weight` counts rows.
    """

    def curve(column: Floats, events: Integers) -> Formula:
        counts = None if weights is None else as_evidence(weights, events.astype(np.int64))
        return calibrator(name, kind).fit(column, events, counts).formulas_[0]

    if scores.shape[1] == 1:
        return curve(scores, y)
    return EachClass(tuple(curve(column, y == k) for k, column in enumerate(scores.T)))


def as_model(formula: Formula, column: str, scores: Floats) -> Model:
    """A model that calibrates one column. A missing score gives a missing risk."""
    columns = Columns((column,), {}, np.array([np.min(scores)]), np.array([np.max(scores)]))
    encoding = Encoding(columns, np.array([0]), np.array([NUMBER]), np.array([np.nan]))
    return Model(encoding, formula)
