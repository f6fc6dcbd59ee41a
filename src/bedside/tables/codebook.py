"""What a file says of its own columns: their titles, their levels, and what the codes mean."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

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


def distinct_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Two codes with one label stay two categories."""
    uses = Counter(map(category_key, labels.values()))
    return {
        code: label if uses[category_key(label)] == 1 else f"{label} ({code})"
        for code, label in labels.items()
        if label
    }
