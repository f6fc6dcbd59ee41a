"""Lists whose rows are not each one case, or whose dates mislead."""

import pytest
from numpy.testing import assert_array_equal

from bedside import InputError
from tests.series.samples import counts, dates, lines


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


def test_a_list_of_cases_that_holds_counts_is_questioned(read):
    text = lines("onset,cases", (f"{day},7" for day in dates(9, 1)))
    (warning,) = read(text, time="onset", line_list=True).warnings
    assert 'pass --value "cases"' in warning
    assert not read(text, time="onset", line_list=True, value="cases").warnings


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


def test_a_total_by_name_is_not_added_to_its_parts_in_silence(read):
    rows = (f"{day},{age}" for day in dates(9, 1) for age in ("0-17,3", "18+,8", "All,13"))
    (warning,) = read(lines("date,age,n", rows), time="date", value="n", line_list=True).warnings
    assert '"All"' in warning and "counted twice" in warning
