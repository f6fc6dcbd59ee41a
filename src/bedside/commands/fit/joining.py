"""Outcomes kept in a second file, joined by the samples' names."""

from collections import Counter
from collections.abc import Iterable

from bedside.errors import InputError, counted, listing
from bedside.tables import Table
from bedside.tables.categories import category_key

# The samples' names are looked for in this many of the second file's first columns.
_COLUMNS_TRIED = 50


def joined(table: Table, outcomes: Table, wanted: Iterable[str]) -> tuple[Table, list[str]]:
    """`table`, whose first column names its samples, with those of `wanted` that it lacks."""
    samples = table.text(table.names[0]).fill_null("").to_list()
    keys = list(map(category_key, samples))
    sought = set(keys)
    named = {name: _keys(outcomes, name) for name in outcomes.names[:_COLUMNS_TRIED]}
    column = max(named, key=lambda name: len(sought.intersection(named[name])))
    row_of = {key: row for row, key in enumerate(named[column]) if key}
    if absent := [name for name, key in zip(samples, keys, strict=True) if key not in row_of]:
        raise InputError(
            f"--outcomes: {counted(len(absent), 'sample')} of {table.origin.name} "
            f"{'is' if len(absent) == 1 else 'are'} not in {outcomes.origin.name}, column "
            f"{listing([column])}: {listing(absent)}. Their names come from the first column, "
            f"{listing(table.names[:1])}. Make them agree in both files."
        )
    for rival, cells in named.items():
        if sought.issubset(cells) and any(cells[row_of[key]] != key for key in keys):
            raise InputError(
                f"--outcomes: in {outcomes.origin.name}, both {listing([column, rival])} hold the "
                "samples' names, in different orders. Delete the one that only numbers the rows."
            )
    outcomes.note(f"Its rows were joined by {listing([column])}.")
    copies = Counter(named[column])
    if repeated := [key for key in keys if copies[key] > 1]:
        raise InputError(
            f"{outcomes.where(row_of[repeated[0]], column)}: the sample {listing(repeated[:1])} "
            "is listed more than once. Keep one row for each sample."
        )
    matched = outcomes.take([row_of[key] for key in keys])
    for name in wanted:
        if not table.has(name) and (own := outcomes.has(name)):
            table = table.with_column(own, matched.text(own))
    if not (spare := sorted(row_of.keys() - sought)):
        return table, []
    return table, [
        f"{outcomes.origin.name} lists {counted(len(spare), 'sample')} that {table.origin.name} "
        f"lacks: {listing(spare)}."
    ]


def _keys(table: Table, name: str) -> list[str]:
    return list(map(category_key, table.text(name).fill_null("")))
