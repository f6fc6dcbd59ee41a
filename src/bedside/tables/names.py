"""Finding a column by its name, however the user spelt it."""

import difflib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from bedside.errors import InputError, listing
from bedside.tables.categories import category_key


def letters(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return re.sub(r"[\s_]", "", category_key(name))


@dataclass(frozen=True)
class ColumnLookup:
    names: Collection[str]

    def has(self, name: str) -> str | None:
        if name in self.names:
            return name
        exact = self._by_key.get(category_key(str(name)), [])
        found = exact or self._by_letters.get(letters(str(name)), [])
        return found[0] if len(found) == 1 else None

    def find(self, name: str, option: str, file: str) -> str:
        if found := self.has(name):
            return found
        key = category_key(str(name))
        near = [other for other in self._by_key if key and other.startswith(key)][:5]
        near = near or difflib.get_close_matches(key, list(self._by_key)[:20_000], n=5)
        advice = f"Its columns are {listing(self.names, 12)}."
        if near:
            meant = (own for other in near for own in self._by_key[other])
            advice = f"The nearest names are {listing(meant)}."
        raise InputError(f"{option}: {file} has no column {listing([name])}. {advice}")

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        return self._grouped(category_key)

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        return self._grouped(letters)

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.names:
            groups.setdefault(key(name), []).append(name)
        return groups
