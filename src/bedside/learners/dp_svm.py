"""The doubly penalised support vector machine."""

from collections.abc import Sequence

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Formula, Linear, Matrix
from bedside.learners.tuned import OnRotated, Settings, default_costs
from bedside.solvers.logistic import with_intercept


class DoublyPenalisedSVM(OnRotated):
    """Minimises ½‖w‖² + C₁ Σ hinge + C₂ Σ (f - y)² on standardised terms, then Platt-scales f.

    C₁ is the best of `costs`, by default a range set by the data, and C₂ is C₁ times the best of
    `ratios`. Each fit runs until its duality gap is below `tolerance` times the objective;
    `tuning_` has the gap that the final one reached.
    """

    _takes_classes = False
    _calibrator = "platt"

    def __init__(
        self,
        costs: Sequence[float] | None = None,
        ratios: Sequence[float] = (0.1, 1.0, 10.0),
        tolerance: float = 1e-6,
        random_state: int = 0,
    ) -> None:
        self.costs = costs
        self.ratios = ratios
        self.tolerance = tolerance
        self.random_state = random_state

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        formula = super()._learn(X, y, groups, weights)
        if float(self.tuning_["duality gap"]) > self.tolerance:
            self.notes_.append("The SVM stopped short of its duality gap; its fit is approximate.")
        return formula

    def _candidates(self, X: Matrix) -> list[Settings]:
        costs = default_costs(X) if self.costs is None else self.costs
        if min(*costs, *self.ratios) <= 0:
            raise ValueError("costs and ratios must be above 0.")
        return [{"C1": cost, "C2": cost * ratio} for cost in costs for ratio in self.ratios]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, _: Floats | None = None
    ) -> Formula:
        from bedside.solvers.hinge import fit_doubly_penalised

        fit = fit_doubly_penalised(
            with_intercept(X), 2.0 * y - 1, settings["C1"], settings["C2"], self.tolerance
        )
        self.tuning_["duality gap"] = fit.gap
        return Linear(fit.weights[1:, None], fit.weights[:1])
