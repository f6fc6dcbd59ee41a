"""A published model against a file: what its table names and the file lacks, and the reverse."""

import difflib
from collections.abc import Mapping

import numpy as np

from bedside.errors import InputError, listing
from bedside.fitted.features import ANY_OTHER
from bedside.studies.matching import Matched
from bedside.tables import Table

_FEWEST_CODES = 20


def check_levels(table: Table, matched: Matched, places: Mapping[str, str]) -> None:
    """`places` say where the paper's table names each column and level."""
    features = matched.features
    for name, values in zip(features.names, features.values.T, strict=True):
        known = values[~np.isnan(values)]
        are_codes = known.size >= _FEWEST_CODES and np.array_equal(np.unique(known), [1, 2])
        if are_codes and name not in features.levels:
            table.warn(
                f"{listing([name])} holds only 1 and 2, which the model takes as amounts. If the "
                f"paper means 0 and 1, recode it, or define the term as {name}=1 or {name}=2."
            )
    for name, levels in features.levels.items():
        rows = matched.unlisted.get(name, matched.unseen[name])
        if not rows.any():
            continue
        own = table.find(name, "")
        cells = table.text(own).filter(rows)
        strays = cells.filter(cells.str.to_lowercase().is_first_distinct()).to_list()
        present = np.unique(features.values[:, features.names.index(name)])
        absent = [x for code, x in enumerate(levels) if code not in present and x != ANY_OTHER]
        if ANY_OTHER not in levels:
            near = difflib.get_close_matches(strays[0], levels, n=1, cutoff=0.3)
            raise InputError(
                f"{table.where(int(rows.argmax()), own)}: the model has no level "
                f"{listing(strays[:1])}. {f'The nearest is {listing(near)}. ' if near else ''}Its "
                f"levels are {listing(levels)}. Spell them alike, or add this one to the table at "
                f"{places[name]} and define the model again."
            )
        if absent and len(strays) > 1:
            near = difflib.get_close_matches(absent[0], strays[:2000], n=1, cutoff=0.3)
            place = places.get(f"{name} = {absent[0]}", places[name])
            raise InputError(
                f"{place}: {listing([own])} is never {listing(absent[:1])} in {table.origin.name}. "
                f"{f'The nearest is {listing(near)}. ' if near else ''}It holds {listing(strays)}, "
                "which would all pass for the reference level. Spell them alike, or give each a "
                f"row, and define the model again. A band of numbers is written as 65<={name}<75."
            )
        table.warn(
            f"In {listing([own])}, {listing(strays)} counted as the reference level, because the "
            f"model lists only {listing(levels[1:])}."
        )
