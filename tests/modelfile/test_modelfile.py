import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import bedside
from bedside import InputError, learners
from bedside.fitted.features import Features
from bedside.learners.procedure import Procedure
from bedside.modelfile import SavedModel, write
from bedside.modelfile.parts import PARTS
from bedside.outcomes.saved import read_model
from bedside.targets import Events
from tests.modelfile.examples import FOLDER, KINDS, answers, fitted, saved_bytes

STORED = sorted(FOLDER.glob("version_*/*.bedside"))
FIRST = FOLDER / "version_1"


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_what_users_stored_gives_the_same_numbers(path):
    found = answers(bedside.load(path), path.with_name("patients.csv"))
    for column, values in json.loads(path.with_suffix(".json").read_text()).items():
        assert found[column] == pytest.approx(values, abs=1e-10)


def test_every_kind_and_every_part_has_a_stored_file():
    assert {path.stem for path in STORED} >= set(KINDS)
    text = b"".join(zipfile.ZipFile(io.BytesIO(p.read_bytes())).read("model.json") for p in STORED)
    assert [name for name in PARTS if f'"part": "{name}"'.encode() not in text] == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_fits_reports_and_survives_the_file(kind):
    result, new = fitted(kind), FIRST / "patients.csv"
    assert answers(bedside.load(saved_bytes(result)), new) == answers(result.model, new)
    assert json.loads(result.to_json())["format_version"] == 1
    assert "nan" not in str(result).split()


def test_the_file_predicts_as_the_estimator_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    features, y = Features(("a", "b", "c"), X), (rng.logistic(X[:, 0]) > 0).astype(int)
    write(
        SavedModel(Procedure().fit(features, Events(y)).model, "y", ("0", "1")),
        file := io.BytesIO(),
    )
    expected = learners.AutoRisk().fit(X, y).predict_proba(X)[:, 1]
    assert read_model(file.getvalue()).model.risks(features) == pytest.approx(expected, abs=1e-10)


def test_predicting_never_loads_scikit_learn():
    code = (
        "import bedside, pathlib, sys; folder = pathlib.Path(sys.argv[1])\n"
        "for path in folder.glob('*.bedside'): bedside.predict(path, folder / 'patients.csv')\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, FIRST], check=False).returncode == 0


@pytest.mark.parametrize("kind", ["ac-lr", "knn", "svm-rbf", "logistic", "auto"])
def test_a_model_says_if_it_keeps_something_of_each_row(kind):
    keeps = read_model(FIRST / f"{kind}.bedside").model.keeps
    assert bool(keeps) == (kind not in ("logistic", "auto"))


def altered(change):
    with (
        zipfile.ZipFile(FIRST / "logistic.bedside") as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return file.getvalue()


def with_objects(name, content):
    np.save(file := io.BytesIO(), np.array([print], object), allow_pickle=True)
    return file.getvalue() if name.endswith(".npy") else content


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, c: c.replace(b'"format_version": 1', b'"format_version": 9'), "newer bedside"),
        (lambda _, c: c.replace(b'"linear"', b'"os.system"'), "newer bedside"),
        (lambda _, c: c.replace(b"bedside model", b"other"), "not a bedside model"),
        (lambda name, c: c[:-8] if name.endswith(".npy") else c, "damaged"),
        (with_objects, "other than numbers"),
    ],
)
def test_a_foreign_or_newer_file_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        bedside.load(altered(change))


def test_damage_is_refused_or_changes_nothing():
    whole, rng = (FIRST / "logistic.bedside").read_bytes(), np.random.default_rng(0)
    expected, refused = answers(bedside.load(whole), FIRST / "patients.csv"), 0
    for place in rng.integers(len(whole), size=100):
        for content in (whole[:place], whole[:place] + b"\xa7" + whole[place + 1 :]):
            try:
                model = bedside.load(content)
            except InputError:
                refused += 1
            else:
                assert answers(model, FIRST / "patients.csv") == expected
    assert refused > 150
