import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bedside
from bedside.surveillance.quantiles import rate_change

pytestmark = pytest.mark.usefixtures("brief_training")
SITES = ["01", "02", "06"]
PEOPLE = pl.DataFrame({"location": SITES, "population": [5_000_000, 700_000, 39_000_000]})
SERIES = {"time": "date", "site": "location", "value": "value"}


def admissions(weeks=70, seed=0):
    wave = 1 + 6 * np.sin(np.pi * np.arange(weeks) / 52)[:, None] ** 4
    counts = np.random.default_rng(seed).poisson(wave * PEOPLE["population"].to_numpy() / 1e5)
    dates = np.datetime64("2023-07-01") + np.arange(weeks, dtype="m8[W]")
    columns = {"date": dates.repeat(3), "location": SITES * weeks, "value": counts.ravel()}
    return pl.DataFrame(columns)


def hub(data, **options):
    usual = {"hub": "rate-change,quantiles", "populations": PEOPLE, "horizon": 2, "refit_every": 99}
    return bedside.forecast(data, **SERIES, **usual | {"backtest_from": "2024-06-01"} | options)


@pytest.fixture(scope="module")
def result(brief_training):
    return hub(admissions())


@pytest.mark.parametrize(
    ("change", "people", "horizon", "expected"),
    [
        (9, 100_000, 1, "stable"),
        (10, 100_000, 1, "large_increase"),
        (29, 10_000_000, 1, "stable"),
        (30, 10_000_000, 1, "increase"),
        (-169, 10_000_000, 1, "decrease"),
        (-170, 10_000_000, 1, "large_decrease"),
        (99, 10_000_000, 4, "stable"),
        (500, 10_000_000, 4, "large_increase"),
    ],
)
def test_categories_follow_the_hubs_rules(change, people, horizon, expected):
    limits = rate_change.change_limits(np.array([float(people)]), horizon)
    assert (
        rate_change.CATEGORIES[rate_change.categories(np.array([float(change)]), limits)[0]]
        == expected
    )


def test_the_file_is_as_the_hub_wants_it(result):
    rows = result.tables["hub"]
    assert rows.columns == [
        "reference_date", "target", "horizon", "target_end_date", "location", "output_type",
        "output_type_id", "value",
    ]  # fmt: skip
    assert (result.origin, result.reference_date) == ("2024-10-26", "2024-11-02")
    ends = rows.select("horizon", "target_end_date").unique().sort("horizon").rows()
    assert ends == [(0, "2024-11-02"), (1, "2024-11-09")]
    assert rows.height == 3 * 2 * (23 + 5)
    for (kind, *_), one in rows.group_by("output_type", "horizon", "location"):
        values = one["value"].to_numpy()
        assert values.min() >= 0
        if kind == "pmf":
            assert values.sum() == pytest.approx(1)
        else:
            assert (np.diff(values) >= 0).all() and (values % 1 == 0).all()


def test_a_year_and_a_week_give_the_same_file(result):
    week = (pl.col("date") - pl.duration(days=3)).dt
    weekly = admissions().with_columns(year=week.year(), week=(week.ordinal_day() + 6) // 7)
    again = bedside.forecast(
        weekly.drop("date"), time="year,week", weeks="mmwr", site="location", hub="quantiles",
        horizon=1, refit_every=99,
    )  # fmt: skip
    assert again.reference_date == result.reference_date


def test_our_own_file_scores_as_we_do(result):
    copy = result.tables["hub_backtest"].with_columns(model_id=pl.lit("copy"))
    both = hub(admissions(), hub_files=copy.sample(fraction=1, shuffle=True, seed=0))
    assert both.overall["copy"] == both.overall["blend"] == result.overall["blend"]
    assert result.overall["blend"].rps.value < result.overall["persistence"].rps.value


def test_no_forecast_sees_a_later_version():
    final = admissions()
    first = final.with_columns(as_of="date", value=pl.col("value") * 4 // 5)
    versions = pl.concat([first, final.with_columns(as_of=pl.col("date") + pl.duration(days=7))])
    then = versions.filter(pl.col("as_of") <= pl.date(2024, 8, 3))
    past = hub(then, as_of="as_of", refit_every=1, backtest_from="2024-07-27").tables["hub"]
    later = hub(versions, as_of="as_of", backtest_from="2024-08-03").tables["hub_backtest"]
    assert_frame_equal(past, later.filter(reference_date="2024-08-10").drop("model_id"))


def test_a_silent_site_is_listed():
    found = hub(admissions().head(-1))
    assert found.without_forecast == ("06",)
    assert "06" not in found.tables["hub"]["location"]
    assert 'no forecast for "06"' in found.to_html().replace("&#34;", '"')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"populations": None}, "needs --populations"),
        ({"populations": PEOPLE.head(2)}, 'one row for each of "06"'),
        ({"horizon": 5}, "from 1 to 4"),
        ({"hub": "trough"}, "does not know"),
        ({"hub": "peak"}, "needs --hub-tasks"),
        ({"levels": "mem"}, "--levels is for alert levels"),
        ({"hub": None}, "--populations needs --hub"),
        ({"truth": admissions().filter(location="01")}, 'no rows for "02" and "06"'),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bedside.InputError, match=message):
        hub(admissions(), **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (admissions().with_columns(pl.col("value") / 7), "needs counts"),
        (admissions().with_columns(pl.col("date") + pl.duration(days=2)), "needs MMWR weeks"),
        (admissions().tail(6), "No series can be forecast"),
    ],
)
def test_unfit_series_are_refused(data, message):
    with pytest.raises(bedside.InputError, match=message):
        hub(data, backtest_from=None)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: pl.concat([rows, rows.tail(1)]), "given twice"),
        (lambda rows: rows.head(-1), "lacks some"),
        (lambda rows: rows.with_columns(pl.col("value") * 2), "do not sum to 1"),
        (lambda rows: rows.with_columns(pl.col("output_type_id").replace("stable", "up")), '"up"'),
        (lambda rows: rows.with_columns(location=pl.lit("99")), "no row is a forecast"),
    ],
)
def test_a_faulty_team_file_is_refused(result, spoil, message):
    with pytest.raises(bedside.InputError, match=message):
        hub(admissions(), hub_files=spoil(result.tables["hub"]))


def test_a_folder_of_teams_is_read(result, run, tmp_path):
    admissions().write_csv(tmp_path / "data.csv")
    (tmp_path / "teams").mkdir()
    for (date,), rows in result.tables["hub_backtest"].tail(300).group_by("reference_date"):
        if rows.height == 30:
            rows.drop("model_id").write_csv(tmp_path / "teams" / f"{date}-Some-team.csv")
    PEOPLE.write_csv(tmp_path / "people.csv")
    options = "--time date --site location --hub rate-change --populations people.csv --horizon 1"
    done = run("forecast", "data.csv", *options.split(), "--hub-files", "teams", "--out", "out")
    assert done.status == 0 and "Some-team" in done.out and "did not have" in done.out
    assert pl.read_csv(tmp_path / "out" / "forecast.csv").height == 15


def test_the_hubs_own_scores_are_reproduced(shared):
    folder = shared / "data" / "surveillance"
    found = bedside.forecast(
        folder / "flusight_admissions_vintages_2025-26.csv",
        **SERIES,
        as_of="as_of",
        hub="rate-change",
        populations=folder / "flusight_locations.csv",
        hub_files=folder / "flusight_hub_rate_change_pmf_2025-26.csv.gz",
        truth=folder / "flusight_target-hospital-admissions.csv",
        refit_every=99,
    )
    for team, expected in {
        "FluSight-ensemble": [0.375, 0.390, 0.394, 0.354],
        "FluSight-baseline_cat": [0.576, 0.572, 0.604, 0.584],
    }.items():
        scores = found.backtest[team].values()
        assert [one.rps.value for one in scores] == pytest.approx(expected, abs=5e-4)
        assert [one.forecasts for one in scores] == [22 * 52] * 4


def test_codes_for_missing_values_hold_for_the_truth_too():
    coded = admissions()
    coded[-7, "value"] = 9999
    alone, with_truth = (hub(coded, missing=["9999"], truth=truth) for truth in (None, coded))
    assert with_truth.overall["blend"].wis == alone.overall["blend"].wis


def saturdays(first, count):
    return (np.datetime64(first) + np.arange(count, dtype="m8[W]")).astype(str).tolist()


@pytest.fixture
def tasks(tmp_path):
    def task(name, units, outputs, weekly=True):
        ids = {
            "reference_date": saturdays("2024-10-05", 10),
            "target": [name],
            "location": ["US", "01", "02"],
            "horizon": [-1, 0, 1, 2] if weekly else None,
            "target_end_date": saturdays("2024-10-05", 15) if weekly else None,
        }
        return {
            "task_ids": {key: {"required": None, "optional": each} for key, each in ids.items()},
            "output_type": outputs,
            "target_metadata": [{"target_id": name, "target_units": units}],
        }

    def output(ids, **limits):
        value = {"type": "double", "minimum": 0, **limits}
        return {"output_type_id": {"required": ids}, "is_required": True, "value": value}

    sample = {
        "output_type_id_params": {"min_samples_per_task": 20, "max_samples_per_task": 50},
        "value": {"type": "integer"},
    }
    levels = [0.1, 0.333, 0.9]
    every = [
        task("wk inc rsv hosp", "count", {"quantile": output(levels), "sample": sample}),
        task("wk inc rsv prop ed visits", "proportion", {"quantile": output(levels, maximum=1)}),
        task("peak inc rsv hosp", "count", {"quantile": output(levels)}, False),
        task(
            "peak week inc rsv hosp", "count", {"pmf": output(saturdays("2024-10-05", 20))}, False
        ),
    ]
    (tmp_path / "tasks.json").write_text(json.dumps({"rounds": [{"model_tasks": every}]}))
    return tmp_path / "tasks.json"


def test_the_hubs_tasks_shape_and_name_the_file(tasks):
    found = hub(
        admissions(),
        hub=None,
        hub_tasks=tasks,
        hub_model="Our-model",
        horizon=4,
        backtest_from="2024-10-19",
    )
    rows = found.tables["2024-11-02-Our-model"]
    assert found.hub.problems == () and 'does not list "06"' in str(found)
    assert {key[:2]: key[2] for key in rows.group_by("target", "output_type").len().rows()} == {
        ("wk inc rsv hosp", "quantile"): 2 * 3 * 3,
        ("wk inc rsv hosp", "sample"): 2 * 3 * 50,
        ("peak inc rsv hosp", "quantile"): 2 * 3,
        ("peak week inc rsv hosp", "pmf"): 2 * 20,
    }
    paths = (
        rows.filter(output_type="sample")
        .group_by("output_type_id")
        .agg(pl.len(), pl.col("location").n_unique())
    )
    assert set(paths.drop("output_type_id").rows()) == {(3, 1)}
    weeks = rows.filter(output_type="pmf")
    assert weeks["value"].sum() == pytest.approx(2) and weeks["horizon"].null_count() == 40
    assert "Likeliest week" in found.to_html()


def test_a_file_that_the_hub_would_refuse_does_not_get_its_name(tasks):
    found = hub(
        admissions(60), hub="quantiles", hub_tasks=tasks, hub_model="Our-model", model="trend"
    )
    assert found.hub.file == "hub.csv"
    assert 'it does not list the reference_date "2024-08-24"' in found.hub.problems
    assert "would refuse" in found.to_html()


def test_shares_of_visits_get_their_own_target(tasks):
    shares = admissions().with_columns(pl.col("value") / 10_000)
    for rules, target in (
        (None, "wk inc flu prop ed visits"),
        (tasks, "wk inc rsv prop ed visits"),
    ):
        assert hub(shares, hub="quantiles", hub_tasks=rules).hub.targets == (target,)
    with pytest.raises(bedside.InputError, match="is for counts, but the values are shares"):
        hub(shares, hub="quantiles", hub_tasks=tasks, hub_target="wk inc rsv hosp")


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"rounds": []}', '{"rounds": [{"model_tasks": [1]}]}']
)
def test_another_file_is_not_taken_for_tasks(text, tmp_path):
    (tmp_path / "tasks.json").write_text(text)
    with pytest.raises(bedside.InputError, match="is not a hub's tasks"):
        hub(admissions(), hub_tasks=tmp_path / "tasks.json")


def test_the_nation_is_not_ranked_among_its_states():
    data, people = (
        each.with_columns(pl.col("location").replace("06", "US")) for each in (admissions(), PEOPLE)
    )
    found = hub(data, populations=people)
    assert "US (total)" in str(found) and "US" in found.tables["hub"]["location"]
    assert found.backtest["blend"][1].forecasts == 2 * found.backtest_period.origins


def test_states_are_read_by_name_and_sent_by_code():
    data = admissions().with_columns(pl.col("location").replace("06", "US"))
    found = hub(data, hub="quantiles", populations=None, model="trend")
    assert "Alabama" in str(found) and "01" in found.tables["hub"]["location"]


@pytest.mark.parametrize("most", [0.1, 0.9])
def test_small_percentages_are_not_quietly_sent_as_shares(most):
    data = admissions().with_columns(value=most * pl.col("value") / pl.col("value").max())
    found = hub(data, hub="quantiles", model="trend", backtest_from="2024-10-05")
    assert ("90% of all emergency visits" in " ".join(found.warnings)) == (most == 0.9)
    assert "too short a record to compare with persistence" in " ".join(found._document().lead)


def test_populations_in_thousands_are_questioned(result):
    thousands = PEOPLE.with_columns(pl.col("population") // 1000)
    found = hub(admissions(), populations=thousands, model="trend")
    assert ["in thousands" in " ".join(each.warnings) for each in (found, result)] == [True, False]
