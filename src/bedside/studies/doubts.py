"""Where new rows are unlike those that a model was learnt from."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from bedside.arrays import Flags
from bedside.errors import counted, in_words, listing
from bedside.fitted.features import Columns, Features
from bedside.studies.matching import Matched
from bedside.studies.study import GraveWarning
from bedside.tables import Table

PHRASES = {
    "unseen": "is a new category",
    "outside": "is outside the training range",
    "unexpected": "is missing",
}
FILLED = "Values are missing from columns that were complete in training, and were filled in"
_MOST_NAMED = 6
_FEWEST_MISCODED = 20
_MISCODED_SHARE = {"unseen": 0.5, "outside": 0.25}


@dataclass(frozen=True)
class Checked:
    """Some rows as the model takes them, and each kind of doubt by row and column."""

    features: Features
    doubts: dict[str, Flags]
    missing: Flags
    unlisted: dict[str, Flags]

    @property
    def flagged(self) -> Flags:
        return np.any([cells.any(axis=1) for cells in self.doubts.values()], axis=0)


def doubt(columns: Columns, with_gaps: Collection[str], matched: Matched) -> Checked:
    """`with_gaps` are the columns that had any in training."""
    features, usual = matched.features, set(with_gaps)
    values = features.values
    unseen = np.zeros(values.shape, bool)
    for name, rows in matched.unseen.items():
        unseen[:, columns.names.index(name)] = rows
    missing = np.isnan(values) & ~unseen
    complete = np.array([name not in usual for name in columns.names], dtype=bool)
    doubts = {
        "unseen": unseen,
        "outside": ((values < columns.low) | (values > columns.high)) & ~columns.categorical,
        "unexpected": missing & (complete | missing.all(axis=1, keepdims=True)),
    }
    return Checked(features, doubts, missing, matched.unlisted)


@dataclass
class DoubtCounts:
    """By kind of doubt and by column, over all the chunks of a file."""

    rows: int = 0
    doubts: dict[str, Counter[str]] = field(default_factory=lambda: {k: Counter() for k in PHRASES})
    first: dict[str, str] = field(default_factory=dict)

    def add(self, table: Table, checked: Checked) -> None:
        names = checked.features.names
        self.rows += table.rows
        for kind, cells in checked.doubts.items():
            counts = np.count_nonzero(cells, axis=0)
            self.doubts[kind].update({names[at]: int(counts[at]) for at in np.flatnonzero(counts)})
            if counts.any() and kind not in self.first:
                row, column = divmod(int(cells.argmax()), len(names))
                # A paper's term, such as sexmale, need not be a column.
                own = table.has(names[column])
                typed = table.text(own)[row] if own else None
                value = "" if typed is None else f": {listing([typed])}"
                self.first[kind] = f"The first is in {table.where(row, own)}{value}."

    def sentences(self, columns: Columns, prediction: str, of_gaps: str = FILLED) -> Iterator[str]:
        for name, rows in self._widespread("unseen"):
            yield GraveWarning(
                f"The model ran without {listing([name])} in {rows}, "
                f"since it knows only {listing(columns.levels[name])}. If this "
                "file codes the column another way, recode it before using any figure here."
            )
        for name, rows in self._widespread("outside"):
            at = columns.names.index(name)
            yield GraveWarning(
                f"In {rows}, {listing([name])} lies outside the training range, "
                f"{columns.low[at]:g} to {columns.high[at]:g}. If this file has another unit or "
                "coding, convert it before using any figure here."
            )
        texts = {
            "unseen": "Categories that the model never saw were treated as missing",
            "outside": f"Values lie outside the training range, where the {prediction} is a guess",
            "unexpected": of_gaps,
        }
        for kind, counts in self.doubts.items():
            if counts:
                shown = [
                    f"{n:,} in {listing([name])}" for name, n in counts.most_common(_MOST_NAMED)
                ]
                if len(counts) > _MOST_NAMED:
                    shown.append(f"some in {counted(len(counts) - _MOST_NAMED, 'more column')}")
                advice = " Check the units." if kind == "outside" else ""
                yield f"{texts[kind]}: {in_words(shown)}. {self.first[kind]}{advice}"

    def _widespread(self, kind: str) -> Iterator[tuple[str, str]]:
        for name, count in self.doubts[kind].most_common(_MOST_NAMED):
            if count >= max(_FEWEST_MISCODED, self.rows * _MISCODED_SHARE[kind]):
                yield name, f"{count:,} of {self.rows:,} rows"
