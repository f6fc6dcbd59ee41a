"""What a regression of hazards has beside its coefficients: its baseline, and its assumption."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Linear, Link, chain, line
from bedside.fitted.hazards import BaselineHazard, ProportionalHazards
from bedside.fitted.model import Model
from bedside.fitted.terms import as_terms
from bedside.learners.findings import Fitted
from bedside.metrics.estimate import Estimate
from bedside.outcomes.time_to_event.other_times import stratum_names
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.solvers.proportionality import Drift, proportionality_tests
from bedside.validation.sample import Sample

FINE_GRAY = "fine-gray"
STEPS_TO_HORIZON = 20
_MOST_STEPS = 200
_MOST_TERMS = 300
_ROWS_CHECKED = 2_000


@dataclass(frozen=True)
class StratumBaseline:
    """Of a patient whose terms are all 0, at even steps, of which one ends at the horizon."""

    stratum: str | None
    times: Floats
    cumulative_hazard: Floats
    competing_cumulative_hazard: Floats | None


@dataclass(frozen=True)
class CompetingTerm:
    term: str
    coefficient: Estimate
    hazard_ratio: Estimate
    p: float


@dataclass(frozen=True)
class HazardEquation:
    """The rest of `equation`."""

    model: str
    hazard: str
    """One of overall, cause-specific and subdistribution."""
    baselines: tuple[StratumBaseline, ...]
    competing_terms: tuple[CompetingTerm, ...]
    largest_gap: float
    """Between the model's risks and those computed from these steps."""


@dataclass(frozen=True)
class Proportionality:
    """Tests that hazard ratios stay the same over follow-up, by column and for all together."""

    model: str
    columns: dict[str, Drift]
    overall: Drift
    competing_columns: dict[str, Drift]
    competing_overall: Drift | None


def examined(sample: Sample, finals: Mapping[str, Fitted], chosen: str) -> dict[str, Any]:
    """Both are of the saved model if they can be, and otherwise of the plain one beside it."""
    linear = [name for name in (chosen, *reversed(list(finals))) if _is_linear(finals[name])]
    plain = [name for name in linear if finals[name].equation.se is not None]  # type: ignore[union-attr]
    refits = {name: _refitted(name, finals[name].model, sample) for name in plain[:1]}
    return {
        "hazard_equation": next((_equation(name, finals[name], sample) for name in linear), None),
        "proportional_hazards": next(
            (_proportionality(name, finals[name].model, refit) for name, refit in refits.items()),
            None,
        ),
    }


def from_sum(found: HazardEquation | None) -> Formula | str:
    """From a log hazard ratio to the risk at the horizon, or why no one sum gives that."""
    if found is None:
        return "its baseline hazard is not part of its equation"
    if found.competing_terms:
        return (
            "its risk depends on two sums, one for the event and one for the competing event. "
            "--model fine-gray has one"
        )
    if len(found.baselines) > 1:
        return "each stratum would need a scale of risks of its own. Leave out --strata"
    hazard = found.baselines[0].cumulative_hazard[STEPS_TO_HORIZON - 1]
    return chain(line(np.log(max(hazard, 1e-300)), 1), Link("gompertz"))


def _is_linear(fitted: Fitted) -> bool:
    formula = fitted.model.formula
    if fitted.equation is None or not isinstance(formula, ProportionalHazards):
        return False
    listed = fitted.equation.values.size <= _MOST_TERMS and not fitted.model.columns.texts
    return listed and len(_lines(formula)) == len(formula.scores)


def _lines(hazards: ProportionalHazards) -> list[Linear]:
    """Each cause's line, in its terms or in their splines."""
    lasts = (chain(score).steps[-1] for score in hazards.scores)
    return [last for last in lasts if isinstance(last, Linear)]


def _refitted(name: str, model: Model, sample: Sample) -> Any:
    """The same fit again, for its residuals, which are too large to keep with every model."""
    from bedside.learners.survival.cox import Cox, FineGray

    assert isinstance(model.formula, ProportionalHazards)
    learner = (FineGray if name == FINE_GRAY else Cox)(strata=model.formula.strata.tolist())
    X, target = model.encoding.matrix(sample.features), sample.target
    return learner.fit(X, target.y, sample.groups, target.weights)


def _proportionality(name: str, model: Model, refit: Any) -> Proportionality:
    owners, cohort = model.encoding.owners, refit.cohort_
    names = [":".join(term.columns) for term in as_terms(model.encoding).terms]
    terms = {name: np.flatnonzero(np.array(names) == name) for name in names}
    found: list[Any] = []
    for fit in refit.fits_:
        *each, overall = proportionality_tests(
            fit,
            [*terms.values(), np.arange(owners.size)],
            robust=cohort.needs_sandwich,
            clusters=cohort.groups,
        )
        found += [{c: test for c, test in zip(terms, each, strict=True) if test.df}, overall]
    found += [{}, None]
    return Proportionality(name, *found[:4])


def _equation(name: str, fitted: Fitted, sample: Sample) -> HazardEquation:
    model = fitted.model
    hazards, target = model.formula, sample.target
    assert isinstance(hazards, ProportionalHazards) and isinstance(target, EventTimes)
    lines = _lines(hazards)
    at_zero = np.exp([line.intercept[0] for line in lines])
    grid = hazards.horizon * np.arange(1, _MOST_STEPS + 1) / STEPS_TO_HORIZON
    grid[STEPS_TO_HORIZON - 1] = hazards.horizon
    baselines, stepped = [], []
    for stratum, baseline in zip(stratum_names(model), hazards.baselines, strict=True):
        times = grid[grid <= max(baseline.follow_up, hazards.horizon)]
        sums = baseline.cumulative(times)
        own, *competing = (sums * at_zero).T
        baselines.append(StratumBaseline(stratum, times, own, next(iter(competing), None)))
        jumps = np.diff(sums, axis=0, prepend=0)
        stepped.append(BaselineHazard(times, jumps, baseline.follow_up, coarse=True))
    X = model.encoding.matrix(
        sample.features.take(slice(None, None, 1 + len(target) // _ROWS_CHECKED))
    )
    gap = np.abs(hazards(X) - replace(hazards, baselines=tuple(stepped))(X)).max()
    kind = "cause-specific" if len(lines) > 1 else "overall"
    return HazardEquation(
        name,
        "subdistribution" if len(lines) == 1 and (target.status == 2).any() else kind,
        tuple(baselines),
        _competing_terms(lines[1], fitted, sample) if len(lines) > 1 else (),
        float(gap),
    )


@np.errstate(over="ignore")
def _competing_terms(line: Linear, fitted: Fitted, sample: Sample) -> tuple[CompetingTerm, ...]:
    from bedside.learners.wald import wald_equation  # It loads scikit-learn.

    assert fitted.equation is not None
    model = fitted.model
    bounds, p = np.full((len(line.weights), 3), np.nan), np.full(len(line.weights), np.nan)
    bounds[:, 0] = line.weights[:, 0]
    found = wald_equation(fitted.competing, model.encoding, sample.features)
    if found and found.p is not None:
        bounds[:, 1], bounds[:, 2], p = found.low, found.high, found.p
    assert isinstance(model.formula, ProportionalHazards)
    return tuple(
        CompetingTerm(term, Estimate(*bounds[at]), Estimate(*np.exp(bounds[at])), float(p[at]))
        for at, term in enumerate(fitted.equation.terms)
        if at not in model.formula.strata
    )
