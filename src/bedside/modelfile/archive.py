"""The zip of JSON and arrays."""

import errno
import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, BinaryIO

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, printable, shorten
from bedside.fitted.features import Features
from bedside.fitted.formula import require
from bedside.fitted.model import Model
from bedside.modelfile.about import check_about
from bedside.modelfile.parts import UnknownPartError, packed, unpacked
from bedside.version import __version__

FORMAT_VERSION = 1
MOST_BYTES = 2**30
MOST_DESCRIPTION_BYTES = 2**26
MOST_ARRAYS = 20_000

_FORMAT = "bedside model"
_DESCRIPTION = "model.json"
# What reading can raise from a file that was cut short, altered, or never was a model.
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class SavedModel:
    """`labels` are the outcome's, with the event last. `about` is any JSON on how it was made."""

    model: Model
    outcome: str
    labels: tuple[str, ...]
    about: dict[str, Any] = field(default_factory=dict)
    kind: str = "binary"


Check = Callable[[SavedModel, Floats], None]
"""Given a model and its prediction for one row, it raises if they do not suit their kind."""


def write(saved: SavedModel, file: BinaryIO) -> None:
    """The same model always gives the same bytes."""
    arrays: list[np.ndarray] = []
    description = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "bedside_version": __version__,
        "outcome": {"column": saved.outcome, "kind": saved.kind, "labels": saved.labels},
        "about": saved.about,
        "model": packed(saved.model, arrays),
    }
    members = {_DESCRIPTION: json.dumps(description, allow_nan=False).encode()}
    for number, array in enumerate(arrays):
        content = io.BytesIO()
        np.lib.format.write_array(content, array, version=(1, 0), allow_pickle=False)
        members[f"arrays/{number}.npy"] = content.getvalue()
    _refuse_oversized("The model", {name: len(content) for name, content in members.items()})
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=3)


def read(source: str | PathLike[str] | bytes, check: Check) -> SavedModel:
    name = "The model file" if isinstance(source, bytes) else f'"{source}"'
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb")  # noqa: SIM115
        if not file.seekable():  # A zip is read from its end.
            with file:
                file = io.BytesIO(file.read(MOST_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    try:
        with file:
            return _read(file, name, check)
    except InputError:
        raise
    except UnknownPartError as error:
        raise InputError(
            f"{name} holds a kind of model from a newer bedside. Upgrade bedside."
        ) from error
    except MemoryError as error:
        raise InputError(f"The memory ran out while reading {name}. Free some.") from error
    except _FAULTS as error:
        # A failing disk or network drive. A damaged zip can only ask for an impossible position.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        raise InputError(
            f"{name} is damaged ({printable(shorten(str(error), 90))}). "
            "Copy it again from its source, or fit the model again."
        ) from error


def _read(file: BinaryIO, name: str, check: Check) -> SavedModel:
    not_a_model = InputError(
        f"{name} is not a bedside model. Give the model.bedside from fit, define or calibrate."
    )
    if file.read(2) != b"PK":
        raise not_a_model
    with zipfile.ZipFile(file) as archive:
        _refuse_oversized(name, {member.filename: member.file_size for member in archive.filelist})
        if _DESCRIPTION not in archive.namelist():
            raise not_a_model
        description = json.loads(_content(archive, _DESCRIPTION), parse_constant=_no_number)
        if not isinstance(description, dict) or description.get("format") != _FORMAT:
            raise not_a_model
        version = description["format_version"]
        require(type(version) is int and version >= 1, "it has no format version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name} is in format {version}, from a newer bedside; this one reads up to format "
                f"{FORMAT_VERSION}. Upgrade bedside."
            )
        unread = set(archive.namelist())

        def array(number: int) -> np.ndarray:
            # Each is read once, so that the limit on the file is a limit on memory.
            unread.remove(member := f"arrays/{number}.npy")
            return _array(_content(archive, member))

        outcome = description["outcome"]
        model = unpacked(description["model"], array)
    labels = tuple(outcome["labels"])
    saved = SavedModel(model, outcome["column"], labels, description["about"], outcome["kind"])
    check(saved, _trial_prediction(saved))
    check_about(saved.about)
    return saved


def _no_number(word: str) -> None:
    raise ValueError(f"it holds {word} for a number")


def _refuse_oversized(name: str, sizes: dict[str, int]) -> None:
    too_long = sizes.get(_DESCRIPTION, 0) > MOST_DESCRIPTION_BYTES
    if too_long or sum(sizes.values()) > MOST_BYTES or len(sizes) > MOST_ARRAYS + 1:
        raise InputError(
            f"{name} is too large: unpacked, a model may take {MOST_BYTES // 2**20:,} MB, with "
            f"{MOST_DESCRIPTION_BYTES // 2**20} MB of names and {MOST_ARRAYS:,} arrays. "
            "Fit a smaller one, with --select or another --model."
        )


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown packing")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _array(content: bytes) -> np.ndarray:
    """Read in place, since NumPy's loader would first allocate whatever size the header claims."""
    file = io.BytesIO(content)
    require(np.lib.format.read_magic(file) == (1, 0), "an array has an unknown format")
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    require(dtype.kind in "fiub", "an array holds something other than numbers")
    values = np.frombuffer(content, dtype, offset=file.tell())
    require(values.size == math.prod(shape) and max(shape, default=0) <= MOST_BYTES, "wrong size")
    return values.reshape(shape, order="F" if by_columns else "C").astype(dtype.newbyteorder("="))


def _trial_prediction(saved: SavedModel) -> Floats:
    """Predict one row, so that parts which do not fit together are found now."""
    require(isinstance(saved.model, Model) and isinstance(saved.about, dict), "it holds no model")
    require(
        all(isinstance(word, str) for word in (saved.outcome, saved.kind, *saved.labels)),
        "wrong labels",
    )
    columns = saved.model.columns
    values = np.where(columns.categorical, np.nan, columns.low)[None, :]
    texts = {name: np.array([""], dtype=object) for name in columns.texts}
    row = Features(columns.names, values, columns.levels, texts)
    with np.errstate(all="ignore"):
        risks = saved.model.risks(row)
        if not saved.model.encoding.fills_gaps:
            risks = saved.model.formula(np.zeros_like(saved.model.encoding.matrix(row)))
            risks = risks[:, 0] if risks.shape[1] == 1 else risks
        saved.model.intervals(row)
    return risks
