"""A model.json with one small edit is refused with a message, or still works as a model."""

import errno
import io
import json
import os
import random
import zipfile

import numpy as np
import pytest

import bedside
from bedside import InputError
from bedside.commands.predict.calculator import patient_curve, patient_risks
from tests.modelfile.examples import FOLDER, KINDS, fitted, patients, saved_bytes

STORED = {path.stem: path for path in sorted(FOLDER.glob("version_*/*.bedside"))}
FOLLOWED = {"time": "days", "horizon": "200"}
FRESH = {
    "cox": {**FOLLOWED, "model": "cox", "strata": "ward"},
    "hazard-boosting": {**FOLLOWED, "model": "boosting"},
    "repair-at-horizon": {**FOLLOWED, "predictions": "score"},
    "imputations": {"model": "logistic", "imputations": 2},
}
GONE = object()
ODD = [GONE, None, True, -1, 0, 0.5, 10**30, 1e308, float("nan"), "", "x", [], [[]], [1], {}]
# For each kind. Set BEDSIDE_EDITS for a longer search.
EDITS = int(os.environ.get("BEDSIDE_EDITS", 6))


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


def use(content):
    """As `predict` and the web app's calculator do."""
    model, new = bedside.load(content), patients(3, 1)
    result = model.predict(new, explain=True)
    repr(model), model.features, str(result), result.to_json()
    patient = new.select("age", "smoker", "ward", "note", "score").row(0, named=True)
    patient_risks(model, [patient], explain=True), patient_curve(model, patient)


def model_file(kind):
    if kind in STORED:
        return STORED[kind].read_bytes()
    if kind in KINDS:
        return saved_bytes(fitted(kind))
    rng = np.random.default_rng(0)
    rows = patients(150, 0).with_columns(days=rng.integers(1, 400, 150))
    if "predictions" in FRESH[kind]:
        return saved_bytes(bedside.calibrate(rows, outcome="died", **FRESH[kind]))
    options = {"outcome": "died", "features": "age,smoker,ward", "folds": 2, "repeats": 1}
    return saved_bytes(bedside.fit(rows, **options, **FRESH[kind]))


@pytest.mark.parametrize("kind", sorted({*STORED, *KINDS, *FRESH}))
def test_no_small_edit_gives_a_traceback(kind):
    use(whole := model_file(kind))
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rng, faults = random.Random(kind), []
    for _ in range(EDITS):
        content, edit = edited(members, rng)
        try:
            use(content)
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
        bedside.load(STORED["logistic"])
