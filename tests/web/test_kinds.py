"""The calculator's answers for outcomes that are not one event."""

import pytest

import bedside
from benchmarks.serving import serving
from tests.modelfile.examples import FOLDER

pytestmark = pytest.mark.xdist_group("web")


def test_an_amount_comes_with_its_interval(tmp_path):
    model = FOLDER / "version_1/continuous-auto.bedside"
    rows = [{"age": 71, "smoker": 1, "ward": "east"}]
    with serving(tmp_path, "--model-file", model) as server, server.client() as client:
        (found,) = client.post("/api/predict", json={"rows": rows}).json()["predictions"]
    table = bedside.predict(model, rows).table
    expected = table["prediction", "prediction_low", "prediction_high"].row(0)
    assert (found["prediction"], found["low"], found["high"]) == pytest.approx(expected)
