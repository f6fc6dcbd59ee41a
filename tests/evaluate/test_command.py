"""`bedside evaluate`, as a user runs it."""

import base64
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import bedside
from bedside.report.performance import grids

ROWS = 1200
_rng = np.random.default_rng(0)
LOGITS = _rng.normal(-1, 1.2, ROWS)
FRAME = pl.DataFrame(
    {
        "patient_id": np.arange(ROWS) // 2,
        "ward": _rng.choice(["a", "b", "c"], ROWS, p=[0.55, 0.42, 0.03]),
        "right": expit(LOGITS),
        "noisy": expit(LOGITS + _rng.normal(0, 1.5, ROWS)),
        "died": (_rng.random(ROWS) < expit(LOGITS)).astype(int),
    }
)


@pytest.fixture
def risks(tmp_path):
    FRAME.write_csv(tmp_path / "risks.csv")
    return tmp_path / "risks.csv"


def said(result):
    return " ".join(repr(result).split())


def test_the_default_layout_and_what_is_written(run, risks):
    done = run("evaluate", risks, "--out", "out", "--json")
    assert (done.status, done.err) == (0, "")
    assert done.out == Path("out/results.json").read_text()
    found = json.loads(done.out, parse_constant=pytest.fail)
    assert found["input"]["sha256"] == hashlib.sha256(risks.read_bytes()).hexdigest()
    assert list(found["models"]) == ["right", "noisy"]
    assert found["columns_left_aside"] == {"patient_id": "identifier", "ward": "text"}
    assert any("--patient" in warning for warning in found["warnings"])
    measures = pl.read_csv("out/measures.csv").filter(model="right", measure="auc")
    assert measures.drop("model", "measure").to_dicts() == [found["models"]["right"]["auc"]]
    page = Path("out/report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)|<script', page)
    assert re.findall(r'alt="([^"]+)', page)[:4] == [
        "Calibration",
        "ROC curve",
        "Decision curve",
        "Risk by outcome",
    ]


def test_files_frames_and_arrays_agree(risks):
    models = bedside.evaluate(risks).to_dict()["models"]
    frame = pd.DataFrame(FRAME.to_dict(as_series=False))
    assert bedside.evaluate(FRAME).to_dict()["models"] == models
    assert bedside.evaluate(frame).to_dict()["models"] == models
    arrays = bedside.evaluate(frame["died"], frame["right"])
    assert arrays.to_dict()["models"]["risk"] == models["right"]
    assert arrays._repr_html_().startswith("<iframe sandbox")


def test_subgroups_equal_the_evaluation_of_their_rows():
    frame = FRAME.with_columns(pl.col("ward").replace("c", None))
    result = bedside.evaluate(frame, by="WARD", predictions="right")
    assert [(g.level, g.few_events) for g in result.subgroups] == [
        ("a", False),
        ("b", False),
        (None, True),
    ]
    alone = bedside.evaluate(frame.filter(ward="b")).models["right"]
    assert result.subgroups[1].models["right"].slope == alone.slope
    assert any('Few events in "ward: (missing)"' in warning for warning in result.warnings)
    assert 'alt="Performance by' in result.to_html()


def test_patients_imply_the_bootstrap():
    result = bedside.evaluate(FRAME, patient="patient_id", predictions="right")
    assert (result.patients, result.bootstrap) == (600, 2000)
    assert result.models["right"].auc != bedside.evaluate(FRAME).models["right"].auc


@pytest.mark.parametrize(
    ("risk", "sentence"),
    [
        (expit(LOGITS), "no clear miscalibration"),
        (expit(2 * LOGITS + 0.8), "too extreme"),
        (expit(0.5 * LOGITS - 0.3), "too moderate"),
        (expit(LOGITS + 1), "too high on average"),
        (expit(LOGITS - 1), "too low on average"),
        (expit(-LOGITS), "worse than chance"),
        (_rng.random(ROWS), "chance could explain"),
        (LOGITS, "a score, not a probability"),
    ],
)
def test_the_opening_sentences_follow_the_numbers(risk, sentence):
    assert sentence in said(bedside.evaluate(FRAME["died"], risk))


def test_each_gap_stands_beside_its_own_expected_range():
    result = bedside.evaluate(FRAME, predictions="right")
    grid = grids.calibration(result.models)
    cells = dict(zip(map(str.lower, grid.columns), grid.rows[0], strict=True))
    for name, usual in result.models["right"].if_calibrated.items():
        if not name.startswith("brier"):
            shown = cells[f"{name} expected if calibrated"].split(" to ")
            assert [*map(float, shown)] == pytest.approx([usual.low, usual.high], abs=5e-4)


def test_small_samples_and_comparisons_are_put_in_words():
    assert "too few events" in said(bedside.evaluate(FRAME.head(100), predictions="right"))
    assert '"right" ranks better than "noisy"' in said(bedside.evaluate(FRAME))
    twins = bedside.evaluate(FRAME["died"], {"a": FRAME["right"], "b": FRAME["right"]})
    assert "do not show" in said(twins)


def test_a_follow_up_time_is_no_model_and_draws_a_warning():
    result = bedside.evaluate(
        FRAME[:, 2:].with_columns(followup_days=pl.col("right") * 900), outcome="died"
    )
    assert result.columns_left_aside == {"followup_days": "follow-up time"}
    assert any("censoring is not handled" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("extension", "signature"),
    [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG"), ("tiff", b"II*")],
)
def test_each_figure_is_written_as_a_file(tmp_path, extension, signature):
    bedside.evaluate(FRAME["died"], LOGITS).save(tmp_path, figures=extension)
    files = sorted((tmp_path / "figures").iterdir())
    assert [file.stem for file in files] == ["flow", "precision_recall", "risk_by_outcome", "roc"]
    assert all(file.read_bytes().startswith(signature) for file in files)


def test_names_stay_text(tmp_path):
    name = "=<script>$x^$ _"
    bedside.evaluate(FRAME["died"], {name: FRAME["right"]}).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    roc = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    assert name in "".join(roc.itertext())
    assert not pl.read_csv(tmp_path / "measures.csv")["model"][0].startswith("=")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--outcome dead", '"died"'),
        ("--outcome right", "1,200 values, and at most 20 classes"),
        ("--predictions died", "is the outcome"),
        ("--predictions ward", "not a number"),
        ("--by right", "at most 60 subgroups"),
        ("--bootstrap 1000000", "20 to 20,000"),
        ("--patient patient_id --bootstrap 0", "20 to 20,000"),
        ("--prevalence 5", "between 0 and 1"),
        ("--thresholds high", "not a number"),
        ("--figures gif --out out", '"tiff"'),
        ("--out risks.csv", "is a file"),
        ("--seed -1", "0 or more"),
        ("--nonsense", "--nonsense"),
    ],
)
def test_bad_options_name_their_remedy(run, risks, options, message):
    done = run("evaluate", risks, *options.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from([0, 1e-300, 0.2, 0.5, 1 - 1e-16, 1])), max_size=6
    ),
    st.sampled_from([None, 20]),
)
def test_every_null_in_a_tiny_sample_has_a_warning(rows, bootstrap):
    y, p = zip((True, 0.5), (False, 0.5), *rows, strict=True)
    result = bedside.evaluate(y, {"a": p, "b": p[::-1]}, thresholds=0.5, bootstrap=bootstrap)
    warnings = " ".join(result.warnings)
    for model in json.loads(result.to_json())["models"].values():
        for key, why in {"slope": "estimable", "log_loss": "certain and wrong"}.items():
            assert model[key]["value"] is not None or why in warnings
    assert result.tables["measures"]["model"].n_unique() == 2


def test_gusto_gives_the_reference_values(run, shared):
    stem = shared / "reference" / "risk" / "gusto_predictions"
    found = json.loads(run("evaluate", stem.with_suffix(".csv"), "--json").out)
    for name, r in json.loads(stem.with_suffix(".json").read_text())["models"].items():
        assert found["models"][name]["auc"]["value"] == pytest.approx(r["auc"], abs=1e-8)
        assert found["models"][name]["ici"]["value"] == pytest.approx(r["val_prob"]["Eavg"])


def test_standard_input_and_no_scikit_learn(risks):
    program = (
        "import sys; from bedside.cli.app import main; main(['evaluate', '-', '--json']);"
        "sys.exit('sklearn' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], input=risks.read_bytes(), capture_output=True, check=True
    )
    assert json.loads(done.stdout)["n"] == ROWS
