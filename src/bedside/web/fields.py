"""An option as a form shows it and as the API describes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bedside.commands.declaration import Declared, Guess, declared, flag
from bedside.commands.shared_options import Reading
from bedside.web.store import IDENTIFIER

_KINDS = {bool: "flag", int: "integer", float: "number"}


@dataclass(frozen=True)
class Field:
    """`name` is the Python function's keyword. A `table` or `model` is a file, never a path."""

    name: str
    label: str
    kind: str
    """What the option holds, or else "choice", "flag", "integer", "number" or "text"."""
    hint: str
    choices: Mapping[str, str]
    """What each value means."""
    required: bool
    default: str
    """What leaving a list alone means."""
    guess: Guess | None
    of: str
    """The field that names the column of which this is a value."""
    group: str

    @property
    def flag(self) -> str:
        return flag(self.name)

    @property
    def is_file(self) -> bool:
        return self.kind in ("table", "model")

    @property
    def takes_file(self) -> bool:
        """Perhaps in place of typed numbers."""
        return self.is_file or self.kind == "numbers"

    def names_file(self, values: list[str]) -> bool:
        """Whether these values are the identifier of a file on the server."""
        if self.kind == "numbers":
            return len(values) == 1 and IDENTIFIER.fullmatch(values[0]) is not None
        return self.is_file and bool(values)

    @property
    def is_list(self) -> bool:
        return self.kind in ("columns", "names")


def fields_of(options: Iterable[Declared]) -> tuple[Field, ...]:
    """Only options with a label: any other may name a path or an address on the server."""
    return tuple(_field(each) for each in options if each.option.label)


def _field(each: Declared) -> Field:
    option = each.option
    kind = option.holds or ("choice" if option.choices else _KINDS.get(each.typed, "text"))
    hint = option.help if option.hint is None else option.hint
    if kind in ("integer", "number", "text") and not each.required and each.default is not None:
        hint = f"{hint} If left empty, {each.default}.".strip()
    choices = option.meanings()
    if kind == "choice" and isinstance(option.choices, str):
        choices = {name: f"{name}: {meaning}" for name, meaning in choices.items()}
    if kind == "flag" and each.default is None:
        choices = {"yes": "Yes", "no": "No"}
    return Field(
        each.name,
        option.label,
        kind,
        hint,
        choices,
        each.required,
        option.unset,
        option.guess,
        option.of,
        option.group or "",
    )


READING = fields_of(declared(Reading).values())
