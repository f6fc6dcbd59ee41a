"""The predictors of a table, before anything has been learnt from them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.arrays import Flags, Floats, Integers

ANY_OTHER = "(any other)"
"""The reference level of a published model that does not name it."""


@dataclass(frozen=True, eq=False)
class Features:
    """`values` has a column for each of `names`: numbers, or positions in `levels[name]`.

    NaN is a missing value. Columns of free text are in `texts` alone, with "" for a gap.
    """

    names: tuple[str, ...]
    values: Floats
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    texts: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def all_names(self) -> tuple[str, ...]:
        return (*self.names, *self.texts)

    @property
    def with_gaps(self) -> list[str]:
        return list(compress(self.names, np.isnan(self.values).sum(axis=0)))

    @property
    def zero_or_one(self) -> list[str]:
        """The columns of numbers that hold nothing else."""
        values = self.values
        are_flags = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
        return [name for name in compress(self.names, are_flags) if name not in self.levels]

    def take(self, rows: Integers | Flags | slice) -> "Features":
        texts = {name: text[rows] for name, text in self.texts.items()}
        return Features(self.names, self.values[rows], self.levels, texts)

    def only(self, positions: Iterable[int]) -> "Features":
        """These columns of `values`, and all the text."""
        kept = np.fromiter(positions, dtype=np.int64)
        names = tuple(self.names[position] for position in kept)
        levels = {name: self.levels[name] for name in names if name in self.levels}
        return Features(names, self.values[:, kept], levels, self.texts)

    def named(self, names: Collection[str]) -> "Features":
        """The columns that have these names, in their present order, and all the text."""
        wanted = set(names)
        return self.only(at for at, name in enumerate(self.names) if name in wanted)


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns that a model needs, with the levels and the range that it was trained on."""

    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    low: Floats
    high: Floats
    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, features: Features, levels: Mapping[str, tuple[str, ...]]) -> "Columns":
        low, high = (end.reduce(features.values, initial=np.nan) for end in (np.fmin, np.fmax))
        return cls(features.names, dict(levels), low, high, tuple(features.texts))

    def __post_init__(self) -> None:
        if not self.low.shape == self.high.shape == (len(self.names),):
            raise ValueError("columns and their ranges differ")
        if self.levels and not self.levels.keys() <= set(self.names):
            raise ValueError("levels of an unknown column")

    @property
    def all_names(self) -> tuple[str, ...]:
        return (*self.names, *self.texts)

    @property
    def categorical(self) -> Flags:
        return np.array([name in self.levels for name in self.names], dtype=bool)

    def values_of(self, features: Features) -> Floats:
        """Columns matched by name and levels by label. A level never seen becomes missing."""
        values = features.values
        if features.names != self.names:
            position = {name: index for index, name in enumerate(features.names)}
            values = values[:, [position[name] for name in self.names]]
        differing = [name for name, own in self.levels.items() if features.levels[name] != own]
        if differing and values is features.values:
            values = values.copy()
        for name in differing:
            own_code = {label: code for code, label in enumerate(self.levels[name])}
            recoded = np.array([*(own_code.get(x, np.nan) for x in features.levels[name]), np.nan])
            column = values[:, self.names.index(name)]
            column[:] = recoded[np.nan_to_num(column, nan=-1).astype(np.int64)]
        return values
