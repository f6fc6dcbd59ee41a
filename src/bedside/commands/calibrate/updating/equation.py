"""What an update changed, as results.json records it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.commands.calibrate.updating import steps
from bedside.commands.calibrate.updating.regressions import REGRESSIONS
from bedside.commands.calibrate.updating.updater import UpdatedModel
from bedside.commands.written_model import equation_text, written_terms
from bedside.fitted.equations import linear_parts
from bedside.fitted.formula import Linear, Link, chain
from bedside.metrics.estimate import Z95, Estimate
from bedside.modelfile import SavedModel
from bedside.report.equations import in_full

_LINKS = {
    "logistic": ("log(p / (1 - p))", "1 / (1 + exp(-({})))"),
    "gompertz": ("log(-log(1 - p))", "1 - exp(-exp({}))"),
}


@dataclass(frozen=True)
class Update:
    """The new line is `intercept` plus `slope` times the old one, where it is just that."""

    chosen: str
    intercept: Estimate | None = None
    slope: Estimate | None = None


@dataclass(frozen=True)
class UpdatedTerm:
    term: str
    coefficient: Estimate
    original: float | None


@dataclass(frozen=True)
class UpdatedEquation:
    text: str
    terms: tuple[UpdatedTerm, ...] = ()


def particulars(
    old: SavedModel, new: SavedModel, final: UpdatedModel, has_errors: bool
) -> dict[str, Any]:
    """Without `has_errors` the rows are weighted or related, and the plain intervals are wrong."""
    if final.curve is not None:
        return _of_curve(new, final)
    step, terms = final.step, written_terms(new.model)
    has_intercept = REGRESSIONS[new.kind].has_intercept
    update, errors = Update(steps.ORIGINAL), None
    if step:
        errors = np.sqrt(np.maximum(step.change.covariance.diagonal(), 0))
        errors = np.where((errors > 0) & has_errors, errors, np.nan)
        values = step.change.values + np.minimum(np.arange(errors.size), 1)
        shift, *slope = map(_estimate, values, errors)
        update = Update(step.name, shift if has_intercept else None, next(iter(slope), None))
        if step.name == steps.REFIT:
            update = Update(step.name)
            errors[0] = errors[0] if has_intercept else math.nan
        else:
            errors = None
    before, after = linear_parts(old.model.formula), linear_parts(new.model.formula)
    if terms is None or before is None or after is None:
        assert update.intercept is not None
        line = _line(update.intercept.value, update.slope.value if update.slope else 1)
        return {
            "update": update,
            "equation": UpdatedEquation(f"x = the old prediction\nprediction = {line}"),
        }
    was, now = (
        np.r_[each.lines[0].intercept, each.lines[0].weights[:, 0]] for each in (before, after)
    )
    rows = [
        UpdatedTerm(
            name,
            _estimate(now[at], math.nan if errors is None else errors[at]),
            float(was[at]) if before.is_whole else None,
        )
        for at, name in enumerate(["(intercept)", *terms.term_names()])
        if at or has_intercept or now[0]
    ]
    return {"update": update, "equation": UpdatedEquation(equation_text(new), tuple(rows))}


def _of_curve(new: SavedModel, final: UpdatedModel) -> dict[str, Any]:
    assert final.curve is not None
    method = new.about["model"]
    match chain(final.curve).steps:
        case (Link(), Linear() as line, Link(name)) if method in ("intercept", "logistic"):
            shift, slope = float(line.intercept[0]), float(line.weights[0, 0])
            x, risk = _LINKS[name]
            text = f"p = the old model's risk\nx = {x}\nrisk = {risk.format(_line(shift, slope))}"
            chosen = steps.INTERCEPT if method == "intercept" else steps.RECALIBRATION
            update = Update(chosen, _estimate(shift, math.nan), _estimate(slope, math.nan))
            return {"update": update, "equation": UpdatedEquation(text)}
    return {"update": Update(method), "equation": None}


def _line(intercept: float, slope: float) -> str:
    return f"{in_full(intercept)} + {in_full(slope)} × x"


def _estimate(value: float, error: float) -> Estimate:
    return Estimate(float(value), float(value - Z95 * error), float(value + Z95 * error))
