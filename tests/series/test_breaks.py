"""Changes in how a series was reported, and honest series that resemble them."""

import numpy as np
import pytest

from bedside.studies.series import read_series
from bedside.tables.breaks import false_trends
from tests.series.samples import counts, dates, lines


def test_zeros_in_the_weeks_to_come_are_questioned(read):
    (warning,) = read({"n": [*counts(20), *[0] * 10]}).warnings
    assert f"last 10 weeks, from {dates(21)[-1]}" in warning
    assert not read({"n": [*counts(20, 2), *[0] * 10]}).warnings


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([*counts(20, 40), 0, 0, 0], "drop abruptly to 0 from 2021-05-24"),
        ([*counts(20, 200), *[203] * 6], "stop changing from 2021-05-31"),
        ([*counts(20, 500) / 100, 0.051, 0.049], "far smaller from 2021-05-24"),
        ([*counts(9, 40), 0, 0, 0, *counts(9, 40), 0, 0, 0], None),
        ([*counts(20, 1), *[0] * 9], None),
        ([*[200] * 9, *[220] * 9], None),
        (list(5.5 * 0.6 ** np.arange(20)), None),
    ],
)
def test_latest_values_that_were_not_counted_are_questioned(read, values, said):
    panel = read({"calm": counts(len(values)), "n": np.array(values, float)})
    assert [said in warning for warning in panel.warnings] == [True] * bool(said)


def test_a_change_from_daily_to_weekly_reports_is_questioned(read):
    days = dates(90, 1)
    text = lines(
        "date,n", (f"{day},{n}" for day, n in zip(days[:40] + days[46::7], counts(47), strict=True))
    )
    (warning,) = read(text, time="date").warnings
    assert f"weekly from {days[39]}" in warning


@pytest.mark.parametrize(
    ("names", "alike"),
    [
        (("Bogotá", "Bogota"), True),
        (("St. Ann", "St Ann"), True),
        (("01", "1"), True),
        (("1-4", "14"), False),
        (("A-", "A"), False),
        (("100", "10"), False),
    ],
)
@pytest.mark.parametrize("line_list", [False, True])
def test_a_site_under_two_spellings_is_questioned(read, names, alike, line_list):
    rows = (f"{day},{names[n > 5]},{n + 3}" for n, day in enumerate(dates(9)))
    panel = read(lines("date,site,age", rows), time="date", site="site", line_list=line_list)
    assert ["two sites" in warning for warning in panel.warnings] == [True] * alike


def test_a_unit_may_differ_between_series_but_not_within_one(tmp_path):
    def warnings(last_unit):
        rows = [f"{day},{site}" for day in dates(4) for site in ("A,5,count", "B,7,%")]
        path = tmp_path / "units.csv"
        path.write_text(lines("date,site,value,unit", [*rows, f"{dates(5)[4]},A,1,{last_unit}"]))
        return read_series(path, time="date", site="site")[1][0].warnings

    assert not warnings("Count")
    assert '"count" and "per 100,000"' in warnings('"per 100,000"')[0]


def test_a_slip_in_the_last_year_is_questioned(read):
    days = [*dates(99), dates(152)[-1]]
    text = lines("date,n", (f"{day},{n}" for day, n in zip(days, counts(100), strict=True)))
    (warning,) = read(text, time="date").warnings
    assert f"from {days[-2]} to {days[-1]}" in warning


def test_averages_and_backlogs_are_questioned_as_trends(read):
    table = {
        "CASE_COUNT_7DAY_AVG": counts(28),
        "backlog": [*counts(26), 900, 20],
        "weekly_dump": [0, 0, 140, 0, 0, 0, 0] * 4,
    }
    smooth, lone = false_trends(read(table, 1), 14)
    assert 'values of "CASE_COUNT_7DAY_AVG" are' in smooth and 'growth of "backlog" rests' in lone
