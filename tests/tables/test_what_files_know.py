"""Spellings, labels, precision, dates and a workbook's odd cells survive the reading."""

import datetime
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import bedside
from bedside import InputError
from bedside.studies.matching import match_features
from bedside.tables import binary_outcome, read_table


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("428.2 428.20 38.9 428.2", ("38.9", "428.2", "428.20")),
        ("428,2 428,20 038,9", ("038.9", "428.2", "428.20")),
        ("428 428.0 428.1 NA", ("428", "428.0", "428.1")),
        ("V45.8 428.2 428.20", ("428.2", "428.20", "V45.8")),
        ("1 1.0 2.00", ("1", "2")),
        ("1 1.0 3a", ("1", "3a")),
    ],
)
def test_a_category_keeps_its_spelling(read, cells, labels):
    found = read("code;y\n" + "".join(f"{cell};1\n" for cell in cells.split())).categories("code")
    assert found.labels == labels
    assert [found.code(label) for label in labels] == list(range(len(labels)))
    assert found.codes[0] == found.code(cells.split()[0])


@pytest.mark.parametrize(
    ("levels", "cells", "places"),
    [
        (("428.2", "428.20"), "428.20 428.2 428.200", [1, 0, -1]),
        (("428.2", "401.9"), "428.20 428.2 401.90", [0, 0, 1]),
        (("1", "2"), "1.0 2 2,00", [0, 1, 1]),
        (("0.5", "1.0"), "1 0,50 3", [1, 0, -1]),
    ],
)
def test_new_cells_find_their_levels(read, levels, cells, places):
    table = read("code;y\n" + "".join(f"{cell};1\n" for cell in cells.split()))
    matched = match_features(table, ["code"], {"code": levels})
    assert np.nan_to_num(matched.features.values[:, 0], nan=-1).tolist() == places
    assert matched.unseen["code"].tolist() == [place < 0 for place in places]


@pytest.mark.parametrize(
    ("cells", "warned"),
    [("0-2 5-Mar 15-17", True), ("Dec-14 15-17", True), ("0-2 3-5", False), ("3-May 4-May", False)],
)
def test_ranges_that_became_dates(read, cells, warned):
    table = read("nodes,y\n" + "".join(f"{cell},1\n" for cell in cells.split()) * 9)
    warnings = bedside.profile(table).warnings
    assert any("turned ranges into dates" in warning for warning in warnings) == warned


ARFF = """% A comment, with a comma
@RELATION ward

@attribute 'blood pressure' REAL
@attribute grade{0,1,2}
@attribute remark string
@data
120, 2, 'well, it\\'s said'
% another
?,\t0,'?',
"""


def test_arff(read, contents):
    table = read(ARFF)
    assert contents(table) == {
        "blood pressure": [120, None],
        "grade": ["2", "0"],
        "remark": ["well, it's said", "?"],
    }
    assert table.line(1) == 10
    for row, message in (("1,2", "line 11: this row has 2 fields"), ("{0 1}", "sparse")):
        with pytest.raises(InputError, match=message):
            read(ARFF + row)


UNITS = {1: "Stroke", 2: "Burns", 3: "Renal"}


@pytest.fixture(params=[pyreadstat.write_sav, pyreadstat.write_dta])
def labelled(request, tmp_path):
    rng = np.random.default_rng(0)
    unit = rng.integers(1, 4, 150)
    fate = 1 + (rng.random(150) < np.where(unit == 2, 0.8, 0.2))
    request.param(
        pd.DataFrame({"unit": unit, "age": rng.integers(40, 90, 150), "fate": fate}),
        path := tmp_path / "ward",
        column_labels=["Admitting unit", None, "Fate"],
        variable_value_labels={
            "unit": UNITS,
            "age": {89: "89 or more"},
            "fate": {1: "Home", 2: "Died"},
        },
    )
    return path


def test_labels_and_codes_both_name_the_event(labelled):
    table = read_table(labelled)
    assert table.labels == {"unit": "Admitting unit", "fate": "Fate"}
    assert (table.kind("unit"), table.kind("age")) == ("text", "number")
    assert table.categories("unit").labels == tuple(UNITS.values())
    for positive in ("died", 2, "2.0"):
        outcome = binary_outcome(table, "fate", positive)
        assert outcome.labels == ("Home", "Died")
        assert outcome.values.tolist() == (table.numbers("fate") == 2).tolist()
    assert read_table(labelled, missing=["Renal"]).categories("unit").labels == ("Stroke", "Burns")


def test_a_model_learnt_from_labels_takes_labels_or_codes(labelled):
    rows = read_table(labelled).as_typed()
    fit = bedside.fit(labelled, outcome="fate", positive="Died", model="logistic", test=rows[:99])
    assert not any("never saw" in warning for warning in fit.warnings)
    assert "Burns" in fit.to_html()
    risks = fit.model.predict(labelled).table["risk"].to_numpy()
    assert risks[rows["unit"].to_numpy() == 2].min() > 0.5
    np.testing.assert_array_equal(fit.model.predict(rows).table["risk"].to_numpy(), risks)
    named = rows.with_columns(pl.col("unit").cast(pl.Int64).replace_strict(UNITS))
    np.testing.assert_array_equal(fit.model.predict(named).table["risk"].to_numpy(), risks)


def test_models_learnt_from_codes_read_a_labelled_file_as_before(labelled):
    table = read_table(labelled)
    as_amount = match_features(table, ["unit"], {}).features.values
    as_levels = match_features(table, ["unit"], {"unit": ("1", "2", "3")}).features.values
    assert (
        as_amount[:, 0].tolist() == (as_levels[:, 0] + 1).tolist() == table.numbers("unit").tolist()
    )


def test_spss_levels_of_measurement(tmp_path):
    frame = pd.DataFrame({"centre": [1, 2, 3] * 20, "age": range(30, 90), "pain": [0, 1] * 30})
    pyreadstat.write_sav(
        frame.assign(died=frame.pain),
        tmp_path / "data",
        variable_measure={"centre": "nominal", "age": "nominal", "pain": "scale"},
        variable_value_labels={"pain": {0: "Some", 1: "some"}, "died": {0: "Alive", 1: "Dead"}},
    )
    table = read_table(tmp_path / "data")
    assert list(map(table.kind, frame)) == ["text", "number", "number"]
    assert table.categories("pain").labels == ("Some (0)", "some (1)")
    assert binary_outcome(table, "died").event == "Dead"


def test_sas_labels_come_from_the_catalog_beside_the_file(tmp_path, monkeypatch):
    path = tmp_path / "ward.xpt"
    pyreadstat.write_xport(
        pd.DataFrame({"unit": [1, 3]}), path, variable_format={"unit": "UNITF8."}
    )
    (tmp_path / "formats.sas7bcat").write_bytes(b"not a catalog")
    assert "formats.sas7bcat could not be read" in read_table(path).origin.warnings[0]
    # Only SAS itself writes catalogs.
    about = SimpleNamespace(value_labels={"UNITF": {1.0: "Stroke", 3.0: "Renal"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, about))
    assert read_table(path).categories("unit").labels == ("Stroke", "Renal")


SPSS_LEAP_DAY = (datetime.date(2024, 2, 29) - datetime.date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("write", "format", "stored", "read"),
    [
        (pyreadstat.write_dta, "%tm", 769, "2024-02-01"),
        (pyreadstat.write_dta, "%tmMon_CCYY", -1, "1959-12-01"),
        (pyreadstat.write_dta, "%tq", 257, "2024-04-01"),
        (pyreadstat.write_dta, "%th", 129, "2024-07-01"),
        (pyreadstat.write_dta, "%tw", 3332, "2024w05"),
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 23435, "2024-02-29"),
        (pyreadstat.write_dta, "%tcCCYY-NN-DD_HH:MM", 90e6, "1960-01-02 01:00:00"),
        (pyreadstat.write_dta, "%tcHH:MM", 5.4e6, "01:30:00"),
        (pyreadstat.write_dta, "%9.0g", 769, "769"),
        (pyreadstat.write_sav, "MOYR8", SPSS_LEAP_DAY, "2024-02-29"),
        (pyreadstat.write_sav, "EDATE10", SPSS_LEAP_DAY, "2024-02-29"),
        (pyreadstat.write_sav, "DTIME11", 129_600, "1.5"),
        (pyreadstat.write_sav, "DATE11", 1e15, "1000000000000000"),
        (pyreadstat.write_xport, "MONYY7.", 23435, "2024-02-29"),
        (pyreadstat.write_xport, "DTDATE9.", 86_400, "1960-01-02"),
        (pyreadstat.write_xport, "BEST12.", 23435, "23435"),
    ],
)
def test_dates_follow_their_formats(tmp_path, write, format, stored, read):
    write(
        pd.DataFrame({"at": [stored, np.nan], "n": 1}),
        tmp_path / "data",
        variable_format={"at": format},
    )
    assert read_table(tmp_path / "data").text("at").to_list() == [read, None]


def test_single_precision_gives_the_numbers_that_were_meant(tmp_path):
    meant = [0.7, 0.1, 1e-7, 123456792.0]
    frame = pd.DataFrame({"risk": np.float32(meant)})
    frame.to_stata(tmp_path / "stata", write_index=False)
    pl.DataFrame({"risk": np.float32(meant)}).write_parquet(tmp_path / "parquet")
    for source in (frame, frame.astype("Float32"), tmp_path / "stata", tmp_path / "parquet"):
        assert read_table(source).numbers("risk").tolist() == meant


def test_durations_are_days_and_bytes_are_text(tmp_path, contents):
    data = {"stay": [datetime.timedelta(hours=36), None], "sex": [b"f", b"\xff"]}
    pl.DataFrame(data).write_parquet(tmp_path / "data")
    for source in (tmp_path / "data", pd.DataFrame(data)):
        table = read_table(source)
        assert contents(table) == {"stay": [1.5, None], "sex": ["f", "\\xff"]}
        assert 'Durations were read as days in "stay".' in table.origin.notes


def test_a_sound_file_is_not_called_damaged(tmp_path):
    path = tmp_path / "data"
    pyreadstat.write_sav(pd.DataFrame({"town": ["KXln"]}), path)
    path.write_bytes(path.read_bytes().replace(b"KXln", b"K\xf6ln"))
    with pytest.raises(InputError, match="Pass --encoding"):
        read_table(path)
    assert read_table(path, encoding="cp1252").text("town")[0] == "Köln"


@pytest.mark.parametrize("left", [0, 2])
def test_merged_cells_and_errors(tmp_path, left):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Data")
        sheet.merge_range(1, left, 1, left + 2, "Ward 7")
        sheet.write_row(2, left, ["centre", "age", "ratio"])
        sheet.merge_range(3, left, 5, left, "East")
        sheet.merge_range(6, left, 7, left, "West")
        sheet.write_column(3, left + 1, [61, 70, 55, 48, 80])
        sheet.write_column(3, left + 2, [1.5, 2, 3, 4])
        sheet.write_formula(7, left + 2, "=1/0", None, "#DIV/0!")
    table = read_table(tmp_path / "book.xlsx")
    assert table.text("centre").to_list() == ["East"] * 3 + ["West"] * 2
    assert any("Merged cells" in note for note in table.origin.notes)
    with pytest.raises(InputError, match='row 8, column "ratio": "#DIV/0!" is not a number'):
        table.numbers("ratio")
    assert np.isnan(read_table(tmp_path / "book.xlsx", missing=["#DIV/0!"]).numbers("ratio")[4])


def test_formulas_that_were_never_computed(tmp_path):
    rows = [["dose", "twice"], [1, "=2*A2"], [2, "=2*A3"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "empty.xlsx")
    for name, results in (("zeros", [0, 0]), ("computed", [0, 4])):
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, rows[0])
            for place, (dose, formula) in enumerate(rows[1:]):
                sheet.write(place + 1, 0, dose)
                sheet.write_formula(place + 1, 1, formula, None, results[place])
    for name in ("empty", "zeros"):
        with pytest.raises(InputError, match=r"2 formulas with no stored value, .* B2.* save it"):
            read_table(tmp_path / f"{name}.xlsx")
    assert read_table(tmp_path / "computed.xlsx").numbers("twice").tolist() == [0, 4]


def test_a_row_of_totals_need_not_be_computed(tmp_path):
    book = openpyxl.Workbook()
    for row in (["name", "dose"], ["Bo", 1], ["Al", 2], ["Total", "=SUM(B2:B3)"]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").numbers("dose").tolist() == [1, 2]


@pytest.mark.parametrize(("dtype", "never"), [(pl.Date, 2**31 - 1), (pl.Datetime("ms"), 2**63 - 1)])
def test_a_database_s_infinite_date_is_missing(tmp_path, dtype, never):
    pl.DataFrame({"left": pl.Series([never, 0]).cast(dtype)}).write_parquet(tmp_path / "data")
    table = read_table(tmp_path / "data")
    assert table.text("left").to_list() == [None, "1970-01-01"]
    assert "beyond any calendar" in table.origin.notes[-1]


def test_a_model_learnt_from_garbled_words_still_finds_them(read):
    table = read("płeć;y\nmężczyzna;1\nkobieta;0\n".encode("cp1250"))
    assert table.names[0] == "płeć"
    matched = match_features(table, ["p³eæ"], {"p³eæ": ("kobieta", "mê¿czyzna")})
    assert matched.features.values[:, 0].tolist() == [1, 0]


@pytest.mark.parametrize("yes", [0, 1])
def test_the_label_yes_is_the_event_whatever_its_code(tmp_path, yes):
    path, labels = tmp_path / "patients.sav", {"died": {yes: "Yes", 1 - yes: "No"}}
    frame = pd.DataFrame({"died": [yes, 1.0 - yes, 1.0 - yes]})
    pyreadstat.write_sav(frame, path, variable_value_labels=labels)
    assert binary_outcome(read_table(path), "died").values.tolist() == [1, 0, 0]
    assert binary_outcome(read_table(path), "died", 1).values.tolist() == [yes, 1 - yes, 1 - yes]
