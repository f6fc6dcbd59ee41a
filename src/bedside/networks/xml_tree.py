"""XML as a tree. ElementTree would do, but it forgets the lines that messages need."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from bedside.networks.draft import MOST_DEPTH, Draft


@dataclass
class Element:
    tag: str
    """In capitals."""
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    pieces: list[str] = field(default_factory=list)
    children: "list[Element]" = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> "list[Element]":
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.all(*tags)]

    def only(self, tag: str, draft: Draft) -> "Element":
        if len(found := self.all(tag.upper())) != 1:
            own = self.tag.lower() if tag.islower() else self.tag
            raise draft.error(self.line, f"<{own}> needs one <{tag}>, not {len(found)}.")
        return found[0]

    def below(self, tag: str) -> "Iterator[Element]":
        for child in self.children:
            yield from [child] if child.tag == tag else child.below(tag)


def read(text: str, draft: Draft) -> Element:
    parser = expat.ParserCreate()
    opened = [Element("", 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(opened) > MOST_DEPTH:
            raise draft.error(parser.CurrentLineNumber, f"elements nest over {MOST_DEPTH} deep.")
        element = Element(tag.upper(), parser.CurrentLineNumber, attributes)
        opened[-1].children.append(element)
        opened.append(element)

    def refuse_entity(*_: object) -> None:
        raise draft.error(parser.CurrentLineNumber, "XML entities are not supported.")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened.pop()
    parser.CharacterDataHandler = lambda piece: opened[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        problem = f"the XML is damaged ({expat.ErrorString(error.code)})."
        raise draft.error(error.lineno, problem) from None
    return opened[0].children[0]
