"""Keeping compiled libraries to one thread, so that `--jobs` alone says how many cores are used.

Their threads wait by spinning, which is very slow when another program wants the same cores, and
linear algebra rounds differently on several. This imports nothing heavy, as it must come first.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""What a library reads as it loads."""


def worker_environment() -> dict[str, str]:
    return ONE_THREAD | {"POLARS_MAX_THREADS": "1"}


def bound_this_process(jobs: int) -> None:
    """For bedside's own processes, before anything loads: polars' pool cannot shrink later."""
    if "numpy" not in sys.modules:
        os.environ.update(ONE_THREAD)
    if "polars" not in sys.modules and jobs > 0:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)


@contextmanager
def one_thread() -> Iterator[None]:
    """Holds also for libraries first imported within. The caller's settings return afterwards."""
    # OpenMP keeps a limit for each thread that calls it; the rest is shared by the process.
    with _libraries().select(user_api="openmp").limit(limits=1), _process_limit.held():
        yield


class _ProcessLimit:
    """Set by the first thread that asks, and lifted when the last is done."""

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(_libraries().select(user_api="blas").limit(limits=1))
                self._undo.enter_context(_latecomers_limited())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()


_process_limit = _ProcessLimit()


@contextmanager
def _latecomers_limited() -> Iterator[None]:
    before = {name: os.environ.get(name) for name in ONE_THREAD}
    loaded = {library.filepath for library in _libraries().lib_controllers}
    os.environ.update(ONE_THREAD)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        for library in _libraries().lib_controllers:
            if library.filepath not in loaded:
                library.set_num_threads(_unlimited(library.internal_api))


def _unlimited(library: str) -> int:
    """The threads that it would have started with."""
    for name in (f"{library.upper()}_NUM_THREADS", "OMP_NUM_THREADS"):
        if (count := os.environ.get(name, "")).isdecimal() and int(count):
            return int(count)
    return usable_cores()


def usable_cores() -> int:
    """joblib's count would cost every command a tenth of a second to import."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _libraries() -> Any:
    return _found(len(sys.modules))


@lru_cache(maxsize=1)
def _found(modules: int) -> Any:
    """The search takes milliseconds, so it is repeated only once more has been imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
