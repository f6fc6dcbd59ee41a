"""The one way hot loops are compiled. Importing this loads numba, so import kernels late."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile a function of arrays, with exact floating point and without the interpreter lock."""
    return _compiled(function, fastmath=False)


def summing_kernel(function: F) -> F:
    """As `kernel`, for long sums whose order does not matter."""
    return _compiled(function, fastmath=_REORDERING)


def inlined(function: F) -> F:
    """Part of a `summing_kernel`.

    Compiled apart, its sums could be ordered one way when fresh and another when cached.
    """
    return cast(F, numba.njit(inline="always")(function))


def _compiled(function: F, fastmath: bool | set[str]) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # Where neither the install nor the home folder can be written, it compiles on every run.
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)  # As `cache=True` does with numba's own.
    return cast(F, compiled)


class _KernelCache(FunctionCache):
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
        if is_jitted(value) and value not in seen:
            seen.add(value)
            yield inspect.getsource(value.py_func).encode()
            yield repr(value.py_func.__defaults__).encode()
            yield from _compiled_in(value.py_func, seen)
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
