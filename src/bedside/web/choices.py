"""From what was entered in a form to a function's options and a command line; and first guesses."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bedside.commands import table
from bedside.commands.declaration import Guess
from bedside.errors import InputError, choose, listing
from bedside.studies.lists import number
from bedside.studies.preview import Preview
from bedside.web import shells
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.fields import Field
from bedside.web.store import Choices, Held

_OUTCOME = re.compile(r"outcome|event|died|death|dead|mortal|diagnos|label|target", re.IGNORECASE)
_STATUS = re.compile(r"(?:(?:vital|os|pfs|fu|event)[ _.]?)?status|event", re.IGNORECASE)
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def options_of(fields: Iterable[Field], choices: Choices) -> dict[str, Any]:
    """The options that are not files, in the form that the command line would pass them."""
    return {
        field.name: _option(field, values)
        for field in fields
        if not field.is_file and (values := choices.get(field.name))
    }


def _option(field: Field, values: list[str]) -> object:
    if field.name == "missing":
        return [code.strip() for typed in values for code in typed.split(",")]
    if len(values) > 1:
        if not field.is_list:
            raise InputError(f"{field.flag} takes one value, not {len(values)}.")
        return values if any("," in value for value in values) else ",".join(values)
    if field.kind == "numbers":
        # As a list they cannot be taken for a path on the server.
        return [number(each, field.flag) for each in re.split(r"[,; ]+", values[0].strip())]
    if field.kind == "flag":
        return choose(_FLAGS, values[0], field.flag)
    if field.kind == "integer":
        if not re.fullmatch(r"[-+]?[0-9]{1,18}", values[0]):
            raise InputError(f"{field.flag} must be a whole number, not {listing(values)}.")
        return int(values[0])
    return number(values[0], field.flag) if field.kind == "number" else values[0]


def command_line(
    command: WebCommand, file: str, options: Mapping[str, Any], files: Mapping[str, Held]
) -> str:
    """For a folder that holds the files under their own names."""
    named = {name: _as_path(held.path.name) for name, held in files.items()}
    declaration = table.command(command.name)
    arguments = [named.pop(each.name) for each in declaration.arguments[:-1]]
    words = ["bedside", command.name, *arguments, _as_path(file)]
    words += flags_of(command, {**options, **named})
    if declaration.writes:
        output = f"{declaration.writes}.csv"
        return shells.joined([*words, "-o", f"new_{output}" if file.lower() == output else output])
    return shells.joined([*words, "--out", f"{command.name}_report"])


def flags_of(command: WebCommand, options: Mapping[str, Any]) -> list[str]:
    words = []
    for field in command.fields:
        value = options.get(field.name)
        if value is True:
            words.append(field.flag)
        elif value is not None and value is not False:
            typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            words += [f"{field.flag}={typed}"] if typed.startswith("-") else [field.flag, typed]
    return words


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith(("-", "~")) else name


def likely_command(preview: Preview | None) -> str:
    """Of the forms that suit the table, the first that makes most use of it."""
    found = {kind for kind, names in _guessed(preview).items() if names} if preview else set()
    needs = {name: each.form.suits for name, each in COMMANDS.items()}
    suited = {
        name: len(kinds)
        for name, kinds in needs.items()
        if kinds is not None and found.issuperset(kinds)
    }
    return max(suited, key=suited.__getitem__)


def first_guesses(command: WebCommand, preview: Preview) -> Choices:
    """Only ever shown in the form, where they can be changed before anything runs."""
    guessed = _guessed(preview)
    return {
        field.name: guessed[field.guess][: None if field.is_list else 1]
        for field in command.fields
        if field.guess
    }


def _guessed(preview: Preview) -> dict[Guess, list[str]]:
    paired = _that_seem(preview, "two values") + _that_seem(preview, "yes or no")
    # With competing events, a status has more than two values.
    few = [each.name for each in preview.columns if each.labels and preview.follow_up]
    named = list(filter(_STATUS.fullmatch, few)) or list(filter(_OUTCOME.search, paired))
    return {
        "outcome": (named or paired)[-1:],
        "risks": _that_seem(preview, "risks"),
        "time": _time(preview),
        "site": (_that_seem(preview, "categories") or _that_seem(preview, "two values"))[:1],
    }


def _that_seem(preview: Preview, *kinds: str) -> list[str]:
    return [column.name for column in preview.columns if column.seems in kinds]


def _time(preview: Preview) -> list[str]:
    names = {column.name.lower(): column.name for column in preview.columns}
    parts = [names[part] for part in ("week", "month") if part in names]
    if dates := _that_seem(preview, "dates"):
        return dates[:1]
    return [names["year"], parts[0]] if parts and "year" in names else []
