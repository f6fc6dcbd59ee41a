"""The folder of --workspace: its version, its lock, and writing that waits for the disk."""

import hashlib
import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bedside.errors import InputError, printable, shorten
from bedside.files import cannot_write, write_files
from bedside.version import __version__

VERSION = 1
_FORMAT = "bedside workspace"
_MARKER, _LOCK, _ADDRESS = "workspace.json", "app.lock", "app.txt"


class WorkspaceFolder:
    """Open, and closed to any other app, from its making until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.files, self.studies = self.path / "files", self.path / "studies"
        try:
            is_new = self._is_new()
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = self._locked()
            if is_new:
                marker = json.dumps({"format": _FORMAT, "version": VERSION})
                write_durably(self.path / _MARKER, marker + "\n")
            for folder in (self.files, self.studies):
                folder.mkdir(0o700, exist_ok=True)
            self.announce("")
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def announce(self, address: str) -> None:
        """So that a second app can say where the first one is."""
        (self.path / _ADDRESS).write_text(address, "utf-8")

    def close(self) -> None:
        with suppress(OSError):
            (self.path / _ADDRESS).unlink()
        self._lock.close()

    def _is_new(self) -> bool:
        """Refuses, before anything is written, a folder that this version should not touch."""
        marker = self.path / _MARKER
        if not self.path.exists():
            return True
        if not self.path.is_dir():
            raise InputError(f'--workspace needs a folder, and "{self.path}" is a file.')
        if marker.exists():
            self._check_version(marker)
            return False
        if self.files.is_dir() and self.studies.is_dir():
            raise _bad_marker(marker, "missing")
        if any(path.name != _LOCK and path.name[0] != "." for path in self.path.iterdir()):
            raise InputError(
                f'"{self.path}" holds other files, and is not a workspace. Give --workspace a new '
                f'or empty folder, such as "{self.path / "workspace"}".'
            )
        return True

    def _check_version(self, marker: Path) -> None:
        try:
            said = json.loads(marker.read_bytes())
            version = said["version"] if said["format"] == _FORMAT else None
        except (ValueError, LookupError, TypeError):
            version = None
        if not isinstance(version, int) or version < 1:
            raise _bad_marker(marker, "damaged, or belongs to another program")
        if version > VERSION:
            raise InputError(
                f'The workspace "{self.path}" has format version {version}, from a newer bedside. '
                f"This one, {__version__}, reads up to version {VERSION}. Upgrade bedside, or "
                "choose another --workspace. Nothing in it was changed."
            )

    def _locked(self) -> sqlite3.Connection:
        """SQLite's lock works alike on every system, and ends with a process that is killed."""
        try:
            lock = sqlite3.connect(self.path / _LOCK, timeout=0, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._cannot_lock(error) from error
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            lock.close()
            raise self._cannot_lock(error) from error
        return lock

    def _cannot_lock(self, error: sqlite3.Error) -> InputError:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            return InputError(
                f'Cannot lock "{self.path / _LOCK}": {error}. Check that you may write to the '
                "folder. If no app is running, that file can be deleted."
            )
        address = ""
        with suppress(OSError, ValueError):
            address = shorten(printable((self.path / _ADDRESS).read_text("utf-8")), 200)
        return InputError(
            f'The workspace "{self.path}" is already open in another bedside app'
            f"{address and ' at '}{address}. Use that app, stop it, or choose another --workspace."
        )


def _bad_marker(marker: Path, fault: str) -> InputError:
    return InputError(
        f'"{marker}", which gives the format version of a workspace, is {fault}. Put it back from '
        "a backup, or choose another --workspace. Nothing was changed."
    )


def write_durably(path: Path, text: str) -> None:
    def write(file: BinaryIO) -> None:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())

    write_files({path: write})


def flushed_digest(path: Path) -> str:
    """A record is written only after the files that it lists have reached the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return digest(path)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
