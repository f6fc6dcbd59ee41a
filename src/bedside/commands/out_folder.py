"""The folder of `--out`, which holds one run beside whatever the user keeps there."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

from bedside.commands.unlisted_run import unlisted_files
from bedside.errors import InputError, shorten
from bedside.files import Writer, cannot_write, write_files

LIST = ".bedside-run"
"""Names the command and each file that it wrote, with the file's SHA-256."""
MANUSCRIPT = "report.docx"


def save_run(
    folder: Path, command: str, writers: Mapping[str, Writer], keep: Iterable[Path], overwrite: bool
) -> None:
    """Put this run in the place of the earlier one. The files in `keep` are never touched."""
    refuse_other_command(folder, command, overwrite)
    keep = [path for path in keep if os.path.exists(path)]
    stale = [
        folder / name
        for name in _earlier_files(folder, but=writers)
        if not any(map((folder / name).samefile, keep))
    ]
    digests: dict[str, str] = {}

    def noted(name: str, file: BinaryIO) -> None:
        writers[name](file)
        file.seek(0)
        digests[name] = _digest(file)

    def write_list(file: BinaryIO) -> None:
        file.write(json.dumps({"command": command, "files": digests}, indent=2).encode())

    every: dict[Path, Writer] = {folder / name: partial(noted, name) for name in writers}
    # A manuscript is there to be edited. Its copy is not listed, and so is never removed.
    copies = _rescued(folder, MANUSCRIPT) if MANUSCRIPT in writers else {}
    every = {folder / name: write for name, write in copies.items()} | every
    write_files(every | {folder / LIST: write_list}, keep, stale)
    for name in copies:
        message = f"{MANUSCRIPT} held changes of yours, so it was kept as {name}."
        warnings.warn(message, stacklevel=3)
    for emptied in {path.parent for path in stale} - {folder}:
        with suppress(OSError):
            emptied.rmdir()


def _rescued(folder: Path, name: str) -> dict[str, Writer]:
    """A copy under a free name, if this file is no longer as a run wrote it."""
    path = folder / name
    if not os.path.isfile(path) or _holds(path, _listed(folder).get(name)):
        return {}
    copies = (f"{path.stem}-edited-{number}{path.suffix}" for number in count(1))
    free = next(copy for copy in copies if not os.path.lexists(folder / copy))
    return {free: partial(_copy, path)}


def _copy(path: Path, file: BinaryIO) -> None:
    file.write(path.read_bytes())


def refuse_other_command(folder: Path, command: str, overwrite: bool) -> None:
    earlier = _unlisted_command(folder) or _json(folder / LIST).get("command")
    if not overwrite and earlier not in (None, command) and os.path.exists(folder / "report.html"):
        raise InputError(
            f'"{folder}" holds the results of {shorten(str(earlier))}. Choose another --out, or '
            "pass --overwrite to replace them."
        )


def refuse_locked(folder: Path) -> None:
    """So that a file open in Excel is found before a long run, and not after it."""
    for path in (folder / name for name in _listed(folder)):
        try:
            os.rename(path, path)  # Does nothing, except fail where Windows holds a lock.
        except OSError as error:
            raise cannot_write(path, error) from error


def _earlier_files(folder: Path, but: Iterable[str]) -> set[str]:
    """A file that was changed since has become the user's."""
    listed = _listed(folder)
    own = {name for name in listed.keys() - set(but) if _holds(folder / name, listed[name])}
    if command := _unlisted_command(folder):
        own |= unlisted_files(folder, command) - set(but)
    return own


def _listed(folder: Path) -> dict[str, object]:
    files = _json(folder / LIST).get("files")
    return {
        name: digest
        for name, digest in (files.items() if isinstance(files, dict) else ())
        if not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts
        if os.path.isfile(folder / name)
    }


def _unlisted_command(folder: Path) -> str | None:
    """Of a run that the list does not describe, since its release kept none."""
    if "results.json" in _listed(folder):
        return None
    results = _json(folder / "results.json")
    return str(results.get("command")) if "bedside_version" in results else None


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and isinstance(found := json.loads(path.read_bytes()), dict):
            return found
    return {}


def _holds(path: Path, digest: object) -> bool:
    try:
        with path.open("rb") as file:
            return _digest(file) == digest
    except OSError as error:
        raise cannot_write(path, error) from error


def _digest(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()
