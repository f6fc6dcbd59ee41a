"""Series as registries and dashboards really export them."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from bedside import InputError
from bedside.studies.series import read_series
from bedside.tables.breaks import false_trends

NAN = np.nan


def dates(count, days=7):
    return [date(2021, 1, 4) + timedelta(days * period) for period in range(count)]


def counts(count, mean=20, seed=0):
    return np.random.default_rng(seed).poisson(mean, count)


@pytest.fixture
def read(tmp_path):
    def read(table, days=7, **options):
        path = tmp_path / "series.csv"
        if isinstance(table, str):
            path.write_text(table)
        else:
            frame = pl.DataFrame(table, strict=False).fill_nan(None)
            frame.insert_column(0, pl.Series("date", dates(len(frame), days))).write_csv(path)
            options["time"] = "date"
        return read_series(path, **options)[0]

    return read


@pytest.mark.parametrize("name", ["Day", "Week", "Index", "State"])
@pytest.mark.parametrize(("mean", "days"), [(0.2, 1), (3, 7), (20, 7)])
def test_a_site_is_not_left_out_for_its_name(read, name, mean, days):
    panel = read({"Clay": counts(60), name: counts(60, mean, seed=1)}, days)
    assert (panel.sites, panel.left_out) == (("Clay", name), ())


@pytest.mark.parametrize("days", [1, 7])
def test_a_true_calendar_is_left_out_and_named(read, days):
    when = pl.Series(dates(400, days)).dt
    calendar = {"year": when.year(), "month": when.month(), "epiweek": when.week()}
    table = {**calendar, "day": when.day(), "index": range(400), "cases": counts(400)}
    panel = read(table, days)
    assert panel.sites == ("cases",)
    assert all(f'"{name}"' in panel.left_out[0] for name in table if name != "cases")
    assert read(table, days, value="day,cases").sites == ("day", "cases")


@pytest.mark.parametrize(("code", "scale"), [(-99, 1), (-999, 0.1), (-9999, -1)])
def test_a_certain_code_for_missing_stops_the_reading(read, code, scale):
    values = counts(30) * float(scale)
    values[20] = code
    with pytest.raises(InputError, match=rf'line 22, column "n": {code} .*--missing {code}'):
        read({"n": values})
    assert np.isnan(read({"n": values}, missing=[str(code)]).values[20]).all()


@pytest.mark.parametrize(("odd", "mean"), [(-3, 20), (-99, 500), (999, 20), (9999, 500)])
def test_a_doubtful_count_draws_a_warning_with_its_line(read, odd, mean):
    values = counts(30, mean)
    values[4] = odd
    (warning,) = read({"calm": counts(30), "n": values}).warnings
    assert f'line 6, column "n": {odd} ' in warning
    assert f"--missing {odd}" in warning


def test_ordinary_values_draw_no_warning(read):
    table = {
        "around_999": [*counts(39, 1000), 999],
        "outbreak": [*counts(39, 5), 99],
        "min_temp": [-2, *counts(39, 6)],
        "signed": counts(40) - 20,
        "wave": np.rint(500 * np.exp(-(((np.arange(40) - 28) / 8) ** 2))),
    }
    assert read(table).warnings == ()
    assert read({"doubling": np.rint(3 * 1.5 ** np.arange(16))}).warnings == ()


@pytest.mark.parametrize(
    ("typed", "middle", "most"), [("<5", 2, 4), ("< 10", 5, 9), ("≤5", 3, 5), ("1-4", 2, 4)]
)
def test_suppressed_counts_take_the_middle_of_their_range(read, typed, middle, most):
    table = {"a": [typed] * 19 + ["40"], "b": ["12"] * 19 + [typed], "c": [typed] * 20}
    panel = read(table)
    assert panel.by_series[[0, -1]].tolist() == [[middle, 12, middle], [40, middle, middle]]
    assert_array_equal(panel.suppressed[-1, :, 0], [NAN, most, most])
    assert f'{middle} for "{typed}"' in panel.warnings[0]
    assert np.isnan(read(table, missing=[typed]).values[0, 0, 0])


def test_a_limit_among_measurements_or_an_age_group_is_no_suppressed_count(read):
    with pytest.raises(InputError, match='"<5" is not a number'):
        read({"copies": ["7.5", "<5", "12.25"]})
    assert read({"age": ["<5"] * 3, "n": [4, 5, 6]}).sites == ("n",)


def test_running_totals_are_noticed_and_undone(read):
    new = counts(120)
    year_to_date = np.concatenate([np.cumsum(new[:52]), np.cumsum(new[52:])])
    for totals in (np.cumsum(new), year_to_date):
        assert "--cumulative" in read({"n": totals}).warnings[0]
        panel = read({"n": totals}, cumulative=True)
        assert_array_equal(panel.values.ravel(), [NAN, *new[1:]])
    assert 'line 54, column "n": the running total was taken to start again' in panel.warnings[0]


def test_a_gap_or_a_slip_in_running_totals_makes_no_silent_jump(read):
    totals = {"n": [100, 110, None, None, 140, 150]}
    panel = read(totals, cumulative=True)
    assert_array_equal(panel.values.ravel(), [NAN, 10, NAN, NAN, 10, 10])
    assert "After 1 gap" in panel.warnings[0]
    assert read(totals, cumulative=True, gaps="zero").values.ravel()[2:5].tolist() == [0, 0, 30]
    (warning,) = read({"n": [100, 110, 0, 130]}, cumulative=True).warnings
    assert 'line 4, column "n": the running total falls' in warning


def test_gaps_can_be_zeros_but_a_declared_code_stays_unknown(read):
    table = {"n": [None, "1", None, "UNK", "2", None]}
    panel = read(table, missing=["UNK"])
    assert "--gaps zero" in panel.warnings[0]
    assert "1 week before 2021-01-11 and 1 week after 2021-02-01" in panel.left_out[0]
    panel = read(table, missing=["UNK"], gaps="zero")
    assert_array_equal(panel.values.ravel(), [0, 1, 0, NAN, 2, 0])


def test_rows_only_for_weeks_with_cases_are_still_weekly(read):
    weeks = [0, 2, 5, 9, 11, 16, 19]
    text = "date,n\n" + "".join(f"{dates(20)[week]},1\n" for week in weeks)
    panel = read(text, time="date", gaps="zero")
    assert (panel.timeline.noun, np.flatnonzero(panel.values).tolist()) == ("week", weeks)


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("12/26/21,1/2/22,1/9/22", "2021-12-26"),
        ("X12.26.21,X1.2.22,X1.9.22", "2021-12-26"),
        ("2021-W52,2022-W01,2022-W02", "2021-12-27"),
        ("W52 2021,W1 2022,W2 2022", "2021-12-27"),
        ("Dec 2021,Jan 2022,Feb 2022", "2021-12-01"),
        ("2020,2021,2022", "2020"),
    ],
)
def test_periods_across_the_header(read, header, first):
    panel = read(f"region,lat,{header}\nSouth,4.5,4,,6\nNorth,7.5,1,2,3\n")
    assert (panel.sites, panel.timeline.label(0)) == (("North", "South"), first)
    assert_array_equal(panel.by_series, [[1, 4], [2, NAN], [3, 6]])
    assert '"lat"' in panel.left_out[0]


def test_messages_about_periods_across_point_into_the_file(read):
    text = "province,country,1/13/22,1/20/22,1/27/22\n,Chile,1,2,3\nA,Peru,4,-5,6\nB,Peru,7,8,9\n"
    panel = read(text)
    assert panel.sites == ("Chile", "A, Peru", "B, Peru")
    assert 'line 3, column "1/20/22"' in panel.warnings[0]
    with pytest.raises(InputError, match=r'line 4 is a duplicate.*--site "country,province"'):
        read(text, site="country")
    with pytest.raises(InputError, match=r'heading 5.*"1/72/22" is not a date'):
        read(text.replace("1/27", "1/72"))
    with pytest.raises(InputError, match="Leave out --time"):
        read(text, time="date")
    with pytest.raises(InputError, match="--time must name"):
        read("date,n\n2024-01-01,3\n")


@pytest.mark.parametrize("time", [None, "week"])
def test_a_column_for_each_year_is_one_series(read, time):
    rows = [f"{week},{week},{53 + week if week <= 10 else ''}\n" for week in range(1, 54)]
    text = "week,2020,2021\n" + "".join(rows)
    panel = read(text, time=time, weeks="iso", gaps="zero")
    assert panel.values.ravel().tolist() == list(range(1, 64))
    assert panel.timeline.label(62) == "2021-03-08"
    assert read(text, time="week", value="2020,2021").sites == ("2020", "2021")


@pytest.mark.parametrize("site", ["country,age", ["country", "age"]])
def test_several_columns_name_a_site(read, site):
    text = "date,country,age,n\n2024-01-01,Peru,65+,1\n2024-01-01,Peru,0-64,2\n"
    text += "2024-01-01,Chile,65+,3\n"
    panel = read(text, time="date", site=site, value="n")
    assert panel.sites == ("Chile, 65+", "Peru, 0-64", "Peru, 65+")
    assert panel.values.ravel().tolist() == [3, 2, 1]
    with pytest.raises(InputError, match='--site "country,age"'):
        read(text, time="date", site="country")


@pytest.mark.parametrize(
    ("weekday", "letters"), list(enumerate(["", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]))
)
def test_dhis2_weeks_start_on_any_weekday(read, weekday, letters):
    starts = [day + timedelta(weekday) for day in dates(370)]
    # A week belongs to the year of its fourth day.
    fourths = [(day + timedelta(3)).timetuple() for day in starts]
    rows = [f"{day.tm_year}{letters}W{(day.tm_yday + 6) // 7},1\n" for day in fourths]
    panel = read("period,n\n" + "".join(rows), time="period")
    assert panel.timeline.labels() == list(map(str, starts))


def test_weeks_of_two_kinds_are_refused(read):
    with pytest.raises(InputError, match=r"line 4.*starts on another weekday"):
        read("period,n\n2024WedW1,1\n2024WedW2,1\n2024W3,1\n", time="period")


def test_small_counts_that_spss_calls_nominal_are_still_a_series(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pl.DataFrame({"week": range(40), "big": counts(40), "small": counts(40, 2)}).cast(float)
    pyreadstat.write_sav(frame, str(tmp_path / "n.sav"), variable_measure={"small": "nominal"})
    assert read_series(tmp_path / "n.sav", time="week")[0].sites == ("big", "small")


def lines(header, rows):
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("sites", [1, 300])
@pytest.mark.parametrize(("usual", "last"), [(870, "1.650"), (870, "1.000"), (30, "1.204")])
def test_a_point_between_thousands_is_not_taken_for_decimals(read, sites, usual, last):
    cells = [*map(str, counts(11, usual)), last]
    rows = (
        f"{day};" + ";".join([cell] * sites) for day, cell in zip(dates(12), cells, strict=True)
    )
    text = lines(";".join(["date", *(f"site{n}" for n in range(sites))]), rows)
    with pytest.raises(InputError, match=rf'line 13.*"{last}" is ambiguous.*--decimal'):
        read(text, time="date")
    assert read(text, time="date", decimal=",").values[-1, 0, 0] == int(last.replace(".", ""))


@pytest.mark.parametrize(
    "values",
    [
        [1.125, 2, 3.375, 1.625],
        [120, 1.125, 2.5],
        [1.021, 1.015],
        [120, 134.321, 141],
        [120, 3.125, 88.731, 120],
    ],
)
def test_three_decimals_are_decimals_where_nothing_speaks_against_it(read, values):
    rows = (f"{day},{value}" for day, value in zip(dates(4), values, strict=False))
    assert_array_equal(read(lines("date,n", rows), time="date").values.ravel(), values)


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


@pytest.mark.parametrize(
    ("name", "scale"), [("rate", 0.13), ("Cardiff", 1), ("C. diff", 1), ("attempts", 1)]
)
def test_a_small_code_is_questioned_in_rates_and_under_any_name(read, name, scale):
    values = counts(30) * float(scale)
    values[20] = -9
    (warning,) = read({name: values}).warnings
    assert "line 22" in warning and "--missing -9" in warning


def test_zeros_in_the_weeks_to_come_are_questioned(read):
    (warning,) = read({"n": [*counts(20), *[0] * 10]}).warnings
    assert f"last 10 weeks, from {dates(21)[-1]}" in warning
    assert not read({"n": [*counts(20, 2), *[0] * 10]}).warnings


def test_an_export_of_cdc_wonder_ends_at_its_notes(read):
    rows = [f'\t"2020/{month:02}"\t{month}' for month in range(1, 13)]
    notes = ['"Total"\t\t78', '"---"', '"Dataset: Deaths"', '"---"', *['"1. A caveat, long"'] * 60]
    panel = read(lines('"Notes"\t"Month Code"\tDeaths', rows + notes), time="Month Code")
    assert panel.sites == ("Deaths",)
    assert_array_equal(panel.values.ravel(), range(1, 13))


def test_a_case_is_counted_on_the_day_of_its_own_clock(read):
    rows = ["2024-04-06T08:00+11:00", "2024-04-06T16:00+11:00", "2024-04-07T09:00+10:00"]
    panel = read(lines("seen", rows), time="seen", line_list=True)
    assert panel.timeline.labels() == ["2024-04-06", "2024-04-07"]
    assert_array_equal(panel.values.ravel(), [2, 1])


def test_one_late_date_after_a_busy_list_is_questioned(read):
    def warnings(each_day, **options):
        rows = [*map(str, dates(20, 1) * each_day), "2021-03-01"]
        return read(lines("onset", rows), time="onset", line_list=True, **options).warnings

    assert 'line 102, column "onset": "2021-03-01" comes long after' in warnings(5)[0]
    assert not warnings(1) and not warnings(5, now="2021-01-23")


@pytest.mark.parametrize(("key", "is_person"), [("case_id", True), ("household_id", False)])
def test_a_case_with_a_row_for_each_test_is_questioned(read, key, is_person):
    rows = [f"K{n % 8},{day}" for n, day in enumerate(dates(12, 1))]
    assert not read(lines(f"{key},onset", rows), time="onset", line_list=True).warnings
    panel = read(lines(f"{key},onset", rows + rows[-2:]), time="onset", line_list=True)
    said = '2 rows repeat the "case_id" and the date of an earlier one, the first on line 14'
    assert [said in warning for warning in panel.warnings] == [True] * is_person


@pytest.mark.parametrize("line_list", [False, True])
@pytest.mark.parametrize(
    ("spelling", "remedy"), [("{}", "column of years"), ("2023{:02}", "calendar")]
)
def test_weeks_that_pass_new_year_need_their_years(read, line_list, spelling, remedy):
    rows = [f"{spelling.format(week)},5" for week in (*range(40, 53), *range(1, 13))]
    with pytest.raises(InputError, match=f"line 15.*{remedy}"):
        read(lines("week,age", rows), time="week", line_list=line_list)


def test_a_list_of_cases_that_holds_counts_is_questioned(read):
    text = lines("onset,cases", (f"{day},7" for day in dates(9, 1)))
    (warning,) = read(text, time="onset", line_list=True).warnings
    assert 'pass --value "cases"' in warning
    assert not read(text, time="onset", line_list=True, value="cases").warnings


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


def test_a_genuine_negative_change_draws_no_warning(read):
    assert not read({"growth": [*counts(20) / 10, -1.0]}).warnings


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


@pytest.mark.parametrize(
    ("name", "labels", "said"),
    [
        ("classification", ("Confirmed", "Not a case"), '"Not a case" for 4 cases'),
        ("Test Result", ("Positive", "Negative"), '"Negative" for 4 cases'),
        ("disease", ("Measles", "Cholera"), "counted together"),
        ("hiv_status", ("Positive", "Negative"), None),
        ("status", ("Confirmed", "Suspected"), None),
    ],
)
def test_rows_that_are_no_cases_are_questioned(read, name, labels, said):
    text = lines(f"onset,{name}", (f"{day},{labels[n % 2]}" for n, day in enumerate(dates(8, 1))))
    panel = read(text, time="onset", line_list=True)
    assert [said in warning for warning in panel.warnings] == [True] * bool(said)
    assert not read(text, time="onset", line_list=True, site=name).warnings


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda rows: rows, None),
        (lambda rows: [row for row in rows if row[0].weekday() < 5], None),
        (lambda rows: rows[::7], None),
        (lambda rows: rows + rows[-5:], "5 rows repeat an earlier one"),
        (lambda rows: rows[:-4] + rows[-1:], "have no row"),
        (lambda rows: rows[4:], "4 days into its first period"),
        (lambda rows: [(rows[0][0], 9999), *rows[1:]], 'line 2, column "n": 9999 may be a code'),
        (lambda rows: [(day, 40 * at + n % 9) for at, (day, n) in enumerate(rows)], "totals"),
    ],
)
def test_daily_counts_keep_their_checks_when_added_up_by_week(read, edit, said):
    rows = edit(list(zip(dates(56, 1), counts(56, 40), strict=True)))
    text = lines("date,n", (f"{day},{n}" for day, n in rows))
    panel = read(text, time="date", value="n", line_list=True, step="week", weeks="iso")
    assert [said in warning for warning in panel.warnings] == [True] * bool(said)


def test_the_date_of_an_export_is_no_date_of_report(read):
    text = lines("onset,extracted", (f"{day},2021-02-01" for day in dates(20, 1)))
    with pytest.raises(InputError, match="same in every row"):
        read(text, time="onset", reported="extracted")


def test_a_short_series_that_never_falls_is_a_total_if_named_so(read):
    values = np.cumsum(np.rint(5 * 1.1 ** np.arange(22)))
    assert "--cumulative" in read({"total_cases": values}).warnings[0]
    assert not read({"cases": values, "total_tests": counts(22)}).warnings


def test_a_total_by_name_is_not_added_to_its_parts_in_silence(read):
    rows = (f"{day},{age}" for day in dates(9, 1) for age in ("0-17,3", "18+,8", "All,13"))
    (warning,) = read(lines("date,age,n", rows), time="date", value="n", line_list=True).warnings
    assert '"All"' in warning and "counted twice" in warning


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
