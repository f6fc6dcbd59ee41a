"""The commands that declare a form, with their fields. Pages and the API both follow this."""

from dataclasses import dataclass, replace

from bedside.commands import table
from bedside.commands.declaration import Declared, Form, declared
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
    def fields(self) -> tuple[Field, ...]:
        reading = READING if table.command(self.name).reads_tables else ()
        return (*self.main, *self.follow_up, *self.more, *reading)

    @property
    def api_fields(self) -> list[Field]:
        """A page insists on choices that a person should see; a program may leave the defaults."""
        options = declared(table.command(self.name).options)
        needed = [name for name, each in options.items() if each.required]
        return [replace(field, required=field.name in needed) for field in self.fields]


def _web_command(name: str, form: Form) -> WebCommand:
    command = table.command(name)
    options = sorted(declared(command.options).values(), key=place_in_help)
    figures = (
        []
        if command.writes or not command.arguments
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


_FORMS = [(name, form) for name in table.NAMES if (form := table.command(name).form)]
# A form that suits any table is the place to start.
COMMANDS = {
    name: _web_command(name, form)
    for name, form in sorted(_FORMS, key=lambda f: f[1].suits != ())
    if table.command(name).arguments
}
FILELESS = {name: _web_command(name, form) for name, form in _FORMS if name not in COMMANDS}
