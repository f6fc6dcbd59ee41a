"""Markers of which a low value means the event. They are measured with their sign changed."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from bedside.metrics.performance import Histogram


def in_own_units(models: Mapping[str, Any], lower: Collection[str]) -> dict[str, Any]:
    """Each model's performance, with the sign of those in `lower` put back."""
    return {name: _turned_back(each) if name in lower else each for name, each in models.items()}


def reversal_advice(model: Any, usual: str) -> str:
    """What to tell of an AUC below 0.5, from its space."""
    if model.lower_means_event:
        return " Lower values are taken to mean the event. Check --lower and --positive."
    markers = "" if model.is_risk else " If low values mean the event, name it in --lower."
    return f" Higher values are taken to mean the event, and nothing was flipped. {usual}{markers}"


def _turned_back(model: Any) -> Any:
    def back(part: Any) -> Any:
        return part and replace(part, threshold=0.0 - part.threshold)

    bars, parts = model.histogram, vars(model)
    return replace(
        model,
        **{name: back(parts[name]) for name in ("youden", "ranking") if name in parts},
        lower_means_event=True,
        thresholds=tuple(map(back, reversed(model.thresholds))),
        histogram=bars and Histogram(-bars.edges[::-1], bars.events[::-1], bars.non_events[::-1]),
    )
