"""A data dictionary: a table of columns and their labels, or the one that REDCap exports."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from bedside.errors import InputError, counted, listing, printable
from bedside.tables.categories import category_key
from bedside.tables.codebook import distinct_labels
from bedside.tables.reading import Source, read_table
from bedside.tables.table import Table

# Ours first; then others in common use, and REDCap's in its download and in its API.
_HEADINGS = {
    "column": (
        "column",
        "variable",
        "variable name",
        "Variable / Field Name",
        "field name",
        "name",
    ),
    "label": ("label", "variable label", "field label", "description"),
    "unit": ("unit", "units"),
    "levels": (
        "levels",
        "Choices, Calculations, OR Slider Labels",
        "select choices or calculations",
    ),
    "type": ("field type",),
    "note": ("field note",),
    "validation": ("Text Validation Type OR Show Slider Number",),
}
_IMPLIED_LEVELS = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}
_WITH_CHOICES = ("", "radio", "dropdown", "checkbox")
_LEVEL = re.compile(r"\s*([^,=]+?)\s*[,=]\s*(.+?)\s*")
_TAG = re.compile(r"</?(?:div|p|span|br|b|i|u|em|strong|font|center|sub|sup|h\d)\b[^<>]*>", re.I)
# REDCap has no place for a unit, so it is usually the whole of a number's note.
_UNIT = re.compile(r"(?:in )?[(\[]?(?!optional|required|calculated|auto)([^\s()\[\]]{1,14})[)\]]?")


@dataclass(frozen=True)
class _Entry:
    label: str
    unit: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)


def with_labels(table: Table, source: Source | None) -> Table:
    """The table, whose reports will use the dictionary's words. No value is read differently."""
    if source is None:
        return table
    dictionary = read_table(source, all_rows=True)
    origin, found = dictionary.origin, dict[str, _Entry]()
    for row, name, entry in _entries(dictionary):
        if (own := table.has(name)) and found.setdefault(own, entry) != entry:
            raise InputError(
                f"--labels: {dictionary.where(row)} describes {listing([own])} a second time, and "
                "differently. Keep one of the two."
            )
    if not found:
        raise InputError(
            f"--labels: {origin.name} describes no column of {table.origin.name}, whose columns "
            f"are {listing(table.names)}."
        )
    table.note(f"The labels of {counted(len(found), 'column')} came from {origin.name}.")
    return table.with_dictionary(
        {name: each.label for name, each in found.items() if each.label},
        {name: each.unit for name, each in found.items() if each.unit},
        {name: each.levels for name, each in found.items() if each.levels},
        origin.path,
    )


def _entries(dictionary: Table) -> Iterator[tuple[int, str, _Entry]]:
    headings = {
        role: next(filter(None, map(dictionary.has, spellings)), None)
        for role, spellings in _HEADINGS.items()
    }
    if not (headings["column"] and headings["label"]):
        raise InputError(
            f'--labels: {dictionary.origin.name} needs the columns "column" and "label", and '
            f'perhaps "unit" and "levels", or to be REDCap\'s data dictionary. It has '
            f"{listing(dictionary.names)}."
        )
    cells = {role: dictionary.text(name).to_list() for role, name in headings.items() if name}
    for row in range(dictionary.rows):
        own = dict.fromkeys(_HEADINGS, "") | {role: cells[role][row] or "" for role in cells}
        name, field_type, label = own["column"], own["type"].lower(), own["label"]
        if not name:
            continue
        label = _tidy(html.unescape(_TAG.sub(" ", label)) if field_type else label).rstrip(":")
        choices = own["levels"] if field_type in _WITH_CHOICES else ""
        levels = _levels(_IMPLIED_LEVELS.get(field_type, choices), dictionary.where(row))
        if field_type == "checkbox":
            for code, choice in levels.items():
                ticked = _Entry(f"{label}: {choice}", "", {"0": "No", "1": "Yes"})
                yield row, f"{name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}", ticked
            continue
        is_number = field_type == "calc" or own["validation"].startswith(("number", "integer"))
        noted = _UNIT.fullmatch(own["note"]) if is_number else None
        yield row, name, _Entry(label, _tidy(own["unit"] or (noted[1] if noted else "")), levels)


def _levels(text: str, where: str) -> dict[str, str]:
    pairs = [_LEVEL.fullmatch(_tidy(part)) for part in text.split("|") if part.strip()]
    levels = {pair[1]: _tidy(_TAG.sub(" ", pair[2])) for pair in pairs if pair}
    # In "1=Male, 2=Female" the first label would swallow the rest.
    is_run_on = len(levels) == 1 and re.search(r"[,;]\s*\w+\s*[=,]", "".join(levels.values()))
    if is_run_on or len(set(map(category_key, levels))) < len(pairs):
        raise InputError(
            f"--labels: {where}: the levels {listing([text])} cannot be read. Give each code once, "
            'as in "1, Male | 2, Female".'
        )
    return distinct_labels(levels)


def _tidy(text: str) -> str:
    return " ".join(printable(text).split())
