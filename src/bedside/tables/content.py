"""The bytes of a file or of standard input: unpacked, hashed, and turned into text."""

import codecs
import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from bedside.errors import InputError
from bedside.tables.encodings import find_encoding
from bedside.tables.limits import limits
from bedside.tables.remarks import Remarks

_PIECE = 1 << 20
_MOST_EVIDENCE = 64 << 20


@dataclass(frozen=True)
class Content:
    """Can be opened many times, so that a large file never has to be in memory."""

    name: str
    path: str | None
    packed: bool
    _open: Callable[[], BinaryIO]

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self._open() as file:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if self.packed else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.name} is a damaged or incomplete gzip file. Copy or pack it again."
            ) from error
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def sha256(self) -> str:
        with self._open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(512)

    def pieces(self) -> Iterator[bytes]:
        size = 0
        with self.open() as file:
            while piece := file.read(_PIECE):
                size += len(piece)
                limits().check_size(self.name, size)
                yield piece

    def whole(self) -> bytes:
        return b"".join(self.pieces())


def content_of(source: str | os.PathLike[str]) -> Content:
    if source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Name a file instead of the dash.")
        return _held("standard input", None, sys.stdin.buffer)
    path = Path(os.path.expanduser(source))
    if os.path.isdir(path):
        raise InputError(f'"{path}" is a folder. Name a file.')
    try:
        with path.open("rb") as file:
            if not path.is_file():
                return _held(path.name, str(path), file)
            limits().check_size(path.name, path.stat().st_size)
            packed = file.read(2) == b"\x1f\x8b"
    except (OSError, UnicodeError) as error:
        raise _unreadable(str(path), error) from error
    whole = path.absolute()
    return Content(path.name, str(whole), packed, lambda: whole.open("rb"))


def _held(name: str, path: str | None, pipe: BinaryIO) -> Content:
    held = io.BytesIO()
    while piece := pipe.read(_PIECE):
        held.write(piece)
        limits().check_size(name, held.tell())
    data = held.getvalue()
    return Content(name, path, data.startswith(b"\x1f\x8b"), partial(io.BytesIO, data))


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f'Cannot read "{name}": {getattr(error, "strerror", None) or error}.')


@dataclass(frozen=True)
class Survey:
    encoding: str
    size: int


def survey(content: Content, encoding: str | None, remarks: Remarks | None = None) -> Survey:
    """Go once through all the bytes, for their number and their encoding."""
    evidence, size, kept = bytearray(), 0, False
    for piece in content.pieces():
        size += len(piece)
        # Plain ASCII tells nothing of the encoding, unless it ends a character begun before it.
        telling = not piece.isascii() or b"\0" in piece
        if (kept or telling) and len(evidence) < _MOST_EVIDENCE:
            evidence += piece
        kept = telling
    if encoding is None and evidence:
        encoding = find_encoding(bytes(evidence), content.name, remarks or Remarks())
    encoding = encoding or "utf-8"
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError):
        raise InputError(
            f'--encoding does not know "{encoding}". Try utf-8, utf-16 or cp1252.'
        ) from None
    return Survey(codecs.lookup(encoding).name, size)


@contextmanager
def text_of(content: Content, encoding: str) -> Iterator[io.TextIOWrapper]:
    """The text, with every kind of line end turned into one."""
    try:
        with content.open() as file, io.TextIOWrapper(file, encoding) as text:
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{content.name} is not {encoding} text throughout. Pass --encoding, such as cp1252 "
            "or cp1250, or save it as UTF-8."
        ) from error
