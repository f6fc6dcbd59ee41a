import numpy as np
import pytest

from bedside import InputError
from bedside.studies.features import read_features
from bedside.tables import (
    binary_outcome,
    looks_like_follow_up_time,
    looks_like_identifier,
    outcome_classes,
)

NAN = np.nan


@pytest.fixture
def column(read):
    def column(*cells, name="x", **reading):
        rows = "".join(f"{cell}\tward\n" for cell in cells)
        return read(f"{name}\tplace\n{rows}", **reading)

    return column


def test_the_decimal_mark_is_decided_for_each_column(read):
    assert read('a,b\n1.5,"1,5"\n').matrix(["a", "b"]).tolist() == [[1.5, 1.5]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "0,123"], [1.234, 0.123]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1 234,5", "1'234", "1\u00a0000"], [1234.5, 1234, 1000]),
        (["1,5", "2.5"], [1.5, 2.5]),
        (["−1.5", "+2", " 3 ", ".5", "1e-3", "1,5E2"], [-1.5, 2, 3, 0.5, 0.001, 150]),
        (["12%", "0.7%", "0", "5,5 %"], [0.12, 0.007, 0, 0.055]),
        (["1", "", "NA", "n/a", "NaN", "NULL", "."], [1, *[NAN] * 6]),
    ],
)
def test_spellings_of_numbers(column, cells, expected):
    table = column(*cells)
    assert table.kind("x") == "number"
    np.testing.assert_array_equal(table.numbers("x"), expected)


def test_a_mark_that_could_be_either_is_not_guessed(column, read):
    with pytest.raises(InputError, match=r'line 2, column "x": "1,234" is ambiguous.*--decimal'):
        column("1,234", "5,678", "9").numbers("x")
    assert column("1,234", decimal=",").numbers("x")[0] == 1.234
    assert column("1,234", decimal=".").numbers("x")[0] == 1234
    with pytest.raises(InputError, match="ambiguous"):
        read("cost;risk\n1.234;0,5\n").numbers("cost")


def test_percent_signs_on_only_some_cells_stop(column):
    with pytest.raises(InputError, match=r'line 3, .*"30" has no percent sign'):
        column("12%", "30").numbers("x")


def test_stray_codes_stop_until_they_are_declared(read):
    text = "crp\n5.1\nUNK\nNASK\n"
    assert read(text).kind("crp") == "mixed"
    with pytest.raises(InputError) as error:
        read(text).numbers("crp")
    assert str(error.value) == (
        'patients.csv, line 3, column "crp": "UNK" is not a number. The column has 2 such cells, '
        'holding "UNK" and "NASK"; see also line 4. Correct them, or pass --missing "UNK,NASK".'
    )
    table = read(text, missing=["unk", "NASK"])
    np.testing.assert_array_equal(table.numbers("crp"), [5.1, NAN, NAN])
    assert 'Taken as missing: "NASK" in 1 cell and "UNK" in 1 cell.' in table.origin.notes


@pytest.mark.parametrize("code", ["<0.5", "inf", "X", "#DIV/0!", "1e999", "1.2.3"])
def test_nothing_else_is_missing_unasked(column, code):
    with pytest.raises(InputError, match=r"line 3, .* is not a number"):
        column("1", code, "2").numbers("x")


def test_a_declared_number_is_missing_in_any_spelling(column):
    table = column("61", "999", "999.0", "70", missing="999")
    assert np.nanmean(table.numbers("x")) == 65.5
    assert table.text("x").null_count() == 2
    assert sum('"999" in 2 cells' in note for note in table.origin.notes) == 1


def test_x_is_missing_in_a_fluview_export(read):
    table = read(
        "TITLE\nREGION TYPE,REGION,YEAR,WEEK,ILI\nStates,Ohio,2010,40,X\nStates,Ohio,2010,41,2\n"
    )
    np.testing.assert_array_equal(table.numbers("ILI"), [NAN, 2])


def test_codes_and_words_stay_as_typed(read):
    table = read("id,pain\n007,None\n008,Mild\n")
    assert table.as_typed().rows() == [("007", "None"), ("008", "Mild")]
    assert table.categories("id").labels == ("007", "008")
    assert table.categories("pain").labels == ("Mild", "None")


def test_long_identifiers_are_not_rounded_together(column):
    assert len(column("90071992547409921", "90071992547409922").categories("x").labels) == 2


def test_ranges_that_became_dates(read):
    table = read("nodes\n0\n3-Jan\n9-Apr\n")
    assert table.kind("nodes") == "mixed"
    with pytest.raises(InputError, match=r'line 3, .*"3-Jan" and "9-Apr".*ranges .* into dates'):
        table.numbers("nodes")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["", "NA"], "empty"),
        (["mild", "severe"] * 5 + ["0"], "text"),
        (["1.5", "2.5", "3.5"] + ["not done"] * 40, "mixed"),
        ([f"{weight} kg" for weight in range(60, 90)], "mixed"),
        (["10 mg", "20 mg"] * 9, "text"),
        (["01", "02", "US"], "text"),
    ],
)
def test_kinds(column, cells, kind):
    assert column(*cells).kind("x") == kind


def test_categories_merge_spellings_under_the_commonest(column):
    found = column("Male", " male", "Male", "MALE.", "", "Region 10", "region  2").categories("x")
    assert found.labels == ("Male", "region  2", "Region 10")
    assert found.codes.tolist() == [0, 0, 0, 0, -1, 2, 1]
    assert (found.counts.tolist(), found.code("REGION 2"), found.code("x")) == ([4, 1, 1], 1, None)
    assert column("10", "2.0", "2", "NA").categories("x").labels == ("2", "10")


def test_na_among_words_is_a_label_but_never_an_outcome(column):
    table = column("EU", "NA", "AS")
    assert table.categories("x").labels == ("AS", "EU", "NA")
    assert outcome_classes(table, "x").labels == ("AS", "EU")


def test_a_subset_is_typed_as_the_whole_but_stops_only_on_its_own_rows(column):
    table = column("1,234", "2,5", "UNK").take(np.array([True, False, False]))
    assert (table.kind("x"), table.numbers("x").tolist()) == ("number", [1.234])


def test_finding_a_column(read):
    table = read("Visit_Date,crp,CRP,outcome\n1,2,3,4\n")
    assert table.find("visit date", "--time") == "Visit_Date"
    assert table.find("CRP", "--by") == "CRP"
    with pytest.raises(InputError, match='nearest names are "crp" and "CRP"'):
        table.find("Crp", "--by")
    with pytest.raises(InputError, match=r'--outcome: .* no column "outcom". .* are "outcome"'):
        table.find("outcom", "--outcome")


@pytest.mark.parametrize(
    ("no", "yes"), [("0", "1"), ("-1", "1"), ("FALSE", "true"), ("No", "YES"), ("0.0", "1.0")]
)
def test_plain_outcomes_need_no_option(column, no, yes):
    outcome = binary_outcome(column(yes, no, "", "NA", yes), "x", None)
    np.testing.assert_array_equal(outcome.values, [1, 0, NAN, NAN, 1])
    assert outcome.labels[-1] == outcome.event == yes.removesuffix(".0")


@pytest.mark.parametrize(("other", "event"), [("1", "2"), ("2", "1"), ("Good", "Poor")])
def test_other_outcomes_ask_for_the_event(column, other, event):
    table = column(other, event, "NA")
    with pytest.raises(InputError, match=r'holds "(1|Good)" and "(2|Poor)".*--positive'):
        binary_outcome(table, "x", None)
    outcome = binary_outcome(table, "x", event.lower())
    np.testing.assert_array_equal(outcome.values, [0, 1, NAN])
    assert outcome.labels == (other, event)


def test_the_event_may_be_zero(column):
    assert binary_outcome(column("0", "1"), "x", 0).values.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "positive", "message"),
    [
        (["0", "1", "9", "0", "1"], "1", r'line 4, .*--missing "9"'),
        (["0", "1", "UNK"], None, r'line 4, .*"UNK" is not a number'),
        (["-1", "0", "1"], None, "must have two values"),
        (["1", "1", ""], None, "in every row"),
        (["", ""], None, "missing in every row"),
        (["a", "b"], "c", 'no value "c"'),
        (list(map(str, range(30))), None, "has 30"),
    ],
)
def test_outcomes_that_cannot_be_used(column, cells, positive, message):
    with pytest.raises(InputError, match=message):
        binary_outcome(column(*cells), "x", positive)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("PatientID", [5, 9, 2], True),
        ("n", range(1, 30), True),
        ("code", [f"A{n}" for n in range(30)], True),
        ("lipid", [5, 9, 2], False),
        ("case", [0, 1] * 20, False),
        ("index", [0.2, 0.7, 0.4], False),
        ("score", [n * n for n in range(30)], False),
    ],
)
def test_identifiers(column, name, cells, expected):
    assert looks_like_identifier(column(*cells, name=name), name) == expected


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("d.time", [5, 90], True),
        ("FollowUpDays", [5, 90], True),
        ("time_to_event", [5, 90], True),
        ("survival", [0.2, 0.9], False),
        ("bleed_time", [5, 9], False),
    ],
)
def test_follow_up_times(column, name, cells, expected):
    assert looks_like_follow_up_time(column(*cells, name=name), name) == expected


def test_a_fraction_among_percentages_is_questioned(column):
    for cell, said in (("0.5", ["taken as 50%"]), ("0", [])):
        table = column("12%", cell)
        assert table.numbers("x").tolist() == [0.12, float(cell)]
        assert len(table.origin.warnings) == len(said)
        assert all(words in table.origin.warnings[0] for words in said)


@pytest.mark.parametrize(("labels", "warned"), [(("M", "F"), True), (("EU", "AS"), False)])
def test_na_among_the_words_of_a_predictor_is_questioned(column, labels, warned):
    table = column(*labels, "NA")
    table.categories("x")
    assert not table.origin.warnings
    read_features(table, ["x"])
    assert ["--missing NA" in warning for warning in table.origin.warnings] == [True] * warned


@pytest.mark.parametrize(("unit", "warned"), [("µmol/L", True), ("MG/DL", False), ("NA", False)])
def test_a_predictor_in_two_units_is_questioned(read, unit, warned):
    table = read(f"crea,crea_unit,age\n1.1,mg/dL,50\n0.9,mg/dL,60\n88,{unit},70\n")
    read_features(table, ["age"])
    assert not table.origin.warnings
    read_features(table, ["crea"])
    assert ["one unit" in warning for warning in table.origin.warnings] == [True] * warned


def test_doses_and_wards_are_no_units(read):
    table = read("insulin,insulin_units,icu,icu_unit\n2,10,1,MICU\n3,20,1,SICU\n0,0,0,none\n")
    read_features(table, ["insulin", "icu"])
    assert not table.origin.warnings
