"""A causal graph as people write one down: in Graphviz's DOT, in dagitty's dialect, or as arcs."""

import re
from dataclasses import dataclass, field
from itertools import product

from bedside.errors import InputError, listing

ARROW = re.compile(r"<->|->|<-|--|→|←|↔")
_SPELLINGS = {"→": "->", "←": "<-", "↔": "<->"}
_DIRECTIONS = {"none": "--", "both": "<->", "back": "<-"}
_MOST_EDGES = 100_000
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(
    rf"(?P<skipped>[\s;,]+|//[^\n]*|#[^\n]*|/\*.*?\*/)|(?P<arrow>{ARROW.pattern})"
    rf'|(?P<name>{_QUOTED}|[\w.]+)|(?P<settings>\[(?:{_QUOTED}|[^\[\]"])*\])|(?P<mark>.)',
    re.DOTALL,
)
_OPENING = re.compile(rf"\s*(?:strict\s+)?(?:digraph|dag|pdag)\b\s*(?:{_QUOTED}|\w+)?\s*\{{", re.I)
_COMMENTS = re.compile(r"(?:\s*(?://|#)[^\n]*\n)*")
_SETTING = re.compile(rf"(\w+)(?:\s*=\s*({_QUOTED}|[^\s,;\]]+))?")


@dataclass
class Drawing:
    names: dict[str, None] = field(default_factory=dict)
    edges: list[tuple[str, str, str]] = field(default_factory=list)
    """Two names around "->", "--", or "<->" for a common cause that is not drawn."""
    latent: set[str] = field(default_factory=set)

    def join(self, first: str, arrow: str, second: str) -> None:
        self.names |= dict.fromkeys((first, second))
        arrow = _SPELLINGS.get(arrow, arrow)
        self.edges.append((second, "->", first) if arrow == "<-" else (first, arrow, second))


def body_of(text: str) -> int | None:
    """Where the statements start, if the text opens as DOT or dagitty's does."""
    comments = _COMMENTS.match(text)
    opening = _OPENING.match(text, comments.end() if comments else 0)
    return opening.end() if opening else None


def parse_arcs(text: str, where: str) -> Drawing:
    """Such as `age -> drug -> died, age -> died`. Names may hold spaces."""
    drawing = Drawing()
    for chain in filter(str.strip, re.split(r"[,;\n]", text)):
        names = [name.strip().strip('"`') for name in ARROW.split(chain)]
        if len(names) < 2 or not all(names):
            raise InputError(
                f"{where}: {listing([chain.strip()])} is not an arc such as age->died."
            )
        for first, arrow, second in zip(names, ARROW.findall(chain), names[1:], strict=False):
            drawing.join(first, arrow, second)
    return drawing


def parse_dot(text: str, where: str) -> Drawing:
    """Nodes, chains of edges and groups in braces. Of the settings, `dir` and `latent` count."""
    tokens, drawing = _Tokens(text, where), Drawing()
    while not tokens.take("mark", "}"):
        _statement(tokens, drawing)
    if tokens.left:
        raise tokens.mistake()
    return drawing


class _Tokens:
    def __init__(self, text: str, where: str) -> None:
        found = (each for each in _TOKEN.finditer(text, body_of(text) or 0) if not each["skipped"])
        self.left, self.where = list(found)[::-1], where

    def take(self, kind: str, spelt: str = "") -> str:
        found = self.left and self.left[-1][kind] and spelt in ("", self.left[-1][0].lower())
        return self.left.pop()[0] if found else ""

    def mistake(self) -> InputError:
        if not self.left:
            return InputError(f"{self.where} ends before its closing brace.")
        token = self.left[-1]
        line = token.string.count("\n", 0, token.start()) + 1
        return InputError(
            f"{self.where}, line {line}: {listing([token[0]])} cannot be read here. Only nodes "
            "and the edges ->, <-, <-> and -- are; subgraphs are not."
        )

    def name(self) -> str:
        if not self.left or not self.left[-1]["name"] or self.left[-1][0].lower() == "subgraph":
            raise self.mistake()
        return re.sub(r"\\(.)", r"\1", self.take("name").removeprefix('"').removesuffix('"'))

    def group(self) -> list[str]:
        if not self.take("mark", "{"):
            return [self.name()]
        names = []
        while not self.take("mark", "}"):
            names.append(self.name())
            if self.take("mark", "="):
                names.pop()
                self.name()
        return names

    def settings(self) -> dict[str, str]:
        pairs = _SETTING.findall(self.take("settings"))
        return {key.lower(): value.strip('"') for key, value in pairs}


def _statement(tokens: _Tokens, drawing: Drawing) -> None:
    if any(tokens.take("name", word) for word in ("graph", "node", "edge")):
        if tokens.settings().get("dir") in _DIRECTIONS:
            raise InputError(f"{tokens.where}: give dir with each edge, and not for all at once.")
        return
    groups, arrows = [tokens.group()], []
    if tokens.take("mark", "="):
        tokens.name()
        return
    while arrow := tokens.take("arrow"):
        arrows.append(arrow)
        groups.append(tokens.group())
    settings = tokens.settings()
    drawing.names |= dict.fromkeys(groups[0])
    if not arrows and {"latent", "unobserved"} & settings.keys():
        drawing.latent.update(groups[0])
    if "selected" in settings:
        raise InputError(f"{tokens.where}: selection on {listing(groups[0])} is not supported.")
    for firsts, arrow, seconds in zip(groups, arrows, groups[1:], strict=False):
        if len(drawing.edges) + len(firsts) * len(seconds) > _MOST_EDGES:
            raise InputError(f"{tokens.where} has more than the limit of {_MOST_EDGES:,} edges.")
        for first, second in product(firsts, seconds):
            drawing.join(first, _DIRECTIONS.get(settings.get("dir", ""), arrow), second)
