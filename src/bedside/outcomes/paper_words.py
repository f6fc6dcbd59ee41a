"""What the manuscripts of all commands say of an outcome, and of how well it was predicted."""

import math
from typing import Any

from bedside.errors import counted, in_words
from bedside.metrics.estimate import Estimate
from bedside.outcomes.names import kind_named
from bedside.report import naming
from bedside.report.format import in_own_unit, interval, percent
from bedside.report.performance import grids, sentences
from bedside.studies.study import OutcomeRecord

# A model has those of its kind of outcome. They are in the order in which a paper gives them.
_MEASURES = {
    "auc": ("the AUC", interval),
    "harrell_c": ("Harrell's C", interval),
    "c": ("the c-index", interval),
    "r2": ("R²", interval),
    "rmse": ("the root mean squared error", in_own_unit),
    "slope": ("the calibration slope", lambda each: interval(each, 2)),
    "observed_over_expected": ("the ratio of observed to expected", lambda each: interval(each, 2)),
    "ici": ("the integrated calibration index", grids.small),
    "brier": ("the Brier score", grids.small),
    "rps": ("the ranked probability score", interval),
}


def performance(model: Any, horizon: str = "", most: int | None = None) -> str:
    """Such as `the AUC was 0.77 (95% CI 0.72 to 0.82) and the Brier score 0.12 (0.11 to 0.14)`."""
    parts: list[str] = []
    for key, (title, shown) in _MEASURES.items():
        found = getattr(model, key, None)
        if isinstance(found, Estimate) and math.isfinite(found.value):
            text = shown(found)
            parts.append(
                f"{title} {text}"
                if parts
                else f"{title}{horizon} was {text.replace('(', '(95% CI ')}"
            )
    return in_words(parts[:most])


def benefit(record: OutcomeRecord, name: str, model: Any) -> str:
    """A model that chance could explain has a net benefit by chance too."""
    if not kind_named(record.kind).has_net_benefit or not (model.is_risk and model.auc.low > 0.5):
        return ""
    return sentences.usefulness(name, model)


def horizon(record: OutcomeRecord) -> str:
    return kind_named(record.kind).horizon_phrase(record)


def outcome(record: OutcomeRecord) -> str:
    """For a title."""
    return f"{naming.column(record.column)}{horizon(record)}"


def defined(record: OutcomeRecord) -> str:
    return kind_named(record.kind).outcome_sentence(record)


def observations(rows: int, patients: int | None) -> str:
    return counted(rows, "record") + (f" of {counted(patients, 'patient')}" if patients else "")


def outcomes(study: Any, participants: str) -> str:
    """How the rows ended. `participants` is as in `Account`."""
    is_binary = kind_named(study.outcome.kind).has_classes and study.outcome.event is not None
    if is_binary and getattr(study, "unlabelled", None) is None:
        return (
            f"{study.events:,} ({percent(study.events / study.n)}) had the event and "
            f"{study.n - study.events:,} did not"
        )
    text = participants.strip(" ,;")
    return text[1:-1] if text.startswith("(") else text


def included(study: Any, participants: str, why: str) -> str:
    """The opening of the results. `why` is the reason for leaving rows out."""
    kept, left_out = observations(study.n, study.patients), study.rows_left_out
    text = (
        f"Of {study.n + left_out:,} records, we excluded {left_out:,} ({why}), which left {kept}."
        if left_out
        else f"All {kept} were analysed."
    )
    ending = outcomes(study, participants)
    unweighted = " (counts are not weighted)" * bool(study.weighting and study.events)
    ending = f"Of these, {ending}" if ending[:1].isdigit() else sentence(ending)
    return f"{text} {ending}{unweighted}."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
