"""What a reader must know before trusting a model's measures, and why any of them is null."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from bedside.arrays import Integers
from bedside.errors import counted
from bedside.metrics.direction import reversal_advice
from bedside.metrics.performance import Performance
from bedside.targets import Target

# Vergouwe and others (2005): the least that an external validation needs of each outcome.
ENOUGH_EVENTS = 100


def cautions(
    models: Mapping[str, Performance], y: Integers, patients: Integers | None
) -> list[str]:
    """All the models were judged on the same rows, whose outcomes are `y`."""
    found = [few_events(y, patients)]
    for name, model in models.items():
        found += [f'"{name}" {text}' for text in (*_ranking(model), *_risks(model), *_rules(model))]
    return list(filter(None, found))


def class_sizes(y: Integers, patients: Integers | None, classes: int = 2) -> Integers:
    """The rows of each class or, since a patient's rows tell much the same, the patients."""
    if patients is not None:
        y = np.unique(patients.astype(np.int64) * classes + y) % classes
    return np.bincount(y, minlength=classes)


def has_few_events(y: Integers, patients: Integers | None) -> bool:
    return bool(class_sizes(y, patients).min() < ENOUGH_EVENTS)


def few_events(y: Integers, patients: Integers | None) -> str:
    others, events = class_sizes(y, patients).tolist()
    fewest, noun = min((events, "event"), (others, "non-event"))
    if fewest >= ENOUGH_EVENTS:
        return ""
    few = counted(fewest, noun)
    if patients is not None:
        few = f"{counted(fewest, 'patient')} with {'an' if noun == 'event' else 'a'} {noun}"
    return (
        f"With only {few}, the estimates are imprecise and their intervals "
        f"approximate{', or absent' if fewest < 2 else ''}. "
        f"A validation needs at least {ENOUGH_EVENTS} events and as many non-events."
    )


def one_for_each_patient(target: Target, patients: Integers | None) -> Target:
    """For counting evidence: each patient's row of the rarest stratum, such as their event."""
    if patients is None:
        return target
    order = np.argsort(np.bincount(target.strata)[target.strata], kind="stable")
    return target.take(np.sort(order[np.unique(patients[order], return_index=True)[1]]))


def _ranking(model: Performance) -> Iterator[str]:
    if model.auc.value < 0.5:
        yield (
            "has an AUC below 0.5: the outcome or the score may be reversed."
            + reversal_advice(model, "Check --positive.")
        )
    if model.auc.value in (0, 1):
        yield (
            "separates the outcomes completely, so the AUC's interval is uninformative. "
            "Check that it was not made from the outcome."
        )
    if model.youden is None:
        yield "does no better than chance at any threshold, so it has no Youden point."


def _risks(model: Performance) -> Iterator[str]:
    if not model.is_risk:
        return
    if left_out := model.n - model.rows_in_logistic_fits:
        yield (
            f"gives a risk of exactly 0 or 1 to {counted(left_out, 'row')}. The slope and "
            "calibration-in-the-large leave them out; every other measure counts them."
        )
    wrong = (
        (model.events_at_risk_0, "event", 0),
        (model.non_events_at_risk_1, "non-event", 1),
    )
    if gave := [f"risk {risk} to {counted(rows, noun)}" for rows, noun, risk in wrong if rows]:
        yield (
            f"was certain and wrong: it gave {' and '.join(gave)}. That makes its log loss "
            "infinite, and can do the same to its test statistics."
        )
    if not math.isfinite(model.calibration_in_the_large.value):
        yield (
            "has no estimable slope or calibration-in-the-large, which need both outcomes among "
            "the risks between 0 and 1."
        )
    elif not math.isfinite(model.slope.value):
        cause = "do not vary" if math.isnan(model.slope.value) else "separate the outcomes"
        yield f"has no estimable calibration slope, because its risks {cause}."
    if math.isnan(model.spiegelhalter.z):
        yield "has no Spiegelhalter's z, which needs risks other than 0, 0.5 and 1."


def _rules(model: Performance) -> Iterator[str]:
    points = [*filter(None, [model.youden]), *model.thresholds]
    empty = [point.threshold for point in points if 0 in (point.tp, point.fp, point.fn, point.tn)]
    if empty:
        yield (
            f"has an empty cell in its 2×2 table at {', '.join(f'{t:g}' for t in empty)}, so some "
            "ratios there are infinite or undefined, or have no interval."
        )
