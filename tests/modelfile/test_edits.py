"""A model.json with one small edit is refused with a message, or still works as a model."""

import errno
import io
import json
import os
import random
import zipfile

import pytest

import bedside
from bedside import InputError
from tests.modelfile.examples import FOLDER

STORED = sorted(FOLDER.glob("version_*/*.bedside"))
GONE = object()
ODD = [GONE, None, True, -1, 0, 0.5, 10**30, 1e308, float("nan"), "", "x", [], [[]], [1], {}]
EDITS = int(os.environ.get("BEDSIDE_EDITS", 10))


def places(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            yield from places(value[key], (*path, key))


def near(value):
    """Values of the same type, which pass a check of types."""
    if isinstance(value, list):
        return [value[1:], value + value[:1], value[::-1], value[:1] * len(value)]
    return [value + 1, value - 1, -value] if isinstance(value, int | float) else []


def edited(members, rng):
    description = parent = json.loads(members["model.json"])
    section = rng.choice(["model", "model", "about", "outcome", None])
    *way, key = rng.choice([p for p in places(description) if section in (p[0], None)])
    for step in way:
        parent = parent[step]
    parent[key] = new = rng.choice(ODD + 3 * near(parent[key]))
    if new is GONE:
        del parent[key]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in (members | {"model.json": json.dumps(description)}).items():
            archive.writestr(name, content)
    return file.getvalue(), f"{[*way, key]} = {'gone' if new is GONE else new!r}"


def use(content, patients):
    model = bedside.load(content)
    repr(model), model.features
    result = model.predict(patients, explain=True)
    str(result), result.to_json()


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_no_small_edit_gives_a_traceback(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rng, faults = random.Random(path.name), []
    for _ in range(EDITS):
        content, edit = edited(members, rng)
        try:
            use(content, path.with_name("patients.csv"))
        except InputError:
            pass
        except Exception as error:
            faults.append(f"{edit}: {error!r}")
    assert not faults, "\n".join(faults)


def test_a_sound_file_on_a_failing_drive_is_not_called_damaged(monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(zipfile.ZipFile, "open", fail)
    with pytest.raises(InputError, match=r"^Cannot read .*: Input/output error\.$"):
        bedside.load(STORED[0])
