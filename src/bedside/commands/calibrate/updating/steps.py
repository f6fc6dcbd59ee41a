"""The updates of a regression, from the least to the greatest, and the closed test among them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from bedside.arrays import Flags, Floats
from bedside.commands.calibrate.updating.regressions import CoefficientChange, OffsetRegression
from bedside.fitted.formula import Formula, Linear, chain
from bedside.solvers.logistic import independent_columns, with_intercept

ORIGINAL, INTERCEPT, RECALIBRATION, REFIT = "original", "intercept", "recalibration", "refit"
SIGNIFICANCE = 0.05
# A coefficient that has no finite best value stays within a ratio of about 100 of the old one.
_PRIOR_SPREAD = np.log(100) / 1.96
_RUNAWAY = 8


@dataclass(frozen=True)
class Step:
    """`change`, and the flags for each term, are those of the event's line."""

    name: str
    formula: Formula
    log_likelihood: float
    parameters: int
    change: CoefficientChange
    """In the units of the terms, or of the old line."""
    idle: Flags
    held: Flags


@dataclass(frozen=True)
class ClosedTestRow:
    refit_against: str
    statistic: float
    df: int
    p: float


def updated(name: str, regression: OffsetRegression, X: Floats) -> Step:
    old = regression.old
    lines, changes, parameters = [], [], 0
    idle = held = np.zeros(0, dtype=bool)
    for place, line in enumerate(old.lines):
        offset = line(X)[:, 0]
        Z = {INTERCEPT: X[:, :0], RECALIBRATION: offset[:, None], REFIT: X}[name]
        change, kept, own_held = _fitted(regression, place, Z, offset)
        shift, rest = regression.shift(change), change.values[1:]
        if name == REFIT:
            lines.append(Linear(line.weights + rest[:, None], line.intercept + shift))
        else:
            slope = 1 + rest.sum()
            lines.append(Linear(slope * line.weights, slope * line.intercept + shift))
        changes.append(change)
        parameters += regression.intercepts + int(kept.sum())
        if not place:
            idle, held = ~kept, own_held
    scores: list[Formula] = [chain(*old.basis, line) if old.basis else line for line in lines]
    formula = regression.formula(scores, [line(X)[:, 0] for line in lines], changes)
    likelihood = sum(change.log_likelihood for change in changes)
    return Step(name, formula, likelihood, parameters, changes[0], idle, held)


def closed_test(regression: OffsetRegression, X: Floats) -> tuple[Step | None, list[ClosedTestRow]]:
    """The least update that the refit does not beat (Vergouwe et al. 2017). None is no update."""
    *lesser, refit = (updated(name, regression, X) for name in (INTERCEPT, RECALIBRATION, REFIT))
    lines = enumerate(regression.old.lines)
    unchanged = sum(regression.unchanged_log_likelihood(at, line(X)[:, 0]) for at, line in lines)

    def against(name: str, likelihood: float, parameters: int) -> ClosedTestRow:
        statistic, df = (
            max(2 * (refit.log_likelihood - likelihood), 0),
            refit.parameters - parameters,
        )
        return ClosedTestRow(name, statistic, df, float(chdtrc(df, statistic)) if df else 1.0)

    rows = [against(ORIGINAL, unchanged, 0)]
    rows += [against(step.name, step.log_likelihood, step.parameters) for step in lesser]
    passed = (
        step for step, row in zip([None, *lesser], rows, strict=True) if row.p >= SIGNIFICANCE
    )
    return next(passed, refit), rows


def _fitted(
    regression: OffsetRegression, line: int, Z: Floats, offset: Floats
) -> tuple[CoefficientChange, Flags, Flags]:
    """With the columns that could be estimated, and those that needed a prior."""
    centre, span = Z.mean(axis=0), np.ptp(Z, axis=0)
    scaled = (Z - centre) * (span > 0) / np.where(span > 0, span, 1)
    kept, held = np.zeros((2, Z.shape[1]), dtype=bool)
    kept[independent_columns(with_intercept(scaled))[1:] - 1] = True
    change = regression.change(line, scaled[:, kept], offset, np.zeros(kept.sum()))
    if change.runs_off:
        held[kept] = np.abs(change.values[1:]) > _RUNAWAY
        change = regression.change(line, scaled[:, kept], offset, held[kept] / _PRIOR_SPREAD**2)
    own_units = np.zeros((Z.shape[1] + 1, kept.sum() + 1))
    own_units[0] = np.r_[1, -centre[kept] / span[kept]]
    own_units[1:][kept, 1:] = np.diag(1 / span[kept])
    covariance = own_units @ change.covariance @ own_units.T
    return replace(change, values=own_units @ change.values, covariance=covariance), kept, held
