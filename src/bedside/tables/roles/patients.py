"""The column that shows which rows are of one patient, where patients have several."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.tables.roles.follow_up import holds_dates, words_of
from bedside.tables.roles.identifiers import is_named_as_identifier
from bedside.tables.table import Table

_PERSON = re.compile(r"\b(?:pat|patient|pt|u?subj|subject|person|participant|mrn)(?:id|no|nr)?\b")
_BARE = re.compile(r"p?id|identifier|seqn|eid|(?:record|study|case)(?: ?(?:id|no|nr|number))?")
_NO_PERSON = re.compile(
    r"\b(?:site|cent(?:re|er)|hosp(?:ital)?(?! (?:no|number))|clinic|ward|unit|practice|facility"
    r"|region|county|district|country|city|village|school|zip|post ?code|cluster|batch|plate"
    r"|doctor|physician|surgeon|provider|nurse|reader|rater|type|source|icd\d*|diagnosis|drug"
    r"|age|year|month|week|day|date|time|height|weight|income|cost|charge|score|count)(?:s|id)?\b"
)
_TRAIT = re.compile(r"\b(?:sex|gender|male|female|age|birth|dob|race|ethnicity)\b|^height")

_MOST_NAMES_READ = 2000
_CELLS_EXAMINED = 5_000_000
_FEWEST_EXAMINED, _MOST_EXAMINED = 6, 60
_FEWEST_PAIRS, _MOST_PAIRS, _MOST_PAIRS_EACH = 12, 2000, 3
_FEW_VALUES = 10
_CONSTANT, _UNRELATED = 0.95, 0.5
# Without a name or a trait to go by, larger or fewer groups are likelier to be places.
_MOST_ROWS_EACH, _FEWEST_PATIENTS = 12, 20


@dataclass(frozen=True)
class PatientKey:
    column: str
    patients: int
    rows: int


_found: WeakKeyDictionary[Table, PatientKey | None] = WeakKeyDictionary()


def patient_key(table: Table) -> PatientKey | None:
    """Known by its name, or by the other columns that are constant within each of its values."""
    if table not in _found:
        _found[table] = _find(table)
    return _found[table]


def person_column(table: Table) -> str | None:
    """An identifier whose name says that it is a person's or a case's."""
    for name in examined_columns(table):
        words = words_of(name)
        is_personal = _BARE.fullmatch(words) or _PERSON.search(words)
        if is_personal and not _NO_PERSON.search(words) and is_named_as_identifier(table, name):
            return name
    return None


def examined_columns(table: Table) -> list[str]:
    """All those of an ordinary table; of a large one, those at either end."""
    most = int(np.clip(_CELLS_EXAMINED // max(1, table.rows), _FEWEST_EXAMINED, _MOST_EXAMINED))
    return list(dict.fromkeys([*table.names[: most - most // 6], *table.names[-(most // 6) :]]))


def comparable(table: Table, name: str) -> Floats:
    """Numbers as they are, and anything else by its alphabetical place. A gap is NaN."""
    if table.kind(name) == "number":
        try:
            return table.numbers(name)
        except InputError:
            pass
    return table.text(name).rank("dense").cast(pl.Float64).to_numpy()


def _find(table: Table) -> PatientKey | None:
    examined = examined_columns(table)
    words = {name: words_of(name) for name in (*table.names[:_MOST_NAMES_READ], *examined)}
    possible = [name for name in words if not _NO_PERSON.search(words[name])]
    personal = [name for name in possible if _PERSON.search(words[name])]
    if named := [_key(table, n) for n in personal if is_named_as_identifier(table, n)]:
        return next((key for key in named if key.patients < key.rows), None)
    found = []
    for name in (name for name in examined if name in possible):
        is_named = is_named_as_identifier(table, name)
        if not is_named and not _could_be_codes(table, name):
            continue
        if (key := _key(table, name)).patients == key.rows:
            continue
        is_bare = is_named and _BARE.fullmatch(words[name]) is not None
        if is_bare or _groups_patients(table, key, examined, is_named):
            found.append(((is_bare, is_named, key.patients), key))
    return max(found, key=lambda each: each[0])[1] if found else None


def _key(table: Table, name: str) -> PatientKey:
    values = comparable(table, name)
    values = values[~np.isnan(values)]
    return PatientKey(name, np.unique(values).size, values.size)


def _could_be_codes(table: Table, name: str) -> bool:
    """Short words, or whole numbers that are long or mostly consecutive, in nearly every row."""
    values = comparable(table, name)
    if not np.isfinite(values).sum() > 0.95 * table.rows or (values % 1 > 0).any():
        return False
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if distinct.size < _FEW_VALUES or counts.max() > max(4 * counts.mean(), table.rows / 10):
        return False
    if table.kind(name) == "number":
        is_dense = np.median(np.diff(distinct)) <= 2 and distinct[0] <= _FEW_VALUES
        is_dense = is_dense or (np.diff(distinct) == 1).mean() >= 0.9
        spelt = distinct[0] >= 0 and (is_dense or np.median(distinct) >= 1000)
    else:
        spelt = (table.text(name).head(1000).str.count_matches(" ") < 3).all()
    return bool(spelt) and not holds_dates(table, name)


def _groups_patients(table: Table, key: PatientKey, examined: list[str], is_named: bool) -> bool:
    constant, varying = [], []
    for name, within, between in _likenesses(table, key.column, examined):
        if within < _UNRELATED and _TRAIT.search(words_of(name)):
            return False
        # A band of ages is constant within each age, but it is in the next age too.
        if within >= _CONSTANT and between < _UNRELATED:
            constant.append(name)
        elif within < 1:
            varying.append(name)
    are_small = key.rows <= _MOST_ROWS_EACH * key.patients
    if is_named:
        return are_small or any(_TRAIT.search(words_of(name)) for name in constant)
    # Where nothing varies the rows are copies, and any column would pass for their key.
    if not varying or not constant:
        return False
    return any(_TRAIT.search(words_of(name)) for name in constant) or (
        are_small
        and key.patients >= _FEWEST_PATIENTS
        and not all(_is_its_label(table, name, key) for name in constant)
    )


def _is_its_label(table: Table, name: str, key: PatientKey) -> bool:
    return table.kind(name) == "text" and _key(table, name).patients == key.patients


def _likenesses(table: Table, key: str, examined: list[str]) -> Iterator[tuple[str, float, float]]:
    """How alike each other column is in rows of one value, and in rows of neighbouring values."""
    codes = comparable(table, key)
    order = np.argsort(codes, kind="stable")[: np.count_nonzero(~np.isnan(codes))]
    pairs = np.column_stack([order[:-1], order[1:]])
    same = codes[pairs[:, 0]] == codes[pairs[:, 1]]
    # A measurement's floor, such as 0, can fill many rows, and must not outvote the other values.
    ordered = codes[order[:-1]]
    early = np.arange(ordered.size) - np.searchsorted(ordered, ordered) < _MOST_PAIRS_EACH
    within, between = (p[:: 1 + len(p) // _MOST_PAIRS] for p in (pairs[same & early], pairs[~same]))
    if len(within) < _FEWEST_PAIRS:
        return
    for name in examined:
        if name != key:
            values, is_amount = comparable(table, name), table.kind(name) == "number"
            yield name, _likeness(values, within, is_amount), _likeness(values, between, is_amount)


def _likeness(values: Floats, pairs: Integers, is_amount: bool) -> float:
    """1 where each pair agrees, and 0 where no more do than by chance. NaN if chance could do all.

    It is the rank correlation of amounts, and Cohen's kappa of anything else.
    """
    paired = values[pairs]
    paired = paired[~np.isnan(paired).any(axis=1)]
    distinct, places, counts = np.unique(paired.ravel(), return_inverse=True, return_counts=True)
    if distinct.size < 2:
        return np.nan
    chance = float(np.square(counts / counts.sum()).sum())
    agreement = float((paired[:, 0] == paired[:, 1]).mean())
    likeness = (agreement - chance) / (1 - chance)
    if is_amount and distinct.size > _FEW_VALUES and agreement < 1:
        ranks = (np.cumsum(counts) - counts / 2)[places].reshape(-1, 2)
        likeness = float(1 - np.square(np.diff(ranks)).mean() / (2 * ranks.var()))
    return np.nan if likeness >= _CONSTANT and chance ** len(paired) > 1e-6 else likeness
