"""What `--formula` and `--added` say of the model, read against the table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from bedside.commands.fit.options import FitOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.learners.procedure import Procedure
from bedside.preparation.specification import Specification
from bedside.studies import lists
from bedside.studies.formulas.reading import ReadFormula, read_formula, refuse_many_levels
from bedside.studies.formulas.undefined import refuse_undefined
from bedside.tables import Table


def read_stated(
    table: Table,
    options: FitOptions,
    outcome: str,
    taken: Mapping[str, str],
    categorical: Collection[str],
    others: Callable[[], Sequence[str]],
) -> ReadFormula | None:
    """`taken` are the columns that other options have claimed. A dot stands for the `others`."""
    if options.formula is None:
        return None
    excluded = dict.fromkeys(lists.listed_columns(table, options.exclude, "--exclude"), "--exclude")
    stated = read_formula(
        options.formula,
        table,
        [outcome, *lists.listed_columns(table, options.time, "--time")],
        categorical=categorical,
        taken={**excluded, **taken},
        others=others,
    )
    refuse_many_levels(stated, table, "--formula")
    return stated


def read_added(table: Table, options: FitOptions, taken: Mapping[str, str]) -> tuple[str, ...]:
    added = lists.listed_columns(table, options.added, "--added")
    claimed = dict(taken)
    others = {"--exclude": options.exclude, "--text": options.text, "--strata": options.strata}
    for flag, typed in others.items():
        claimed |= dict.fromkeys(lists.listed_columns(table, typed, flag), flag)
    for name in added:
        if name in claimed:
            raise InputError(f"{listing([name])} is named by both {claimed[name]} and --added.")
        if table.kind(name) == "empty":
            raise InputError(f"--added: column {listing([name])} is empty.")
    return tuple(dict.fromkeys(added))


def with_added(specification: Specification, added: Sequence[str]) -> Specification:
    """Those that the formula does not mention enter as they stand."""
    new = [name for name in added if name not in specification.columns]
    return replace(specification.including(new), text=" + ".join([specification.text, *new]))


def without_added(main: Procedure, features: Features, added: Sequence[str]) -> Procedure:
    smaller = main.without(added)
    left = smaller.specification.columns if smaller.specification else features.all_names
    if not set(left) - {*added, *main.strata}:
        raise InputError(
            f"--added: without {listing(added)} the model has no terms, so there is nothing to add "
            "to. Name the established predictors too, or leave out --added."
        )
    return smaller


def refuse_undefined_terms(
    table: Table, specification: Specification | None, learnt_from: Features, rows: Features
) -> None:
    """`rows` are those of the table."""
    if specification:
        refuse_undefined(table, specification.encoding(learnt_from), rows)


def stated_warnings(specification: Specification | None, features: Features) -> Iterator[str]:
    if specification is None:
        return
    encoding = specification.encoding(features)
    placed = {part.operands[0]: len(part.knots) for part in encoding.parts if part.knots}
    for factor in dict.fromkeys(each for factors in specification.products for each in factors):
        count = placed.get(factor.expression, 0)
        if isinstance(factor.knots, int) and count < factor.knots:
            result = f"has {counted(count, 'knot')}" if count else "is a straight line"
            yield (
                f"{listing([factor.expression])} has too few different values for {factor.knots} "
                f"knots, so its spline {result}."
            )
