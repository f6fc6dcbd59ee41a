"""The cache of compiled kernels. Importing this loads numba."""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache


class KernelCache(FunctionCache):
    """Numba's own notices a change only in the kernel's file.

    Yet the functions and constants that a kernel takes from other files are compiled into it, so
    after an upgrade it could go on running their old code.
    """

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        digest = hashlib.sha256(b"\0".join(_compiled_in(self._py_func, set())))
        return (*super()._index_key(signature, codegen), digest.hexdigest())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs only the time to compile again.
            super().save_overload(signature, compiled)


def _compiled_in(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """The constants that a function uses and the source of the kernels it calls, and theirs."""
    for value in _globals_used(function):
        if hasattr(type(value), "_numba_type_") and value not in seen:
            seen.add(value)
            yield inspect.getsource(value.function).encode()
            yield repr(value.function.__defaults__).encode()
            yield from _compiled_in(value.function, seen)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield repr(value).encode()


def _globals_used(function: Any) -> Iterator[Any]:
    names = sorted(_names(function.__code__))
    for value in (function.__globals__.get(name) for name in names):
        if isinstance(value, ModuleType):
            yield from (vars(value).get(name) for name in names)
        else:
            yield value


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
