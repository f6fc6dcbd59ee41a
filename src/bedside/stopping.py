"""Stopping on request without leaving files or workers behind."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# From a scheduler or `kill`, from a closed terminal, and from Ctrl-Break on Windows.
_REQUESTS = ("SIGTERM", "SIGHUP", "SIGBREAK")
_SECONDS_BETWEEN_LOOKS = 0.25


class Terminated(KeyboardInterrupt):
    """Whatever cleans up after Ctrl-C does so after this too."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that has a handler already is left so."""
    numbers = [getattr(signal, name) for name in _REQUESTS if hasattr(signal, name)]
    may_listen = threading.current_thread() is threading.main_thread()
    taken = [each for each in numbers if may_listen and signal.getsignal(each) == signal.SIG_DFL]

    def interrupt(number: int, _: object) -> None:
        # `timeout` and a closing terminal signal twice, which would cut the cleaning short.
        for each in taken:
            signal.signal(each, lambda *_: None)
        raise Terminated(number)

    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def end_with(owner: int, tidy: Callable[[], object] = lambda: None) -> None:
    """End this process once the process `owner` is gone, even if that was killed outright."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        tidy()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
