"""The form that takes no file, and a published model's way from its table to a validation."""

import pytest

import bedside
from bedside import modelfile

pytestmark = pytest.mark.xdist_group("web")
PLAN = {"parameters": "24", "prevalence": "17.4%", "r2": "0.288"}


def test_a_sample_size_needs_no_file(client):
    assert 'href="/forms/size"' in client.get("/").text
    assert "at least 662 patients" in client.post("/forms/size", data=PLAN).text
    assert client.post("/api/size", data=PLAN).json()["needed"] == 662
    refused = client.post("/forms/size", data={"parameters": "24"})
    assert refused.status_code == 422 and "needs “Share with the event”" in refused.text


def test_a_defined_model_is_validated_and_opens_in_the_calculator(client, tmp_path):
    (tmp_path / "paper.csv").write_text("term,coefficient\n(intercept),-3.5\nage,0.05\n")
    with (tmp_path / "model.bedside").open("wb") as file:
        modelfile.write(bedside.define(tmp_path / "paper.csv").saved, file)
    model = ("model.bedside", (tmp_path / "model.bedside").read_bytes())
    patients = ("patients.csv", b"age,died\n40,0\n50,1\n60,0\n80,1\n")
    found = client.post("/api/evaluate", files={"file": patients, "model_file": model}).json()
    assert found["models"]["model"]["auc"]["value"] == 0.75
    page = client.post("/files", files={"file": model}, follow_redirects=True)
    assert "Defined from paper.csv" in page.text
    assert "50.0%" in client.post(page.url, data={"f0": "70"}).text
