"""Worker processes that stay warm, behind a queue. One that overruns or dies is replaced."""

import asyncio
import logging
import os
import pickle
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from bedside.errors import InputError
from bedside.progress import Listener
from bedside.threads import worker_environment
from bedside.web.refusals import Refusal
from bedside.web.settings import MEGABYTE, Settings
from bedside.web.worker import LENGTH_BYTES, framed

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.1
# What one study left behind must not count against the next one's limit.
_MOST_IDLE_SHARE = 0.25

logger = logging.getLogger("bedside.web")


class Pool:
    def __init__(
        self,
        settings: Settings,
        root: Path,
        *,
        seconds: float,
        overtime: str,
        niceness: int = 0,
        modules: tuple[str, ...] = (),
        kept_in: tuple[Path, ...] = (),
    ) -> None:
        """`overtime` is what to say after `seconds`. A worker imports `modules` as it starts.

        `root` goes when the server does. Files may also lie in the folders `kept_in`, which stay.
        """
        self._settings, self._root = settings, root
        self._arguments = (str(os.getpid()), str(root), str(niceness), *modules)
        self._seconds, self._overtime = seconds, overtime
        self._turns = asyncio.Semaphore(settings.jobs)
        self._idle: list[Process] = []
        self._admitted = 0
        places = "|".join(re.escape(str(place)) for place in (root, *kept_in))
        self._folders = re.compile(rf"(?:{places})[/\\][\w-]+[/\\]")

    def refuse_if_full(self) -> None:
        if self._admitted >= self._settings.jobs + self._settings.queue:
            raise Refusal(
                429,
                f"The server is busy: its queue of {self._settings.queue} is full. "
                "Try again in a minute.",
            )

    async def warm(self) -> None:
        if not self._idle and not self._admitted:
            async with self._turns:
                self._idle.append(await self._start())

    async def run(
        self, function: Callable[..., T], *arguments: Any, listener: Listener | None = None
    ) -> T:
        """Whatever stops the work is an `InputError`. Cancelling this call ends the worker."""
        self.refuse_if_full()
        self._admitted += 1
        try:
            async with self._turns:
                call = framed((function, arguments, self._settings.table_limits))
                kind, answer = await self._in_a_worker(call, listener or (lambda *_: None))
        finally:
            self._admitted -= 1
        if kind != "done":
            raise InputError(self._explain(kind, answer))
        return answer

    async def close(self) -> None:
        while self._idle:
            await _end(self._idle.pop())

    async def _start(self) -> Process:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bedside.web.worker"),
            *self._arguments,
            stdin=PIPE,
            stdout=PIPE,
            # A library's warning may quote a patient's values.
            stderr=DEVNULL,
            env=os.environ
            | worker_environment()
            | dict.fromkeys(("TMPDIR", "TEMP"), str(self._root)),
            start_new_session=True,
        )

    async def _in_a_worker(self, call: bytes, listener: Listener) -> tuple[str, Any]:
        self._idle = [process for process in self._idle if process.returncode is None]
        process = self._idle.pop() if self._idle else await self._start()
        listener("Starting", 0, 0)
        talk = asyncio.create_task(_converse(process, call, listener))
        most, reusable = self._settings.max_memory * MEGABYTE, False
        try:
            async with asyncio.timeout(self._seconds):
                while not (await asyncio.wait([talk], timeout=_SECONDS_BETWEEN_CHECKS))[0]:
                    if _memory(process) > most:
                        return "memory", None
            kind, answer = talk.result()
            reusable = kind in ("done", "refused") and _memory(process) < most * _MOST_IDLE_SHARE
            return kind, answer
        except TimeoutError:
            return "time", None
        finally:
            talk.cancel()
            if reusable:
                self._idle.append(process)
            else:
                await _end(process)

    def _explain(self, kind: str, detail: str) -> str:
        if kind == "refused":
            return self._folders.sub("", detail)
        if kind == "time":
            return self._overtime
        if kind == "memory":
            return (
                f"The work needed more memory than its limit of {self._settings.max_memory:,g} MB. "
                "Use fewer rows or columns, or start the server with a larger --max-memory."
            )
        logger.error("A worker failed: %s", detail)
        return (
            "The work stopped unexpectedly, and nothing else was affected. Try again; if it "
            "recurs, the same command in a terminal will show why."
        )


async def _converse(process: Process, call: bytes, listener: Listener) -> tuple[str, Any]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(call)
        await process.stdin.drain()
        while True:
            length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
            kind, content = pickle.loads(await process.stdout.readexactly(length))
            if kind != "progress":
                return kind, content
            listener(*content)
    except (asyncio.IncompleteReadError, ConnectionError):
        return "died", f"it ended with status {await process.wait()}"


def _memory(process: Process) -> int:
    try:
        # On Windows, a virtual environment's python.exe only launches the real one.
        own = psutil.Process(process.pid)
        family = [own, *own.children()] if os.name == "nt" else [own]
        return sum(member.memory_info().rss for member in family)
    except psutil.Error:
        return 0


async def _end(process: Process) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            process.kill()
    await process.wait()
