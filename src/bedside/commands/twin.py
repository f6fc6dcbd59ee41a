"""From a command's Python function, which spells out its keywords, to its options object."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import ParamSpec, TypeVar

from bedside.commands.declaration import Options, declared
from bedside.parallel import on_cluster
from bedside.threads import one_thread

P = ParamSpec("P")
R = TypeVar("R")


def twin(
    options: type[Options], run: Callable[..., R]
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a body to a bare signature: `run(*positional arguments, checked options)`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)

        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> R:
            function(*arguments, **keywords)  # For Python's own words on a wrong call.
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            own = {name: bound.arguments[name] for name in bound.kwargs if name in bound.arguments}
            reading = bound.arguments.get("reading", {})
            checked = options(**own, reading=reading, keywords=bound.kwargs)
            with one_thread() if "jobs" in own else nullcontext(), on_cluster(own.get("scheduler")):
                return run(*bound.args, checked)

        helps = (f"{name}\n    {each.option.help}" for name, each in declared(options).items())
        call.__doc__ = "\n".join([inspect.getdoc(function) or "", "\nOptions\n-------", *helps])
        return call

    return decorate
