"""The `bedside` program: its table of commands, and its exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, MissingArgumentError, Parameter

from bedside.commands import table
from bedside.errors import InputError, printable
from bedside.version import __version__

# The program's own commands, which study nothing. Each is a module of this package.
_OWN = {
    "demo": "Run everything on built-in data, and write a page that links the reports.",
    "serve": "Open the web app.",
    "completion": "Print the script that completes commands and options in your shell.",
}
COMMANDS = {"Start here": _OWN} | table.GROUPS

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def build(chosen: str | None = None) -> App:
    """Commands load only when used. The `chosen` one shows its whole help, not its summary."""
    app = App(
        name="bedside",
        help="Probabilities you can act on, and the evidence that you can.",
        version=__version__,
        help_format="markdown",
        default_parameter=Parameter(negative=(), show_default=_telling_default),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for position, (title, commands) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=position)
        for order, (name, summary) in enumerate(commands.items()):
            brief = None if name == chosen else summary
            module = name if name in _OWN else "generated"
            app.command(f"bedside.cli.{module}:{name}", group=group, sort_key=order, help=brief)
    about = Group("About", sort_key=len(COMMANDS))
    app["--help"].group = app["--version"].group = about
    return app


def _telling_default(value: object) -> Any:
    """A flag that is off, or an empty list, goes without saying."""
    return None if value is None or value is False or value == () else str(value)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. A command may return a status of its own."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        app = build(words[0] if words else None)
        status = app(words, exit_on_error=False, print_error=False) or 0
        sys.stdout.flush()
    except MissingArgumentError as error:
        assert error.argument
        lack = "needs a value" if error.keyword else "must be given"
        meaning = error.argument.parameter.help or "See --help."
        print(f"Error: {error.argument.name} {lack}. {meaning}", file=sys.stderr)
        return BAD_INPUT
    except (InputError, CycloptsError) as error:
        print("Error:", *map(printable, str(error).splitlines()), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes again at exit, and would complain of the same closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return int(status)
