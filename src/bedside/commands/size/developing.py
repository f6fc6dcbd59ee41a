"""Riley's criteria for developing a model, from what is expected before there are data."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from bedside.commands.size.options import SizeOptions
from bedside.commands.size.plan import Criterion, SizePlan, required
from bedside.commands.size.populations import binormal_risks
from bedside.errors import InputError
from bedside.report.format import percent
from bedside.studies.lists import proportion
from bedside.validation import sample_size as riley

FOR_RESIDUAL_SD = 234
"""The degrees of freedom that give a standard deviation within 10%."""
_MEAN_MARGIN = 0.1
_MOST_PATIENTS = 10**12
# pmsampsize counts whole events among this many patients.
_NOTIONAL_PATIENTS = 10_000


def binary(options: SizeOptions) -> SizePlan:
    parameters = required(options, "parameters")
    prevalence = proportion(required(options, "prevalence"), "--prevalence")

    def of_auc(auc: float) -> float:
        risks, shares = binormal_risks(auc, prevalence)
        gain = risks * np.log(risks / prevalence)
        gain += (1 - risks) * np.log((1 - risks) / (1 - prevalence))
        return -math.expm1(-2 * shares @ gain)

    plan = _anticipated(options, riley.largest_r2(prevalence), of_auc, prevalence)
    r2 = plan.assumptions["cox_snell_r2"]
    found = riley.sample_size(parameters, prevalence, r2, options.shrinkage)
    overall = Criterion("The overall risk within 5 percentage points", found.for_overall_risk)
    return replace(
        plan,
        criteria=_overfitting(found, options) | {"overall_risk": overall},
        assumptions={"prevalence": prevalence} | plan.assumptions,
    )


def time_to_event(options: SizeOptions) -> SizePlan:
    parameters, rate, follow_up, horizon = (
        required(options, name) for name in ("parameters", "rate", "follow_up", "horizon")
    )
    if rate * follow_up > 1:
        raise InputError(
            f"--rate times --follow-up is {rate * follow_up:g}, which is more than one event for "
            "each patient. Give both in one unit of time, and 6.5 in 100 person-years as 0.065."
        )
    share = math.ceil(rate * (follow_up * _NOTIONAL_PATIENTS)) / _NOTIONAL_PATIENTS
    plan = _anticipated(
        options,
        riley.largest_hazard_r2(share),
        lambda concordance: riley.r2_of_concordance(concordance, share),
        rate * follow_up,
    )
    r2 = plan.assumptions["cox_snell_r2"]
    criteria = _overfitting(
        riley.hazard_sample_size(parameters, share, r2, 0, options.shrinkage), options
    )
    margin = 1.96 * math.sqrt(rate / follow_up / max(each.needed for each in criteria.values()))
    low, risk, high = (-math.expm1(-max(rate + k * margin, 0) * horizon) for k in (-1, 0, 1))
    precision = (
        f"With that many, the overall risk by the horizon is {percent(risk)}, with a 95% interval "
        f"from {percent(low)} to {percent(high)}."
    )
    wide = "The overall risk would not be known within 5 percentage points. Plan for more patients."
    return replace(
        plan,
        criteria=criteria,
        assumptions={"rate": rate, "follow_up": follow_up, "horizon": horizon} | plan.assumptions,
        remarks=[precision],
        doubts=plan.doubts + [wide] * (high - risk > riley.RISK_MARGIN),
    )


def continuous(options: SizeOptions) -> SizePlan:
    parameters, r2 = required(options, "parameters"), required(options, "r2")

    def shrinkage(rows: int) -> float:
        apparent = (r2 * (rows - parameters - 1) + parameters) / (rows - 1)
        return 1 + (parameters - 2) / (rows * math.log1p(-apparent))

    criteria = {
        "shrinkage": Criterion(
            _shrinkage_aim(options),
            _fewest(parameters + 2, lambda rows: shrinkage(rows) >= options.shrinkage),
        ),
        "optimism": Criterion(
            "An optimism in R² of at most 0.05", math.ceil(1 + parameters * (1 - r2) / 0.05)
        ),
        "residual_sd": Criterion("The residual SD within 10%", FOR_RESIDUAL_SD + parameters),
    }
    assumptions, doubts = {"r2": r2}, []
    if options.mean is None and options.sd is None:
        doubts.append("Without --mean and --sd, the precision of the mean outcome was not checked.")
    else:
        mean, sd = required(options, "mean"), required(options, "sd")
        if not 0 < abs(mean) < math.inf:
            raise InputError(
                f"A mean of {mean:g} cannot be known within 10%. Leave out --mean and --sd."
            )

        def is_precise(rows: int) -> bool:
            margin = stdtrit(rows - parameters - 1, 0.975) * sd * math.sqrt((1 - r2) / rows)
            return bool(margin <= _MEAN_MARGIN * abs(mean))

        criteria["mean"] = Criterion("The mean within 10%", _fewest(parameters + 2, is_precise))
        assumptions |= {"mean": mean, "sd": sd}
    method = "We applied the criteria for a continuous outcome (Riley et al. 2019a)."
    return SizePlan(criteria=criteria, assumptions=assumptions, method=method, doubts=doubts)


def _anticipated(
    options: SizeOptions, largest: float, of_auc: Callable[[float], float], event_share: float
) -> SizePlan:
    """A plan with its Cox-Snell R², and as yet no criteria."""
    doubts = []
    if options.r2 is not None and options.auc is not None:
        raise InputError("Give --auc or --r2, not both: each follows from the other.")
    if options.r2 is not None:
        r2, source = options.r2, ""
    elif options.auc is not None:
        r2, source = of_auc(options.auc), f", which follows from a C-statistic of {options.auc:g}"
    else:
        r2, source = riley.USUAL_SHARE * largest, ", 15% of the largest that is possible"
        doubts.append(
            "Without --auc or --r2, the model is assumed to explain 15% of what can be explained. "
            "A figure from an earlier model of this outcome would be better."
        )
    if r2 >= (limit := min(largest, options.shrinkage, 1 - 0.05 * largest)):
        raise InputError(
            f"Cox and Snell's R² must be below {limit:.3f} here, and is {r2:.3f}. If --r2 is "
            f"Nagelkerke's, multiply it by {largest:.3f}."
        )
    return SizePlan(
        criteria={},
        assumptions={"cox_snell_r2": r2, "largest_r2": largest, "nagelkerke_r2": r2 / largest},
        method="We applied the criteria for binary and time-to-event outcomes (Riley et al. "
        f"2019b), with a Cox-Snell R² of {r2:.3f}{source}.",
        event_share=event_share,
        doubts=doubts,
    )


def _overfitting(found: riley.RileySize, options: SizeOptions) -> dict[str, Criterion]:
    return {
        "shrinkage": Criterion(_shrinkage_aim(options), found.for_shrinkage),
        "optimism": Criterion("An optimism in Nagelkerke's R² of at most 0.05", found.for_optimism),
    }


def _shrinkage_aim(options: SizeOptions) -> str:
    return f"A shrinkage factor of at least {options.shrinkage:g}"


def _fewest(start: int, is_enough: Callable[[int], bool]) -> int:
    # The formula for shrinkage is high at the very fewest rows, and dips before it rises.
    return start + bisect_left(range(start, _MOST_PATIENTS), True, key=is_enough)
