"""A small neural network."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Link, Matrix, chain
from bedside.learners.tuned import OnRescaled, Settings


class NeuralNetwork(OnRescaled):
    """One hidden layer of rectified units, with its weight decay tuned and calibrated risks."""

    _scale_shifts = False

    def __init__(self, units: int = 16, random_state: int = 0) -> None:
        self.units = units
        self.random_state = random_state

    def _candidates(self, X: Matrix) -> list[Settings]:
        return [{"weight decay": decay} for decay in (1.0, 5.0, 25.0)]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        model = MLPClassifier(
            (self.units,),
            alpha=settings["weight decay"],
            solver="lbfgs",
            max_iter=100,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():
            # The cap on steps is meant: it restrains the fit, as the decay does.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(X, y)
        hidden, output = map(Linear, model.coefs_, model.intercepts_)
        against_rest = [LOGISTIC, Link("logit")] if y.max() > 1 else []
        return chain(hidden, Link("relu"), output, *against_rest)
