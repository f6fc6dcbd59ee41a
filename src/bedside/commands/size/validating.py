"""The sample in which a model's measures get intervals of stated widths."""

import math

import numpy as np
from scipy.special import logit, ndtri

from bedside.commands.size.developing import FOR_RESIDUAL_SD
from bedside.commands.size.options import SizeOptions
from bedside.commands.size.plan import Criterion, SizePlan, required
from bedside.commands.size.populations import binormal_risks
from bedside.errors import InputError
from bedside.parallel import generator
from bedside.studies import lists

_SIMULATED = 40_000
_MOST_LOST = 0.9


def binary(options: SizeOptions) -> SizePlan:
    auc, prevalence = _expected(options)
    risks, shares = binormal_risks(auc, prevalence)
    log_odds, weights = logit(risks), shares * risks * (1 - risks)
    centred = log_odds - np.average(log_odds, weights=weights)
    # Newcombe's variance is (a + b / n) / n, which is a quadratic in n.
    pairs = (1 - auc) / (2 - auc) + auc / (1 + auc)
    scale = auc * (1 - auc) / (prevalence * (1 - prevalence))
    a, b = scale * pairs / 2, scale * (1 - pairs)
    wanted = (options.auc_width / (2 * ndtri(0.975))) ** 2
    variances = {
        "ratio": (1 - prevalence) / prevalence,
        "slope": 1 / float(weights @ centred**2),
        "auc": (a + math.sqrt(a**2 + 4 * b * wanted)) / 2,
    }
    method = (
        "We applied the criteria for validating a model of a binary outcome (Riley et al. 2021), "
        "assuming that it is calibrated and that its log-odds are normal within each outcome."
    )
    return _of_risks(options, variances, {"prevalence": prevalence, "auc": auc}, method)


def time_to_event(options: SizeOptions) -> SizePlan:
    """Each variance is that of `evaluate`'s own estimate, in one large simulated cohort."""
    from bedside.outcomes.time_to_event.fitting import measures
    from bedside.outcomes.time_to_event.target import EventTimes

    auc, risk = _expected(options)
    if not 0 <= (lost := lists.number(required(options, "lost"), "--lost")) <= _MOST_LOST:
        raise InputError(f"--lost must lie between 0 and 90%, not {options.lost}.")
    rng = generator(options.seed)
    grid, shares = binormal_risks(auc, risk)
    order = np.argsort(grid)
    # Half of the cohort has the event, and is weighted back, so that rare events are precise too.
    evenly = (np.arange(_SIMULATED // 2) + 0.5) / (_SIMULATED // 2)
    by_outcome = (np.cumsum((shares * chance)[order]) for chance in (1 - grid, grid))
    risks = np.concatenate([np.interp(evenly, sums / sums[-1], grid[order]) for sums in by_outcome])
    event = np.repeat([False, True], evenly.size)
    onset = np.where(event, np.log1p(-risks * rng.random(risks.size)) / np.log1p(-risks), np.inf)
    end = np.minimum(rng.random(risks.size) / max(lost, 1e-12), 1.001)
    weights = np.where(event, risk, 1 - risk) / evenly.size
    y = np.c_[np.minimum(onset, end), onset <= end]
    keys = {"ratio": "observed_over_expected", "slope": "slope", "auc": "auc"}
    found = measures.take(EventTimes(y, weights / weights.max(), horizon=1.0), risks, keys.values())
    variances = {
        name: float(found[key].influence ** 2 @ (1 / weights)) for name, key in keys.items()
    }
    method = (
        f"Standard errors came from {_SIMULATED:,} simulated patients (after Riley et al. 2022), "
        "with a calibrated model, a constant hazard for each patient, censoring spread evenly up "
        "to the horizon, and no competing event."
    )
    return _of_risks(options, variances, {"prevalence": risk, "auc": auc, "lost": lost}, method)


def continuous(options: SizeOptions) -> SizePlan:
    r2 = required(options, "r2")
    criteria = {
        "r2": _width("R²", options.r2_width, 4 * r2 * (1 - r2) ** 2),
        "slope": _width("The calibration slope", options.slope_width, (1 - r2) / r2, spent=1),
        "residual_sd": Criterion("The residual SD within 10%", FOR_RESIDUAL_SD + 1),
    }
    assumptions, doubts = {"r2": r2}, []
    if options.sd is None and options.mean_width is None:
        doubts.append("Without --sd and --mean-width, the mean error's precision was not checked.")
    else:
        assumptions["sd"] = sd = required(options, "sd")
        criteria["mean"] = _width(
            "The mean error", required(options, "mean_width"), sd**2 * (1 - r2)
        )
    method = (
        "We applied the criteria for validating a model of a continuous outcome (Archer et al. "
        "2021), assuming that it is calibrated."
    )
    return SizePlan(criteria=criteria, assumptions=assumptions, method=method, doubts=doubts)


def _expected(options: SizeOptions) -> tuple[float, float]:
    prevalence = lists.proportion(required(options, "prevalence"), "--prevalence")
    return required(options, "auc"), prevalence


def _of_risks(
    options: SizeOptions, variances: dict[str, float], assumptions: dict[str, float], method: str
) -> SizePlan:
    """`variances` are for one patient, and the ratio's is that of its logarithm."""
    # The ratio's interval is even on the log scale, and so a little wider on its own.
    stretch = options.ratio_width / (2 * math.asinh(options.ratio_width / 2))
    criteria = {
        "observed_over_expected": _width(
            "Observed over expected", options.ratio_width, variances["ratio"] * stretch**2
        ),
        "slope": _width("The calibration slope", options.slope_width, variances["slope"]),
        "auc": _width("The AUC", options.auc_width, variances["auc"]),
    }
    share = assumptions["prevalence"] * (1 - assumptions.get("lost", 0) / 2)
    return SizePlan(criteria=criteria, assumptions=assumptions, method=method, event_share=share)


def _width(measure: str, width: float, variance: float, spent: int = 0) -> Criterion:
    needed = math.ceil(variance * (2 * ndtri(0.975) / width) ** 2) + spent
    return Criterion(f"{measure} with a 95% interval {width:g} wide", needed)
