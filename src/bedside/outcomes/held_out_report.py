"""What the accounts of held-out performance share, whatever the kind of outcome."""

import math
from collections.abc import Mapping

from bedside.errors import counted, in_words, listing
from bedside.metrics.estimate import Estimate
from bedside.outcomes.findings import EvaluationStudy, ValidatedStudy
from bedside.report import naming, weighting
from bedside.report.document import Grid
from bedside.report.format import ABSENT, decimal, interval
from bedside.report.performance import grids
from bedside.validation import scheme
from bedside.validation.candidates import WITHOUT_ADDED

_RISK_LOSSES = {"log_loss": "log loss", "brier": "Brier score"}
_PROPER_NAMES = {"cox": "Cox"}


def legend(study: ValidatedStudy, null: str = "share of the outcome") -> str:
    """What the models' names stand for. The last is the null model."""
    parts = []
    if len(study.descriptions) > 1:
        times = ", ".join(f'"{name}" in {count}' for name, count in study.times_chosen.items())
        parts.append(
            '"chosen" is the candidate that each training set picked for itself, so its figures '
            "allow for the choice, and are the ones to quote. Of "
            f"{sum(study.times_chosen.values())} "
            f"training sets, the pick was {times}."
        )
    for name in study.models:
        if name == list(study.models)[-1]:
            parts.append(f'"{name}" gives everyone the training rows\' {null}.')
        elif name == WITHOUT_ADDED:
            parts.append(f'"{name}" is the same procedure without the added columns.')
        elif name != study.main and name not in study.descriptions:
            plain = name.removeprefix("plain_")
            plain = _PROPER_NAMES.get(plain, plain)
            parts.append(f'"{name}" is the baseline: {plain} regression on all the features.')
    if study.validation.method == scheme.BOOTSTRAP:
        parts.append(
            "The measures in the table of optimism are corrected for it. The others, and the "
            "curves, come from rows left out of a resample, and are a little pessimistic."
        )
    return " ".join(parts)


def optimism(study: ValidatedStudy, titles: Mapping[str, str]) -> list[Grid]:
    rows = [
        [titles[measure], *map(decimal, vars(correction).values())]
        for measure, correction in study.optimism.items()
    ]
    columns = ["Measure", "Apparent", "On resamples", "On the original", "Optimism", "Corrected"]
    note = (
        "The procedure is repeated on each resample. Optimism is how much better it does there "
        "than on the original rows, and is taken off the apparent value."
    )
    return [Grid(f'Optimism of "{study.main}"', columns, rows, note)] if rows else []


def between_sites(study: ValidatedStudy, titles: Mapping[str, str]) -> list[Grid]:
    rows = [
        [
            titles[measure],
            f"{decimal(spread.lowest, 2)} to {decimal(spread.highest, 2)}"
            if spread.sites
            else ABSENT,
            decimal(spread.between_site_sd, 2),
            interval(spread.new_site, 2),
        ]
        for measure, spread in study.between_sites.items()
    ]
    columns = ["Measure", "Range", "Between-site SD", "A new site (95% prediction interval)"]
    note = (
        "Each site is judged by a model learnt from the others. The SD is that of a random-effects "
        "meta-analysis, on the logit scale for the AUC. With few sites the prediction interval is "
        "very wide, and with two there is none."
    )
    return [Grid(f'How "{study.main}" varies between sites', columns, rows, note)] if rows else []


def ranking(subject: str, auc: Estimate) -> str:
    if math.isnan(auc.value):
        return ""
    chance = "" if auc.low > 0.5 or math.isnan(auc.low) else ", which chance could explain"
    chance = ", which is worse than chance" if auc.high < 0.5 else chance
    return f"{subject} is {interval(auc)}{chance}."


def against_baselines(
    study: ValidatedStudy, losses: Mapping[str, str] = _RISK_LOSSES, prediction: str = "risk"
) -> str:
    """By the first of `losses` that is finite: a risk of exactly 0 or 1 makes log loss infinite."""
    pairs = [
        pair
        for pair in study.comparisons
        if pair.first == study.main and pair.second not in (*study.descriptions, WITHOUT_ADDED)
    ]
    for key, measure in losses.items():  # noqa: B007
        changes = {pair.second: getattr(pair, f"{key}_difference") for pair in pairs}
        if all(math.isfinite(change.high) for change in changes.values()):
            break
    same = f"giving everyone the same {prediction}"
    if not changes.popitem()[1].high < 0:
        return f"By {measure}, it is not clearly better than {same}."
    for name, change in changes.items():
        verdict = (
            "better than"
            if change.high < 0
            else "worse than"
            if change.low > 0
            else "not clearly different from"
        )
        plain = name.removeprefix("plain_")
        simpler = f"simpler --model {plain}" if plain == name else "columns as they stand"
        advice = "" if change.high < 0 else f" The {simpler} may serve as well."
        return (
            f"By {measure} it is {verdict} plain {_PROPER_NAMES.get(plain, plain)} regression: "
            f"the difference is {grids.small(change)}.{advice}"
        )
    return f"By {measure}, it is clearly better than {same}."


def class_counts(study: ValidatedStudy | EvaluationStudy) -> str:
    counts = in_words(
        f'{count:,} "{naming.level(study.outcome.column, label)}"'
        for label, count in study.class_counts.items()
    )
    return f" ({counts})"


def events_phrase(study: ValidatedStudy, noun: str = "event") -> str:
    events, column = study.events or 0, listing([study.outcome.column])
    return (
        f", {counted(events, noun)} ({weighting.share(events, study.n, study.weighting)}). "
        f"The {noun} is {listing([study.outcome.event])} in column {column}"
    )


def performance_item(study: ValidatedStudy) -> str:
    return (
        f"On {study.performance.n:,} held-out rows, AUC {interval(study.performance.auc)} and "
        f"log loss {interval(study.performance.log_loss)}. See Performance."
    )
