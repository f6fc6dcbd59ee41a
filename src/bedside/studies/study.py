"""What the results of all studies share."""

from dataclasses import dataclass

from bedside.tables import Origin
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True, kw_only=True)
class Study:
    """Each field becomes a key of results.json, at any depth, unless it is `Unrecorded`."""

    inputs: Unrecorded[tuple[Origin, ...]]
    """The files that were read, the main one first."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class OutcomeRecord:
    """The outcome, as results.json records it. A binary one lists the event last."""

    column: str
    kind: str
    labels: tuple[str, ...]
    event: str | None = None
