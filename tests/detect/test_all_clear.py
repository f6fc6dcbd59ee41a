"""No alarm must mean that every series was tested, and a warning that something is wrong."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bedside


def table(days=7, **columns):
    frame = pl.DataFrame(columns, strict=False)
    dates = np.datetime64("2021-01-04") + days * np.arange(len(frame), dtype="m8[D]")
    return frame.insert_column(0, pl.Series("date", dates))


def summary(result):
    return " ".join(str(result).split())


def test_no_alarm_names_each_untested_series_in_the_same_sentence():
    steady = [20, 24, 17] * 10
    rows = table(
        calm=steady,
        late=[*steady[1:], None],
        new=[None] * 29 + [50],
        starred=["*"] * 29 + ["40"],
        remark=["fine"] * 30,
    )
    result = bedside.detect(rows, time="date")
    assert result.untested == ("late", "new", "starred")
    said = summary(result)
    assert "among 1 series tested, but 3 went untested: late, new and starred." in said
    assert 'Not taken as series: "starred" and "remark" (text). --value' in said


@pytest.mark.parametrize("method", ["ears-c1", "ears-c2", "ears-c3", "cusum", "joint"])
def test_leaving_suppression_is_an_alarm_only_if_it_is_far(method):
    for last, alarms in (("5", 0), ("40", 1)):
        result = bedside.detect(table(town=["<5"] * 90 + [last]), time="date", method=method)
        assert (result.tested, len(result.alarms)) == (1, alarms)


def test_a_suppressed_count_that_may_pass_its_bound_is_neither_alarm_nor_all_clear():
    result = bedside.detect(table(town=["0"] * 20 + ["<10"]), time="date")
    assert (result.alarms, result.untested) == ((), ("town",))
    assert "either side of its bound" in result.warnings[-1]


def test_days_without_reports_are_no_weekly_pattern():
    everyday, weekdays = np.random.default_rng(0).poisson(30, (2, 152))
    weekend = pl.col("date").dt.weekday() > 5
    rows = table(1, hospital=everyday, clinic=weekdays)
    assert bedside.detect(rows.filter(~weekend), time="date").warnings == ()
    closed = rows.with_columns(pl.when(~weekend).then("clinic"))
    assert bedside.detect(closed, time="date").warnings == ()
    busy = pl.when(pl.col("date").dt.weekday() == 1).then(2).otherwise(1)
    mondays = rows.filter(~weekend).with_columns(pl.col("hospital", "clinic") * busy)
    assert "--weekdays" in bedside.detect(mondays, time="date").warnings[0]


@pytest.mark.parametrize("command", [bedside.detect, bedside.forecast])
def test_too_few_reports_among_blanks_point_to_zeros(command):
    with pytest.raises(bedside.InputError, match="--gaps zero"):
        command(table(cases=[None] * 59 + [9]), time="date")


@pytest.mark.parametrize("command", ["detect", "forecast"])
def test_both_commands_take_every_way_of_reading(run, command):
    new = np.random.default_rng(0).poisson(2, (2, 60))
    new[:, 0], new[1, -1] = 1, 30
    totals = np.where(new > 0, np.cumsum(new, axis=1).astype(str), "")
    header = ",".join(map(str, table(cases=new[0])["date"]))
    Path("totals.csv").write_text(
        f"country,age,lat,{header}\nPeru,0-64,9.5,{','.join(totals[0])}\n"
        f"Peru,65+,9.5,{','.join(totals[1])}\n"
    )
    extra = ["--model", "persistence", "--horizon", "1"] if command == "forecast" else []
    done = run(
        command, "totals.csv", "--site", "country,age", "--cumulative", "--gaps", "zero", *extra
    )
    assert done.status == 0, done.err
    assert re.search(r"^Peru, 65\+ +30\b", done.out, re.MULTILINE)
    assert 'Not taken as periods: "lat"' in done.out


def test_a_file_without_dates_across_its_header_needs_time():
    with pytest.raises(bedside.InputError, match=r'--time must name the column .* "date"'):
        bedside.detect(table(cases=[3] * 20))
