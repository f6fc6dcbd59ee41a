"""The grammar that Hugin and Netica share: `heading { field = value; heading { ... } }`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bedside.errors import shorten
from bedside.networks.draft import MOST_DEPTH, Draft

_ESCAPE = re.compile(r"\\(\n\s*|.)")


class Token(NamedTuple):
    text: str
    place: int
    sign: str = ""
    """The text again, if it is punctuation."""


@dataclass
class BlockField:
    place: int
    tokens: list[Token]

    @property
    def items(self) -> list[Token]:
        """Without brackets and commas."""
        return [token for token in self.tokens if not token.sign]

    @property
    def entries(self) -> list[str]:
        """Of a list with commas, in which some may be empty."""
        entries = [""]
        for token in self.tokens:
            if token.sign == ",":
                entries.append("")
            elif not token.sign:
                entries[-1] += token.text
        return entries


@dataclass
class Block:
    heading: list[Token]
    place: int
    fields: dict[str, BlockField] = field(default_factory=dict)
    repeated: dict[str, int] = field(default_factory=dict)
    """Where a field is given again."""
    blocks: "list[Block]" = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.heading]

    def texts(self, name: str) -> list[str]:
        return [token.text for token in self.fields[name].items] if name in self.fields else []

    def text(self, name: str) -> str:
        return " ".join(self.texts(name))

    def check_once(self, names: str, draft: Draft) -> None:
        for name in sorted(self.repeated.keys() & names.split()):
            raise draft.error(self.repeated[name], f'"{name}" is given twice. Remove one.')


def read(text: str, source: str, comment: str) -> tuple[Block, Draft]:
    """`comment` is a pattern. The block that is returned is the whole file."""
    draft = Draft(source, lambda place: text.count("\n", 0, place) + 1)
    return _block(_tokens(text, comment, draft), [], 0, 0, draft), draft


def _tokens(text: str, comment: str, draft: Draft) -> Iterator[Token]:
    pattern = (
        rf'{comment}|"((?:[^"\\]++|\\.)*+)"|([(){{}}=;,|])|((?:(?!{comment})[^\s(){{}}=;,|"])++)|"'
    )
    for found in re.finditer(pattern, text, re.DOTALL):
        quoted, sign, word = found.groups()
        if quoted is not None:
            yield Token(_ESCAPE.sub(_unescaped, quoted), found.start())
        elif sign or word:
            yield Token(sign or word, found.start(), sign or "")
        elif found[0] == '"':
            raise draft.error(found.start(), "a quotation mark is never closed.")


def _unescaped(found: re.Match[str]) -> str:
    return "" if found[1][0] == "\n" else {"n": " ", "r": "", "t": " "}.get(found[1], found[1])


def _block(
    tokens: Iterator[Token], heading: list[Token], place: int, depth: int, draft: Draft
) -> Block:
    if depth > MOST_DEPTH:
        raise draft.error(place, f"blocks nest over {MOST_DEPTH} deep.")
    block = Block(heading, place)
    name: Token | None = None
    held: list[Token] = []
    brackets = 0
    for token in tokens:
        brackets += (token.sign == "(") - (token.sign == ")")
        if token.sign == "{":
            inner = _block(tokens, held, (held or [token])[0].place, depth + 1, draft)
            if name is None:
                block.blocks.append(inner)
                held = []
        elif token.sign == "=" and not brackets and name is None and len(held) == 1:
            name, held = held[0], []
        elif token.sign == ";" and not brackets and name is not None:
            if name.text in block.fields:
                block.repeated[name.text] = name.place
            block.fields[name.text] = BlockField(name.place, held)
            name, held = None, []
        elif token.sign == "}" and depth and name is None and not held:
            return block
        elif token.sign == ";" and name is None and not held:
            continue
        elif brackets < 0 or token.sign == "}" or (token.sign in ("=", ";") and not brackets):
            start = name or (held or [token])[0]
            raise draft.error(
                start.place,
                f'what begins with "{shorten(start.text)}" cannot be read. Look for a missing '
                "bracket or semicolon.",
            )
        else:
            held.append(token)
    if depth or name or held:
        start_place = name.place if name else held[0].place if held else place
        raise draft.error(start_place, "the file ends before what begins here is closed.")
    return block
