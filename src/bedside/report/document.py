"""A report as plain data, from which the page, the Word file and the terminal's text are made.

All text in a document is text, never markup, so users' names and values are safe in any of it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

# Inches: one column and the full width of a journal page.
HALF = (4.0, 3.7)
WIDE = (8.2, 3.7)
_PHONE = 4.2
"""The inches across a figure whose lettering can still be read on a phone."""
_MOST_ACROSS = 4


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Code:
    """Text whose spacing matters, such as an equation or a command."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells. The first `text_columns` align left, the rest right."""

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    bands: Sequence[int] = ()
    """If it is too wide for a page: how many columns of numbers each line of tables takes."""

    def in_bands(self) -> list["Grid"]:
        """Each repeats the columns of text."""
        if not self.bands:
            return [self]
        names, bands = self.text_columns, []
        for start, stop in pairwise(accumulate(self.bands, initial=names)):
            columns, *rows = (
                [*row[:names], *row[start:stop]] for row in (self.columns, *self.rows)
            )
            bands.append(replace(self, columns=columns, rows=rows, bands=[stop - start]))
        return bands


def even_bands(columns: int) -> list[int]:
    count = -(-columns // _MOST_ACROSS)
    return [(columns + later) // count for later in reversed(range(count))]


@dataclass(frozen=True)
class Figure:
    """A drawing, made only when it is shown. Narrow ones that follow each other sit in pairs."""

    name: str
    """The stem of its file with `--figures`: fixed words and numbers, never a user's text."""
    caption: str
    draw: "Callable[[Canvas], object]"
    size: tuple[float, float] = HALF
    phone_height: float | None = None
    """A wide one that opens the page is drawn again for a phone, by default as high."""
    is_rigid: bool = False
    """It was laid out for its size, and cannot be drawn at another."""

    @property
    def phone_size(self) -> tuple[float, float]:
        return _PHONE, self.phone_height or self.size[1]


@dataclass(frozen=True)
class Folded:
    """Detail that a reader opens on demand."""

    title: str
    blocks: "Sequence[Block]"


Block = Paragraph | Bullets | Code | Grid | Figure | Folded
Place = Literal["model", "results", "supplement", "page"]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    place: Place = "results"
    """In a manuscript, whose results open with the model. "page" keeps it out of that."""
    folded: bool = False
    """Whether the page folds it away, as it does Methods and a manuscript's supplement."""

    @property
    def is_main(self) -> bool:
        return not (self.folded or self.place == "supplement" or self.title == "Methods")


def folded(*sections: Section) -> list[Section]:
    return [replace(each, folded=True) for each in sections]


def supplementary(sections: Iterable[Section]) -> list[Section]:
    """Those that have no table to show are left to the page."""
    return [
        replace(
            each, place="supplement" if any(isinstance(b, Grid) for b in each.blocks) else "page"
        )
        for each in folded(*sections)
    ]


class Setting(str):
    """A statement of the lead that says what was done. The page puts it above the verdict."""


class Aside(str):
    """A statement of the lead that is no part of the verdict. The page puts it after that."""


class Grave(str):
    """A warning in the lead that could reverse the verdict. The page frames it, above that."""


class Qualified(str):
    """A statement of the lead whose end, the `qualifier`, is never one of the verdict's three."""

    qualifier: str


def qualified(claim: str, qualifier: str) -> str:
    if not qualifier:
        return claim
    statement = Qualified(f"{claim} {qualifier}")
    statement.qualifier = qualifier
    return statement


def claim_and_qualifier(statement: str) -> tuple[str, str]:
    qualifier = statement.qualifier if isinstance(statement, Qualified) else ""
    return statement.removesuffix(qualifier).strip(), qualifier


def prefaced(words: str, statement: str) -> str:
    """Unlike an f-string, this keeps a statement `Qualified`."""
    claim, qualifier = claim_and_qualifier(statement)
    return qualified(f"{words} {claim}".strip(), qualifier)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    lead: Sequence[str]
    """The few plain sentences that open the page and the terminal's summary."""
    sections: Sequence[Section]
    headline: Grid | None = None
    """The one small table that the terminal shows."""
    leading: Sequence[str] = ()
    """Names of figures. The first that exists, or else the first figure, opens the page."""

    def figures(self) -> Iterator[Figure]:
        for section in self.sections:
            yield from _figures(section.blocks)


def _figures(blocks: Sequence[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Folded):
            yield from _figures(block.blocks)
