"""What a careful analyst would notice in the columns before modelling them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import counted, listing, shorten
from bedside.fitted.features import Features
from bedside.studies.repeats import copied_rows
from bedside.tables import Table, looks_like_follow_up_time

_BLOCK_CELLS = 2_000_000
# Past these widths, pairs of columns are too many to compare or to tell anyone about.
_MOST_FOR_CORRELATION = 1000
_MOST_FOR_DEPENDENCE = 100
_MOST_FOR_LEAKS = 300
_MOST_ROWS_FOR_PAIRS = 20_000

_COLLINEAR = 0.95
_FEW_VALUES = 10
_LEAKING_AUC = 0.9
_LEAKING_GAP_AUC = 0.7
# A value is suspect if it never meets an outcome that chance would have given it this often.
_EXPECTED_UNSEEN = 25


@dataclass(frozen=True)
class Concern:
    kind: str
    columns: tuple[str, ...]
    message: str


def constant_columns(features: Features) -> list[Concern]:
    low = np.fmin.reduce(features.values, axis=0)
    high = np.fmax.reduce(features.values, axis=0)
    names = tuple(features.names[index] for index in np.flatnonzero(low == high))
    if not names:
        return []
    message = f"Only one value occurs in {counted(len(names), 'column')}: {listing(names)}."
    return [Concern("constant", names, message)]


def duplicate_rows(
    table: Table, features: Features, outcome: Integers | Floats | None
) -> list[Concern]:
    """Rows equal in every column, where the columns are rich enough to make that unlikely."""
    if not (copies := copied_rows(table, features, outcome)):
        return []
    message = (
        f"{counted(copies, 'row repeats', 'rows repeat')} an earlier row in every column used. "
        "A patient who is entered twice flatters any validation: remove the copies, or name the "
        "patients' column with --patient."
    )
    return [Concern("duplicates", (), message)]


def collinear_pairs(features: Features) -> list[Concern]:
    """Numbers that are almost perfectly correlated, and categories that follow from another."""
    values = features.values[:: -(-len(features) // _MOST_ROWS_FOR_PAIRS)]
    names = features.names
    found = {}
    if len(names) <= _MOST_FOR_CORRELATION:
        numeric = [index for index, name in enumerate(names) if name not in features.levels]
        for one, other, correlation in _correlated(values[:, numeric]):
            pair = (names[numeric[one]], names[numeric[other]])
            found[frozenset(pair)] = Concern(
                "collinear", pair, f"{listing(pair)} have a correlation of {correlation:.2f}."
            )
    if len(names) <= _MOST_FOR_DEPENDENCE:
        for source, derived in _determined(features, values):
            message = f"{listing([derived])} follows from {listing([source])}."
            concern = Concern("collinear", (source, derived), message)
            found.setdefault(frozenset(concern.columns), concern)
    return list(found.values())


def coded_categories(features: Features) -> list[Concern]:
    """Columns of a few consecutive whole numbers, which may be codes and not amounts."""
    names = tuple(
        name
        for start, block in _blocks(features.values)
        for index in np.flatnonzero(_looks_coded(block))
        if (name := features.names[start + index]) not in features.levels
    )
    if not names:
        return []
    message = (
        f"{listing(names)} {'holds' if len(names) == 1 else 'hold'} a few whole numbers, which "
        "were treated as amounts. If they are codes for categories, pass --categorical "
        f"{','.join(map(shorten, names[:8]))}."
    )
    return [Concern("coded", names, message)]


def likely_leaks(features: Features, classes: Integers) -> list[Concern]:
    """Columns that foretell the outcome suspiciously well, the worst first.

    No rule tells a leak from a strong predictor, so these are questions for the user.
    """
    present = np.unique(classes)
    worst: dict[str, tuple[float, str]] = {}
    for label in present[1:] if present.size == 2 else present:
        events = classes == label
        for index in _strongest(features.values, events):
            name = features.names[index]
            column = features.values[:, index]
            if sign := _leak(column, events, name in features.levels, present.size > 2):
                worst[name] = max(sign, worst.get(name, sign))
    return [
        Concern("leak", (name,), f"{listing([name])} {worst[name][1]}.")
        for name in sorted(worst, key=lambda name: -worst[name][0])
    ]


def follow_up_times(table: Table, names: Iterable[str]) -> list[Concern]:
    return [
        Concern("follow_up", (name,), f"{listing([name])} looks like a follow-up time.")
        for name in names
        if looks_like_follow_up_time(table, name)
    ]


def joined(concerns: list[Concern], most: int = 6) -> str:
    """Several concerns of one kind as one sentence."""
    clauses = [concern.message.removesuffix(".") for concern in concerns[:most]]
    if len(concerns) > most:
        clauses.append(f"there are {len(concerns) - most:,} more")
    return "; ".join(clauses) + "."


def _blocks(values: Floats) -> Iterator[tuple[int, Floats]]:
    width = max(1, _BLOCK_CELLS // max(1, len(values)))
    for start in range(0, values.shape[1], width):
        yield start, values[:, start : start + width]


def _correlated(values: Floats) -> Iterator[tuple[int, int, float]]:
    """Pearson's correlation over the rows where both columns are known."""
    known = (~np.isnan(values)).astype(float)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(1, known.sum(axis=0)))
    count = known.T @ known
    with np.errstate(all="ignore"):
        sums = centred.T @ known
        spread = (centred**2).T @ known - sums**2 / count
        correlation = (centred.T @ centred - sums * sums.T / count) / np.sqrt(spread * spread.T)
    varies = spread > 1e-9 * sums**2 / np.maximum(1, count)
    close = (np.abs(correlation) >= _COLLINEAR) & (count >= 20) & varies & varies.T
    for one, other in zip(*np.nonzero(np.triu(close, 1)), strict=True):
        yield int(one), int(other), float(correlation[one, other])


def _determined(features: Features, values: Floats) -> Iterator[tuple[str, str]]:
    few = {}
    for name, column in zip(features.names, values.T, strict=True):
        distinct, codes = np.unique(column, return_inverse=True)
        if 2 <= distinct.size <= min(3 * _FEW_VALUES, len(values) // 10):
            few[name] = (codes, distinct.size)
    for derived, (codes, size) in few.items():
        # A column that hardly varies follows from another by chance.
        if len(codes) - np.bincount(codes).max() < 10:
            continue
        for source, (source_codes, source_size) in few.items():
            if source == derived or source_size < size:
                continue
            if np.count_nonzero(np.bincount(source_codes * size + codes)) == source_size:
                yield source, derived


def _looks_coded(block: Floats) -> Flags:
    low, high = np.fmin.reduce(block, axis=0), np.fmax.reduce(block, axis=0)
    looks = (low >= 0) & (low <= 1) & (high - low >= 2) & (high - low < _FEW_VALUES)
    narrow = block[:, looks]
    looks[looks] = ~(narrow % 1 > 0).any(axis=0) & (
        (narrow > low[looks]) & (narrow < high[looks])
    ).any(axis=0)
    return looks


def _strongest(values: Floats, events: Flags) -> Iterable[int]:
    """Every column of an ordinary table; of a wide one, those most correlated with the events."""
    if values.shape[1] <= _MOST_FOR_LEAKS:
        return range(values.shape[1])
    strength = []
    for _, block in _blocks(values):
        centred = np.nan_to_num(block - np.nan_to_num(block).mean(axis=0), copy=False)
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        strength.append(np.abs((events - events.mean()) @ centred) / np.maximum(spread, 1e-300))
    return np.argsort(-np.concatenate(strength))[:_MOST_FOR_LEAKS].tolist()


def _leak(
    column: Floats, events: Flags, categorical: bool, several: bool
) -> tuple[float, str] | None:
    """How suspect a column is, and why. With `several` classes, the events are one of them."""
    gaps = np.isnan(column)
    _, codes = np.unique(column[~gaps], return_inverse=True)
    rows, hits = np.bincount(codes), np.bincount(codes, events[~gaps])
    if categorical:
        order = np.argsort(hits / rows)
        rows, hits = rows[order], hits[order]
    # Categories put in their best order look better than they are, so they must clear more.
    auc = _convincing_auc(rows, hits, 4 + (np.sqrt(rows.size) if categorical else 0))
    if auc >= _LEAKING_AUC:
        return auc, f"has an AUC of {auc:.2f} by itself"
    if categorical or rows.size <= _FEW_VALUES:
        rate = events.mean()
        unseen = np.where(hits == 0, rows * rate, np.where(hits == rows, rows * (1 - rate), 0))
        if unseen.size and unseen.max() >= _EXPECTED_UNSEEN:
            count, lacking = rows[unseen.argmax()], hits[unseen.argmax()] == 0
            fate = "lack one of the outcomes" if lacking and several else "have the same outcome"
            return auc, f"has a value whose {count:,} rows all {fate}"
    gap_auc = _convincing_auc(np.bincount(gaps), np.bincount(gaps, events), 4)
    if round(gap_auc, 2) >= _LEAKING_GAP_AUC:
        return gap_auc, f"has an AUC of {gap_auc:.2f} just by being missing or not"
    return None


def _convincing_auc(rows: Integers, hits: np.ndarray, standard_errors: float) -> float:
    """The AUC of ordered values in its better direction, or a half if chance could explain it."""
    misses = rows - hits
    pairs = hits.sum() * misses.sum()
    if not pairs:
        return 0.5
    excess = abs(hits @ (np.cumsum(misses) - misses / 2) / pairs - 0.5)
    return 0.5 + excess if excess >= standard_errors * np.sqrt(rows.sum() / pairs / 12) else 0.5
