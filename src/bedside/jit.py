"""The one way hot loops are compiled. numba loads only when a kernel first needs it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}
# Loading numba takes about a second, and compiling a kernel one or two more.
_MOST_SECONDS_UNCOMPILED, _MOST_VALUES_UNCOMPILED = 0.25, 5000


def kernel(function: F) -> F:
    """Compile a function of arrays, with exact floating point and without the interpreter lock."""
    return cast(F, _LazyKernel(function))


def summing_kernel(function: F) -> F:
    """As `kernel`, for long sums whose order does not matter."""
    return cast(F, _LazyKernel(function, _REORDERING))


def patient_kernel(function: F) -> F:
    """As `kernel`, but run by Python itself while its inputs are small and its calls few.

    It must give the same bits either way: plain arithmetic and `math`, no sums by NumPy. The
    kernels that it calls must be patient too.
    """
    return cast(F, _PatientKernel(function))


class _LazyKernel:
    def __init__(self, function: Callable[..., Any], fastmath: bool | set[str] = False) -> None:
        update_wrapper(self, function)
        self.function, self._fastmath = function, fastmath

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.compiled(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def compiled(self) -> Any:
        from bedside.kernel_cache import KernelCache

        compiled = self._dispatcher()
        # Where neither the install nor the home folder can be written, it compiles on every run.
        with suppress(RuntimeError):
            compiled._cache = KernelCache(self.function)  # As `cache=True` does with numba's own.
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """How numba sees it when another kernel calls it."""
        return self._as_part._numba_type_

    @cached_property
    def _as_part(self) -> Any:
        """Without a way in from Python, which takes longer to compile than most loops."""
        return self._dispatcher(no_cpython_wrapper=True)

    def _dispatcher(self, **options: bool) -> Any:
        import numba

        exact = {"error_model": "numpy", "fastmath": self._fastmath}
        return numba.njit(nogil=True, no_cfunc_wrapper=True, **exact, **options)(self.function)


class _PatientKernel(_LazyKernel):
    _seconds = 0.0

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._seconds > _MOST_SECONDS_UNCOMPILED or (
            sum(map(np.size, arguments)) > _MOST_VALUES_UNCOMPILED
        ):
            return self.compiled(*arguments, **keywords)
        start = time.thread_time()
        with np.errstate(all="ignore"):
            result = self.function(*arguments, **keywords)
        self._seconds += time.thread_time() - start
        return result
