"""A store that outlives the app.

An entry is a folder ID and, written after it, a record ID.json. While an entry is being made or
deleted, a file ID.unfinished stands beside it: only such an entry is ever cleared away unasked.
"""

import asyncio
import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from bedside.errors import InputError, listing
from bedside.web.commands import COMMANDS
from bedside.web.records import INTERRUPTED, FileRecord, Record, StudyRecord, record_of
from bedside.web.refusals import Refusal
from bedside.web.settings import Settings
from bedside.web.store import IDENTIFIER, Item, Job, Store, Upload
from bedside.web.workspace_folder import WorkspaceFolder, digest, flushed_digest, write_durably

Read = TypeVar("Read", bound=Record)
_UNFINISHED = ".unfinished"


class Workspace(Store):
    def __init__(self, settings: Settings, root: Path, folder: WorkspaceFolder) -> None:
        """`root` is for what is not kept: the served model, and files that a request waits on."""
        super().__init__(settings, root)
        self._folder = folder
        self._checked: dict[Path, tuple[int, int]] = {}
        self._load()

    def save(self, item: Upload | Job) -> None:
        if item.root == self.root or item.id not in self._items or item.damage:
            return
        try:
            write_durably(_record(item), record_of(item))
        except InputError as error:
            raise _cannot_keep(error.__cause__) from error
        item.folder.with_suffix(_UNFINISHED).unlink(missing_ok=True)

    async def seal(self, item: Item, names: list[str]) -> None:
        if item.root == self.root:
            return
        try:
            item.digests = await asyncio.to_thread(
                lambda: {name: flushed_digest(item.folder / name) for name in names}
            )
        except OSError as error:
            raise _cannot_keep(error) from error
        self._checked |= {item.folder / name: _stamp(item.folder / name) for name in names}

    def check(self, item: Item) -> None:
        if item.digests:
            item.damage = self._fault(item, thorough=True)
        if item.damage:
            raise Refusal(409, f'"{item.title}" is damaged. {item.damage}')

    async def sweep(self) -> None:
        """Nothing expires."""

    async def close(self) -> None:
        """A study that is cut short keeps the record of its start."""
        tasks = [job.task for job in self._items.values() if isinstance(job, Job) and job.task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _make_folder(self, item: Item) -> None:
        if item.visitor is not None and item.visitor not in self._passing:
            item.root = self._folder.studies if isinstance(item, Job) else self._folder.files
            item.folder.with_suffix(_UNFINISHED).touch()
        super()._make_folder(item)

    def _discard(self, item: Item) -> None:
        with suppress(OSError):
            _record(item).replace(item.folder.with_suffix(_UNFINISHED))
        _clear(item.folder)

    def _load(self) -> None:
        uploads: dict[str, Upload] = {}
        jobs: list[Job] = []
        files, studies = self._folder.files, self._folder.studies
        for id in _entries(files):
            file = _read(files / id, FileRecord)
            uploads[id] = file.upload(id, files) if file else _unreadable(files / id)
        for id in _entries(studies):
            study = _read(studies / id, StudyRecord)
            if study is None or study.command not in COMMANDS:
                uploads[id] = _unreadable(studies / id)
                continue
            if study.file not in uploads:
                uploads[study.file] = _unreadable(files / study.file)
            upload = uploads[study.file]
            upload.visitor = upload.visitor or study.owner
            jobs.append(job := study.job(id, studies, upload))
            if job.message == INTERRUPTED:
                shutil.rmtree(job.folder, ignore_errors=True)
        items: list[Item] = [*uploads.values(), *jobs]
        for item in sorted(items, key=lambda item: item.made):
            item.damage = item.damage or self._fault(item, thorough=False)
            self._items[item.id] = item

    def _fault(self, item: Item, *, thorough: bool) -> str:
        """Reading every file would slow the start, so contents are compared at their first use."""
        for name in item.digests:
            try:
                if not self._is_unchanged(item, name, thorough):
                    return _advice(item.folder, f"{listing([name])} has changed since it was kept")
            except OSError:
                return _advice(item.folder, f"{listing([name])} is missing or cannot be read")
        return ""

    def _is_unchanged(self, item: Item, name: str, thorough: bool) -> bool:
        path = item.folder / name
        size, _ = stamp = _stamp(path)
        if size != item.files.get(name):
            return False
        if thorough and self._checked.get(path) != stamp:
            if digest(path) != item.digests[name]:
                return False
            self._checked[path] = stamp
        return True


def _record(item: Item) -> Path:
    return item.folder.with_suffix(".json")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _entries(root: Path) -> Iterator[str]:
    """The identifiers in a folder, once what a kill left there has been cleared away."""
    for draft in root.glob(".*.part"):
        with suppress(OSError):
            draft.unlink()
    for mark in root.glob(f"*{_UNFINISHED}"):
        if mark.with_suffix(".json").exists():
            mark.unlink()
        else:
            _clear(mark.with_suffix(""))
    ids = {path.name.removesuffix(".json") for path in root.iterdir()}
    # Anything else was put there by another program, such as one that synchronises folders.
    return (id for id in sorted(ids) if IDENTIFIER.fullmatch(id))


def _clear(folder: Path) -> None:
    """If a file is open elsewhere and cannot go, the mark stays and the next start tries again."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        folder.with_suffix(_UNFINISHED).unlink(missing_ok=True)


def _read(folder: Path, kind: type[Read]) -> Read | None:
    try:
        return kind.model_validate(json.loads(folder.with_suffix(".json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _unreadable(folder: Path) -> Upload:
    """Stands for an entry of which nothing is known, so that it can be listed and deleted."""
    inside = sorted(folder.glob("*"))
    is_file = folder.parent.name == "files"
    name = inside[0].name if is_file and inside else "A file" if is_file else "A study"
    made = datetime.fromtimestamp(
        (folder if folder.exists() else folder.parent).stat().st_mtime, UTC
    )
    damage = _advice(folder, "its record is missing or cannot be read")
    return Upload(
        id=folder.name, visitor="", root=folder.parent, name=name, made=made, damage=damage
    )


def _advice(folder: Path, fault: str) -> str:
    # The whole identifier would be the key to the entry, and a calculator's user may read this.
    return (
        f"In the workspace's {folder.parent.name}/{folder.name[:8]}…, {fault}. Put the entry back "
        "from a backup and restart the app, or delete it."
    )


def _cannot_keep(cause: BaseException | None) -> InputError:
    reason = getattr(cause, "strerror", None) or "the reason is not known"
    return InputError(f"The workspace cannot be written to: {reason}. Mend that, and try again.")
