"""A table whose columns are typed when they are first asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, listing
from bedside.tables import complaints
from bedside.tables.categories import Categories, of_decimals, of_numbers, of_text
from bedside.tables.cells import Cells, shortest
from bedside.tables.codebook import Codebook, Labels
from bedside.tables.frames import widened
from bedside.tables.names import ColumnLookup
from bedside.tables.numerals import Conventions, Numerals, numerals
from bedside.tables.remarks import Remarks
from bedside.unrecorded import Unrecorded

Kind = Literal["number", "text", "empty", "mixed"]

# A few values such as "10 mg" are categories; many are measurements typed with their unit.
_WITH_UNIT = (
    r"^(?:[$€£] ?-?[0-9.,]+|-?[0-9.,]+ ?(?:[$€£]|[kmµμ]?g|[cm]?m|mmHg|°[CF])|-?[0-9.,]+ [^\s0-9]+)$"
)
_MOST_DOSES = 12


@dataclass(frozen=True)
class Origin:
    name: str
    path: str | None
    sha256: str
    format: str
    notes: tuple[str, ...] = ()
    warnings: Unrecorded[tuple[str, ...]] = ()
    """Where the reading may be wrong. They join the warnings of the result."""
    encoding: Unrecorded[str | None] = None
    labels: Unrecorded[Labels] = field(default_factory=Labels, compare=False, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    names: tuple[str, ...]
    _cells: Cells
    _origin: Origin
    _conventions: Conventions
    _remarks: Remarks
    _row_word: str = "line"
    _codebook: Codebook = field(default_factory=Codebook)
    _subset: Integers | None = None
    _typed: dict[str, Numerals] = field(default_factory=dict)
    """Of all the rows, so that a subset reads 1,234 as the whole column does."""

    @property
    def rows(self) -> int:
        return len(self._cells.lines if self._subset is None else self._subset)

    @property
    def origin(self) -> Origin:
        doubts = self._remarks.warnings(self._origin.name)
        labels = self._origin.labels
        if self.labels:
            labels = replace(labels, columns=self.names, titles={**self.labels, **labels.titles})
        return replace(
            self._origin, notes=self._remarks.sentences(), warnings=doubts, labels=labels
        )

    @property
    def labels(self) -> Mapping[str, str]:
        """What the file calls its columns in full, where it says."""
        return self._codebook.titles

    def value_labels_of(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        """The label of each code, for those of the columns in which the file has them."""
        known = self._codebook.value_labels
        return {name: dict(known[name]) for name in names if name in known}

    def note(self, sentence: str) -> None:
        self._remarks.add(sentence)

    def warn(self, sentence: str) -> None:
        self._remarks.warn(sentence)

    def has(self, name: str) -> str | None:
        """The table's spelling of a name, if just one column answers to it."""
        return self._lookup.has(name)

    def find(self, name: str, option: str) -> str:
        return self._lookup.find(name, option, self._origin.name)

    def kind(self, name: str) -> Kind:
        """`mixed` is a column of numbers with stray codes, on which `numbers` stops."""
        grid, plain = self._cells.grid, self._plain_column(name)
        nominal = name in self._codebook.nominal
        if grid and plain is not None and self._subset is None:
            return "empty" if grid.empty[plain] else "text" if nominal else "number"
        if name not in self._kinds:
            kind = self._kind(name)
            self._kinds[name] = "text" if nominal and kind != "empty" else kind
        return self._kinds[name]

    def numbers(self, name: str) -> Floats:
        """The column, with NaN where it is missing. The array is read-only."""
        found = self._numerals(name)
        for flags, complaint in (
            (found.strays, complaints.strays),
            (found.unclear, complaints.unclear),
            (found.bare, complaints.bare),
        ):
            if flags is not None and len(rows := np.flatnonzero(self._own(flags))):
                cells = self._stripped(name).gather(rows)
                lines = [self.line(row) for row in rows[:6]]
                raise InputError(complaint(self.where(rows[0], name), cells, lines, self._row_word))
        if found.fractions is not None and (doubtful := self._own(found.fractions)).any():
            row = int(np.argmax(doubtful))
            self.warn(complaints.fraction(self.where(row, name), self._own(found.values)[row]))
        return self._own(found.values)

    def matrix(self, names: Sequence[str]) -> Floats:
        """A new array with one column for each name."""
        plain = [self._plain_column(name) for name in names]
        if (grid := self._cells.grid) is None:
            matrix = np.empty((self.rows, len(names)))
        else:
            rows = np.arange(self.rows) if self._subset is None else self._subset
            matrix = grid.numbers[rows[:, None], [column or 0 for column in plain]]
        for place, name in enumerate(names):
            if plain[place] is None:
                matrix[:, place] = self.numbers(name)
        return matrix

    def is_percent(self, name: str) -> bool:
        return self._numerals(name).percent

    def text(self, name: str) -> pl.Series:
        """The cells without stray spaces; null where they are empty or declared missing."""
        text = self._stripped(name)
        absent = text == ""
        if declared := (conventions := self._conventions_of(name)).declared:
            self._numerals(name)
            absent |= text.str.to_lowercase().is_in(list(declared))
            codes = conventions.declared_numbers().tolist()
            absent |= text.cast(pl.Float64, strict=False).is_in(codes).fill_null(False)
        return _blanked(text, absent).alias(name)

    def categories(self, name: str, *, words_may_be_missing: bool = False) -> Categories:
        """Among words NA is a label like any other, unless `words_may_be_missing`."""
        return self._codebook.labelled(name, self._stored_categories(name, words_may_be_missing))

    def groups(self, name: str) -> Categories:
        """Categories that a result rests on, so that NA among them is worth a warning."""
        found = self.categories(name)
        code = next((w for w in found.labels if w.lower() in self._conventions.built_in), None)
        # Among EU and AS, NA is North America.
        are_initials = all(len(label) == 2 and label.isupper() for label in found.labels)
        if code and not (are_initials and len(found.labels) > 2):
            self._remarks.warn_of_column(
                f'"{code}" was taken as a category of its own in {{}}. If it means missing, pass '
                f"--missing {code}.",
                name,
            )
        return found

    def _stored_categories(self, name: str, words_may_be_missing: bool) -> Categories:
        kind, found = self.kind(name), self._numerals(name)
        if kind in ("number", "empty") and found.unclear is None and not found.percent:
            values = self._own(found.values)
            if (np.modf(values)[0] > 0).any() and self._column(name).dtype == pl.String:
                return of_decimals(values, self._stripped(name)) or of_numbers(values)
            return of_numbers(values)
        text = self.text(name)
        coded = text.str.to_lowercase().is_in(list(self._conventions.built_in)).fill_null(False)
        if words_may_be_missing or kind != "text" or found.coded:
            text = _blanked(text, coded)
            if kind == "text" and coded.any():
                self._remarks.add_column("Codes such as NA were taken as missing in {}.", name)
        elif coded.any():
            self._remarks.add_column(
                "Codes such as NA are categories in {}, where they stand among words; "
                "--missing NA makes them missing.",
                name,
            )
        categories, merged = of_text(text)
        if merged:
            complaints.refuse_genotypes(f"{self._origin.name}, column {listing([name])}", text)
            self._remarks.add_column("Spellings of the same label were merged in {}.", name)
        if doubt := complaints.ranges_as_dates(self._origin.name, name, categories.labels):
            self.warn(doubt)
        return categories

    def line(self, row: int) -> int:
        return int(self._cells.lines[row if self._subset is None else self._subset[row]])

    def where(self, row: int, name: str | None = None) -> str:
        place = f"{self._origin.name}, {self._row_word} {self.line(row)}"
        return place if name is None else f"{place}, column {listing([name])}"

    def take(self, rows: Integers | Flags | Sequence[int]) -> "Table":
        """Some rows, by number or by mask. Messages still name the lines of the file."""
        own = np.arange(self.rows) if self._subset is None else self._subset
        return replace(self, _subset=own[np.asarray(rows)] if len(rows) else own[:0])

    def with_column(self, name: str, values: pl.Series) -> "Table":
        if name in self._places:
            raise InputError(f"{self._origin.name} has a column {listing([name])} already.")
        if self._subset is not None:
            spread = np.zeros(len(self._cells.lines), dtype=np.int64)
            spread[self._subset] = np.arange(self.rows)
            values = values.gather(spread)
        cells = self._cells.with_column(len(self.names), values)
        return replace(self, names=(*self.names, name), _cells=cells, _typed=dict(self._typed))

    def with_value_labels(self, labels: Mapping[str, Mapping[str, str]]) -> "Table":
        """Another file's labels, for the columns in which this one has bare codes."""
        if not (lent := {own: labels[name] for name in labels if (own := self.has(name))}):
            return self
        codebook = replace(self._codebook, value_labels={**lent, **self._codebook.value_labels})
        return replace(self, _codebook=codebook, _typed={})

    def with_dictionary(
        self,
        titles: Mapping[str, str],
        units: Mapping[str, str],
        levels: Mapping[str, Mapping[str, str]],
        path: str | None,
    ) -> "Table":
        """Its words reach the report by way of `origin`. Codes that the file labels keep theirs."""
        bare = {name: levels[name] for name in levels if not self._codebook.value_labels.get(name)}
        labels = Labels(self.names, titles, units, bare, path)
        return replace(self, _origin=replace(self._origin, labels=labels))

    def header(self, names: Sequence[str], title: str, cells: pl.Series) -> "Table":
        """One column, `title`, with a cell for each of these columns. Messages name their place."""
        places = np.array([self._places[name] + 1 for name in names])
        held = Cells([cells], places)
        return Table((title,), held, self._origin, Conventions(), self._remarks, "heading")

    def as_typed(self) -> pl.DataFrame:
        """The input's cells, to be written out again beside a result."""
        columns = (self._column(name).alias(name) for name in self.names)
        return pl.DataFrame(list(columns))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        return {}

    @cached_property
    def _lookup(self) -> ColumnLookup:
        return ColumnLookup(self._places)

    @cached_property
    def _own_codes(self) -> dict[str, frozenset[str]]:
        own: dict[str, frozenset[str]] = {}
        for typed, codes in self._conventions.declared_in.items():
            name = self.find(typed, "--missing")
            own[name] = codes | own.get(name, self._conventions.declared)
        for name in self._codebook.value_labels:
            declared = own.get(name, self._conventions.declared)
            if codes := self._codebook.codes_meaning(name, declared):
                own[name] = declared | codes
        return own

    def _conventions_of(self, name: str) -> Conventions:
        codes = self._own_codes.get(name)
        return replace(self._conventions, declared=codes) if codes else self._conventions

    def _plain_column(self, name: str) -> int | None:
        return None if name in self._own_codes else self._cells.plain_column(self._places[name])

    def _own(self, values: np.ndarray) -> np.ndarray:
        return values if self._subset is None else values[self._subset]

    def _column(self, name: str) -> pl.Series:
        column = self._cells.column(self._places[name])
        return column if self._subset is None else column.gather(self._subset)

    def _stripped(self, name: str) -> pl.Series:
        return shortest(_as_text(self._column(name))).str.strip_chars()

    def _numerals(self, name: str) -> Numerals:
        grid, plain = self._cells.grid, self._plain_column(name)
        if grid and plain is not None:
            return Numerals(grid.numbers[:, plain])
        if name not in self._typed:
            cells = _as_text(self._cells.column(self._places[name]))
            found = self._typed[name] = numerals(cells, name, self._conventions_of(name))
            found.values.flags.writeable = False
            self._remark_on(name, found)
        return self._typed[name]

    def _remark_on(self, name: str, found: Numerals) -> None:
        wordy = found.strays is not None and found.strays.sum() > (~np.isnan(found.values)).sum()
        for code, count in found.codes.items():
            if not wordy or code.lower() not in self._conventions.built_in:
                self._remarks.codes[code] += count
        for holds, sentence in (
            (found.commas, "The decimal mark is a comma in {}."),
            (found.grouped, "Thousands are marked off in {}."),
            (found.percent, "Percentages were divided by 100 in {}."),
        ):
            if holds and not wordy:
                self._remarks.add_column(sentence, name)

    def _kind(self, name: str) -> Kind:
        found = self._numerals(name)
        values = self._own(found.values)
        numbers = int(np.count_nonzero(~np.isnan(values)))
        strays = np.zeros(0, dtype=bool) if found.strays is None else self._own(found.strays)
        if not strays.any():
            return "empty" if not numbers else "text" if found.coded else "number"
        if found.coded:
            return "text"
        if 4 * numbers >= strays.sum():
            return "mixed"
        words = self._stripped(name).filter(strays)
        if words[:50].str.contains(_WITH_UNIT).all() and words.n_unique() > _MOST_DOSES:
            return "mixed"
        varied = numbers > 1 and pl.Series(values).drop_nans().n_unique() > words.n_unique()
        return "mixed" if varied else "text"


def _as_text(column: pl.Series) -> pl.Series:
    """Numbers stay as they are. Dates and the like are written as a CSV file would hold them."""
    column = column.alias("")  # polars takes a name such as * for a pattern
    if column.dtype == pl.Float32:
        return widened(column)
    if column.dtype == pl.String or column.dtype.is_numeric():
        return column
    if column.dtype == pl.Datetime:
        text = column.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        midnight = text.str.ends_with(" 00:00:00").all()
        return text.str.strip_suffix(" 00:00:00") if midnight else text
    return column.cast(pl.String)


def _blanked(text: pl.Series, absent: pl.Series) -> pl.Series:
    return text.clone().scatter(absent.arg_true(), None) if absent.any() else text
