"""A worker process: reads calls from standard input, and writes their progress and results."""

import os
import pickle
import shutil
import sys
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO

from bedside import progress
from bedside.errors import InputError
from bedside.files import NO_ROOM
from bedside.stopping import end_with
from bedside.tables import limited
from bedside.web.refusals import trace

LENGTH_BYTES = 8
_SECONDS_BETWEEN_REPORTS = 0.1


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data


def main(server: int, root: str, niceness: int, modules: list[str]) -> None:
    # Whatever a library prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(niceness)
    # If the server was killed, it left the uploads.
    remove_uploads = partial(shutil.rmtree, root, ignore_errors=True)
    end_with(server, remove_uploads)
    for module in modules:
        import_module(module)
    serve(answers)
    remove_uploads()
    os._exit(0)


def serve(answers: BinaryIO) -> None:
    """Reads only between calls: on Windows, a thread that waits on this pipe can hang an import."""
    with suppress(BrokenPipeError):
        while length := sys.stdin.buffer.read(LENGTH_BYTES):
            _send(answers, _answer(sys.stdin.buffer.read(int.from_bytes(length)), answers))


def _answer(call: bytes, answers: BinaryIO) -> tuple[str, object]:
    last_label, last_time, expected = "", 0.0, ""
    started = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        nonlocal last_label, last_time
        if label != last_label or time.monotonic() - last_time > _SECONDS_BETWEEN_REPORTS:
            last_label, last_time = label, time.monotonic()
            _send(answers, ("progress", (label + expected, done, total)))

    def tell(outlook: progress.Outlook) -> None:
        nonlocal expected
        whole = progress.Outlook(time.monotonic() - started + outlook.seconds)
        expected = f" ({whole.duration} in all)"
        _send(answers, ("progress", (last_label + expected, 0, 0)))

    try:
        function, arguments, limits = pickle.loads(call)
        with limited(limits), progress.listening(report, tell):
            return "done", function(*arguments)
    except InputError as error:
        return "refused", str(error)
    except MemoryError:
        return "memory", None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            return "refused", "The server's disk is full. Make room, and try again."
        return "fault", trace(error)


def _send(answers: BinaryIO, message: tuple[str, object]) -> None:
    answers.write(framed(message))
    answers.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4:])
