"""The plain sentences that open the report, by the rules in docs/fit.md."""

import math
from collections.abc import Iterator
from dataclasses import replace

from bedside.commands.fit.result import FitStudy, UnlabelledSummary
from bedside.errors import counted, listing
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.performance import Performance
from bedside.report.format import decimal, interval, percent
from bedside.report.performance import grids
from bedside.report.performance.sentences import calibration_verdict, usefulness
from bedside.validation import scheme
from bedside.validation.candidates import EVENT_RATE
from bedside.validation.scheme import Scheme


def sentences(study: FitStudy) -> Iterator[str]:
    among = f", chosen among {listing(study.descriptions)}" if len(study.descriptions) > 1 else ""
    yield (
        f'The model is "{study.chosen}"{among}: {study.descriptions[study.chosen]}. '
        f"{'The whole procedure' if among or study.selection else 'It'} was judged "
        f"{how_judged(study)}."
    )
    if study.unlabelled:
        yield from _unlabelled(study, study.unlabelled)
    elif isinstance(model := study.performance, Performance):
        yield f"{_ranking('Its AUC', model.auc)} {_calibration(study, model)}".strip()
        yield _against_baselines(study)
        yield _sites(study)
        yield _screening(study.reading_saved) or _useful(study, model)
    elif model is not None:
        yield (
            f"{_ranking('Its mean AUC, each class against the rest,', model.auc)} The likeliest "
            f"class was the right one for {grids.share(model.accuracy)} of rows."
        ).strip()
        yield _against_baselines(study)
    if test := study.permutation_test:
        yield (
            f"Against {counted(test.permutations, 'shuffle')} of the outcome, the whole procedure "
            f"has {grids.p_phrase(test.p)}."
        )


def how_judged(study: FitStudy) -> str:
    plan = study.validation
    return {
        scheme.CROSS_VALIDATION: f"by {folds_phrase(plan)}",
        scheme.LEAVE_ONE_OUT: "by leaving out one patient at a time",
        scheme.HOLDOUT: f"on a held-out {percent(plan.test_share, 0)} of the rows",
        scheme.BOOTSTRAP: f"by bootstrap optimism correction with {plan.replicates:,} replicates",
        scheme.SITES: f"by leaving out each of {plan.folds} sites in turn",
        scheme.TEST_FILE: f"on the separate patients of {study.inputs[-1].name}",
    }[plan.method]


def folds_phrase(plan: Scheme) -> str:
    times = {1: "", 2: ", repeated twice"}.get(plan.repeats, f", repeated {plan.repeats} times")
    return f"{plan.folds}-fold cross-validation{times}"


def _ranking(subject: str, auc: Estimate) -> str:
    if math.isnan(auc.value):
        return ""
    chance = "" if auc.low > 0.5 or math.isnan(auc.low) else ", which chance could explain"
    return f"{subject} is {interval(auc)}{chance}."


def _calibration(study: FitStudy, model: Performance) -> str:
    if study.validation.method == scheme.LEAVE_ONE_OUT:
        # Pooling the folds biases the slope, as the warnings say.
        model = replace(model, slope=UNKNOWN)
    verdict = calibration_verdict(model)
    if not study.sites:
        return verdict
    return f"Pooled over sites, whose faults can cancel, {verdict[0].lower()}{verdict[1:]}"


def _against_baselines(study: FitStudy) -> str:
    """By log loss, unless a risk of exactly 0 or 1 has made one infinite."""
    pairs = [
        pair
        for pair in study.comparisons
        if pair.first == study.main and pair.second not in study.descriptions
    ]
    measure, changes = "log loss", {pair.second: pair.log_loss_difference for pair in pairs}
    if not all(math.isfinite(change.high) for change in changes.values()):
        measure, changes = "Brier score", {pair.second: pair.brier_difference for pair in pairs}
    rate = changes.pop(EVENT_RATE)
    if not rate.high < 0:
        return f"By {measure}, it is not clearly better than giving everyone the same risk."
    for name, change in changes.items():
        verdict = (
            "better than"
            if change.high < 0
            else "worse than"
            if change.low > 0
            else "not clearly different from"
        )
        plain = name.removeprefix("plain_")
        advice = "" if change.high < 0 else f" The simpler --model {plain} may serve as well."
        return (
            f"By {measure} it is {verdict} plain {plain} regression: the difference is "
            f"{grids.small(change)}.{advice}"
        )
    return f"By {measure}, it is clearly better than giving everyone the same risk."


def _sites(study: FitStudy) -> str:
    if not study.sites:
        return ""
    auc = study.between_sites["auc"]
    own = [(site.level, site.models[study.main].calibration_in_the_large) for site in study.sites]
    faults = [
        f"too {word} in {listing(names, 4)}"
        for word, names in (
            ("low", [name for name, shift in own if shift.low > 0]),
            ("high", [name for name, shift in own if shift.high < 0]),
        )
        if names
    ]
    parts = []
    if auc.sites:
        parts.append(
            f"Between sites, the AUC runs from {decimal(auc.lowest, 2)} to "
            f"{decimal(auc.highest, 2)}."
        )
    if faults:
        parts.append(
            f"Its risks were {' and '.join(faults)}, so a new site should check them, and repair "
            "them with bedside calibrate."
        )
    return " ".join(parts)


def _useful(study: FitStudy, model: Performance) -> str:
    """A model that chance could explain has a net benefit by chance too."""
    return "" if model.auc.low <= 0.5 else usefulness(study.chosen, model)


def _screening(saved: Estimate | None) -> str:
    if saved is None:
        return ""
    return (
        f"Reading in order of risk until 95% of the events are found saves {grids.share(saved)} "
        "of the rows, beyond what reading in random order would."
    )


def _unlabelled(study: FitStudy, found: UnlabelledSummary) -> Iterator[str]:
    called = study.recoveries[study.main].called_positive.value
    chance = "" if found.pseudo_f.low > 1 else ", which chance could explain"
    yield (
        f"Calling {percent(called)} of the rows positive finds {grids.share(found.recall)} of the "
        f"confirmed positives. The pseudo-F is {interval(found.pseudo_f, 2)}{chance}; calling "
        "everyone positive scores 1."
    )
    share = (
        f"the stated prevalence of {percent(found.prevalence.value)}"
        if found.prevalence_stated
        else f"an estimated prevalence of {grids.share(found.prevalence)}"
    )
    tenth = min(found.yields, key=lambda step: abs(step.reviewed - found.unreviewed / 10))
    yield (
        f"With {share}, reviewing the top {tenth.reviewed:,} of the {found.unreviewed:,} "
        f"unlabelled rows should find about {tenth.expected_found:,.0f} positives, against "
        f"{tenth.reviewed * found.yields[-1].expected_yield:,.0f} in as many picked at random. "
        "The list is review.csv."
    )
