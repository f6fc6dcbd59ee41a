"""How a command and its options are declared. `--help` reads this, so it loads nothing heavy."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from inspect import Parameter
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from bedside.errors import InputError, choose
from bedside.tables.options import ReadOptions

T = TypeVar("T")
Holds = Literal[
    "column", "columns", "value", "names", "numbers", "table", "model", "network", "output",
    "formula", "sheet", "tiers",
]  # fmt: skip
"""`value` is one of a column's values, and `names` are several of the `choices`.
`numbers` may also be a table, which a form takes as an upload. `tiers` are lists of columns."""
Guess = Literal[
    "outcome", "event", "risks", "follow-up", "horizon", "other follow-up", "text", "treatment",
    "time", "site", "value", "cases", "reported", "versions", "state",
]  # fmt: skip
Shape = Literal[
    "table", "patients", "risks", "terms", "series", "short series", "cases", "late reports",
    "signals", "network",
]  # fmt: skip
"""What a file seems to be."""


@dataclass(frozen=True)
class Option:
    """All about an option but its name and type: `bins: int = Option(...).default(3)`.

    One that is required, or that commands share by an alias, is `Annotated[int, Option(...)]`.
    """

    help: str
    label: str = ""
    """Its name in the web form. Without one, it is in neither the form nor the API."""
    holds: Holds | None = None
    hint: str | None = None
    """What the form says in place of `help`."""
    range: tuple[float, float] | None = None
    choices: Sequence[str] | Mapping[str, str] | str = ()
    """Names, perhaps with meanings; or "module:TABLE" of meanings or of described methods."""
    open: bool = False
    """The `choices` are only what a form offers. The code that uses the option judges it."""
    unset: str = "None"
    """What the form calls making no choice."""
    guess: Guess | None = None
    """What the form starts with, if the file has such a thing."""
    of: str = "outcome"
    """The option that names the column of which this holds a `value`."""
    group: str | None = None
    """Its heading in `--help`."""
    repeatable: bool = False
    recorded: bool = True

    def default(self, value: T) -> T:
        return field(default=value, metadata={"option": self})

    def meanings(self) -> Mapping[str, str]:
        if isinstance(self.choices, str):
            methods = resolve_name(self.choices)
            return {name: getattr(each, "description", each) for name, each in methods.items()}
        if isinstance(self.choices, Mapping):
            return self.choices
        return {name: name for name in self.choices}


@dataclass(frozen=True)
class Declared:
    """An option together with what its field says."""

    name: str
    option: Option
    typed: type = str
    """What typed text becomes: bool, int, float or Path, or else it stays text."""
    default: Any = Parameter.empty

    @property
    def flag(self) -> str:
        return flag(self.name)

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty

    def checked(self, value: Any) -> Any:
        if self.option.range and self.typed is int:
            return whole_number(value, *self.option.range, self.flag)
        if self.option.range:
            low, high = self.option.range
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise InputError(f"{self.flag} must lie between {low:,} and {high:,}, not {value}.")
        if self.option.choices and not self.option.open:
            return choose({name: name for name in self.option.meanings()}, str(value), self.flag)
        return value


def declared(options: type) -> dict[str, Declared]:
    """The options of a dataclass, by name."""
    found = {}
    for each in fields(options):
        annotated = get_origin(each.type) is Annotated
        kind, option = (
            get_args(each.type) if annotated else (each.type, each.metadata.get("option"))
        )
        if option:
            first, *others = [part for part in get_args(kind) or [kind] if part is not NoneType]
            typed = first if first in (bool, int, float, Path) and not others else str
            default = Parameter.empty if each.default is MISSING else each.default
            found[each.name] = Declared(each.name, option, typed, default)
    return found


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def whole_number(value: Any, lowest: float, highest: float, option: str) -> int:
    if not (isinstance(value, Real) and lowest <= float(value) <= highest and value % 1 == 0):
        raise InputError(
            f"{option} must be a whole number from {lowest:,} to {highest:,}, not {value}."
        )
    return int(float(value))


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of each command's options. A subclass's docstring is the command's `--help`."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """As they came, in the order of the signature, for results.json."""

    def __post_init__(self) -> None:
        for name, each in declared(type(self)).items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, each.checked(value))

    def is_set(self, name: str) -> bool:
        value, default = getattr(self, name), declared(type(self))[name].default
        return value is not None and (default is None or value != default)


@dataclass(frozen=True)
class NextStep:
    """What a result leads to: another command's form, with the choices and model carried over."""

    label: str
    command: str
    file: str | None = None
    """One of the result's own files to run it on, in place of the file that was studied."""
    on_new_file: bool = False
    takes: Mapping[str, str] = field(default_factory=dict)
    """For an option, the attribute of the result that fills it. Without that, there is no step."""


@dataclass(frozen=True)
class Form:
    """A command's page in the web app. Labelled options outside `main` are under "More options"."""

    title: str
    question: str
    main: tuple[str, ...]
    needs: str = ""
    """The file to bring."""
    insists: tuple[str, ...] = ()
    """Options that a person must see and choose, though a program may leave the default."""
    suits: Shape | None = None
    """Such a file opens on this form."""
    downloads: Mapping[str, str] = field(default_factory=dict)
    """The files that get a button, and what it calls each."""
    steps: tuple[NextStep, ...] = ()
    immediate: bool = False
    """Also answer within the request, at /api/NAME."""
    decisions: str | None = None
    """The "module:function" that turns the result into what the threshold's slider shows."""


@dataclass(frozen=True)
class Tour:
    """A study of the demo. `function` is in the command's example.py."""

    question: str
    function: str = "example"
    group: str | None = None


@dataclass(frozen=True)
class Example:
    """A simulated file to try the web app on, with the choices that suit it."""

    title: str
    about: str
    writer: str
    """The "module:function" under `bedside.commands` that writes the file into a folder."""
    file: str
    choices: dict[str, list[str]]


@dataclass(frozen=True)
class ExitFlag:
    """A flag of the command line alone, with which the result sets the exit status."""

    name: str
    help: str
    status: str
    """The "module:function" that turns the result into it."""


FILE = Declared(
    "file",
    Option(
        "A table: CSV or other text, Excel, Parquet, SPSS, Stata or SAS. "
        "A dash reads standard input."
    ),
)


@dataclass(frozen=True)
class Command:
    """What the front ends know of a command. Each options.py has one, named COMMAND."""

    options: type[Options]
    tours: Mapping[str, Tour]
    form: Form
    arguments: tuple[Declared, ...] = (FILE,)
    """The positional ones. In the web app, the last is the file that was uploaded."""
    reads_tables: bool = True
    saves_model: bool = False
    writes: str | None = None
    """What its `output` option gets, in a word."""
    exit_flag: ExitFlag | None = None
    examples: Mapping[str, Example] = field(default_factory=dict)
