"""A document as one HTML file that needs nothing outside itself."""

import base64
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined

from bedside import progress
from bedside.report.decimals import evened_rows
from bedside.report.document import Block, Document
from bedside.report.drawing import Pictures, for_phone
from bedside.report.glossary import Glossary
from bedside.report.outline import PIXELS_AN_INCH, is_wide, open_rows, outline, runs
from bedside.tables import Origin
from bedside.version import __version__

_FLAG_OR_DATE = re.compile(r"((?<!\S)--[a-z][a-z-]*|(?<![^\s(])\d{4}-\d\d-\d\d\b)")


def page(
    document: Document,
    warnings: Sequence[str],
    inputs: Sequence[Origin],
    options: Mapping[str, object],
    pictures: Pictures,
) -> str:
    figures = list(document.figures())
    images = {
        id(figure): base64.b64encode(pictures.svg(figure)).decode()
        for figure in progress.steps(figures, "Drawing", len(figures))
    }
    plan = outline(document, warnings)
    first = plan.figure
    narrow = for_phone(first) if first and is_wide(first) and not first.is_rigid else b""
    return (
        templates()
        .get_template("report.html")
        .render(
            document=document,
            outline=plan,
            phone_image=base64.b64encode(narrow).decode(),
            glossary=Glossary(),
            numbers={"figure": count(1), "table": count(1)},
            warnings=warnings,
            inputs=inputs,
            options=_as_typed(options),
            image=lambda figure: images[id(figure)],
        )
    )


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("bedside.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"version": __version__, "pixels_an_inch": PIXELS_AN_INCH}
    environment.filters |= {
        "kind": _kind,
        "next": next,
        "runs": runs,
        "is_wide": is_wide,
        "open_rows": open_rows,
        "evened_rows": evened_rows,
        "split_at_unbroken": _FLAG_OR_DATE.split,
    }
    return environment


def _kind(block: Block) -> str:
    return type(block).__name__


def _as_typed(options: Mapping[str, object]) -> list[str]:
    def typed(value: object) -> str:
        if isinstance(value, dict):
            return ",".join(f"{key}={item}" for key, item in value.items())
        return ",".join(map(str, value)) if isinstance(value, list) else str(value)

    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f" {typed(value)}")
        for name, value in options.items()
        if value is not None and value is not False and value not in ([], {})
    ]
