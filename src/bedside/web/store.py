"""Uploads and jobs. Each has a folder of its own, and an identifier that is its only key."""

import asyncio
import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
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
LONGEST_TITLE = 200
IDENTIFIER = re.compile(r"[\w-]{32}", re.ASCII)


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
    title: str = ""
    """What pages call it. The user can change it."""
    made: datetime = field(default_factory=lambda: datetime.now(UTC))
    digests: dict[str, str] = field(default_factory=dict)
    """Of its files, in a workspace."""
    damage: str = ""

    @property
    def folder(self) -> Path:
        return self.root / self.id

    @property
    def files(self) -> dict[str, int]:
        """The size of each."""
        raise NotImplementedError

    @property
    def calculator_key(self) -> str:
        """Opens the calculator and nothing else: the identifier cannot be worked out from it."""
        return hashlib.sha256(f"calculator {self.id}".encode()).hexdigest()[:40]


@dataclass(kw_only=True, eq=False)
class Upload(Item):
    name: str
    reading: Choices = field(default_factory=dict)
    preview: Preview | None = None
    problem: str = ""
    choices: dict[str, Choices] = field(default_factory=dict)
    """The last that were made, by command."""
    sent_for: str | None = None
    """The API job that it was sent for, and is deleted with."""

    def __post_init__(self) -> None:
        self.title = self.title or self.name

    @property
    def files(self) -> dict[str, int]:
        return {self.name: self.size}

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

    @property
    def made_file(self) -> str | None:
        """The model or network among its files."""
        return next((name for name in _MADE if name in self.files), None)


@dataclass(frozen=True)
class Held:
    """A file that an option can refer to: an upload, or the model that a job made."""

    item: Item
    kind: Kind
    path: Path
    title: str

    @property
    def address(self) -> str:
        """Of its calculator."""
        return f"/calculator/{self.item.calculator_key}"


Stored = TypeVar("Stored", bound=Item)


class Store:
    """Keeps nothing beyond the app's life. `Workspace` does."""

    def __init__(self, settings: Settings, root: Path) -> None:
        self.root, self._settings = root, settings
        self._items: dict[str, Item] = {}
        self._passing: set[str] = set()

    def add(self, item: Stored) -> Stored:
        stored = sum(other.size for other in self._items.values()) + item.size
        if len(self._items) >= self._settings.most_items or stored > self._settings.stored_bytes:
            raise Refusal(
                429, "The server holds as many files as it may. Delete some, or try again later."
            )
        try:
            self._make_folder(item)
        except OSError as error:
            raise _cannot_store(error) from error
        self._items[item.id] = item
        return item

    async def receive(
        self, visitor: str | None, name: str, file: BinaryIO, size: int, id: str = ""
    ) -> Upload:
        upload = Upload(
            id=id or identifier(), visitor=visitor, root=self.root, name=safe_name(name), size=size
        )
        self.add(upload)
        try:
            await asyncio.to_thread(_copy, file, upload.path)
            await self.seal(upload, [upload.name])
            self.save(upload)
        except (OSError, InputError) as error:
            await self.remove(lambda item: item is upload)
            raise _cannot_store(error) if isinstance(error, OSError) else error from None
        return upload

    async def copy(self, upload: Upload, visitor: str) -> Upload:
        with upload.path.open("rb") as file:
            copy = await self.receive(visitor, upload.name, file, upload.size)
        copy.reading, copy.preview, copy.problem = upload.reading, upload.preview, upload.problem
        self.save(copy)
        return copy

    @asynccontextmanager
    async def passing(self) -> AsyncIterator[str]:
        """A visitor whose files are never listed or kept, and go when the request is answered."""
        self._passing.add(visitor := identifier())
        try:
            yield visitor
        finally:
            await self.remove(lambda item: item.visitor == visitor)
            self._passing.remove(visitor)

    def save(self, item: Upload | Job) -> None:
        """To be called after every change that should outlive the app."""

    async def seal(self, item: Item, names: list[str]) -> None:
        """To be called once these files of the item are whole."""

    def check(self, item: Item) -> None:
        """Refuse an item whose files are no longer as they were sealed."""

    def find(self, id: str, kind: type[Stored]) -> Stored:
        """Even if it is damaged."""
        item = self._items.get(id)
        if not isinstance(item, kind):
            raise gone()
        _touch(item)
        return item

    def get(self, id: str, kind: type[Stored]) -> Stored:
        # First, since an entry whose record is damaged has no known kind.
        self.check(self.find(id, Item))
        return self.find(id, kind)

    def owns(self, visitor: str, item: Item) -> bool:
        if item.visitor == visitor:
            return True
        is_kept = item.visitor is not None and item.visitor not in self._passing
        return self._settings.is_one_list and is_kept

    def of(self, visitor: str, kind: type[Stored]) -> list[Stored]:
        items = self._items.values()
        return [item for item in items if isinstance(item, kind) and self.owns(visitor, item)]

    def jobs_on(self, upload: Upload) -> list[Job]:
        items = self._items.values()
        return [job for job in items if isinstance(job, Job) and job.upload.id == upload.id]

    def damaged(self) -> list[Item]:
        return [item for item in self._items.values() if item.damage]

    def titles(self, choices: Choices) -> dict[str, str]:
        """Of the files that the choices refer to."""
        values = (value for values in choices.values() for value in values)
        return {id: self._items[id].title for id in values if id in self._items}

    def next_title(self, visitor: str, like: str) -> str:
        """Numbered after the visitor's other studies of that name."""
        stem = re.sub(r" #\d+$", "", like)
        numbered = re.compile(re.escape(stem) + r"(?: #(\d{1,9}))?")
        found = (numbered.fullmatch(job.title) for job in self.of(visitor, Job))
        return f"{stem} #{max((int(each[1] or 1) for each in found if each), default=0) + 1}"

    def held(self, id: str) -> Held:
        if found := _held(self.get(id, Item)):
            return found
        raise gone()

    def calculator(self, key: str) -> Held:
        """By its own key, or by the identifier of the item, which gives more."""
        items = self._items.values()
        return self.held(next((item.id for item in items if item.calculator_key == key), key))

    def within_reach(self, visitor: str) -> list[Held]:
        """A visitor's own files, the newest first, and then the served model."""
        served = [item for item in self._items.values() if item.visitor is None]
        items = [*reversed(self.of(visitor, Item)), *served]
        return [held for item in items if not item.damage and (held := _held(item))]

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
        # Studies first, so that a kill leaves none without its file.
        for item in sorted(items, key=lambda item: isinstance(item, Upload)):
            self._discard(item)

    async def close(self) -> None:
        await self.remove(lambda _: True)

    async def sweep(self) -> None:
        oldest = time.monotonic() - 60 * self._settings.keep_minutes
        for item in self._items.values():
            if isinstance(item, Job) and item.active:
                _touch(item)
        await self.remove(lambda item: item.visitor is not None and item.used < oldest)

    def _make_folder(self, item: Item) -> None:
        item.folder.mkdir(0o700)

    def _discard(self, item: Item) -> None:
        shutil.rmtree(item.folder, ignore_errors=True)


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
        return Held(item, item.kind, item.path, item.title)
    assert isinstance(item, Job)
    name = item.made_file
    return Held(item, _MADE[name], item.folder / name, item.title) if name else None


def _cannot_store(error: OSError) -> InputError:
    return InputError(f"The server cannot store the file: {error.strerror}.")


def _touch(item: Item) -> None:
    item.used = time.monotonic()
    if isinstance(item, Job):
        item.upload.used = item.used


def _copy(file: BinaryIO, path: Path) -> None:
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
