"""How one method updates one model, from any subset of the patients."""

from dataclasses import dataclass, field, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.calibrators.names import CALIBRATORS
from bedside.commands.calibrate.updating import steps
from bedside.commands.calibrate.updating.regressions import REGRESSIONS
from bedside.commands.written_model import written_terms
from bedside.errors import InputError
from bedside.fitted.amounts import WithInterval
from bedside.fitted.equations import LinearParts, linear_parts
from bedside.fitted.features import Features
from bedside.fitted.formula import Formula, Linear, chain, line
from bedside.fitted.hazards import ProportionalHazards, with_horizon
from bedside.fitted.model import Model
from bedside.modelfile import SavedModel
from bedside.outcomes.names import kind_named
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.targets import Target

CLOSED_TEST = "closed-test"
STEPS = {"intercept": steps.INTERCEPT, "logistic": steps.RECALIBRATION, "refit": steps.REFIT}


@dataclass(frozen=True)
class UpdatedModel:
    """It has a `step` of the regression, or a `curve` from old risks to new, or neither."""

    model: Model
    step: steps.Step | None = None
    curve: Formula | None = None
    tests: list[steps.ClosedTestRow] = field(default_factory=list)


@dataclass(frozen=True)
class Updater:
    """Without `parts`, a curve is fitted to the model's risks, which are then the column of `X`."""

    saved: SavedModel
    method: str
    parts: LinearParts | None
    features: Features
    X: Floats
    target: Target

    @classmethod
    def of(cls, saved: SavedModel, method: str, features: Features, target: Target) -> "Updater":
        model, parts = saved.model, _regression(saved, method, target)
        if parts is None:
            return cls(saved, method, None, features, model.risks(features)[:, None], target)
        basis = chain(*parts.basis)
        X = model.averaged(lambda rows: basis(model.encoding.matrix(rows)), features)
        return cls(saved, method, parts, features, X, target)

    def fit(self, rows: Integers | slice) -> UpdatedModel:
        model, X, target = self.saved.model, self.X[rows], self.target.take(rows)
        if self.parts is None:
            repair = kind_named(self.saved.kind).repair
            assert repair is not None
            curve = repair.make().learn(self.method, "risk", X[:, 0], target)
            old = model.formula
            if follow_up := self.saved.about.get("follow_up"):
                old = with_horizon(old, follow_up["horizon"])  # Without its outdated intervals.
            return UpdatedModel(
                replace(model, formula=chain(old, curve), covariance=None), curve=curve
            )
        regression = REGRESSIONS[self.saved.kind](self.parts, target)
        if self.method == CLOSED_TEST:
            step, tests = steps.closed_test(regression, X)
        else:
            step, tests = steps.updated(STEPS[self.method], regression, X), []
        new = replace(model, formula=step.formula, covariance=None) if step else model
        if step and step.name == steps.REFIT:
            new = _with_ranges_of(self.features.values[rows], new)
        return UpdatedModel(new, step, tests=tests)

    def held_out(self, train: Integers, test: Integers) -> Floats:
        found = self.fit(train).model.risks(self.features.take(test))
        # A paper's model of an amount may have no interval, where its updates have one.
        if found.ndim == 1 and not self.target.predicts_risks:
            return np.pad(found[:, None], ((0, 0), (0, 2)), constant_values=np.nan)
        return found


def _with_ranges_of(values: Floats, model: Model) -> Model:
    """A refit has learnt from these rows, so patients like them are no longer outside its range."""
    old = model.columns
    low = np.where(old.categorical, old.low, np.fmin(old.low, np.fmin.reduce(values)))
    high = np.where(old.categorical, old.high, np.fmax(old.high, np.fmax.reduce(values)))
    return replace(
        model, encoding=replace(model.encoding, columns=replace(old, low=low, high=high))
    )


def _regression(saved: SavedModel, method: str, target: Target) -> LinearParts | None:
    """The lines that the method changes, or None if it can only follow the model with a curve."""
    formula, takes_curve = saved.model.formula, kind_named(saved.kind).repair is not None
    if saved.kind not in REGRESSIONS:
        raise InputError("A model of several unordered classes cannot be updated. Fit a new one.")
    if method not in (*STEPS, CLOSED_TEST):
        if takes_curve:
            return None
        raise InputError(
            f"--method {method} repairs the risk of an event. For this {saved.kind} outcome, "
            "choose intercept, logistic (intercept and slope), refit or closed-test."
        )
    parts = linear_parts(formula) if written_terms(saved.model) else None
    if parts and isinstance(hazards := parts.core, ProportionalHazards):
        assert isinstance(target, EventTimes)
        competed = int(((target.status == 2) & (target.time <= target.horizon)).sum())
        parts = None if hazards.strata.size or (len(parts.lines) > 1 and competed < 2) else parts
    if parts and parts.is_whole:
        return parts
    if parts and method == "refit":
        # Points are not on the scale of the regression, so it starts from nothing.
        lines = tuple(Linear(0 * each.weights, 0 * each.intercept) for each in parts.lines)
        return replace(parts, lines=lines)
    if method in CALIBRATORS and takes_curve:
        return None
    if method in CALIBRATORS and isinstance(formula, WithInterval):
        return LinearParts((formula.mean,), (line(0, 1),), formula, ())
    remedy = "Use --method logistic or intercept, or fit" if method not in CALIBRATORS else "Fit"
    raise InputError(
        f"--method {method} needs a model that is one regression equation: with no strata, "
        "no table or curve after it, and no competing event that these patients lack. "
        f"{remedy} a new model."
    )
