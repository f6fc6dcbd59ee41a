"""The kinds of outcome by name. Reading this table imports none of them."""

from typing import TYPE_CHECKING

from bedside.errors import choose
from bedside.fitted.method import Method

if TYPE_CHECKING:
    from bedside.outcomes.kind import Kind

# Without --kind, the first that suits the column and the options is taken.
KINDS = {
    "binary": Method("outcomes.binary.kind.Binary", "an event that happens or does not"),
    "continuous": Method("outcomes.continuous.kind.Continuous", "an amount"),
    "ordinal": Method("outcomes.ordinal.kind.Ordinal", "one of several levels with an order"),
    "multiclass": Method("outcomes.multiclass.kind.Multiclass", "one of several classes"),
    "time-to-event": Method(
        "outcomes.time_to_event.kind.TimeToEvent", "an event within follow-up that may be cut short"
    ),
}
IMPLIED_KINDS = {"unlabelled": "binary", "order": "ordinal"} | dict.fromkeys(
    ("time", "horizon", "censored"), "time-to-event"
)
"""Options that only one kind has."""
_UNLABELLED = Method(
    "outcomes.binary.unlabelled.PositivesOnly", "confirmed positives, and the rest"
)


def kind_named(name: str, unlabelled: object = False) -> "Kind":
    return (_UNLABELLED if unlabelled else choose(KINDS, name, "--kind")).make()
