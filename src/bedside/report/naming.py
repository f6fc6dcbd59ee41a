"""What a report calls columns, their levels and a model's terms.

Without labels each function gives back what it was given. Keys of results.json and the cells of
CSV files never pass through here.
"""

import dataclasses
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from bedside.errors import listing, shorten
from bedside.report.drawing import label
from bedside.tables.codebook import Labels

T = TypeVar("T")
_NONE = Labels()
_LABELS = ContextVar("labels", default=_NONE)
_NAMING_A_MODEL = ("model", "first", "second")


@contextmanager
def using(labels: Labels) -> Iterator[None]:
    """While a document is made, and while its figures are drawn."""
    token = _LABELS.set(labels)
    try:
        yield
    finally:
        _LABELS.reset(token)


def column(name: str) -> str:
    """Such as `Creatinine (mg/dL)`."""
    return _LABELS.get().full.get(name, name)


def quoted(names: Iterable[str], most: int = 8) -> str:
    """Columns, for a sentence."""
    return listing(map(column, names), most)


def level(name: str, value: object) -> str:
    """What a value of this column stands for."""
    return _LABELS.get().level(name, str(value))


def term(text: str) -> str:
    """Of a term as `Expression.title` spells it, such as `log(crp):sex = 2`."""
    labels = _LABELS.get()
    if not (labels.full or labels.levels) or text in labels.columns:
        return column(text)
    names = sorted((name for name in labels.columns if name in text), key=len, reverse=True)
    if not names:
        return text
    one = "|".join(map(re.escape, names))
    # A level runs to the next factor, and the words in a test's brackets are no columns.
    pattern = (
        r"\((?:all )?(?:nonlinear|interactions|terms)\)$"
        rf"|(:)?(?<!\w)`?({one})`?(?![\w(])(?: = (.*?)(?=:(?:\w+\(|\()*`?(?:{one})|$))?|(:)"
    )

    def shown(found: re.Match[str]) -> str:
        colon, name, value, lone_colon = found.groups()
        if name is None:
            return " × " if lone_colon else found[0]
        ending = "" if value is None else f" = {level(name, value)}"
        return f"{' × ' * bool(colon)}{column(name)}{ending}"

    return re.sub(pattern, shown, text)


def in_figure(text: str, most: int = 28, lines: int = 2) -> str:
    """A column or a term, in lines of `most` characters. A label is cut before its unit is."""
    if (whole := term(text)) == text:
        return label(text, most)
    unit = f" ({own})" if (own := _LABELS.get().units.get(text)) and whole.endswith(")") else ""
    if lines == 1:
        room = max(8, most + 12 - len(unit))
        return label(shorten(whole.removesuffix(unit), room) + unit, len(whole))
    title = shorten(whole.removesuffix(unit), max(8, most * lines - len(unit)))
    return "\n".join(label(line, 2 * most) for line in textwrap.wrap(title + unit, most))


def of_models(study: T, models: Collection[str]) -> T:
    """A copy for the report alone, where the models are columns and so may have labels."""
    names = {name: column(name) for name in models}
    return study if all(old == new for old, new in names.items()) else _renamed(study, names)


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if type(value) is dict:
        keys = names if value.keys() <= names.keys() else {}
        return {keys.get(key, key): _renamed(item, names) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_renamed(item, names) for item in value)
    if not dataclasses.is_dataclass(value) or isinstance(value, type | Labels):
        return value
    copy = object.__new__(type(value))
    for key in (field.name for field in dataclasses.fields(value)):
        item = getattr(value, key)
        is_name = key in _NAMING_A_MODEL and isinstance(item, str)
        object.__setattr__(copy, key, names.get(item, item) if is_name else _renamed(item, names))
    return copy
