import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import bedside
from bedside.commands.predict.calculator import patient_risks


@pytest.fixture(scope="module")
def model(patients, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    result = bedside.fit(patients(), outcome="died", model="logistic", folds=2, repeats=1)
    (folder / "model.bedside").write_bytes(b"")
    result.save(folder, overwrite=True)
    return folder / "model.bedside"


def test_rows_stay_as_typed_and_doubts_are_flagged(model, run, tmp_path):
    lines = ["id,CRP,Ward,Age", "007,5.10,East,70", "008,,south,70", "=1+1,5.1,east,700"]
    (tmp_path / "new.csv").write_text("\n".join(lines))
    done = run("predict", model, "new.csv", "-o", "risks.csv")
    assert done.status == 0 and "never saw" in done.out and "outside the training" in done.out
    rows = pl.read_csv("risks.csv", infer_schema=False)
    assert rows.columns == ["id", "CRP", "Ward", "Age", "risk", "flags"]
    assert rows.row(0)[:4] == ("007", "5.10", "East", "70") and rows["id"][2] == "'=1+1"
    assert rows["flags"].to_list() == [
        None, "ward is a new category", "age is outside the training range"
    ]  # fmt: skip
    one = bedside.load(model).predict({"age": 70, "ward": "east", "crp": 5.1})
    assert float(rows["risk"][0]) == pytest.approx(one.table["risk"][0], abs=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,ward\n70,east", 'lacks 1 column that the model needs: "crp"'),
        ("age,ward,crp,risk\n70,east,1,0", "--name"),
        ("age,ward,crp\n" + "70,east,1\n" * 150_000 + "old,east,1", "line 150002"),
    ],
    ids=["column", "name", "last line"],
)
def test_a_fault_anywhere_leaves_no_file(model, run, tmp_path, text, message):
    (tmp_path / "new.csv").write_text(text)
    done = run("predict", model, "new.csv", "-o", "risks.csv")
    assert done.status == 2 and message in done.err.replace("150,002", "150002")
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_no_input_is_overwritten(model, run, patients):
    patients(5).write_csv("new.csv")
    assert run("predict", model, "new.csv", "-o", "new.csv").status == 2
    assert pl.read_csv("new.csv").equals(patients(5))


def test_chunks_give_the_risks_of_the_whole(model, run, patients):
    frame = patients(150_000, seed=2)
    frame.write_csv("new.csv")
    assert run("predict", model, "new.csv", "-o", "risks.csv").status == 0
    whole = bedside.predict(model, frame).table["risk"].to_numpy()
    assert np.abs(pl.read_csv("risks.csv")["risk"].to_numpy() - whole).max() < 1e-12


def test_explanations_add_up_to_the_log_odds(model, patients):
    loaded, new = bedside.load(model), patients(40, seed=3)
    rows, shares = loaded.predict(new, explain=True).table, loaded.contributions(new)
    assert np.ptp(logit(rows["risk"].to_numpy()) - shares.sum_horizontal().to_numpy()) < 1e-9
    largest = np.abs(shares.to_numpy()).argmax(axis=1)
    assert rows["reason_1"].to_list() == [shares.columns[at] for at in largest]
    assert (rows["risk_low"] < rows["risk"]).all() and (rows["risk"] < rows["risk_high"]).all()


@pytest.mark.parametrize("codes", ["99", "AGE=99,died=9"])
def test_the_model_remembers_its_codes_for_missing_values(codes, patients, tmp_path):
    quick = {"outcome": "died", "model": "logistic", "folds": 2, "repeats": 1}
    bedside.fit(patients(), missing=codes, **quick).save(tmp_path)
    model = bedside.load(tmp_path / "model.bedside")
    rows = [{"age": age, "ward": "east", "crp": 5} for age in (99, None, 98)]
    coded, unknown, old = model.predict(rows).table["risk"]
    assert coded == unknown != old
    assert patient_risks(model, rows[:1])[0].risk == pytest.approx(unknown)


def test_one_column_does_not_stand_in_for_two(patients, tmp_path):
    frame = patients().rename({"age": "q1_1", "crp": "q11"})
    bedside.fit(frame, outcome="died", model="logistic", folds=2, repeats=1).save(tmp_path)
    with pytest.raises(bedside.InputError, match='needs: "q11"'):
        bedside.predict(tmp_path / "model.bedside", frame.drop("q11"))


def test_a_model_in_memory_serves_wherever_its_file_does(model, patients, tmp_path):
    loaded, rows = bedside.load(model), patients(seed=1)
    assert bedside.predict(loaded, rows).table.equals(bedside.predict(model, rows).table)
    assert bedside.predict(loaded, rows, output=tmp_path / "risks.csv").table is None
    for command, options in ((bedside.evaluate, {}), (bedside.calibrate, {"method": "intercept"})):
        held, read = (command(rows, model_file=m, **options).to_dict() for m in (loaded, model))
        assert held["other_inputs"][0]["sha256"] == read["other_inputs"][0]["sha256"]
        differing = {key for key in read if held[key] != read[key]}
        assert differing == {"options", "other_inputs"}


def test_what_is_no_model_is_told_what_to_pass(patients):
    rows = patients()
    for call in (
        lambda: bedside.load(3),
        lambda: bedside.predict(rows, rows),
        lambda: bedside.evaluate(rows, model_file=rows),
        lambda: bedside.calibrate(rows, model_file=rows),
    ):
        with pytest.raises(bedside.InputError, match="the `model` of a result of `fit`"):
            call()
