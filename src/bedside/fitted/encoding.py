"""From a table's columns to the matrix of terms that a formula takes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Columns, Features
from bedside.fitted.formula import Matrix, require

NUMBER = -1
WAS_MISSING = -2

_WORD = re.compile(r"\w\w+")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """TF-IDF weights: (1 + log count) × `rarity`, with each row scaled to length 1."""

    words: tuple[str, ...]
    rarity: Floats

    def __post_init__(self) -> None:
        require(self.rarity.shape == (len(self.words),), "words and their weights differ")

    @cached_property
    def _position(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    def matrix(self, texts: Iterable[str]) -> Matrix:
        starts, found, counts = [0], list[int](), list[int]()
        for text in texts:
            tally = Counter(map(self._position.get, words(text)))
            tally.pop(None, None)
            found += tally  # type: ignore[arg-type]
            counts += tally.values()
            starts.append(len(found))
        terms = np.array(found, dtype=np.int64)
        weights = (1 + np.log(counts)) * self.rarity[terms]
        rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_array((weights, terms, starts), (len(starts) - 1, len(self.words)))


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each term comes from column `source`, and `level` says how.

    It is the number itself, a flag that the value was missing, or (0 and above) a flag for one
    level. `fill` stands in for a gap; NaN there leaves the gap to the model. Words come last.
    """

    columns: Columns
    source: Integers
    level: Integers
    fill: Floats
    vocabularies: tuple[Vocabulary, ...] = ()

    def __post_init__(self) -> None:
        require(self.source.shape == self.level.shape == self.fill.shape, "terms differ in number")
        require(len(self.vocabularies) == len(self.columns.texts), "texts and their words differ")

    def matrix(self, features: Features) -> Matrix:
        terms = self.filled(self.with_gaps(features))
        if not self.vocabularies:
            return terms
        named = zip(self.columns.texts, self.vocabularies, strict=True)
        weights = [vocabulary.matrix(features.texts[name]) for name, vocabulary in named]
        return sparse.hstack([sparse.csr_array(terms), *weights], format="csr")

    def with_gaps(self, features: Features) -> Floats:
        """The terms other than words, with NaN where the value is missing."""
        values = self.columns.values_of(features)
        if self._is_unchanged:
            return values
        terms = values.take(self.source, axis=1)
        flags = np.flatnonzero(self.level != NUMBER)
        codes, levels = terms[:, flags], self.level[flags]
        gaps = np.isnan(codes)
        is_level = np.where(gaps, np.nan, codes == levels)
        terms[:, flags] = np.where(levels == WAS_MISSING, gaps, is_level)
        return terms

    def filled(self, terms: Floats) -> Floats:
        gaps = np.isnan(terms)
        # A wide matrix without gaps is passed on as it is: a copy could take a gigabyte.
        return np.where(gaps, self.fill, terms) if gaps.any() else terms

    def terms_of(self, names: Collection[str]) -> list[int]:
        """The places of the terms that come from these columns and no others."""
        places = [self.columns.names.index(name) for name in names]
        return np.flatnonzero(np.isin(self.owners, places)).tolist()

    def has_undefined(self, features: Features) -> bool:
        """Whether a term has no value in one of these rows, as the logarithm of 0 has none."""
        return False

    @property
    def fills_gaps(self) -> bool:
        """Whether it knows what to take a missing value for. A paper's table does not say."""
        return True

    @property
    def is_additive(self) -> bool:
        """Whether every term comes from one column."""
        return True

    @property
    def typical_terms(self) -> Floats:
        """`fill`, and no words."""
        return np.pad(self.fill, (0, self.owners.size - self.fill.size))

    def each_typical(self, features: Features) -> Iterator[Matrix]:
        """For each column, the matrix of these rows had they all its typical value."""
        X, typical = self.matrix(features), self.typical_terms
        for column in range(len(self.columns.all_names)):
            yield _replaced(X, self.owners == column, typical)

    @cached_property
    def _is_unchanged(self) -> bool:
        in_order = np.array_equal(self.source, np.arange(len(self.columns.names)))
        return in_order and bool(np.all(self.level == NUMBER))

    @cached_property
    def owners(self) -> Integers:
        """For every term, words included, its column's position in `columns.all_names`."""
        sizes = [len(vocabulary.words) for vocabulary in self.vocabularies]
        texts = len(self.columns.names) + np.arange(len(sizes))
        return np.concatenate([self.source, np.repeat(texts, sizes)])

    def term_names(self) -> list[str]:
        names = []
        for source, level in zip(self.source.tolist(), self.level.tolist(), strict=True):
            name = self.columns.names[source]
            if level == WAS_MISSING:
                name = f"{name} is missing"
            elif level != NUMBER:
                name = f"{name} = {self.columns.levels[name][level]}"
            names.append(name)
        for name, vocabulary in zip(self.columns.texts, self.vocabularies, strict=True):
            names += [f"{name}: {word}" for word in vocabulary.words]
        return names


def _replaced(X: Matrix, terms: np.ndarray, typical: Floats) -> Matrix:
    if not sparse.issparse(X):
        return np.where(terms, typical, X)
    everywhere = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([typical * terms])
    return sparse.csr_array(X * ~terms + everywhere)
