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

# No initials: F may be female.
_ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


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
    answers = _fused_levels(table, (name for name in names if places and name not in levels))
    own = _own_names(
        table, [name for name in (*names, *texts) if name not in answers], places or {}
    )
    answers |= _answers(table, (own[name] for name in flags if name in own and name not in levels))
    own = {name: name for name in answers} | own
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
                spelt = _as_answered(table, own[name], levels[name]) if places else levels[name]
                values[:, index], unseen[name] = _coded(table, own[name], spelt)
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


def _as_answered(table: Table, name: str, levels: tuple[str, ...]) -> tuple[str, ...]:
    """Levels that mean yes and no, in the file's own two words for them, such as 1 and 0."""
    labels = table.categories(name, words_may_be_missing=True).labels
    own, known = (
        {_ANSWERS.get(category_key(each)): each for each in spellings if each != ANY_OTHER}
        for spellings in (labels, levels)
    )
    if (
        None in own
        or None in known
        or len(own) < len(labels)
        or len(known) < len(set(levels) - {ANY_OTHER})
    ):
        return levels
    spelt = {level: own.get(answer, level) for answer, level in known.items()}
    return tuple(spelt.get(level, level) for level in levels)


def _fused_levels(table: Table, names: Iterable[str]) -> dict[str, Floats]:
    """Terms as R prints them, such as sexmale, as 1 and 0: where just one column and level fit.

    A number is never taken for the level, since age2 may as well be a square.
    """
    found = {}
    for name in (name for name in names if not table.has(name)):
        fits = []
        for column in table.names:
            level = name[len(column) :].strip()
            if name.casefold().startswith(column.casefold()) and level[:1].isalpha():
                cells = table.categories(column, words_may_be_missing=True)
                spelt = _as_answered(table, column, (level,))[0]
                if (code := cells.code(spelt)) is not None:
                    fits.append(
                        (column, spelt, np.where(cells.codes < 0, np.nan, cells.codes == code))
                    )
        if len(fits) == 1:
            column, level, found[name] = fits[0]
            table.warn(
                f"The term {listing([name])} was read as {column}={level}: 1 for that level, and 0 "
                "for any other."
            )
    return found


def _own_names(table: Table, names: Sequence[str], places: Mapping[str, str]) -> dict[str, str]:
    found = {name: table.has(name) or table.has(_respelt(name, table)) for name in names}
    # A column serves one name only: q1_1 must not stand in for an absent q11 as well.
    uses = Counter(found.values())
    found = {name: own if own == name or uses[own] == 1 else None for name, own in found.items()}
    if absent := [name for name, own in found.items() if own is None]:
        if absent[0] in places:
            term = absent[0]
            stems = (n for n in table.names if n != term and term.startswith(n))
            if stem := next((n for n in stems if table.kind(n) == "text"), None):
                raise InputError(
                    f"{places[term]}: {table.origin.name} has no column {listing([term])}. If "
                    f"that is a level, write the term as {stem}={term[len(stem) :]}."
                )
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
