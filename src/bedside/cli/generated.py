"""For each declared command, the function that cyclopts reads and calls."""

import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from cyclopts import Group, Parameter

import bedside
from bedside.cli.delivery import OVERWRITE, Output, deliver
from bedside.commands import table
from bedside.commands.declaration import Command, Declared, Option, declared
from bedside.commands.shared_options import Reading, RunOptions, place_in_help
from bedside.threads import bound_this_process


def __getattr__(name: str) -> Callable[..., int]:
    """So that cyclopts can load "bedside.cli.generated:NAME" when it needs it."""
    if name not in table.NAMES:
        raise AttributeError(name)
    command = table.command(name)

    def run(*arguments: str, **keywords: Any) -> int:
        return _run(name, command, arguments, keywords)

    parameters = list(_parameters(command))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = name, command.options.__doc__
    return run


def _run(name: str, command: Command, arguments: tuple[str, ...], typed: dict[str, Any]) -> int:
    output = Output(**{key: typed.pop(key) for key in declared(Output) if key in typed})
    overwrite = typed.pop("overwrite", False)
    sets_status = command.exit_flag and typed.pop(command.exit_flag.name, False)
    # Every command line takes --seed and --jobs, even where the function has no use for them.
    running = {key: typed.pop(key) for key in declared(RunOptions) if key in typed}
    typed |= {key: running[key] for key in running if key in declared(command.options)}
    lists = [key for key, each in declared(command.options).items() if each.option.repeatable]
    typed = dict.fromkeys(lists, ()) | typed
    if "missing" in typed:
        typed["missing"] = [code.strip() for each in typed["missing"] for code in each.split(",")]
    bound_this_process(RunOptions(**running).jobs)
    function = getattr(bedside, name)
    result = deliver(
        name, lambda: function(*arguments, **typed), output, RunOptions(**running), overwrite
    )
    if command.writes and not (output.json or output.quiet):
        print(f"Output: {typed['output']}")
    return (
        resolve_name(command.exit_flag.status)(result) if command.exit_flag and sets_status else 0
    )


def _parameters(command: Command) -> Iterator[inspect.Parameter]:
    for each in command.arguments:
        kind: Any = Path if each.option.holds == "model" else str
        hint = Annotated[kind, Parameter(help=each.option.help, allow_leading_hyphen=kind is str)]
        yield inspect.Parameter(each.name, inspect.Parameter.POSITIONAL_ONLY, annotation=hint)
    groups: dict[str, Group] = {}
    for each in sorted(_flags(command), key=place_in_help):
        title = each.option.group or "Options"
        yield _keyword(each, groups.setdefault(title, Group(title, sort_key=len(groups))))


def _flags(command: Command) -> Iterator[Declared]:
    if command.reads_tables:
        yield from declared(Reading).values()
    yield from (declared(Output) | declared(RunOptions) | declared(command.options)).values()
    yield OVERWRITE
    if flag := command.exit_flag:
        yield Declared(flag.name, Option(flag.help), bool, False)


def _keyword(each: Declared, group: Group) -> inspect.Parameter:
    kind: Any = each.typed
    default, names = each.default, [each.flag]
    if each.option.holds == "output":
        kind, default, names = Path, inspect.Parameter.empty, [each.flag, "-o"]
    elif each.option.repeatable:
        kind, default = tuple[str, ...], ()
    elif default is None:
        kind = kind | None
    elif kind is str and isinstance(default, int | float):
        default = str(default)  # Cyclopts checks defaults too, once pydantic is loaded.
    hint: Any = Annotated[kind, Parameter(names, help=each.option.help, group=group)]
    if each.typed is bool and default is None:
        hint = Annotated[hint, Parameter(negative=each.flag.replace("--", "--no-"))]
    return inspect.Parameter(
        each.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint
    )
