"""What a model file remembers of the follow-up from which it was learnt."""

from typing import Any

from bedside.modelfile import SavedModel
from bedside.outcomes.time_to_event.target import NAME, EventTimes, FollowUpRecord

FEW_AT_RISK = 30


def remembered(record: FollowUpRecord, target: EventTimes) -> dict[str, Any]:
    longest = sorted(target.time.tolist())[-FEW_AT_RISK:]
    return {
        "follow_up": {
            "time": list(record.time),
            "unit": record.unit,
            "horizon": record.horizon,
            "censored": list(record.censored),
            "competing": list(record.competing),
            "observed": float(target.null_predictions(1)[0]),
            "longest": longest[-1],
            "few_at_risk_from": longest[0],
        }
    }


def record(saved: SavedModel) -> FollowUpRecord:
    kept = saved.about["follow_up"]
    return FollowUpRecord(
        saved.outcome,
        NAME,
        saved.labels,
        saved.labels[1],
        time=tuple(kept["time"]),
        unit=kept["unit"],
        horizon=float(kept["horizon"]),
        censored=tuple(kept["censored"]),
        competing=tuple(kept["competing"]),
    )
