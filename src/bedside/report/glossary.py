"""The terms that a page explains. Only those that it uses are printed in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from tomllib import loads


@dataclass(frozen=True)
class GlossaryTerm:
    name: str
    meaning: str
    pattern: str

    @property
    def anchor(self) -> str:
        return "term-" + re.sub(r"\W+", "-", self.name.lower(), flags=re.ASCII).strip("-")


@cache
def terms() -> tuple[GlossaryTerm, ...]:
    entries = loads((files("bedside.report") / "templates/glossary.toml").read_text("utf-8"))
    return tuple(
        GlossaryTerm(name, " ".join(own["means"].split()), own.get("written", _either_case(name)))
        for name, own in entries.items()
    )


def _either_case(name: str) -> str:
    return f"[{name[0]}{name[0].lower()}]{re.escape(name[1:])}s?"


@cache
def _any_term() -> re.Pattern[str]:
    """Quoted text matches too, so that no term is found in the name of a column."""
    each = "|".join(f"(?P<t{at}>{term.pattern})" for at, term in enumerate(terms()))
    return re.compile(rf'"[^"]*"|(?<![\w-])(?:{each})(?![\w-])')


class Glossary:
    """Of one page. A term is linked once in a section, lest the keyboard stop at every word."""

    def __init__(self) -> None:
        self._used: set[GlossaryTerm] = set()
        self._in_section: set[GlossaryTerm] = set()

    def start_section(self) -> None:
        self._in_section = set()

    def split(self, text: str) -> Iterator[tuple[str, GlossaryTerm | None]]:
        """The whole text in pieces, each with the term that it links to, if any."""
        done = 0
        for found in _any_term().finditer(text):
            term = terms()[int(found.lastgroup[1:])] if found.lastgroup else None
            if term and term not in self._in_section:
                self._used.add(term)
                self._in_section.add(term)
                yield text[done : found.start()], None
                yield found[0], term
                done = found.end()
        yield text[done:], None

    def used(self) -> list[GlossaryTerm]:
        return sorted(self._used, key=lambda term: term.name.lower())
