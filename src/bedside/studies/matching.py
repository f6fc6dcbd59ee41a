"""New rows as a fitted model needs them: columns by name, and types from the model."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import ANY_OTHER, Features
from bedside.studies.features import free_text
from bedside.tables import Table
from bedside.tables.categories import LabelIndex, category_key
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.roles import yes_or_no


@dataclass(frozen=True)
class Matched:
    features: Features
    unseen: dict[str, Flags]
    """For each category, the rows whose label is not among its levels, and so reads as missing."""
    unlisted: dict[str, Flags] = field(default_factory=dict)
    """The same where there is the level `ANY_OTHER`, which they read as."""


def match_features(
    table: Table,
    names: Sequence[str],
    levels: Mapping[str, tuple[str, ...]],
    texts: Sequence[str] = (),
    places: Mapping[str, str] | None = None,
    flags: Collection[str] = (),
) -> Matched:
    """`places` say where a paper's table names each column. `flags` may hold yes and no."""
    own = _own_names(table, [*names, *texts], places or {})
    answers = _answers(table, (own[name] for name in flags if name not in levels))
    numeric = [at for at, name in enumerate(names) if not (name in levels or own[name] in answers)]
    unseen, unlisted = {}, {}
    if names and len(numeric) == len(names):
        values = table.matrix([own[name] for name in names])
    else:
        values = np.empty((table.rows, len(names)))
        if numeric:
            values[:, numeric] = table.matrix([own[names[index]] for index in numeric])
        for index, name in enumerate(names):
            if own[name] in answers:
                values[:, index] = answers[own[name]]
            if name in levels:
                values[:, index], unseen[name] = _coded(table, own[name], levels[name])
            if ANY_OTHER in levels.get(name, ()):
                unlisted[name], unseen[name] = unseen[name], np.zeros(table.rows, bool)
                values[unlisted[name], index] = levels[name].index(ANY_OTHER)
    free = {name: free_text(table, own[name]) for name in texts}
    return Matched(Features(tuple(names), values, levels, free), unseen, unlisted)


def is_coded_otherwise(labels: Sequence[str], learnt: Sequence[str]) -> bool:
    """Whether an outcome's numbers mean something else than a model's, as 1 and 2 for 0 and 1."""
    own, known = (set(map(category_key, each)) for each in (labels, learnt))
    if not all(key.removeprefix("-").isdigit() for key in own | known):
        return False
    # A file may lack an outcome, or have a competing event more; but 0 is seldom that.
    return not own <= known and (not known <= own or ("0" not in known and "0" in own))


def _answers(table: Table, names: Iterable[str]) -> dict[str, Floats]:
    """Those of the columns that hold only words for yes and no, as 1 and 0."""
    found = {}
    for name in (name for name in names if table.kind(name) == "text"):
        cells = table.categories(name, words_may_be_missing=True)
        if None not in (answers := list(map(yes_or_no, cells.labels))):
            found[name] = np.array([*answers, np.nan], dtype=float)[cells.codes]
    return found


def _own_names(table: Table, names: Sequence[str], places: Mapping[str, str]) -> dict[str, str]:
    found = {name: table.has(name) or table.has(_respelt(name, table)) for name in names}
    # A column serves one name only: q1_1 must not stand in for an absent q11 as well.
    uses = Counter(found.values())
    found = {name: own if own == name or uses[own] == 1 else None for name, own in found.items()}
    if absent := [name for name, own in found.items() if own is None]:
        if absent[0] in places:
            table.find(absent[0], places[absent[0]])  # Names the line, and the nearest columns.
        raise InputError(
            f"{table.origin.name} lacks {counted(len(absent), 'column')} that the model needs: "
            f"{listing(absent)}. Its columns are {listing(table.names, 12)}. Rename them, or add "
            "an empty column for what was not measured."
        )
    return {name: own for name, own in found.items() if own is not None}


def _respelt(learnt: str, table: Table) -> str:
    """A model may have learnt Łódź as £ódŸ, from a file like this one that was read as cp1252."""
    encoding = table.origin.encoding or "utf-8"
    if encoding.startswith("utf"):
        return learnt
    return learnt.encode("cp1252", "replace").decode(encoding, "replace")


def _coded(table: Table, name: str, levels: tuple[str, ...]) -> tuple[Floats, Flags]:
    """A cell may hold a level, or a code whose label is one."""
    missing, unknown = -1, -2
    index, text = LabelIndex(levels), table.text(name)
    respelt = LabelIndex([level if level.isascii() else _respelt(level, table) for level in levels])
    meanings = table.value_labels_of([name]).get(name, {})
    labels = {category_key(code): label for code, label in meanings.items()}
    # A model may have learnt the codes themselves, and a label may be a number too.
    keys = set(map(category_key, levels))
    if keys <= set(labels) and not keys <= set(map(category_key, labels.values())):
        labels = {}

    def place_of(cell: str) -> int:
        key = category_key(cell)
        places = (index.place(labels.get(key, cell)), index.place(cell), respelt.place(cell))
        otherwise = missing if key in BUILT_IN_MISSING else unknown
        return next((place for place in places if place is not None), otherwise)

    cells = text.drop_nulls().unique()
    codes = np.full(len(text), missing)
    if len(cells):
        new = pl.Series(list(map(place_of, cells)), dtype=pl.Int64)
        codes = text.replace_strict(cells, new, default=missing).to_numpy()
    return np.where(codes < 0, np.nan, codes), codes == unknown
