"""Which kind of outcome a column holds, and what each row weighs."""

from dataclasses import replace

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, counted, listing
from bedside.outcomes.kind import Kind, Options, Outcome
from bedside.outcomes.names import IMPLIED_KINDS, KINDS, kind_named
from bedside.studies import lists
from bedside.studies.follow_up import overlooked_follow_up, status_hint
from bedside.studies.study import Weighting
from bedside.tables import Table
from bedside.targets import Classes, Target


def read_outcome(table: Table, column: str, options: Options) -> tuple[Kind, Outcome]:
    """Unless an option says otherwise, it is binary if it can be, or the first kind that suits."""
    stated = _stated_kind(options)
    first, *others = [stated] if stated else KINDS
    kind = kind_named(first, unlabelled := getattr(options, "unlabelled", False))
    try:
        outcome = kind.read(table, column, options)
    except InputError as error:
        suited = (each for each in map(kind_named, others) if each.suits(table, column, options))
        if unlabelled or (other := next(suited, None)) is None:
            if not (stated or unlabelled) and (hint := status_hint(table, column)):
                raise InputError(f"{error}{hint}") from None
            raise
        kind, outcome = other, other.read(table, column, options)
    for option, message in kind.refusals.items():
        if _is_given(options, option):
            raise InputError(message)
    if isinstance(outcome.target, Classes) and not unlabelled:
        classes = np.where(outcome.known, outcome.target.y, np.nan)
        overlooked = overlooked_follow_up(table, [column], classes)
        outcome = replace(outcome, warnings=(*outcome.warnings, *overlooked))
    return kind, with_weights(table, outcome, options)


def with_weights(table: Table, outcome: Outcome, options: Options) -> Outcome:
    if not _is_given(options, "weights"):
        return outcome
    column = table.find(options.weights, "--weights")
    if column in (outcome.record.column, *outcome.other_columns):
        raise InputError(f"{listing([column])} is the outcome, so it cannot be --weights too.")
    weights = table.numbers(column)
    if (wrong := outcome.known & ~((weights >= 0) & np.isfinite(weights))).any():
        weight = weights[row := int(wrong.argmax())]
        fault = "is missing" if np.isnan(weight) else f"is {weight:g}"
        raise InputError(
            f"{table.where(row, column)}: the weight {fault}. With --weights, every row needs a "
            "finite number that is not negative; 0 leaves the row out."
        )
    weightless = int((weights[outcome.known] == 0).sum())
    if weightless == outcome.known.sum():
        raise InputError(f"--weights: {listing([column])} is 0 in every row.")
    note = [f"Left out {counted(weightless, 'row')} whose weight is 0."] if weightless else []
    return replace(
        outcome,
        target=replace(outcome.target, weights=weights / np.nanmax(weights[outcome.known])),
        other_columns=(*outcome.other_columns, column),
        warnings=(*outcome.warnings, *note),
    )


def at_prevalence(kind: Kind, target: Target, options: Options) -> Target:
    """For commands that learn: a case-control sample, weighted to stand for its population."""
    if options.prevalence is None:
        return target
    weights = kind.prevalence_weights(target, lists.proportion(options.prevalence, "--prevalence"))
    return target if weights is None else replace(target, weights=weights)


def weighting(
    weights: Floats | None, column: str | None, prevalence: str | float | None = None
) -> Weighting | None:
    if weights is None:
        return None
    stated = None if prevalence is None else lists.proportion(prevalence, "--prevalence")
    return Weighting(column, stated, float(weights.sum() ** 2 / (weights @ weights)))


def _stated_kind(options: Options) -> str | None:
    asked = {f"--{name}": kind for name, kind in IMPLIED_KINDS.items() if _is_given(options, name)}
    if _is_given(options, "kind"):
        asked[f"--kind {options.kind}"] = options.kind
    if len(set(asked.values())) > 1:
        raise InputError(f"{' and '.join(asked)} ask for different kinds of outcome. Choose one.")
    return next(iter(asked.values()), None)


def _is_given(options: Options, name: str) -> bool:
    value = getattr(options, name, None)
    return value is not None and value is not False
