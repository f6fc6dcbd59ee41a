"""Uploads and jobs. Each has a folder of its own, and an identifier that is its only key."""

import asyncio
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal, TypeVar

from bedside.errors import InputError, printable
from bedside.studies.preview import Preview
from bedside.web.refusals import Refusal, gone
from bedside.web.settings import Settings
from bedside.web.work import Product

Choices = dict[str, list[str]]
"""What was entered in a form, by field."""
Kind = Literal["table", "model", "network"]

_MADE: dict[str, Kind] = {"model.bedside": "model", "network.bif": "network"}
_LONGEST_NAME_BYTES = 200


def identifier() -> str:
    return secrets.token_urlsafe(24)


@dataclass(kw_only=True, eq=False)
class Item:
    id: str = field(default_factory=identifier)
    visitor: str | None
    """The browser or API call that brought it. The served model has none, and never expires."""
    root: Path
    size: int = 0
    used: float = field(default_factory=time.monotonic)

    @property
    def folder(self) -> Path:
        return self.root / self.id


@dataclass(kw_only=True, eq=False)
class Upload(Item):
    name: str
    reading: Choices = field(default_factory=dict)
    preview: Preview | None = None
    problem: str = ""
    choices: dict[str, Choices] = field(default_factory=dict)
    """The last that were made, by command."""
    job: "Job | None" = None
    """The API job that it was sent for, and is deleted with."""

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def kind(self) -> Kind:
        return kind_of(self.name)


@dataclass(kw_only=True, eq=False)
class Job(Item):
    upload: Upload
    command: str
    choices: Choices
    command_line: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    progress: tuple[str, int, int] = ("Waiting for a turn", 0, 0)
    message: str = ""
    product: Product | None = None
    task: asyncio.Task[None] | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def files(self) -> dict[str, int]:
        return self.product.files if self.product else {}


@dataclass(frozen=True)
class Held:
    """A file that an option can refer to: an upload, or the model that a job made."""

    item: Item
    kind: Kind
    path: Path
    title: str


Stored = TypeVar("Stored", bound=Item)


class Store:
    def __init__(self, settings: Settings, root: Path) -> None:
        self.root, self._settings = root, settings
        self._items: dict[str, Item] = {}

    def add(self, item: Stored) -> Stored:
        stored = sum(other.size for other in self._items.values()) + item.size
        if len(self._items) >= self._settings.most_items or stored > self._settings.stored_bytes:
            raise Refusal(
                429, "The server holds as many files as it may. Delete some, or try again later."
            )
        item.folder.mkdir(0o700)
        self._items[item.id] = item
        return item

    async def receive(self, visitor: str | None, name: str, file: BinaryIO, size: int) -> Upload:
        upload = self.add(Upload(visitor=visitor, root=self.root, name=safe_name(name), size=size))
        try:
            await asyncio.to_thread(_copy, file, upload.path)
        except OSError as error:
            await self.remove(lambda item: item is upload)
            raise InputError(f"The server cannot store the file: {error.strerror}.") from error
        return upload

    def get(self, id: str, kind: type[Stored]) -> Stored:
        item = self._items.get(id)
        if not isinstance(item, kind):
            raise gone()
        _touch(item)
        return item

    def of(self, visitor: str, kind: type[Stored]) -> list[Stored]:
        items = self._items.values()
        return [item for item in items if item.visitor == visitor and isinstance(item, kind)]

    def jobs_on(self, upload: Upload) -> list[Job]:
        items = self._items.values()
        return [job for job in items if isinstance(job, Job) and job.upload is upload]

    def held(self, id: str) -> Held:
        if found := _held(self.get(id, Item)):
            return found
        raise gone()

    def within_reach(self, visitor: str) -> list[Held]:
        """A visitor's own files and the served model, the newest first."""
        own = (item for item in reversed(self._items.values()) if item.visitor in (visitor, None))
        return [held for item in own if (held := _held(item))]

    async def remove(self, chosen: Callable[[Item], bool]) -> None:
        """An upload takes its jobs with it, and a job's worker is ended before its folder goes."""
        items = [
            item
            for item in self._items.values()
            if chosen(item) or (isinstance(item, Job) and chosen(item.upload))
        ]
        for item in items:
            del self._items[item.id]
        await asyncio.gather(*(cancel(item) for item in items if isinstance(item, Job)))
        for item in items:
            shutil.rmtree(item.folder, ignore_errors=True)

    async def sweep(self) -> None:
        oldest = time.monotonic() - 60 * self._settings.keep_minutes
        for item in self._items.values():
            if isinstance(item, Job) and item.active:
                _touch(item)
        await self.remove(lambda item: item.visitor is not None and item.used < oldest)


async def cancel(job: Job) -> None:
    if job.active and job.task:
        job.state = "cancelled"
        job.task.cancel()
        await asyncio.wait([job.task])


def kind_of(name: str) -> Kind:
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix in ("bif", "xmlbif", "bifxml", "xml", "xdsl", "net", "oobn", "dne", "dnet", "neta"):
        return "network"
    return "model" if suffix == "bedside" else "table"


def safe_name(sent: str) -> str:
    """The name stays, since messages and reports quote it, but it cannot leave its folder."""
    name = printable(re.split(r"[/\\]", sent)[-1]).strip()
    if os.name == "nt":
        name = re.sub(r'[<>:"|?*]|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)\b)', "_", name)
    name = name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(". ") else "upload"


def _held(item: Item) -> Held | None:
    if isinstance(item, Upload):
        return Held(item, item.kind, item.path, item.name)
    assert isinstance(item, Job)
    for name, kind in _MADE.items():
        if name in item.files:
            return Held(item, kind, item.folder / name, f"{name}, made from {item.upload.name}")
    return None


def _touch(item: Item) -> None:
    item.used = time.monotonic()
    if isinstance(item, Job):
        item.upload.used = item.used


def _copy(file: BinaryIO, path: Path) -> None:
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
