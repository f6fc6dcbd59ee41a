"""Plain sentences that follow from the numbers by the rules in docs/reading-a-report.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from bedside.errors import counted, listing
from bedside.metrics.estimate import Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.report.document import Aside, prefaced, qualified
from bedside.report.format import interval
from bedside.report.performance import calibration_words
from bedside.report.performance.grids import p_phrase, small, threshold_text
from bedside.studies.cautions import ENOUGH_EVENTS

_MODELS_IN_THE_LEAD = 4


def lead(
    models: Mapping[str, Performance], pairs: Sequence[Comparison], judge: Callable[[str, Any], str]
) -> Iterator[str]:
    """An evaluation's opening. `judge` gives the verdict on one model, from its name and itself."""
    ranked = by_auc(models)
    if len(models) > _MODELS_IN_THE_LEAD:
        yield Aside(f"Of {len(models)} models, the top {_MODELS_IN_THE_LEAD} by AUC are named.")
    for name in models:
        if name in ranked[:_MODELS_IN_THE_LEAD]:
            said = judge(name, models[name])
            yield said if name == ranked[0] else Aside(said)
    yield comparison_sentence(models, pairs)
    if risks := [name for name in models if models[name].is_risk]:
        best = min(risks, key=lambda name: models[name].brier.value)
        yield usefulness(best, models[best])


def verdict(name: str, model: Performance) -> str:
    ranking = f'"{name}" has an AUC of {interval(model.auc)}'
    if model.auc.high < 0.5:
        ranking += ", which is worse than chance"
    elif not model.auc.excludes(0.5):
        ranking += ", which chance could explain"
    return prefaced(f"{ranking}.", calibration_verdict(model))


def calibration_verdict(model: Performance) -> str:
    if not model.is_risk:
        return "It is a score, not a probability, so its calibration is not judged."
    ratio, slope = model.observed_over_expected, model.slope
    # Two tests of the same fault must agree before it is stated.
    disputed = ratio.excludes(1) and not model.calibration_in_the_large.excludes(0)
    level = Estimate(ratio.value) if disputed else ratio
    if faults := calibration_words.faults(level, slope, model.mean_risk, model.event_rate):
        return faults
    usual = model.if_calibrated.get("ici")
    ici = small(Estimate(model.ici.value))
    if model.events_at_risk_0 or model.non_events_at_risk_1:
        return "Its risks cannot be taken as they stand: some were certain, and wrong."
    if usual is not None and model.ici.value > usual.high:
        return f"Its risks stray from the observed ones by more than chance explains (ICI {ici})."
    fewest, noun = min((model.events, "event"), (model.n - model.events, "non-event"))
    if fewest < ENOUGH_EVENTS:
        opening = f"There are too few {noun}s ({fewest}) to tell whether its risks are right."
        return qualified(opening, calibration_words.still_allowed(ratio, slope))
    return calibration_words.without_fault(ratio, slope)


def by_auc(models: Mapping[str, Performance]) -> list[str]:
    return sorted(models, key=lambda name: -np.nan_to_num(models[name].auc.value))


def comparison_sentence(models: Mapping[str, Performance], pairs: Sequence[Comparison]) -> str:
    """How the model with the highest AUC stands against the others; empty if there are none."""
    best = by_auc(models)[0]
    against = {
        pair.second if pair.first == best else pair.first: pair.p_holm
        for pair in pairs
        if best in (pair.first, pair.second)
    }
    beaten = [name for name, p in against.items() if p < 0.05]
    level = [name for name in against if name not in beaten]
    adjusted = "Holm-adjusted " if len(pairs) > 1 else ""
    if not against:
        return ""
    if not beaten:
        return f'These data do not show that "{best}" ranks better than {_any_of(level)}.'
    worst = max(against[name] for name in beaten)
    p = p_phrase(worst) if len(beaten) == 1 else p_phrase(worst).replace("=", "≤")
    sentence = f'"{best}" ranks better than {listing(beaten, 4)} ({adjusted}{p})'
    return f"{sentence}, but not clearly better than {_any_of(level)}." if level else f"{sentence}."


def _any_of(names: Sequence[str]) -> str:
    if len(names) > 3:
        return f"the other {counted(len(names), 'model')}"
    return " or ".join(f'"{name}"' for name in names)


def usefulness(name: str, model: Performance) -> str:
    """The longest run of thresholds at which acting on the model beats both blanket policies."""
    if (curve := model.decision) is None:
        return ""
    helps = curve.net_benefit > np.maximum(curve.treat_all, 0) + 1e-12
    helps &= curve.threshold <= model.common_risks[1]
    runs = [list(run) for good, run in groupby(range(helps.size), lambda i: helps[i]) if good]
    longest = max(runs, key=len, default=[])
    if len(longest) < 2:
        return f'Acting on "{name}" beats treating all or none over no range of thresholds.'
    first, last = (
        threshold_text(curve.threshold[index], True) for index in (longest[0], longest[-1])
    )
    return (
        f'In these data, acting on "{name}" has more net benefit than treating all or none at '
        f"thresholds from {first} to {last}."
    )
