import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bedside
from bedside.commands.detect.example import example
from bedside.commands.detect.options import METHODS


def weekly(periods=230, **last):
    counts = np.random.default_rng(0).poisson(30, (periods, 3))
    rows = pl.DataFrame(counts, ["north", "south", "east"])
    for name, value in last.items():
        rows[-1, name] = value
    return rows.insert_column(
        0, pl.Series("date", np.datetime64("2018-01-07") + np.arange(periods, dtype="m8[W]"))
    )


def test_the_files_and_the_exit_status(run, tmp_path):
    weekly(north=90, south=200, east=None).rename({"south": "<i>south"}).write_csv("cases.csv")
    done = run("detect", "cases.csv", "--time", "date", "--out", "out", "--fail-on-alarm")
    assert done.status == 3
    assert "There is no report for the latest week from east." in done.out
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert [alarm["site"] for alarm in results["alarms"]] == ["<i>south", "north"]
    assert (results["latest"], results["tested"], results["silent"]) == ("2022-05-29", 2, ["east"])
    rows = pl.read_csv("out/alarms.csv", infer_schema_length=None)
    assert rows.columns == ["time", "site", "channel", "observed", "upper", "alarm"]
    assert rows["observed", "alarm"].tail(3).rows() == [(90, 1), (200, 1), (None, 0)]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<i>south" not in page
    assert page.index("Chance alone") < page.index("<figure") < page.index("ranked by excess")

    assert run("detect", "cases.csv", "--time", "date").status == 0
    weekly(north=30, south=30, east=30).write_csv("calm.csv")
    assert run("detect", "calm.csv", "--time", "date", "--fail-on-alarm").status == 0


@pytest.mark.parametrize("method", METHODS)
def test_no_later_value_moves_an_earlier_bound(method):
    city = bedside.simulate("city", periods=1200 if method == "farrington" else 200, sites=9)
    rows, links = city.tables["series"], city.tables["neighbours"]
    cut, since = rows["time"][-9 * 6], rows["time"][-9 * 12]
    later = 50 if method == "farrington" else -50.5
    changed = rows.with_columns(
        absences=pl.when(pl.col("time") >= cut).then(later).otherwise("absences")
    )
    options = {"time": "time", "site": "site", "value": "absences,deaths", "neighbours": links}
    results = [
        bedside.detect(data, method=method, weekdays=True, since=since, **options)
        for data in (rows, changed)
    ]
    before, after = (result.tables["alarms"].filter(pl.col("time") < cut) for result in results)
    assert before["upper"].count() >= 54
    assert_frame_equal(before, after, check_dtypes=False, check_exact=True)
    assert f"Alarms for {rows['time'][-1]}" in str(results[0])


@pytest.mark.parametrize(
    ("method", "needed"),
    [
        ("ears-c1", 8),
        ("ears-c2", 10),
        ("ears-c3", 12),
        ("cusum", 13),
        ("joint", 69),
        ("farrington", 160),
    ],
)
def test_too_short_a_history_says_exactly_how_much_is_needed(method, needed):
    with pytest.raises(bedside.InputError, match=f"needs at least {needed} weeks"):
        bedside.detect(weekly(needed - 1), time="date", method=method)
    assert bedside.detect(weekly(needed), time="date", method=method).tested == 3


def test_the_default_says_when_the_history_is_too_short_to_pool():
    links = pl.DataFrame({"from": ["north"], "to": ["south"]})
    result = bedside.detect(weekly(30), time="date", neighbours=links)
    assert result.method == "ears-c2"
    assert "needs at least 69 weeks" in result.warnings[0]


def test_a_site_that_falls_silent_while_in_alarm_is_pointed_out():
    rows = weekly(east=None)
    rows[-2, "east"] = 300
    (warning,) = bedside.detect(rows, time="date").warnings
    assert '"east", where the last report raised an alarm' in warning


def test_farrington_refuses_rates():
    rates = weekly().with_columns(south=pl.col("south") + 0.5)
    with pytest.raises(bedside.InputError, match=r'needs counts, not rates, but "south" is \d+\.5'):
        bedside.detect(rates, time="date", method="farrington")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method ears", "ears-c1"),
        ("--years 3", "--years is not an option of ears-c2"),
        ("--alpha 5", "--alpha must lie between"),
        ("--alpha nan", "--alpha must lie between"),
        ("--weekdays", "needs daily data"),
        ("--since 2030-01-01", "after the last period"),
        ("--method farrington --window 25", "no room for --window 25"),
        ("--method farrington --skip-recent 400", "too few past periods"),
        ("--method farrington --bound exact", "plug-in"),
    ],
)
def test_bad_options_are_refused(run, arguments, message):
    weekly().write_csv("cases.csv")
    done = run("detect", "cases.csv", "--time", "date", *arguments.split())
    assert done.status == 2
    assert message in " ".join(done.err.split())


def test_the_example_finds_its_release(tmp_path):
    release = bedside.simulate("city", periods=600, sites=9, release=591, exposed=2500).release
    result = example(tmp_path)
    assert release.site in result.clusters[0].sites
    assert "simulated" in str(result)


@pytest.mark.parametrize(
    ("file", "options", "series", "latest"),
    [
        ("nyc_covid-like-illness.csv", {"time": "date"}, 22, "2025-10-15"),
        ("flubybw_counts.csv", {"time": "year,week", "method": "cusum"}, 140, "2008-12-22"),
    ],
)
def test_published_files(shared, file, options, series, latest):
    result = bedside.detect(shared / "data" / "surveillance" / file, **options)
    assert (result.tested, result.latest) == (series, latest)


@pytest.mark.parametrize("mean", [0.2, 20])
def test_the_alarms_put_down_to_chance_are_those_that_noise_gives(mean):
    counts = pl.DataFrame(np.random.default_rng(0).poisson(mean, (500, 20)))
    result = bedside.detect(counts.with_row_index("week", 1), time="week", method="ears-c2")
    assert result.chance.rate == pytest.approx(result.total_alarms / result.total_tests, rel=0.25)


def test_a_period_that_could_not_be_tested_is_no_all_clear(run):
    lines = "".join(f"{week},{week % 5}\n" for week in [*range(1, 30), 50])
    Path("gap.csv").write_text("week,cases\n" + lines)
    assert run("detect", "gap.csv", "--time", "week", "--fail-on-alarm").status == 4
