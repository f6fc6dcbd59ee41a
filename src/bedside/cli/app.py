"""The `bedside` program: its table of commands, and its exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cyclopts import App, CycloptsError, Group, MissingArgumentError, Parameter

from bedside.commands import table
from bedside.console import spell_what_streams_lack
from bedside.errors import InputError, printable
from bedside.files import remedy
from bedside.stopping import Terminated, signals_as_interrupts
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
    if arguments is None:
        _collect_garbage_seldom()
    spell_what_streams_lack()
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with signals_as_interrupts():
            app = build(words[0] if words else None)
            status = app(words, exit_on_error=False, print_error=False) or 0
            sys.stdout.flush()
    except MissingArgumentError as error:
        assert error.argument
        lack = "needs a value" if error.keyword else "must be given"
        meaning = error.argument.parameter.help or "See --help."
        return _failed(f"{error.argument.name} {lack}. {meaning}")
    except (InputError, CycloptsError) as error:
        return _failed(str(error))
    except MemoryError:
        return _failed("The memory ran out. Use fewer rows, columns or --jobs.")
    except KeyboardInterrupt as stop:
        _say("Stopped.")
        return stop.status if isinstance(stop, Terminated) else INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except OSError as error:
        _drop_unwritten_output()
        place = f' ("{error.filename}")' if error.filename else ""
        return _failed(f"Cannot go on: {error.strerror or error}{place}. {remedy(error)}")
    return int(status)


def _collect_garbage_seldom() -> None:
    """By default a fifth of a short run goes on searching what imports have only just made."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _failed(message: str) -> int:
    _say(" ".join(["Error:", *map(printable, message.splitlines())]))
    return BAD_INPUT


def _say(line: str) -> None:
    with suppress(OSError):  # The terminal may be gone, or the log on the full disk.
        print(line, file=sys.stderr)


def _drop_unwritten_output() -> None:
    """Python flushes again at exit, and would complain of the same closed pipe or full disk."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
