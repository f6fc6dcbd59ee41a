"""The model that `--formula` states, read against the table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from bedside.commands.fit.options import FitOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.preparation.specification import Specification
from bedside.studies import lists
from bedside.studies.formulas.reading import ReadFormula, read_formula
from bedside.studies.formulas.undefined import refuse_undefined
from bedside.tables import Table

_MOST_LEVELS = 200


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
        outcome,
        categorical=categorical,
        taken={**excluded, **taken},
        others=others,
    )
    for name in stated.specification.columns:
        is_category = name in stated.categorical or table.kind(name) == "text"
        if is_category and (count := len(table.categories(name).labels)) > _MOST_LEVELS:
            raise InputError(
                f"--formula: {listing([name])} has {count:,} levels, and a category may have "
                f"{_MOST_LEVELS}. Merge them, or leave the column out."
            )
    return stated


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
