"""Methods, Results, References and a supplement, from the sections of the page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bedside.errors import in_words
from bedside.report import naming
from bedside.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Folded,
    Grid,
    Paragraph,
    Section,
)
from bedside.tables import Origin

_MOST_ROWS = 200
_ADVICE = re.compile(r"(?<=\.) [A-Z][^.\"]* --[a-z-]+(?: [a-z-]+)?\.$")
_FOR_THE_AUTHORS = (
    "These notes are not part of the paper. The text below is true of this run, but only you can "
    "add the setting, dates, eligibility, how the outcome and predictors were measured, ethics "
    "and funding."
)


@dataclass(frozen=True, kw_only=True)
class Paper:
    """What a manuscript has and the page has not."""

    title: str
    methods: str
    """The paragraph that opens them."""
    participants: str
    flow: Figure
    characteristics: Grid | None
    model: str = ""
    """The paragraph that opens the first section on the model."""
    performance: str
    columns: Sequence[str]
    """Those that the study used."""
    checklist: Section | None = None


def manuscript(
    page: Document, paper: Paper, warnings: Sequence[str], inputs: Sequence[Origin]
) -> Document:
    """Any section of the page is taken in, so a new one needs no code here."""
    sections = [section for section in page.sections if section.blocks]
    methods = [block for each in sections if each.title == "Methods" for block in each.blocks]
    others = [each for each in sections if each.title != "Methods" and each != paper.checklist]
    results = _results(others, paper)
    supplement = [
        *(Section(each.title, list(_unfolded(_folded(each.blocks)))) for each in results),
        *(each for each in others if each.place == "supplement"),
        _key(paper.columns),
    ]
    if checklist := paper.checklist:
        supplement.append(replace(checklist, blocks=list(_unfolded(checklist.blocks))))
    supplement.append(Section("Data", [Paragraph(_provenance(origin)) for origin in inputs]))
    notes = [page.subtitle, *page.lead, *(f"Warning: {warning}" for warning in warnings)]
    return Document(
        paper.title,
        "",
        [],
        [
            *_part("Notes for the authors", Paragraph(_FOR_THE_AUTHORS), Bullets(notes)),
            *_part("Methods", Paragraph(paper.methods), *(b for b in methods if not _is_list(b))),
            *_part("Results"),
            *_numbered(results, ""),
            *_part("References", *filter(_is_list, methods)),
            *_part("Supplement"),
            *_numbered(supplement, "S"),
        ],
    )


def _part(title: str, *blocks: Block) -> list[Section]:
    return [Section(title, []), *[Section("", blocks)] * bool(blocks)]


def _is_list(block: Block) -> bool:
    return isinstance(block, Bullets) and block.numbered and bool(block.items)


def _results(sections: Sequence[Section], paper: Paper) -> list[Section]:
    described: list[Block] = [Paragraph(paper.participants), paper.flow]
    described += filter(None, [paper.characteristics])
    model = [each for each in sections if each.place == "model"] or [Section("The model", [])]
    if paper.model:
        model[0] = replace(model[0], blocks=[Paragraph(paper.model), *model[0].blocks])
    performance: list[Block] = [Paragraph(paper.performance)]
    shown = [each for each in sections if each.place == "results"]
    merged = ("Performance", "Figures")
    for title in merged:
        performance += [block for each in shown if each.title == title for block in each.blocks]
    rest = [each for each in shown if each.title not in merged]
    return [Section("Participants", described), *model, Section("Performance", performance), *rest]


def _folded(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if isinstance(block, Folded)]


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    """Without the figures that the page folds away."""
    for block in blocks:
        if isinstance(block, Folded):
            if block.blocks and isinstance(block.blocks[0], Paragraph | Code):
                yield Paragraph(f"{block.title}:")
            yield from _unfolded([each for each in block.blocks if not isinstance(each, Figure)])
        else:
            yield block


def _key(columns: Sequence[str]) -> Section:
    rows = [[name, naming.column(name)] for name in columns if naming.column(name) != name]
    caption = "The columns of the data, which formulas and equations name"
    return Section("Variables", [Grid(caption, ["Column", "Label"], rows, "", 2)] if rows else [])


def _provenance(origin: Origin) -> str:
    return " ".join(
        [f"{origin.name} ({origin.format}).", *origin.notes, f"SHA-256 {origin.sha256}"]
    )


def _numbered(sections: Sequence[Section], prefix: str) -> Iterator[Section]:
    """Each section of the results cites its tables and figures in its first paragraph."""
    counts = Counter[str]()
    for section in sections:
        before, blocks = counts.copy(), list[Block]()
        nouns: list[str] = []
        for block in section.blocks:
            if isinstance(block, Grid | Figure):
                noun = "Table" if isinstance(block, Grid) else "Figure"
                counts[noun] += 1
                nouns.append(noun)
                block = replace(block, caption=f"{noun} {prefix}{counts[noun]}. {block.caption}")
            if not isinstance(block, Folded):
                blocks.append(_for_print(block))
        cited = in_words(
            _span(noun, before[noun] + 1, counts[noun]) for noun in dict.fromkeys(nouns)
        )
        if any(_unfolded(_folded(section.blocks))):
            cited = f"{cited}, and the supplement" if cited else "the supplement"
        if cited and not prefix:
            opening = blocks.pop(0) if blocks and isinstance(blocks[0], Paragraph) else None
            text = opening.text if isinstance(opening, Paragraph) else ""
            blocks.insert(0, Paragraph(f"{text} See {cited}.".strip()))
        if blocks:
            yield Section(section.title, blocks)


def _span(noun: str, first: int, last: int) -> str:
    if first == last:
        return f"{noun} {first}"
    return f"{noun}s {first} {'and' if last == first + 1 else 'to'} {last}"


def _for_print(block: Block) -> Block:
    """A paper's reader has no use for advice on the command line."""
    if isinstance(block, Paragraph):
        return Paragraph(_ADVICE.sub("", block.text))
    if not isinstance(grid := block, Grid):
        return block
    note = _ADVICE.sub("", grid.note)
    if len(grid.rows) > _MOST_ROWS:
        note += f" These are the first {_MOST_ROWS} of {len(grid.rows):,} rows; the page has all."
    return replace(grid, rows=grid.rows[:_MOST_ROWS], note=note.strip())
