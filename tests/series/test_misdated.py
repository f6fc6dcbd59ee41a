"""Dates and periods that would land in the wrong place if taken as they stand."""

from datetime import date

import pytest
from numpy.testing import assert_array_equal

from bedside import InputError
from tests.series.samples import dates, lines


@pytest.mark.parametrize(("count", "days"), [(12, 1), (364, 1), (30, 7)])
def test_days_without_a_year_are_not_taken_for_months(read, count, days):
    with pytest.raises(InputError, match=r'"Jan 04" is ambiguous.*day without a year'):
        read(lines("date,n", (f"{day:%b %d},5" for day in dates(count, days)[:360])), time="date")


def test_months_with_short_years_are_still_months(read):
    months = (date(2005 + n // 12, n % 12 + 1, 1) for n in range(240))
    panel = read(lines("date,n", (f"{month:%b-%y},5" for month in months)), time="date")
    assert panel.timeline.labels([0, 239]) == ["2005-01-01", "2024-12-01"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("part", "first", "last"), [("week", 40, 52), ("month", 4, 12)])
def test_a_season_is_not_taken_for_a_calendar_year(read, order, part, first, last):
    parts = [*range(first, last + 1), *range(1, first)]
    rows = [f"{site},{year},{n},5" for site in "AB" for year in (2021, 2022) for n in parts]
    with pytest.raises(InputError, match=r"end of 2021.*calendar year"):
        read(lines(f"site,year,{part},n", rows[::order]), time=f"year,{part}", site="site")
    with pytest.raises(InputError, match="calendar year"):
        read(lines(f"{part},2021,2022", (f"{n},5,6" for n in parts[::order])))


def test_the_latest_season_may_come_first(read):
    weeks = [*range(40, 53), *range(1, 40)]
    rows = [f"{year + (week < 40)},{week},5" for year in (2022, 2021) for week in weeks]
    assert len(read(lines("year,week,n", rows), time="year,week").timeline) == 104


def test_a_site_that_starts_late_makes_no_season(read):
    rows = [f"{s},2022,{n},5" for s, first in (("A", 10), ("B", 1)) for n in range(first, 53)]
    assert len(read(lines("site,year,week,n", rows), time="year,week", site="site").timeline) == 52


@pytest.mark.parametrize("line_list", [False, True])
@pytest.mark.parametrize(
    ("spelling", "remedy"), [("{}", "column of years"), ("2023{:02}", "calendar")]
)
def test_weeks_that_pass_new_year_need_their_years(read, line_list, spelling, remedy):
    rows = [f"{spelling.format(week)},5" for week in (*range(40, 53), *range(1, 13))]
    with pytest.raises(InputError, match=f"line 15.*{remedy}"):
        read(lines("week,age", rows), time="week", line_list=line_list)


@pytest.mark.parametrize(
    ("name", "cells", "noun", "last"),
    [
        ("week", [f"2023.{n}" for n in range(1, 13)], "week", "2023-03-19"),
        ("week", [f"{n}/2023" for n in range(1, 13)], "week", "2023-03-19"),
        ("date", [f"{n}/2023" for n in range(1, 13)], "month", "2023-12-01"),
        ("date", [f"2023.{n:02}" for n in range(1, 13)], "month", "2023-12-01"),
        ("month", [float(f"2023.{n:02}") for n in range(1, 13)], "month", "2023-12-01"),
        ("yw", [float(f"2023.{n:02}") for n in range(1, 31)], "week", "2023-07-23"),
        (
            "quarter",
            [f"{y}.{n}" for y in (2022, 2023) for n in range(1, 5)],
            "period",
            "2023-10-01",
        ),
        ("season", [f"{2000 + n}/{n + 1:02}" for n in range(5, 20)], "period", "2019"),
        ("onset", range(43831, 43841), "day", "2020-01-10"),
        ("index", range(43831, 43841), "period", "43840"),
        ("day", range(190, 260), "period", "259"),
    ],
)
def test_periods_that_look_like_numbers(read, name, cells, noun, last):
    panel = read(lines(f"{name},n", (f"{cell},{n}" for n, cell in enumerate(cells))), time=name)
    assert (panel.timeline.noun, panel.timeline.label(len(cells) - 1)) == (noun, last)
    assert_array_equal(panel.values.ravel(), range(len(cells)))


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([f"2023.{n}" for n in range(1, 13)], "weeks or months"),
        ([float(f"2023.{n}") for n in range(1, 13)], "the first or the tenth"),
        ([f"{day:%y%m%d}" for day in dates(40, 1)], "without separators"),
        ([f"{day:%y%m%d}" for day in dates(20)], "without separators"),
        ([f"{day:%d%m%Y}" for day in dates(40, 1)], "without separators"),
        ([f"{day:%y%W}" for day in dates(60)], "without separators"),
        ([*dates(40, 1), "2021-02"], 'line 42.*"2021-02" has no day'),
        ([*dates(40, 1), *["1900-01-01"] * 9], 'line 42.*"1900-01-01" lies far'),
        ([*dates(40, 1), *["2099-12-31"] * 90], 'line 42.*"2099-12-31" lies far'),
    ],
)
def test_times_that_would_be_misplaced_are_refused(read, cells, said):
    with pytest.raises(InputError, match=said):
        read(lines("when", map(str, cells)), time="when", line_list=True)


def test_day_numbers_of_doubtful_origin_are_questioned(read):
    for name, first, said in (("onset", 45000, "only counts"), ("date", 23000, "Stata")):
        text = lines(f"{name},n", (f"{first + n},5" for n in range(9)))
        assert said in read(text, time=name).warnings[0]


def test_months_sorted_by_name_are_still_months(read):
    rows = (f"{date(y, m, 1):%b-%y},5" for m in range(1, 13) for y in range(2010, 2025))
    assert len(read(lines("date,n", rows), time="date").timeline) == 180


def test_dates_that_a_spreadsheet_turned_round_are_questioned(read):
    days = dates(110, 1)[60:]
    turned = (f"{day:%Y-%d-%m}" if day.day <= 12 else str(day) for day in days)
    (warning,) = read(lines("onset", turned), time="onset", line_list=True).warnings
    assert "day and month exchanged" in warning
