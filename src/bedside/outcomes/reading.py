"""Which kind of outcome a column holds."""

from bedside.errors import InputError
from bedside.outcomes.kind import Kind, Options, Outcome
from bedside.outcomes.names import KINDS, kind_named
from bedside.tables import Table


def read_outcome(table: Table, column: str, options: Options) -> tuple[Kind, Outcome]:
    """An outcome is binary unless it cannot be, and another kind suits it."""
    first, *others = KINDS
    kind = kind_named(first, getattr(options, "unlabelled", False))
    try:
        outcome = kind.read(table, column, options)
    except InputError:
        suited = (each for each in map(kind_named, others) if each.suits(table, column, options))
        if (other := next(suited, None)) is None:
            raise
        kind, outcome = other, other.read(table, column, options)
    for option, message in kind.refusals.items():
        if getattr(options, option, None) is not None:
            raise InputError(message)
    return kind, outcome
