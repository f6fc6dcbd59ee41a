"""A document as the short summary that a terminal shows."""

import shutil
import textwrap
from collections.abc import Sequence

from bedside import console
from bedside.errors import printable
from bedside.report.document import Document, Grid


def summary(document: Document, warnings: Sequence[str]) -> str:
    width = min(100, max(60, shutil.get_terminal_size((100, 24)).columns))

    def wrap(text: str) -> str:
        return textwrap.fill(_shown(text), width, subsequent_indent="  ", break_on_hyphens=False)

    parts = [
        wrap(f"{document.title}. {document.subtitle}"),
        "\n".join(map(wrap, document.lead)),
        _aligned(document.headline) if document.headline else "",
        "\n".join(wrap(f"Warning: {warning}") for warning in warnings),
    ]
    return "\n\n".join(filter(None, parts))


def _shown(text: str) -> str:
    return console.as_shown(printable(text))


def _padded(cell: str, width: int, left: bool) -> str:
    padding = " " * (width - console.width(cell))
    return cell + padding if left else padding + cell


def _aligned(grid: Grid) -> str:
    rows = [[_shown(cell) for cell in row] for row in (grid.columns, *grid.rows)]
    widths = [max(map(console.width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            _padded(cell, width, left=index < grid.text_columns)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
