"""The column of `--site`."""

import numpy as np

from bedside.arrays import Flags, Integers
from bedside.errors import InputError, counted, listing
from bedside.tables import Table

MOST_SITES = 200


def read_sites(
    table: Table, column: str, kept: Flags | None = None
) -> tuple[Integers, tuple[str, ...]]:
    """Each kept row's site, as a place among the names of those that have any such row."""
    found = table.groups(column)
    kept = np.ones(table.rows, bool) if kept is None else kept
    if (unknown := (found.codes < 0) & kept).any():
        where = table.where(int(unknown.argmax()), column)
        raise InputError(f"{where}: the site is missing. With --site, every row needs one.")
    present, codes = np.unique(found.codes[kept], return_inverse=True)
    if not 2 <= present.size <= MOST_SITES:
        raise InputError(
            f"--site: {listing([column])} has {counted(present.size, 'value')}, and there "
            f"must be from 2 to {MOST_SITES} sites. For patients with several rows, use --patient."
        )
    return codes, tuple(found.labels[code] for code in present)
