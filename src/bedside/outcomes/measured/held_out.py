"""Held-out predictions to estimates, paired differences and subgroups."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from bedside import progress, splits
from bedside.arrays import Floats, Integers
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import Z95, Estimate, holm, percentile_interval, two_sided_p
from bedside.metrics.influence import Linearised, unknown
from bedside.outcomes.measured.measures import Difference, Measures
from bedside.parallel import seeded_map
from bedside.targets import Target
from bedside.validation import scheme
from bedside.validation.fold_auc import MOST_ADDED_VARIANCE, refit_inflation
from bedside.validation.held_out import HeldOut

Estimates = dict[str, dict[str, Estimate]]
"""By model and measure."""


def judged(
    measures: Measures, held: HeldOut, plan: Plan, null: str | None
) -> tuple[Estimates, tuple[Difference, ...]]:
    units = None if held.groups is None else held.groups[held.tested]
    found, refits = {}, {}
    for name in progress.steps(held.risks, "Measuring", len(held.risks)):
        found[name] = linearised(measures, held, name, measures.named, name == null)
        refits[name] = _refit_shares(measures, held, name)
    estimates = {}
    for name, own in found.items():
        widening = _widening(own[measures.main], refits[name], held)
        own = own | {measures.main: _widened(own[measures.main], widening)}
        estimates[name] = {key: measure.estimate(units) for key, measure in own.items()}
    changes = {}
    for first, second in combinations(found, 2):
        own = {
            key: found[first][key].minus(found[second][key])
            for key in measures.where(lambda measure: measure.compared)
        }
        # What unsettles the main difference unsettles the others too.
        widening = _widening(own[measures.main], refits[first] - refits[second], held)
        changes[first, second] = {k: _widened(c, widening).estimate(units) for k, c in own.items()}
    if plan.bootstrap:
        _resample(measures, held, plan, estimates, changes)
    return estimates, differences(changes, measures.main)


def linearised(
    measures: Measures, held: HeldOut, name: str, wanted: Collection[str], is_null: bool = False
) -> dict[str, Linearised]:
    """The mean over repeats. Influence is that of the tested rows."""
    tested = held.tested
    target, nothing = held.target.take(tested), unknown(int(tested.sum()))
    known = [key for key in wanted if not (is_null and measures.named[key].needs_spread)]
    repeats = []
    for fold, predictions in zip(held.fold[:, tested], held.risks[name][:, tested], strict=True):
        apart = [key for key in known if measures.named[key].ranks and np.ptp(fold)]
        pooled = [key for key in known if key not in apart]
        own = dict(measures.take(target, predictions, pooled)) if pooled else {}
        if apart and held.method != scheme.LEAVE_ONE_OUT:
            own |= _within_folds(measures, target, predictions, fold, apart)
        else:
            own |= dict.fromkeys(apart, nothing)
        repeats.append(own)
    means = {key: Linearised.mean_of([own[key] for own in repeats]) for key in known}
    return {key: means.get(key, nothing) for key in wanted}


def differences(
    changes: Mapping[tuple[str, str], Mapping[str, Estimate]], main: str
) -> tuple[Difference, ...]:
    z = [_z(own[main]) for own in changes.values()]
    p = np.array([two_sided_p(value) for value in z])
    return tuple(
        Difference(*pair, *tests, particulars={f"{key}_difference": c for key, c in own.items()})
        for (pair, own), *tests in zip(
            changes.items(), z, p.tolist(), holm(p).tolist(), strict=True
        )
    )


def _z(change: Estimate) -> float:
    error = (change.high - change.low) / (2 * Z95)
    if error > 1e-14:
        return change.value / error
    return 0.0 if abs(change.value) < 1e-14 and not math.isnan(error) else math.nan


def _within_folds(
    measures: Measures, target: Target, predictions: Floats, fold: Integers, wanted: list[str]
) -> dict[str, Linearised]:
    """Folds count by their rows. One in which a measure cannot be taken is left out."""
    members = [np.flatnonzero(fold == number) for number in np.unique(fold)]
    parts = [
        (rows, measures.take(target.take(rows), predictions[rows], wanted))
        for rows in members
        if rows.size > 1
    ]
    found = {}
    for key in wanted:
        usable = [(rows, own[key]) for rows, own in parts if math.isfinite(own[key].value)]
        total = sum(rows.size for rows, _ in usable)
        value, influence = 0.0, np.zeros(fold.size)
        for rows, part in usable:
            value += rows.size / total * part.value
            # Rows vary less about their own fold's value than about the truth.
            influence[rows] = rows.size / total * part.influence * (1 - 1 / rows.size) ** -0.5
        found[key] = (
            replace(usable[0][1], value=value, influence=influence, plain_error=None)
            if usable
            else unknown(fold.size)
        )
    return found


def _refit_shares(measures: Measures, held: HeldOut, name: str) -> Floats:
    """By repeat, refit and row of the panel: its influence on the main measure.

    Its variance between refits bounds what shared training rows add, as in `fold_auc`.
    """
    every, panel, main = held.panel_risks[name], held.target.take(held.panel), measures.main
    if every.shape[1] < 2 or held.method == scheme.LEAVE_ONE_OUT:
        return np.zeros((1, 1, 1))
    shares = [[measures.take(panel, one, [main])[main].influence for one in each] for each in every]
    return np.nan_to_num(shares) * math.sqrt(len(panel) / held.tested.sum())


def _widening(measure: Linearised, refit_shares: Floats, held: HeldOut) -> float:
    retraining = refit_shares.var(axis=1).sum(axis=-1).mean() * refit_inflation(held)
    testing = float(measure.influence @ measure.influence)
    return math.sqrt(1 + min(MOST_ADDED_VARIANCE, retraining / testing)) if testing > 0 else 1.0


def _widened(measure: Linearised, factor: float) -> Linearised:
    error = None if measure.plain_error is None else factor * measure.plain_error
    return replace(measure, influence=factor * measure.influence, plain_error=error)


def _resample(
    measures: Measures,
    held: HeldOut,
    plan: Plan,
    estimates: Estimates,
    changes: dict[tuple[str, str], dict[str, Estimate]],
) -> None:
    """Put percentiles in place of every interval."""
    tasks = range(plan.bootstrap)
    drawn = seeded_map(
        _replicate, (measures, held), tasks, seed=plan.seed, jobs=plan.jobs, label="Bootstrap"
    )

    def values(name: str, key: str) -> Floats:
        return np.array([replicate[name][key] for replicate in drawn])

    for name, own in estimates.items():
        own |= {key: percentile_interval(e.value, values(name, key)) for key, e in own.items()}
    for (first, second), own in changes.items():
        own |= {
            key: percentile_interval(change.value, values(first, key) - values(second, key))
            for key, change in own.items()
        }


def _replicate(
    shared: tuple[Measures, HeldOut], _: int, rng: np.random.Generator
) -> dict[str, dict[str, float]]:
    measures, held = shared
    rows = splits.bootstrap_split(len(held.target), rng, held.groups).train
    target = held.target.take(rows)
    found = {
        n: measures.take(target, own[0, rows], measures.named) for n, own in held.risks.items()
    }
    return {name: {key: each.value for key, each in own.items()} for name, own in found.items()}
