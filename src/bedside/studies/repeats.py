"""Rows and patients that occur more than once, and so count as more evidence than they are."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl
from scipy.special import bdtrc, betaincinv

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import counted, listing
from bedside.fitted.features import Features
from bedside.tables import Table, looks_like_identifier
from bedside.tables.roles.patients import comparable, examined_columns, patient_key

_MOST_COMPARED = 100
_FEWEST_PASTED = 10
_RARE = 1e-3
COMPLETION_COLUMNS = (".imp", "_mi_m", "_mj", "Imputation_", "_Imputation_")


def several_rows_each(table: Table, harm: str, named: Collection[str | None] = ()) -> Iterator[str]:
    """`harm` says what follows. `named` are columns that the user has given another role."""
    if (key := patient_key(table)) and key.column not in named:
        yield (
            f"Values repeat in {listing([key.column])}, which looks like a patient's key: "
            f"{counted(key.patients, 'patient fills', 'patients fill')} {key.rows:,} rows. {harm}"
        )


def stack_warning(table: Table) -> Iterator[str]:
    if "_mi_miss" in table.names and "_mi_m" not in table.names:
        yield (
            f"{table.origin.name} looks like Stata's wide style, whose imputed copies of a column "
            "would each pass for a predictor. Run mi convert flong, and give fit --imputed _mi_m."
        )
    for name in COMPLETION_COLUMNS:
        if name in table.names and len(table.categories(name).labels) > 1:
            yield (
                f"{table.origin.name} looks like a stack of imputed copies of the same patients. "
                f"If so, every interval is too narrow and any validation is flattered: give fit "
                f"--imputed {name}, and other commands the original rows."
            )


def dependent_rows(table: Table, kept: Flags, outcome: str, predictions: Floats) -> Iterator[str]:
    """Warnings for predictions that are judged without --patient."""
    narrow = "so the intervals are too narrow"
    harm = f"Each row counts as a patient, {narrow}: name their column with --patient."
    yield from several_rows_each(table, harm, [outcome])
    if copies := _copies_of_whole_rows(table, kept, outcome, predictions):
        yield (
            f"{counted(copies, 'row repeats', 'rows repeat')} an earlier row in every column"
            f" but identifiers, which chance does not explain. Each counts as a patient, {narrow}: "
            "remove the duplicates, or name the patients' column with --patient."
        )


def copied_rows(table: Table, features: Features, outcome: Integers | Floats | None) -> int:
    """How many rows repeat an earlier one, if neither chance nor the other columns explain them."""
    keys = _row_keys(features, outcome)
    copies = keys.size - np.unique(keys).size
    if not copies or _were_pasted(keys):
        return copies
    if copies <= (by_chance := 3 * _copies_by_chance(features)):
        return 0
    copies = min(copies, _copies_in_file(table))
    return copies if copies > by_chance else 0


def pasted_rows(table: Table, names: Sequence[str], harm: str) -> Iterator[str]:
    """For studies of how columns go together, where rows that coincide may be the very finding."""
    keys = _hashed(*(comparable(table, name) for name in names[:_MOST_COMPARED]))
    if _were_pasted(keys):
        repeat = counted(keys.size - np.unique(keys).size, "row repeats", "rows repeat")
        yield f"{repeat} an earlier row, as if pasted again. {harm}: remove the duplicates."


def rows_in_both(features: Features, first_rows: int) -> int:
    """How many of the later rows repeat one of the first, if chance cannot explain them."""
    keys = _row_keys(features, None)
    first, later = keys[:first_rows], keys[first_rows:]
    if not (copies := int(np.isin(later, first).sum())):
        return 0
    # A new patient matches one of the first rows as often as each of those matches another.
    alone = int((np.unique(first, return_counts=True)[1] == 1).sum())
    if alone == first_rows and _match_chance(features) * first_rows * later.size < _RARE:
        return copies
    # Rows match in pairs, so they are half as much evidence. The odds are then doubled, since
    # patients from elsewhere may more often be of the common kinds.
    chance = betaincinv((first_rows - alone) / 2 + 1, alone / 2 + 0.5, 0.9)
    return copies if bdtrc(copies - 1, later.size, 2 * chance / (1 + chance)) < _RARE else 0


def _match_chance(features: Features) -> float:
    """The chance that two patients agree in every column, were the columns independent."""
    columns = [*features.values.T[:_MOST_COMPARED], *features.texts.values()]
    shares = (np.unique(column, return_counts=True)[1] / len(features) for column in columns)
    return float(np.prod([share @ share for share in shares]))


def _copies_in_file(table: Table) -> int:
    """A column in which no value repeats may only name the rows, so it tells no two apart."""
    names = (name for name in examined_columns(table) if not looks_like_identifier(table, name))
    columns = (comparable(table, name) for name in names)
    telling = [column for column in columns if np.unique(column).size < table.rows]
    return table.rows - np.unique(_hashed(np.zeros(table.rows), *telling)).size


def _copies_of_whole_rows(table: Table, kept: Flags, outcome: str, predictions: Floats) -> int:
    """Risks follow from the columns beside them, so shuffling would not show what chance does."""
    first = predictions.reshape(table.rows, -1)[kept, 0]
    if np.unique(first).size == first.size:
        return 0
    others = [
        comparable(table, name)[kept]
        for name in examined_columns(table)
        if name != outcome and not looks_like_identifier(table, name)
    ]
    fates = comparable(table, outcome)[kept]
    patterns = _hashed(first, *others)
    keys = _hashed(patterns, fates)
    copies = keys.size - np.unique(keys).size
    return copies if copies and (_were_pasted(keys) or _fare_alike(first, patterns, fates)) else 0


def _hashed(*columns: np.ndarray) -> Integers:
    return (
        pl.DataFrame([pl.Series(str(at), c) for at, c in enumerate(columns)]).hash_rows().to_numpy()
    )


def _were_pasted(keys: Integers) -> bool:
    """Whether every row comes in twos or threes or more, or a stretch comes again in its order."""
    _, first, codes, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    if counts.size >= 2 * _FEWEST_PASTED and np.gcd.reduce(counts) > 1:
        return True
    source = first[codes]
    follows = (np.diff(source) == 1) & (source[1:] < np.arange(1, keys.size))
    breaks = np.flatnonzero(np.r_[True, ~follows, True])
    return bool(np.diff(breaks).max() >= _FEWEST_PASTED)


def _fare_alike(predictions: Floats, patterns: Integers, outcomes: Floats) -> bool:
    """Copies share their outcome. Patients who are merely alike differ as their neighbours do."""
    order = np.lexsort((patterns, predictions))
    twins = patterns[order][1:] == patterns[order][:-1]
    agree = outcomes[order][1:] == outcomes[order][:-1]
    # Only neighbours of twins, since outcomes agree more where the risks are extreme.
    beside = ~twins & (np.r_[twins[1:], False] | np.r_[False, twins[:-1]])
    if beside.sum() < _FEWEST_PASTED:
        return False
    chance = (agree[beside].sum() + 2) / (beside.sum() + 2)
    pairs, alike = int(twins.sum()), int(agree[twins].sum())
    rarely_differ = pairs - alike < pairs * (1 - chance) / 4
    return bool(rarely_differ and bdtrc(alike - 1, pairs, chance) < 1e-4)


def _row_keys(features: Features, outcome: Integers | Floats | None) -> Integers:
    rest = [*features.texts.values(), *([] if outcome is None else [outcome.astype(str)])]
    rows = (row.tobytes() for row in features.values)
    return np.fromiter(map(hash, zip(rows, *rest, strict=True)), np.int64, len(features))


def _copies_by_chance(features: Features) -> float:
    """The copies that remain when half of the columns are shuffled against the other half."""
    if features.texts or len(features.names) > _MOST_COMPARED:
        return 0
    values = features.values.copy()
    half = np.argsort([-np.unique(column).size for column in values.T], kind="stable")[::2]
    values[:, half] = values[np.random.default_rng(0).permutation(len(values))[:, None], half]
    return len(values) - len({row.tobytes() for row in values})
