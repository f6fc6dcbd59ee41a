"""A file that holds several completions of the same rows, as mice, Stata and SPSS write them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Integers
from bedside.commands.fit.options import FitOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.preparation.chained_equations import MOST_COMPLETIONS, Completions
from bedside.studies import lists
from bedside.studies.matching import match_features
from bedside.studies.repeats import COMPLETION_COLUMNS
from bedside.tables import Table

_ROW_NAMES = (".id", "_mi_id", "_mi")
_BOOKKEEPING = (*COMPLETION_COLUMNS, *_ROW_NAMES, "_mi_miss")
# What names the rows is looked for among this many columns at either end.
_COLUMNS_TRIED = 25
# A program may write its completions in single precision.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Stack:
    """`copies` are the rows of `whole`, by completion and patient. So are the `originals`."""

    whole: Table
    column: str
    copies: Integers
    originals: Integers | None
    left_out: int = 0

    @property
    def warnings(self) -> Iterator[str]:
        if self.left_out:
            yield (
                f"Left out {counted(self.left_out, 'row')} whose outcome was imputed: a model "
                "cannot be judged on such outcomes."
            )
        if self.originals is None:
            yield (
                "The completions probably saw the outcome, so for validation their gaps were "
                "opened again. Without the original rows, a gap shows only where the completions "
                "disagree. One that all filled alike, as a category often is, passes for known and "
                "flatters the validation. Include the originals as completion 0: in mice, "
                'complete(imp, "long", include = TRUE).'
            )

    @property
    def first(self) -> Table:
        return self.whole.take(self.copies[0])

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.whole.names if name in (self.column, *_BOOKKEEPING)]

    def take(self, patients: Flags) -> "Stack":
        originals = None if self.originals is None else self.originals[patients]
        return replace(self, copies=self.copies[:, patients], originals=originals)

    def completions(self, first: Features) -> Completions:
        """`first` are the features of the first completion. Its gaps are opened again."""
        read = match_features(self.whole, first.names, first.levels).features.values
        values = read[self.copies]
        if np.isnan(values).any():
            copy, patient, at = np.argwhere(np.isnan(values))[0]
            raise InputError(
                f"{self.whole.where(self.copies[copy, patient], first.names[at])}: a completion "
                "has a gap, or a category that the first one lacks. Impute the column too, or "
                "pass it to --exclude."
            )
        known = values[0] if self.originals is None else read[self.originals]
        differs = ~np.isclose(values, known, rtol=_ROUNDING, atol=0)
        gaps = differs.any(axis=0) if self.originals is None else np.isnan(known)
        if (changed := differs & ~gaps).any():
            assert self.originals is not None
            copy, patient, at = np.argwhere(changed)[0]
            raise InputError(
                f"{self.whole.where(self.copies[copy, patient], first.names[at])}: the value is "
                f"not that of the original row, line {self.whole.line(self.originals[patient])}. "
                "A completion may only fill gaps. If the column is no predictor, pass it to "
                "--exclude. If 0 numbers a completion, and not the originals, number them from 1."
            )
        if (unknown := np.flatnonzero(gaps.all(axis=0))).size:
            raise InputError(
                f"--imputed: no row has a known value of {listing([first.names[unknown[0]]])}, "
                "the same in every completion. Pass the column to --exclude."
            )
        return Completions(replace(first, values=np.where(gaps, np.nan, known)), values[:, gaps])


def read_stack(table: Table, options: FitOptions) -> Stack | None:
    """A patient whose outcome was imputed is left out."""
    if options.imputed is None:
        return None
    column = table.find(options.imputed, "--imputed")
    outcomes = [table.find(options.outcome, "--outcome")]
    outcomes += lists.listed_columns(table, options.time, "--time")
    if column in outcomes:
        raise InputError(f"{listing([column])} is named by --imputed, so it cannot be the outcome.")
    groups, has_originals = _groups(table, column)
    rows = _by_name(table, column, groups, has_originals)
    rows = _by_order(table, column, groups) if rows is None else rows
    stack = Stack(table, column, rows[int(has_originals) :], rows[0] if has_originals else None)
    codes = [table.categories(name).codes[rows] for name in outcomes]
    imputed = np.any([np.any(each != each[0], axis=0) for each in codes], axis=0)
    stack = replace(stack.take(~imputed), left_out=int(imputed.sum()))
    if options.weights is not None:
        _refuse_changing_weights(stack, table.find(options.weights, "--weights"))
    return stack


def _refuse_changing_weights(stack: Stack, name: str) -> None:
    weights = stack.whole.numbers(name)[stack.copies]
    if (differs := ~np.isclose(weights, weights[0], _ROUNDING, 0, equal_nan=True)).any():
        raise InputError(
            f"{stack.whole.where(stack.copies[differs][0], name)}: this patient has another weight "
            "in the first completion. --weights needs one for each patient, such as their mean."
        )


def refuse_stacked_test(test: Table, column: str | None) -> None:
    if column and (own := test.has(column)) and len(test.categories(own).labels) > 1:
        raise InputError(
            f"--test: {test.origin.name} is a stack of completions too, which may have seen the "
            "outcome. Give the original rows, with their gaps: the model fills them itself."
        )


def _groups(table: Table, column: str) -> tuple[list[Integers], bool]:
    """The rows of each completion, and whether the first of them are the original ones."""
    found = table.categories(column)
    if (found.codes < 0).any():
        where = table.where(int(found.codes.argmin()), column)
        raise InputError(f"{where}: the number of the completion is missing.")
    labels = [label.casefold() for label in found.labels]
    original = [at for at, label in enumerate(labels) if label in ("0", "original data")][:1]
    if not 2 <= (count := len(labels) - len(original)) <= MOST_COMPLETIONS:
        raise InputError(
            f"--imputed: {listing([column])} numbers {counted(count, 'completion')}, and there "
            f"must be from 2 to {MOST_COMPLETIONS}. Name the column that says which copy of the "
            "data a row belongs to: .imp from mice, or _mi_m from Stata."
        )
    order = [*original, *(at for at in range(len(labels)) if at not in original)]
    return [np.flatnonzero(found.codes == code) for code in order], bool(original)


def _by_name(
    table: Table, column: str, groups: list[Integers], has_originals: bool
) -> Integers | None:
    """Matched by a column that names each row. Stata's mlong copies only the incomplete ones."""
    named = [name for name in _ROW_NAMES if name in table.names]
    for name in named[:1] or _ends(table, column):
        codes = table.categories(name).codes
        first, rest = codes[groups[0]], [np.sort(codes[rows]) for rows in groups[1:]]
        if (
            first.min() >= 0
            and np.unique(first).size == first.size
            and all(np.array_equal(each, np.unique(rest[0])) for each in rest)
            and np.isin(rest[0], first).all()
            and (rest[0].size == first.size or (has_originals and named))
        ):
            patient = np.empty(codes.max() + 1, np.int64)
            patient[first] = np.arange(first.size)
            matched = np.tile(groups[0], (len(groups), 1))
            for copy, rows in zip(matched, groups, strict=True):
                copy[patient[codes[rows]]] = rows
            return matched
    return None


def _by_order(table: Table, column: str, groups: list[Integers]) -> Integers:
    for rows in groups:
        if rows.size != groups[0].size:
            one, other = (table.text(column)[int(each[0])] for each in (groups[0], rows))
            raise InputError(
                f"--imputed: in {table.origin.name}, completion {one} has "
                f"{counted(groups[0].size, 'row')} and completion {other} has {rows.size:,}. "
                "Each must hold the same patients, once."
            )
    matched = np.array(groups)
    for name in _ends(table, column):
        codes = table.categories(name).codes[matched]
        if np.ptp(codes[0]) and (codes == codes[0]).all():
            return matched
    raise InputError(
        f"--imputed: the completions in {table.origin.name} do not hold the same patients in the "
        "same order, and no column names the rows. Sort them alike, or add a column .id."
    )


def _ends(table: Table, column: str) -> list[str]:
    names = dict.fromkeys([*table.names[:_COLUMNS_TRIED], *table.names[-_COLUMNS_TRIED:]])
    return [name for name in names if name != column]
