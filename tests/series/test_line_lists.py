"""Lists of cases, counted by period and by delay."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.studies.series import read_series


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "cases.csv").write_text(text.replace(" ", "\n") + "\n")
        options = options if "reported" in options else {"line_list": True} | options
        return read_series(tmp_path / "cases.csv", **{"time": "onset"} | options)[0]

    return read


def counts(panel):
    return dict(zip(panel.timeline.labels(), panel.by_series[:, 0], strict=True))


def test_identical_rows_are_different_cases_and_empty_days_are_zero(read):
    panel = read("onset,ward 2024-03-01,A 2024-03-01,A 2024-03-04,B 2024-03-04,", site="ward")
    by_site = dict(zip(panel.sites, panel.by_series.T.tolist(), strict=True))
    assert by_site == {"A": [2, 0, 0, 0], "B": [0, 0, 0, 1], "(not given)": [0, 0, 0, 1]}


def test_cases_without_a_date_are_counted_aloud(read):
    panel = read("id,onset 1,2024-03-01 2, 3,NA 4,2024-03-02")
    assert panel.values.sum() == 2
    assert "2 cases of 4, the first on line 3" in panel.warnings[0]


@pytest.mark.parametrize(
    ("options", "whole", "left_out"),
    [
        ({"step": "week", "weeks": "iso"}, {"2024-02-19": 2, "2024-02-26": 1}, "1 case"),
        ({"step": "week", "weeks": "mmwr"}, {"2024-02-18": 1, "2024-02-25": 2}, "1 case"),
        ({"step": "month"}, {"2024-02-01": 3}, "1 case"),
        ({"step": "month", "now": "2024-03-31"}, {"2024-02-01": 3, "2024-03-01": 1}, None),
        ({"step": "week", "weeks": "iso", "now": "2024-W08"}, {"2024-02-19": 2}, None),
    ],
)
def test_a_period_that_is_not_over_is_left_out_and_named(read, options, whole, left_out):
    panel = read("onset 2024-02-24 2024-02-25 2024-02-29 2024-03-05", **options)
    assert counts(panel) == whole
    said = [sentence for sentence in panel.left_out if "not over" in sentence]
    assert [left_out in sentence for sentence in said] == [True] * bool(left_out)


def test_a_date_years_from_the_rest_is_named(read):
    text = "id,onset 1,2024-03-01 2,2024-03-02 3,2042-03-03 4,2024-03-05 5,2024-03-06"
    with pytest.raises(bedside.InputError, match=r'line 4, column "onset": "2042-03-03" lies far'):
        read(text)
    assert read(text, missing="2042-03-03").values.sum() == 4


def test_a_report_before_its_onset_is_named_and_gives_no_delay(read):
    panel = read(
        "onset,at 2024-03-01,2024-03-03 2024-03-02,2024-03-01 2024-03-02,2024-03-04", reported="at"
    )
    assert 'line 3, column "at": the report of 2024-03-01 comes before' in panel.warnings[0]
    assert counts(panel)["2024-03-02"] == 2
    assert panel.reports.known[1, :, 0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("step", "size"), [("day", 1), ("week", 7)])
def test_the_triangle_is_what_was_known_as_long_after_each_period(step, size):
    rng, monday = np.random.default_rng(0), date(2024, 1, 1)
    onset = np.append(0, rng.integers(0, 60, 400))
    report = onset + np.append(0, rng.geometric(0.15, 400) - 1)
    days = [[monday + timedelta(int(day)) for day in each] for each in (onset, report)]
    now = 51  # a Wednesday
    panel, _ = read_series(
        pl.DataFrame(days, ["onset", "at"]),
        time="onset",
        reported="at",
        step=step,
        weeks="iso",
        max_delay=3,
        now=str(monday + timedelta(now)),
    )
    known = panel.reports.known[..., 0]
    assert len(known) == (now + 1) // size
    for period, delay in np.ndindex(known.shape):
        by = now - size * (len(known) - 1 - period - delay)
        slow = np.sum((onset // size == period) & (report <= by)) if by <= now else np.nan
        np.testing.assert_equal(known[period, delay], slow)


@pytest.mark.parametrize(
    "weeks",
    [
        ["2024-W01", "2024-W02", "2024-W03", "2024-W04"],
        ["2024-01-06", "2024-01-13", "2024-01-20", "2024-01-27"],
        ["2024-01", "2024-02", "2024-03", "2024-04"],
        ["1", "2", "3", "4"],
    ],
)
def test_cells_that_name_whole_periods(read, weeks):
    rows = [f"{weeks[i]},{weeks[j]}" for i in range(4) for j in (i, i + 1) if j < 4]
    panel = read(" ".join(["onset,at", *rows]), reported="at")
    np.testing.assert_equal(panel.reports.known[..., 0], [[1, 2], [1, 2], [1, 2], [1, np.nan]])


def test_counts_are_not_taken_for_cases_nor_a_total_for_a_group(read):
    groups = {"young": 2, "old": 3, "all": 5}
    rows = [f"2024-03-0{d},2024-03-0{d + 1},{g},{n}" for d in (1, 2) for g, n in groups.items()]
    text = " ".join(["onset,at,age,count", *rows])
    with pytest.raises(bedside.InputError, match='--value "count"'):
        read(text, reported="at")
    assert '--site "age"' in read(text, reported="at", value="count").warnings[0]
    assert read(text, reported="at", value="count", site="age").warnings == ()


def test_counts_so_far_are_noticed_and_undone(read):
    rows = [f"{day},{day + d},{(4, 7, 9, 9)[d]}" for day in range(20) for d in range(4)]
    text = " ".join(["onset,at,n", *rows])
    assert "--cumulative" in read(text, reported="at", value="n").warnings[0]
    known = read(text, reported="at", value="n", cumulative=True).reports.known
    assert known[0, :, 0].tolist() == [4, 7, 9]


def test_a_list_read_as_a_series_points_to_line_list(read):
    with pytest.raises(bedside.InputError, match="pass --line-list"):
        read("onset 2024-03-01 2024-03-01 2024-03-02", line_list=False)


def test_real_lists_give_the_reference_counts(shared):
    files = {"hus": "hus_o104_2011_linelist.csv", "mers": "mers_korea_2015_linelist.csv"}
    reference = pl.read_csv(shared / "reference/outbreaks/counts.csv", infer_schema_length=None)
    for (data, column, unit), rows in reference.group_by("data", "column", "unit"):
        file = files.get(data, "ebola_sierra_leone_2014_linelist.csv.gz")
        last = date.fromisoformat(rows["start"].max()) + timedelta(6 * (unit != "day"))
        weeks = {} if unit == "day" else {"step": "week", "weeks": unit.split("_")[0].lower()}
        panel, _ = read_series(
            shared / "data/outbreaks" / file, time=column, line_list=True, now=str(last), **weeks
        )
        assert counts(panel) == dict(rows.select("start", "count").rows())
