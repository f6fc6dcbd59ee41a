"""The commands with their forms' fields. Pages and the API both follow this."""

from dataclasses import dataclass, replace

from bedside.commands import table
from bedside.commands.declaration import Command, Declared, Form, Guess, declared
from bedside.commands.shared_options import FIGURES, FollowUpOptions, place_in_help
from bedside.web.fields import READING, Field, fields_of


@dataclass(frozen=True)
class WebCommand:
    name: str
    form: Form
    main: tuple[Field, ...]
    follow_up: tuple[Field, ...]
    """Those of a time to an event, which stand together."""
    more: tuple[Field, ...]

    @property
    def takes(self) -> str | None:
        """The kind of file that it is run on, if any."""
        file = _file_of(table.command(self.name))
        return (file.option.holds or "table") if file else None

    @property
    def takes_model(self) -> bool:
        return any(field.kind == "model" for field in self.main)

    def guesses(self, kind: Guess) -> bool:
        return any(field.guess == kind for field in self.fields)

    @property
    def more_by_group(self) -> dict[str, list[Field]]:
        groups: dict[str, list[Field]] = {}
        for field in self.more:
            groups.setdefault(field.group, []).append(field)
        return groups

    @property
    def fields(self) -> tuple[Field, ...]:
        reading = READING if table.command(self.name).reads_tables else ()
        return (*self.main, *self.follow_up, *self.more, *reading)

    @property
    def api_fields(self) -> list[Field]:
        """A page insists on choices that a person should see; a program may leave the defaults."""
        command = table.command(self.name)
        typed = [each for each in command.arguments if not each.option.holds]
        needed = [
            each.name for each in (*typed, *declared(command.options).values()) if each.required
        ]
        return [replace(field, required=field.name in needed) for field in self.fields]


def _file_of(command: Command) -> Declared | None:
    """The last argument, unless that is a field of the form."""
    return next((each for each in command.arguments[-1:] if not each.option.label), None)


def _web_command(name: str) -> WebCommand:
    command = table.command(name)
    form = command.form
    options = sorted(declared(command.options).values(), key=place_in_help)
    figures = (
        []
        if command.writes or not _file_of(command)
        else [Declared("figures", FIGURES, default=None)]
    )
    fields = {
        field.name: replace(field, required=field.required or field.name in form.insists)
        for field in fields_of([*command.arguments, *options, *figures])
    }
    main = tuple(fields.pop(key) for key in form.main)
    timed = ("time", "horizon", "censored") if issubclass(command.options, FollowUpOptions) else ()
    follow_up = tuple(fields.pop(key) for key in timed if key in fields)
    return WebCommand(name, form, main, follow_up, tuple(fields.values()))


FORMS = {name: _web_command(name) for name in table.NAMES}
COMMANDS = {name: each for name, each in FORMS.items() if each.takes}
FILELESS = {name: each for name, each in FORMS.items() if not each.takes}
GROUPS = {group: [FORMS[name] for name in names] for group, names in table.GROUPS.items()}
