"""Follow-up as users hand it to `evaluate` and `profile`."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.errors import InputError
from bedside.studies.follow_up import overlooked_follow_up
from bedside.tables import looks_like_follow_up_time, read_table

ROWS = 200


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(0)
    rate = np.exp(rng.standard_normal(ROWS)) / 1500
    event, lost = np.ceil(rng.exponential(1 / rate)), rng.integers(0, 3000, ROWS)
    return pl.DataFrame(
        {
            "risk": -np.expm1(-730.5 * rate),
            "days": np.minimum(event, lost).astype(int),
            "status": (event <= lost).astype(int),
        }
    )


def judged(frame, **options):
    return bedside.evaluate(frame, **{"time": "days", "horizon": "2y"} | options)


@pytest.fixture(scope="module")
def plain(cohort):
    return judged(cohort)


def assert_alike(found, plain):
    for key in ("auc", "brier", "slope", "ici", "uno_c"):
        own, expected = (vars(getattr(each.models["risk"], key)) for each in (found, plain))
        assert own == pytest.approx(expected, abs=1e-6)


def recoded(cohort, censored, event, name="status"):
    values = pl.Series(name, [(censored, event)[status] for status in cohort["status"]])
    return cohort.drop("status").with_columns(values)


def dated(cohort, spelling="%Y-%m-%d"):
    starts = [date(2010, 1, 1) + timedelta(3 * row) for row in range(ROWS)]
    ends = [start + timedelta(days) for start, days in zip(starts, cohort["days"], strict=True)]
    columns = {"entered": starts, "seen": ends}
    texts = {name: [day.strftime(spelling) for day in days] for name, days in columns.items()}
    return pl.DataFrame(texts).hstack(cohort.drop("days"))


def changed(frame, column, rows, value):
    return frame.with_columns(frame[column].clone().scatter(rows, value))


@pytest.mark.parametrize(
    ("values", "name", "options"),
    [
        ((1, 2), "status", {"positive": 2, "censored": 1}),
        ((1, 2), "status", {"censored": 1}),
        (("Alive", "Dead"), "status", {"positive": "dead"}),
        (("0:LIVING", "1:DECEASED"), "status", {"positive": "1:DECEASED"}),
        ((1, 0), "CNSR", {"positive": 0}),
        (("yes", "no"), "censored", {"censored": "yes"}),
    ],
)
def test_a_status_that_does_not_speak_for_itself_is_asked_about(
    cohort, plain, values, name, options
):
    frame = recoded(cohort, *values, name)
    with pytest.raises(InputError, match=r"--positive .* --censored"):
        judged(frame)
    assert_alike(judged(frame, **options), plain)


def test_one_and_two_are_not_both_taken_for_events(cohort):
    with pytest.raises(InputError, match="which is censored"):
        judged(recoded(cohort, 1, 2), positive=2)
    with pytest.raises(InputError, match='no value "alvie"'):
        judged(recoded(cohort, "alive", "dead"), positive="dead", censored="alvie")


def test_a_third_value_competes_or_joins_the_event(cohort, plain):
    frame = changed(cohort, "status", np.flatnonzero(cohort["status"])[::3], 2)
    with pytest.raises(InputError, match="which is the event with --positive"):
        judged(frame)
    competing = judged(frame, positive=1)
    total = competing.observed.value + competing.follow_up.competing_risk.value
    assert total == pytest.approx(plain.observed.value)
    assert_alike(judged(frame, positive="1,2"), plain)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d%b%Y", "%Y%m%d"])
def test_two_dates_give_days(cohort, plain, spelling):
    assert_alike(judged(dated(cohort, spelling), time="entered,seen"), plain)


def test_another_unit_gives_the_same(cohort, plain):
    months = cohort.with_columns(pl.col("days") / 30.4375).rename({"days": "OS (months)"})
    assert_alike(judged(months.reverse(), time="OS (months)"), plain)


def test_impossible_follow_up_is_refused_with_its_lines(cohort, tmp_path):
    changed(cohort, "days", [3, 8], -5).write_csv(path := tmp_path / "rows.csv")
    with pytest.raises(InputError, match=r'line 5, column "days": -5 .*line 10'):
        judged(path)
    changed(dated(cohort), "seen", [3], "2001-01-01").write_csv(path)
    with pytest.raises(InputError, match=r'line 5, column "seen": .* before it starts'):
        judged(path, time="entered,seen")


def test_an_end_date_that_only_the_dead_have_is_refused(cohort):
    frame = changed(dated(cohort), "seen", np.flatnonzero(cohort["status"] == 0), None)
    with pytest.raises(InputError, match="last seen"):
        judged(frame, time="entered,seen")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": "30y"}, r"past the last follow-up.* from \d+ to \d+ days"),
        ({"horizon": 0.5}, r"before the first event.* from \d+ to \d+ days"),
        ({"horizon": None}, "needs --horizon"),
        ({"horizon": "soon"}, "one time above 0"),
        ({"time": None}, "needs --time"),
        ({"time": "days,risk"}, "Delayed entry"),
        ({"time": "status"}, "cannot be the outcome too"),
    ],
)
def test_options_that_cannot_work(cohort, options, message):
    with pytest.raises(InputError, match=message):
        judged(cohort, **options)


def test_years_need_a_known_unit(cohort):
    with pytest.raises(InputError, match=r"730\.5 if in days"):
        judged(cohort.rename({"days": "time"}), time="time")


def test_a_horizon_that_few_reach_draws_a_warning(cohort, plain):
    assert not any("at risk" in warning for warning in plain.warnings)
    assert any("Few patients are at risk" in w for w in judged(cohort, horizon=2500).warnings)


def test_censoring_that_follows_the_risk_draws_a_warning(cohort):
    early = (pl.col("risk") > pl.col("risk").median()) & (pl.int_range(ROWS) % 3 > 0)
    uneven = cohort.with_columns(
        days=pl.when(early).then(pl.col("days") // 3).otherwise("days"),
        status=pl.when(early).then(0).otherwise("status"),
    )
    assert any('higher values of "risk" are censored sooner' in w for w in judged(uneven).warnings)
    assert not any("censored sooner" in warning for warning in judged(cohort).warnings)


def test_a_study_that_stops_at_the_horizon(cohort, plain):
    def stopped(last):
        status = pl.col("status") * (pl.col("days") <= last)
        return cohort.with_columns(status, pl.col("days").clip(upper_bound=last))

    assert judged(stopped(730)).observed.value == pytest.approx(plain.observed.value)
    straggler = changed(stopped(730), "days", [int(cohort["days"].arg_max())], 740)
    assert any("--horizon 729.635" in w for w in judged(straggler).warnings)


@pytest.mark.parametrize("name", ["OS", "pfs", "days", "futime", "time", "RFS_months", "rfstime"])
def test_names_of_follow_up(cohort, name):
    assert looks_like_follow_up_time(read_table(cohort.rename({"days": name})), name)


@pytest.mark.parametrize("name", ["age_years", "smokeyrs", "ttr", "hday", "los", "cost", "pos"])
def test_names_of_other_things(cohort, name):
    assert not looks_like_follow_up_time(read_table(cohort.rename({"days": name})), name)


@pytest.mark.parametrize(("time", "status"), [("AVAL", "CNSR"), ("T", "E"), ("duration", "event")])
def test_names_that_mean_follow_up_only_beside_a_status(cohort, time, status):
    alone = cohort.rename({"days": time, "status": "stroke"})
    assert not looks_like_follow_up_time(read_table(alone), time)
    assert looks_like_follow_up_time(read_table(alone.rename({"stroke": status})), time)


def test_a_status_with_competing_events_is_not_blamed_on_a_typing_error(cohort):
    with pytest.raises(InputError, match=r'"days" may be follow-up time.*pass --time'):
        bedside.evaluate(cohort.with_columns(status=pl.int_range(ROWS) % 3))


def test_a_model_that_restates_the_outcome_is_a_leak(cohort):
    frame = cohort.with_columns(scaled=-pl.col("days") / 30, dead="status")
    leaks = [text for text in judged(frame, outcome="status").warnings if "leak" in text]
    assert sorted(text.split('"')[1] for text in leaks) == ["dead", "scaled"]


def test_overlooked_follow_up_is_said_before_the_verdict(cohort):
    results = [
        bedside.evaluate(cohort),
        bedside.evaluate(dated(cohort)),
        bedside.calibrate(cohort, predictions="risk"),
        bedside.fit(cohort, outcome="status", model="logistic", features="risk"),
    ]
    for result in results:
        assert repr(result).split("\n\n")[1].startswith("Warning:")
        assert sum("--time was not given" in warning for warning in result.warnings) == 1


@pytest.mark.parametrize(
    ("file", "outcome", "warns"),
    [
        ("gusto.csv.gz", "day30", False),
        ("nhefs_quitting.csv", "death", False),
        ("heart_uci.csv", "disease", False),
        ("asah.csv", "outcome", False),
        ("pima_train.csv", "type", False),
        ("breast_vantveer.csv.gz", "metastasis_5y", False),
        ("text_antipsychotics.csv.gz", "included", False),
        ("support2.csv.gz", "hospdead", False),
        ("support2.csv.gz", "death", True),
    ],
)
def test_no_false_alarms(shared, file, outcome, warns):
    table = read_table(shared / "data/clinical" / file)
    classes = table.categories(outcome).codes * 1.0
    assert bool(list(overlooked_follow_up(table, [outcome], classes))) == warns


@pytest.mark.parametrize(
    ("name", "leaks"),
    [
        ("rotterdam", {"rtime", "recur", "dtime", "death"}),
        ("gbsg", {"rfstime"}),
        ("mgus2", {"ptime", "pstat", "futime", "death"}),
        ("pbc", set()),
    ],
)
def test_columns_that_restate_the_outcome_are_leaks(shared, name, leaks):
    path = shared / f"data/survival/{name}.csv"
    found = bedside.profile(path, time="time", outcome="status", positive=1)
    assert {each.columns[0] for each in found.concerns if each.kind == "leak"} == leaks


def test_profile_compares_groups(shared):
    r = json.loads((shared / "reference/survival/curves_and_tests.json").read_text())
    path = shared / "data/survival/mgus2.csv"
    result = bedside.profile(path, time="time", outcome="status", positive=2, by="sex")
    test = result.to_dict()["time_to_event"]["test"]
    assert test["statistic"] == pytest.approx(r["gray"]["mgus2_sex"]["statistic"][1])
    assert "Gray's test" in repr(result)


def test_awkward_models_and_subgroups_still_make_a_report(cohort):
    frame = cohort.with_columns(
        flat=0.3,
        score=pl.col("risk") * 40 - 3,
        certain=pl.col("risk").round(),
        brief=(pl.col("days") < 300) & (pl.col("status") == 0),
        weight=1 + pl.int_range(ROWS) % 3,
        patient=pl.int_range(ROWS) // 2,
    )
    options = {"by": "brief", "weights": "weight", "patient": "patient", "thresholds": 0.3}
    result = judged(frame, outcome="status", **options)
    assert result.models["flat"].auc.value == pytest.approx(0.5)
    assert result.models["score"].auc == result.models["risk"].auc
    assert any("Follow-up ends before the horizon" in warning for warning in result.warnings)
    assert "Observed risk over time" in result.to_html()
    assert result.tables["risk_over_time"]["at_risk"].max() == ROWS
