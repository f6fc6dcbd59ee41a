"""Series as registries and dashboards really export them."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from bedside import InputError
from bedside.studies.series import read_series
from tests.series.samples import counts, dates, lines

NAN = np.nan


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


@pytest.mark.parametrize(
    ("name", "scale"), [("rate", 0.13), ("Cardiff", 1), ("C. diff", 1), ("attempts", 1)]
)
def test_a_small_code_is_questioned_in_rates_and_under_any_name(read, name, scale):
    values = counts(30) * float(scale)
    values[20] = -9
    (warning,) = read({name: values}).warnings
    assert "line 22" in warning and "--missing -9" in warning


def test_an_export_of_cdc_wonder_ends_at_its_notes(read):
    rows = [f'\t"2020/{month:02}"\t{month}' for month in range(1, 13)]
    notes = ['"Total"\t\t78', '"---"', '"Dataset: Deaths"', '"---"', *['"1. A caveat, long"'] * 60]
    panel = read(lines('"Notes"\t"Month Code"\tDeaths', rows + notes), time="Month Code")
    assert panel.sites == ("Deaths",)
    assert_array_equal(panel.values.ravel(), range(1, 13))


def test_a_genuine_negative_change_draws_no_warning(read):
    assert not read({"growth": [*counts(20) / 10, -1.0]}).warnings


def test_a_short_series_that_never_falls_is_a_total_if_named_so(read):
    values = np.cumsum(np.rint(5 * 1.1 ** np.arange(22)))
    assert "--cumulative" in read({"total_cases": values}).warnings[0]
    assert not read({"cases": values, "total_tests": counts(22)}).warnings
