"""The page that links the demo's reports."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bedside.report.document import Document
from bedside.report.drawing import render
from bedside.report.outline import leading_figure
from bedside.report.page import templates


@dataclass(frozen=True)
class Entry:
    folder: str
    question: str
    command: str
    document: Document

    @property
    def picture(self) -> str:
        first = leading_figure(self.document)
        return base64.b64encode(render(first, "svg")).decode() if first else ""


def index_page(groups: Mapping[str, Sequence[Entry]]) -> str:
    return templates().get_template("index.html").render(groups=groups)
