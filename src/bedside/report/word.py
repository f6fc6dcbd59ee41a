"""A document as a Word file, with styles that an author can change and real tables."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor

from bedside.errors import printable
from bedside.report.decimals import evened_rows
from bedside.report.document import Block, Bullets, Code, Document, Figure, Grid, Paragraph

_W = nsdecls("w")
_MARGIN = Mm(22)
_WIDTH, _TALLEST = Mm(210) - 2 * _MARGIN, Mm(205)
_CELL_POINTS, _TWIPS_A_LETTER, _CELL_PADDING = 9, 88, 170
_ROWS_KEPT_TOGETHER, _LETTERS_KEPT_TOGETHER = 25, 2000
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
# Font, points, bold, and the points before and after.
_STYLES = {
    "Normal": ("Times New Roman", 11, False, 0, 8),
    "Title": ("Times New Roman", 18, True, 0, 6),
    "Heading 1": ("Times New Roman", 14, True, 18, 6),
    "Heading 2": ("Times New Roman", 12, True, 14, 4),
    "Caption": ("Times New Roman", 10, False, 8, 8),
    "Table Text": ("Times New Roman", _CELL_POINTS, False, 1, 1),
    "Table Note": ("Times New Roman", 9, False, 3, 10),
    "Equation": ("Courier New", 8, False, 0, 8),
}


def write(document: Document, picture: Callable[[Figure], bytes], file: BinaryIO) -> None:
    """`picture` gives a figure as PNG. A section without blocks heads those that follow it."""
    word = _blank(document.title)
    end = word.element.body[-1]

    def add(xml: str) -> None:
        # python-docx's own calls take time that grows with the square of a table's cells.
        end.addprevious(parse_xml(xml))

    add(_paragraph(document.title, "Title"))
    for text in filter(None, (document.subtitle, *document.lead)):
        add(_paragraph(text))
    for section in document.sections:
        if section.title:
            add(_paragraph(section.title, "Heading2" if section.blocks else "Heading1"))
        for block in section.blocks:
            if isinstance(block, Figure):
                _add_picture(word, block, picture(block))
            for xml in _block(block):
                add(xml)
    _save(word, file)


def _blank(title: str) -> Any:
    word: Any = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    for name, (font, points, bold, before, after) in _STYLES.items():
        if name in word.styles:
            style = word.styles[name]
            # The template's fonts and colours are those of its theme, which outrank ours.
            for part in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
                part.getparent().remove(part)
        else:
            style = word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.name, style.font.size, style.font.bold = font, Pt(points), bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(parse_xml(f'<w:fldSimple {_W} w:instr="PAGE">{_run("1")}</w:fldSimple>'))
    # The template names its own author and dates, and has a picture of its own first page.
    word.core_properties._element.clear()
    word.core_properties.title = printable(title)[:255]
    relations = word.part.package.rels
    for key in [key for key in relations if relations[key].reltype.endswith("thumbnail")]:
        del relations[key]
    return word


def _save(word: Any, file: BinaryIO) -> None:
    """Without the time of day, so that the same run gives the same bytes."""
    word.save(stamped := io.BytesIO())
    with zipfile.ZipFile(stamped) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            method = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            new.writestr(zipfile.ZipInfo(name), old.read(name), method, 3)


def _add_picture(word: Any, figure: Figure, png: bytes) -> None:
    width, height = map(Inches, figure.size)
    paragraph = word.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_after = 0
    scale = min(1, _WIDTH / width, _TALLEST / height)
    shape = paragraph.add_run().add_picture(io.BytesIO(png), width=int(scale * width))
    shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    shape._inline.docPr.set("descr", printable(figure.caption))


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _paragraph(block.text)
    elif isinstance(block, Bullets):
        for number, item in enumerate(block.items, 1):
            # Word's own numbers would run on from one list to the next.
            text, style = (f"{number}. {item}", "List") if block.numbered else (item, "ListBullet")
            yield _paragraph(text, style)
    elif isinstance(block, Code):
        lines = "<w:r><w:br/></w:r>".join(map(_run, block.text.split("\n")))
        yield _with_runs(lines, "Equation")
    elif isinstance(block, Figure):
        yield _caption(block.caption, "<w:keepLines/>")
    elif isinstance(block, Grid):
        yield _caption(block.caption, '<w:keepNext/><w:spacing w:after="60"/>')
        yield _table(block)
        yield _paragraph(block.note, "TableNote")
    else:
        for inner in block.blocks:
            yield from _block(inner) if not isinstance(inner, Figure) else ()


def _run(text: str, bold: bool = False) -> str:
    look = "<w:rPr><w:b/></w:rPr>" * bold
    return f'<w:r>{look}<w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r>'


def _with_runs(runs: str, style: str, settings: str = "") -> str:
    return f'<w:p {_W}><w:pPr><w:pStyle w:val="{style}"/>{settings}</w:pPr>{runs}</w:p>'


def _paragraph(text: str, style: str = "Normal") -> str:
    return _with_runs(_run(text), style)


def _caption(text: str, settings: str) -> str:
    number, stop, rest = text.partition(". ")
    return _with_runs(_run(number + stop, bold=True) + _run(rest), "Caption", settings)


def _table(grid: Grid) -> str:
    """Bands follow one another in one table, each under its own headings."""
    bands = grid.in_bands()
    across = max(len(band.columns) for band in bands)
    rows = [
        [*map(str, row), *[""] * (across - len(row))]
        for band in bands
        for row in (band.columns, *evened_rows(band))
    ]
    headings = range(0, len(rows), len(grid.rows) + 1)
    widths = _widths(rows, headings)
    letters = sum(len(text) for row in rows for text in row)
    is_short = len(rows) <= _ROWS_KEPT_TOGETHER and letters <= _LETTERS_KEPT_TOGETHER

    def cell(text: str, column: int, row: int) -> str:
        is_last = row == len(rows) - 1
        keep = (is_short or row in headings) and (not is_last or bool(grid.note))
        settings = "<w:keepNext/>" * keep + '<w:spacing w:before="140"/>' * (row in headings[1:])
        settings += '<w:ind w:left="200"/>' * text.startswith("\u2003")
        settings += '<w:jc w:val="right"/>' * (column >= grid.text_columns)
        rules = f"<w:tcBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tcBorders>"
        rule = f'{rules}<w:vAlign w:val="bottom"/>'
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{widths[column]}" w:type="dxa"/>'
            f"{rule * (row in headings)}</w:tcPr>"
            + _with_runs(_run(text.lstrip("\u2003"), bold=row in headings), "TableText", settings)
            + "</w:tc>"
        )

    body = "".join(
        f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * (row == 0)}</w:trPr>"
        + "".join(cell(text, column, row) for column, text in enumerate(cells))
        + "</w:tr>"
        for row, cells in enumerate(rows)
    )
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    margins = "".join(f'<w:{side} w:w="60" w:type="dxa"/>' for side in ("left", "right"))
    return (
        f'<w:tbl {_W}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
        f'<w:tblLook w:firstRow="1"/></w:tblPr><w:tblGrid>{columns}</w:tblGrid>{body}</w:tbl>'
    )


def _widths(rows: Sequence[Sequence[str]], headings: range) -> list[int]:
    """In twentieths of a point. The longest cells wrap first, and words stay whole if they can."""
    columns = list(zip(*rows, strict=False))
    room = (_WIDTH // 635 - _CELL_PADDING * len(columns)) / _TWIPS_A_LETTER
    words = [min(24, max(map(len, " ".join(own).split()), default=1) + 2) for own in columns]
    wanted = [
        max(len(text) * 2 // 3 if at in headings else len(text) for at, text in enumerate(own)) + 1
        for own in columns
    ]
    for longest in range(min(120, max(wanted)), 0, -1):
        letters = [max(word, min(own, longest)) for word, own in zip(words, wanted, strict=True)]
        if sum(letters) <= room:
            break
    scale = _TWIPS_A_LETTER * max(room, 1) / sum(letters)
    return [int(count * scale) + _CELL_PADDING for count in letters]
