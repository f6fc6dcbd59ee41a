"""Writing files so that each is whole or absent, and so that no input is lost."""

import errno
import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bedside.errors import InputError

Writer = Callable[[BinaryIO], object]
"""Is given an empty file, which it may also read and seek in."""

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_files(
    writers: Mapping[Path, Writer], inputs: Iterable[Path] = (), remove: Iterable[Path] = ()
) -> None:
    """Write every file beside its destination, then move them into place: all, or none.

    A full disk, a locked file or Ctrl-C therefore leaves earlier results as they were. The files
    in `remove` go in the same step.
    """
    refuse_to_replace(writers, inputs)
    drafts = {path: _beside(path) for path in writers}
    try:
        for path, write in writers.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with drafts[path].open("w+b") as file:
                    write(file)
            except OSError as error:
                raise cannot_write(path, error) from error
        _swap(drafts, remove)
    finally:
        _discard(drafts.values())


def _swap(drafts: Mapping[Path, Path], remove: Iterable[Path]) -> None:
    """The old files step aside first, which Windows refuses for one that a program has open."""
    paths = dict.fromkeys([*drafts, *remove])
    # A lone file is replaced in one step, so that a reader never finds it missing.
    aside = {path: _beside(path) for path in paths if len(paths) > 1 and os.path.lexists(path)}
    try:
        for path, place in aside.items():
            os.rename(path, place)
        for path, draft in drafts.items():
            os.replace(draft, path)
    except BaseException as error:
        if len(paths) > 1:
            _discard(new for new, draft in drafts.items() if not draft.exists())
        for old, place in aside.items():
            with suppress(OSError):
                os.rename(place, old)
        if isinstance(error, OSError):
            raise cannot_write(path, error) from error
        raise
    _discard(aside.values())


def _beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.part")


def _discard(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f'Cannot write "{path}": {error.strerror or error}. {remedy(error)}')


def remedy(error: OSError) -> str:
    if error.errno in NO_ROOM:
        return "Make room, or choose another place."
    if isinstance(error, PermissionError) or error.errno == errno.EBUSY:
        return "If it is open in Excel or another program, close it. Or choose another place."
    return "Try again, or choose another place."


def refuse_to_replace(destinations: Iterable[Path], inputs: Iterable[Path]) -> None:
    present = [path for path in inputs if os.path.exists(path)]
    for destination in destinations:
        if os.path.isdir(destination):
            raise InputError(f'Cannot write "{destination}": it is a folder. Choose another place.')
        if os.path.exists(destination) and any(destination.samefile(path) for path in present):
            raise InputError(
                f'"{destination}" is an input, and would be overwritten. Choose another place.'
            )


def text_writer(text: str) -> Writer:
    return lambda file: file.write(text.encode(errors="replace"))
