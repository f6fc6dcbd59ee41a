"""What the manuscripts of all commands say of an outcome, and of how well it was predicted."""

import math
from collections.abc import Collection
from typing import Any

from bedside.errors import counted, in_words
from bedside.metrics.estimate import Estimate
from bedside.outcomes.names import kind_named
from bedside.report.format import in_own_unit, interval
from bedside.report.performance import grids, sentences
from bedside.studies.study import OutcomeRecord

# A model has those of its kind of outcome. They are in the order in which a paper gives them.
_MEASURES = {
    "auc": ("the AUC", interval),
    "harrell_c": ("the c-index", interval),
    "c": ("the c-index", interval),
    "r2": ("R²", interval),
    "rmse": ("the root mean squared error", in_own_unit),
    "slope": ("the calibration slope", lambda each: interval(each, 2)),
    "observed_over_expected": ("the ratio of observed to expected", lambda each: interval(each, 2)),
    "ici": ("the integrated calibration index", grids.small),
    "brier": ("the Brier score", grids.small),
    "rps": ("the ranked probability score", interval),
}


def performance(
    model: Any, horizon: str = "", most: int | None = None, but: Collection[str] = ()
) -> str:
    """Such as `the AUC was 0.77 (95% CI 0.72 to 0.82) and the Brier score 0.12 (0.11 to 0.14)`."""
    parts: list[str] = []
    for key, (title, shown) in _MEASURES.items():
        found = getattr(model, key, None)
        if key not in but and isinstance(found, Estimate) and math.isfinite(found.value):
            text = shown(found)
            if key == "auc" and hasattr(model, "classes"):
                title = "the mean AUC of each class against the rest"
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


def at_horizon(record: OutcomeRecord) -> str:
    return horizon(record).replace(" by ", " at ")


def horizon(record: OutcomeRecord) -> str:
    return kind_named(record.kind).horizon_phrase(record)


def outcome(record: OutcomeRecord) -> str:
    """For a title."""
    return kind_named(record.kind).outcome_name(record)


def defined(record: OutcomeRecord) -> str:
    return kind_named(record.kind).outcome_sentence(record)


def observations(rows: int, patients: int | None) -> str:
    return counted(rows, "record") + (f" of {counted(patients, 'patient')}" if patients else "")


def analysed(study: Any) -> str:
    """For a box of the flow of participants."""
    ending, _ = kind_named(study.outcome.kind).how_rows_ended(study)
    return f"{observations(study.n, study.patients)} analysed\n{_capitalised(ending)}"


def included(study: Any, why: str) -> str:
    """The opening of the results. `why` is the reason for leaving rows out."""
    kept, left_out = observations(study.n, study.patients), study.rows_left_out
    text = (
        f"Of {study.n + left_out:,} records, we excluded {left_out:,} ({why}), which left {kept}."
        if left_out
        else f"All {kept} were analysed."
    )
    if (found := kind_named(study.outcome.kind).how_rows_ended(study))[0]:
        ending = f"Of these, {found[0]}" if found[0][0].isdigit() else _capitalised(found[0])
        text += f" {ending}{' (counts are not weighted)' * bool(study.weighting)}."
    return f"{text} {found[1]}".strip()


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
