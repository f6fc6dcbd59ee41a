"""From guesses to what a form holds, and from that to a function's options and a command line."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from bedside.commands import table
from bedside.errors import InputError, choose, listing
from bedside.studies.lists import number
from bedside.studies.preview import Preview
from bedside.web import shells, tiers
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.fields import Field
from bedside.web.store import Choices, Held

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def options_of(fields: Iterable[Field], choices: Choices) -> dict[str, Any]:
    """The options that are not files, in the form that the command line would pass them."""
    return {
        field.name: _option(field, values)
        for field in fields
        if (values := choices.get(field.name)) and not field.names_file(values)
    }


def _option(field: Field, values: list[str]) -> object:
    if field.name == "missing":
        return [code.strip() for typed in values for code in typed.split(",")]
    if field.kind == "tiers":
        return tiers.columns_of(values)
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
    if field.kind == "number":
        return math.inf if values[0] == "inf" else number(values[0], field.flag)
    return values[0]


def command_line(
    command: WebCommand, file: str, options: Mapping[str, Any], files: Mapping[str, Held]
) -> str:
    """For a folder that holds the files under their own names."""
    named = {name: _as_path(held.path.name) for name, held in files.items()}
    declaration = table.command(command.name)
    arguments = [named.pop(each.name) for each in declaration.arguments[:-1]]
    words = ["bedside", command.name, *arguments, _as_path(file)]
    words += _flags_of(command, {**options, **named})
    if declaration.writes:
        output = f"{declaration.writes}.csv"
        return shells.joined([*words, "-o", f"new_{output}" if file.lower() == output else output])
    return shells.joined([*words, "--out", f"{command.name}_report"])


def fileless_line(command: WebCommand, options: Mapping[str, Any]) -> str:
    named = dict(options)
    arguments = [named.pop(each.name) for each in table.command(command.name).arguments]
    out = ["--out", command.name] if command.form.downloads else []
    return shells.joined(["bedside", command.name, *arguments, *_flags_of(command, named), *out])


def _flags_of(command: WebCommand, options: Mapping[str, Any]) -> list[str]:
    words = []
    for field in command.fields:
        value = options.get(field.name)
        if value is True:
            words.append(field.flag)
        elif value is False:
            words += [f"--no-{field.flag[2:]}"] if field.choices else []
        elif field.kind == "tiers":
            words += [word for tier in value or [] for word in (field.flag, ",".join(tier))]
        elif value is not None:
            typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            words += [f"{field.flag}={typed}"] if typed.startswith("-") else [field.flag, typed]
    return words


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith(("-", "~")) else name


def likely_command(shape: str) -> str:
    return next(name for name, each in COMMANDS.items() if each.form.suits == shape)


def first_guesses(command: WebCommand, preview: Preview) -> Choices:
    return {
        field.name: preview.guesses[field.guess][: None if field.is_list else 1]
        for field in command.fields
        if field.guess and field.guess in preview.guesses
    }
