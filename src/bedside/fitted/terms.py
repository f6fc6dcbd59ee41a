"""An encoding whose terms are stated, as by a formula or by a paper's table of coefficients."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from bedside.arrays import Floats
from bedside.fitted.encoding import NUMBER, WAS_MISSING, Encoding
from bedside.fitted.expressions import Expression, bends
from bedside.fitted.features import Columns, Features
from bedside.fitted.formula import SplineBasis, require

MOST_STATED_TERMS = 1_000


@dataclass(frozen=True, eq=False)
class TermEncoding(Encoding):
    """Gaps are filled in the columns, before the terms are made, so that a row's terms agree.

    A missing number is taken to be `typical`, and a missing category to be each level by its
    `shares`. `source` is each term's first column, and `fill` its value for a typical row.
    A term is NaN where it is undefined, or where a gap has no stand-in.
    """

    terms: tuple[Expression, ...] = ()
    typical: dict[str, float] = field(default_factory=dict)
    shares: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.terms) == self.source.size <= MOST_STATED_TERMS, "terms differ in number")
        shares = (share for each in self.shares.values() for share in each)
        require(not any(share < 0 or share > 1 + 1e-9 for share in shares), "a share is wrong")

    @classmethod
    def of(
        cls,
        terms: Sequence[Expression],
        columns: Columns,
        typical: Mapping[str, float] | None = None,
        shares: Mapping[str, tuple[float, ...]] | None = None,
    ) -> "TermEncoding":
        place = {name: at for at, name in enumerate(columns.names)}
        source = np.array([place[term.columns[0]] for term in terms], dtype=np.int64)
        encoding = cls(
            columns,
            source,
            np.full(source.size, NUMBER),
            np.zeros(source.size),
            terms=tuple(terms),
            typical=dict(typical or {}),
            shares=dict(shares or {}),
        )
        unknown = Features(columns.names, np.full((1, len(place)), np.nan), columns.levels)
        fill = encoding.with_gaps(unknown)[0]
        fill[[term.operation == "missing" for term in terms]] = 0
        level = np.array([encoding._level(term) for term in terms], dtype=np.int64)
        return replace(encoding, level=level, fill=fill)

    def with_gaps(self, features: Features) -> Floats:
        return self._matrix(self.reader(features), len(features))

    def _matrix(self, read: Callable[[Expression], Floats], rows: int) -> Floats:
        factor = cache(lambda expression: expression.values(read))
        matrix = np.ones((rows, len(self.terms)), order="F")
        for place, term in enumerate(self.terms):
            for each in term.factors:
                matrix[:, place] *= factor(each)
        return matrix

    def filled(self, terms: Floats) -> Floats:
        return terms

    @cached_property
    def parts(self) -> tuple[Expression, ...]:
        """All that the terms are made of, each once, the innermost first."""
        return tuple(dict.fromkeys(part for term in self.terms for part in term.parts()))

    def terms_of(self, names: Collection[str]) -> list[int]:
        return [at for at, term in enumerate(self.terms) if set(term.columns) <= set(names)]

    def has_undefined(self, features: Features) -> bool:
        return bool(np.isnan(self.with_gaps(features)).any())

    @property
    def fills_gaps(self) -> bool:
        return bool(self.typical or self.shares)

    @property
    def is_additive(self) -> bool:
        return all(len(term.columns) == 1 for term in self.terms)

    def each_typical(self, features: Features) -> Iterator[Floats]:
        read = self.reader(features)
        for name in self.columns.names:

            def typical(leaf: Expression, name: str = name) -> Floats:
                if leaf.column != name:
                    return read(leaf)
                return np.array([0.0 if leaf.operation == "missing" else self.stand_in(leaf)])

            yield self._matrix(typical, len(features))

    def term_names(self) -> list[str]:
        return [term.title for term in self.terms]

    def reader(self, features: Features) -> Callable[[Expression], Floats]:
        """What gives the values of a term's leaves in these rows."""
        values = dict(zip(self.columns.names, self.columns.values_of(features).T, strict=True))

        def read(leaf: Expression) -> Floats:
            column = values[leaf.column]
            gaps = np.isnan(column)
            if leaf.operation == "missing":
                return gaps.astype(float)
            if leaf.operation == "level":
                column = column == self._code(leaf)
            return np.where(gaps, self.stand_in(leaf), column)

        return read

    def stand_in(self, leaf: Expression) -> float:
        """What a number, or the flag of a level, is taken to be where its column is missing."""
        if leaf.operation == "column":
            return self.typical.get(leaf.column, np.nan)
        if leaf.column not in self.shares:
            return np.nan
        return self.shares[leaf.column][code] if (code := self._code(leaf)) >= 0 else 0.0

    def with_bends(self, basis: SplineBasis) -> "TermEncoding":
        """These terms, and then the curved ones that the `basis` makes of them."""
        curves = zip(basis.columns, basis.knots, strict=True)
        more = [bend for at, knots in curves for bend in bends(self.terms[at], (*knots.tolist(),))]
        return self.of([*self.terms, *more], self.columns, self.typical, self.shares)

    def _level(self, term: Expression) -> int:
        if term.operation == "level" and self._code(term) >= 0:
            return self._code(term)
        return WAS_MISSING if term.operation == "missing" else NUMBER

    def _code(self, leaf: Expression) -> int:
        """-1 for a level that a fold's training rows happen to lack."""
        levels = self.columns.levels[leaf.column]
        return levels.index(leaf.level) if leaf.level in levels else -1


def as_terms(encoding: Encoding) -> TermEncoding:
    """Any encoding without words, as terms that give the same matrix."""
    if isinstance(encoding, TermEncoding):
        return encoding
    columns, terms, typical = encoding.columns, [], {}
    shares = {name: np.zeros(len(levels)) for name, levels in columns.levels.items()}
    for source, level, fill in zip(encoding.source, encoding.level, encoding.fill, strict=True):
        name = columns.names[source]
        if level == WAS_MISSING:
            terms.append(Expression("missing", column=name))
        elif level == NUMBER:
            terms.append(Expression("column", column=name))
            typical[name] = float(fill)
        else:
            terms.append(Expression("level", column=name, level=columns.levels[name][level]))
            shares[name][level] = fill
    for own in shares.values():
        own[:1] += 1 - own.sum()
    listed = {name: tuple(own.tolist()) for name, own in shares.items()}
    return TermEncoding.of(terms, columns, typical, listed)
