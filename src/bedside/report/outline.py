"""What a page shows first, what it shows next, and what it folds away."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, zip_longest

from bedside.errors import shorten
from bedside.report.document import (
    Aside,
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Folded,
    Grave,
    Grid,
    Paragraph,
    Section,
    Setting,
    claim_and_qualifier,
)

PIXELS_AN_INCH = 112
_SENTENCES, _SENTENCES_OF_ONE_STATEMENT = 3, 2
# The cases of a choice, each opening with "If", stay together.
_SENTENCE_END = re.compile(r"(?:(?<=[a-z]{2}\.)|(?<=[\d)%\"]\.)) (?!If )(?=[A-Z\"])")
_LONGEST_OPEN_TABLE, _ROWS_OF_A_LONGER = 24, 15
_TOPICS_NAMED = 3
_LETTERS_IN_A_BAND = 25

# Pixels in a window 1,280 wide, by page.css. Fonts vary, so the estimates leave a margin.
_TALLEST = 3800
_WIDTH, _LETTER, _LINE = 976, 8.3, 24
_FIRST_SCREEN, _TITLE, _FRAME, _LEAST_FIGURE = 790, 76, 40, 300
_WARNINGS_ON_A_PHONE = 140
"""Taller than this, they would push a narrow figure off a phone's first screen."""
_TITLE_AND_FOOTER, _HEADING, _FOLDED_HEADING = 260, 85, 44


@dataclass(frozen=True)
class Statement:
    """Of the verdict. Its `qualifier` follows it in smaller type."""

    text: str
    qualifier: str


@dataclass(frozen=True)
class PageOutline:
    setting: Sequence[str]
    grave: Sequence[str]
    verdict: Sequence[Statement]
    findings: Sequence[str]
    """The rest of the lead."""
    figure: Figure | None
    figure_room: int | None
    """The pixels that the first screen has left for it, if it is taller."""
    figure_is_before_warnings: bool
    """Where the first screen cannot hold both. The grave ones stay above the verdict."""
    main: Sequence[Section]
    folded: Sequence[Section]


def outline(document: Document, warnings: Sequence[str]) -> PageOutline:
    figure = leading_figure(document)
    sections = [
        replace(each, blocks=blocks)
        for each in document.sections
        if (blocks := [block for block in each.blocks if block is not figure])
    ]
    setting = [text for text in document.lead if text and isinstance(text, Setting)]
    grave = [text for text in document.lead if isinstance(text, Grave)]
    verdict, findings = _verdict([t for t in document.lead if t and t not in (*setting, *grave)])
    opening = _opening_height([*document.lead, *warnings], figure)
    room = _TALLEST - _TITLE_AND_FOOTER - opening - _FOLDED_HEADING * (len(sections) + 2)
    main, folded = _fitted(sections, room)
    left = _left_for(figure, [document.subtitle, *setting], grave, verdict)
    spare = left - _drawn_height(figure, _WIDTH) if figure else 0
    cautions = _FRAME + _LINE + _lines_height(warnings, _WIDTH - 60, 0.875, 4)
    is_before = cautions > (spare if figure and is_wide(figure) else _WARNINGS_ON_A_PHONE)
    fitted = max(_LEAST_FIGURE, round(left - 2 * _LINE)) if spare < 0 else None
    return PageOutline(setting, grave, verdict, findings, figure, fitted, is_before, main, folded)


def _left_for(
    figure: Figure | None, header: Sequence[str], grave: Sequence[str], verdict: Sequence[Statement]
) -> float:
    """Of the first screen. A narrow figure stands beside the verdict, and a wide one below it."""
    left = _FIRST_SCREEN - _TITLE - _lines_height(header, _WIDTH, 0.925, 4)
    if figure and is_wide(figure):
        left -= _FRAME + _lines_height(grave, _WIDTH - 70, 0.925, 28)
        left -= _lines_height([each.text for each in verdict], _WIDTH - 40, 1.06, 7)
        left -= _lines_height([each.qualifier for each in verdict], _WIDTH - 40, 0.875, 0)
    return left


def leading_figure(document: Document) -> Figure | None:
    blocks = (block for each in document.sections if each.is_main for block in each.blocks)
    figures = [block for block in blocks if isinstance(block, Figure)]
    named = (figure for name in document.leading for figure in figures if figure.name == name)
    return next(named, next(iter(figures), None))


def is_wide(figure: Figure) -> bool:
    return figure.size[0] > 5


def open_rows(grid: Grid) -> int:
    """The others show on demand, and in print."""
    return len(grid.rows) if len(grid.rows) <= _LONGEST_OPEN_TABLE else _ROWS_OF_A_LONGER


def runs(blocks: Sequence[Block]) -> list[list[Block]]:
    """Group neighbouring figures, so that they can share a row."""
    return [list(run) for _, run in groupby(blocks, lambda block: isinstance(block, Figure))]


def _verdict(lead: Sequence[str]) -> tuple[list[Statement], list[str]]:
    """A statement is never parted from its later sentences, which may qualify it."""
    verdict, findings, wanted = [], [], _SENTENCES
    for text in lead:
        if isinstance(text, Aside) or not wanted:
            findings.append(text)
            continue
        claim, qualifier = claim_and_qualifier(text)
        sentences = _SENTENCE_END.split(claim)
        count = min(wanted, _SENTENCES_OF_ONE_STATEMENT, len(sentences))
        rest = " ".join([*sentences[count:], qualifier]).strip()
        verdict.append(Statement(" ".join(sentences[:count]), rest))
        wanted -= count
    return verdict, findings


def _fitted(sections: Sequence[Section], room: float) -> tuple[list[Section], list[Section]]:
    """The main sections take turns to show a table or a row of figures, while there is room."""
    wanted = [each for each in sections if each.is_main]
    counts = [0] * len(wanted)
    for turn in zip_longest(*(_stops(each.blocks) for each in wanted)):
        for place, (section, stop) in enumerate(zip(wanted, turn, strict=True)):
            if stop is None:
                continue
            growth = _section_height(section, stop) - _section_height(section, counts[place])
            if growth <= room:
                counts[place], room = stop, room - growth
    shown = list(zip(wanted, counts, strict=True))
    return (
        [replace(each, blocks=_cut(each.blocks, count)) for each, count in shown if count],
        [each for each, count in shown if not count] + [s for s in sections if not s.is_main],
    )


def _stops(blocks: Sequence[Block]) -> Iterator[int]:
    """How many blocks may be shown without parting a pair of figures, or a table from its words."""
    is_half_row = False
    for count, (block, following) in enumerate(pairwise(blocks), 1):
        is_half_row = _is_narrow(block) and _is_narrow(following) and not is_half_row
        if isinstance(block, Grid | Figure) and not is_half_row:
            yield count
    yield len(blocks)


def _is_narrow(block: Block) -> bool:
    return isinstance(block, Figure) and not is_wide(block)


def _section_height(section: Section, count: int) -> float:
    return _HEADING + _height(_cut(section.blocks, count)) if count else _FOLDED_HEADING


def _cut(blocks: Sequence[Block], count: int) -> list[Block]:
    rest = blocks[count:]
    if all(isinstance(block, Folded) for block in rest):
        return list(blocks)
    topics = list(dict.fromkeys(filter(None, map(_topic, rest))))
    named = "; ".join(topics[:_TOPICS_NAMED]) + "; …" * (len(topics) > _TOPICS_NAMED)
    return [*blocks[:count], Folded(f"More: {named}" if named else "More", rest)]


def _topic(block: Block) -> str:
    if isinstance(block, Grid | Figure):
        return shorten(re.split(r"[.,;:](?: |$)", block.caption)[0], 60)
    return block.title if isinstance(block, Folded) else ""


def _opening_height(texts: Sequence[str], figure: Figure | None) -> float:
    drawing = _height([figure]) if figure else 0
    if figure and not is_wide(figure):
        return max(drawing, sum(_text_height(text, _WIDTH * 0.42) + 12 for text in texts) + 120)
    return drawing + sum(_text_height(text, _WIDTH * 0.8) + 12 for text in texts) + 120


def _height(blocks: Sequence[Block]) -> float:
    total = 0.0
    for run in runs(blocks):
        figures = [block for block in run if isinstance(block, Figure)]
        total += sum(_figure_rows(figures)) if figures else sum(map(_block_height, run))
    return total


def _figure_rows(figures: Sequence[Figure]) -> Iterator[float]:
    for wide, alike in groupby(figures, is_wide):
        width, across = (_WIDTH, 1) if wide else (_WIDTH / 2 - 16, 2)
        heights = [
            _drawn_height(each, width) + _text_height(each.caption, width, 0.85) + 32
            for each in alike
        ]
        yield from (max(heights[at : at + across]) for at in range(0, len(heights), across))


def _drawn_height(figure: Figure, width: float) -> float:
    return figure.size[1] * min(PIXELS_AN_INCH, width / figure.size[0])


def _block_height(block: Block) -> float:
    if isinstance(block, Paragraph):
        return _text_height(block.text) + 16
    if isinstance(block, Bullets):
        return sum(_text_height(item, _WIDTH - 40) + 4 for item in block.items) + 16
    if isinstance(block, Code):
        return sum(_text_height(line or " ", scale=0.87) for line in block.text.split("\n")) + 44
    if isinstance(block, Grid):
        words = _text_height(block.caption) + _text_height(block.note, scale=0.825) + 24
        return words + sum(map(_table_height, block.in_bands()))
    return _text_height(_topic(block)) + 16


def _table_height(grid: Grid) -> float:
    """As a browser does, give each column its longest word and share out what is left."""
    rows = [[str(cell) for cell in row] for row in (grid.columns, *grid.rows[: open_rows(grid)])]
    columns = list(zip(*rows, strict=True))
    least = [max(map(len, " ".join(own).split()), default=1) for own in columns]
    wanted = [max(1, *map(len, own)) for own in columns]
    room = (_WIDTH - 18 * len(columns)) / (0.875 * _LETTER)
    share = min(1, max(0, room - sum(least)) / max(1, sum(wanted) - sum(least)))
    widths = [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]
    if grid.bands:
        widths = [min(width, _LETTERS_IN_A_BAND) for width in widths]
    lines = sum(
        max(1, *(math.ceil(len(cell) / width) for cell, width in zip(row, widths, strict=True)))
        for row in rows
    )
    return 21 * lines + 11.5 * len(rows) + 12 + 36 * (open_rows(grid) < len(grid.rows))


def _lines_height(texts: Sequence[str], width: float, scale: float, gap: float) -> float:
    return sum(_text_height(text, width, scale) + gap for text in texts if text)


def _text_height(text: str, width: float = _WIDTH, scale: float = 1) -> float:
    return math.ceil(len(text) * _LETTER * scale / width) * _LINE * scale
