"""What a file says of its own columns: their titles, their levels, and what the codes mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bedside.tables.categories import Categories, category_key


@dataclass(frozen=True)
class Codebook:
    titles: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column, the label of each code."""
    nominal: frozenset[str] = frozenset()
    """Columns whose numbers are codes, not amounts."""

    def labelled(self, name: str, categories: Categories) -> Categories:
        if not (meanings := self.value_labels.get(name)):
            return categories
        labels = tuple(meanings.get(code, code) for code in categories.labels)
        return Categories(categories.codes, labels, categories.labels)

    def codes_meaning(self, name: str, labels: frozenset[str]) -> frozenset[str]:
        """The codes whose labels, in lower case, are among `labels`."""
        meanings = self.value_labels.get(name, {})
        return frozenset(code.lower() for code in meanings if meanings[code].lower() in labels)


@dataclass(frozen=True, eq=False)
class Labels:
    """The words in which reports show a file's columns. They change no figure and no key."""

    columns: Sequence[str] = ()
    """All of the file's, if any has a label."""
    titles: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column whose values are still bare codes, the label of each."""
    path: str | None = None
    """Of the dictionary that they came from."""

    @cached_property
    def full(self) -> dict[str, str]:
        """Each title with its unit. Two columns never get the same words."""
        found = {}
        for name in {**self.titles, **self.units}:
            title, unit = self.titles.get(name, name), self.units.get(name)
            found[name] = f"{title} ({unit})" if unit and f"({unit})" not in title else title
        uses = Counter(found.get(name, name) for name in self.columns)
        return {name: own if uses[own] < 2 else f"{own} [{name}]" for name, own in found.items()}

    def level(self, name: str, value: str) -> str:
        known = self.levels.get(name, {})
        return next((known[c] for c in known if category_key(c) == category_key(value)), value)


def distinct_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Two codes with one label stay two categories."""
    uses = Counter(map(category_key, labels.values()))
    return {
        code: label if uses[category_key(label)] == 1 else f"{label} ({code})"
        for code, label in labels.items()
        if label
    }
