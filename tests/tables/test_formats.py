import datetime
import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from bedside import InputError
from bedside.tables import binary_outcome, read_table, write_csv

DATA = {"id": ["007", "008", "009"], "risk": [0.1234567890123456, 1e-12, None], "died": [0, 1, 1]}


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner="A1", **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
            top, left = xlsxwriter.utility.xl_cell_to_rowcol(corner)
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for place, row in enumerate(rows):
                    sheet.write_row(top + place, left, row)
        return path

    return workbook


ROWS = [list(DATA), *zip(*DATA.values(), strict=True)]


def test_excel_keeps_every_digit_and_counts_rows_as_it_shows_them(workbook, contents):
    table = read_table(workbook("C3", data=[["Ward 7"], [], *ROWS], notes=[["Read me"]]))
    assert contents(table) == DATA
    assert table.where(0, "risk") == 'book.xlsx, row 6, column "risk"'


def test_sheets(workbook):
    path = workbook(Train=ROWS, Test=ROWS[:3])
    with pytest.raises(InputError, match=r'"Train" and "Test". Choose one with --sheet'):
        read_table(path)
    assert read_table(path, sheet="test").rows == read_table(path, sheet="2").rows == 2
    with pytest.raises(InputError, match='no sheet "other"'):
        read_table(path, sheet="other")


def test_a_small_sheet_with_the_same_columns_is_not_passed_over_silently(workbook):
    data = [["week", "cases"], *([week, 20] for week in range(1, 53))]
    more = [["week", "cases", "remark"], [53, 80, "late"]]
    (warning,) = read_table(workbook(Old=data, New=more)).origin.warnings
    assert '"New" may hold more of its rows' in warning
    codes = [["column", "label", "unit"], ["week", "Week", "-"], ["cases", "Cases", "n"]]
    assert not read_table(workbook(Old=data, Codes=codes)).origin.warnings


def test_excel_dates_and_booleans(workbook):
    day = datetime.date(2024, 1, 3)
    table = read_table(workbook(data=[["day", "nodes", "died"], [day, 0, True], [day, day, False]]))
    assert table.text("day")[0] == "2024-01-03"
    assert binary_outcome(table, "died", None).values.tolist() == [1, 0]
    with pytest.raises(InputError, match=r"row 3, .* into dates"):
        table.numbers("nodes")


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="reaches to XFD1048576"):
        read_table(tmp_path / "book.xlsx")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet(saved, contents, pack):
    file = io.BytesIO()
    pl.DataFrame(DATA).write_parquet(file)
    assert contents(read_table(saved(pack(file.getvalue()), "data [1].parquet"))) == DATA


@pytest.mark.parametrize(
    "write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport]
)
def test_statistical_packages(tmp_path, contents, write):
    write(pd.DataFrame(DATA), str(tmp_path / "data"))
    assert contents(read_table(tmp_path / "data")) == DATA


def test_values_that_spss_declares_missing(tmp_path):
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(pd.DataFrame({"age": [61, 999, 70]}), path, missing_ranges={"age": [999]})
    age = read_table(path).numbers("age")
    assert (np.nanmean(age), np.isnan(age).sum()) == (65.5, 1)


def test_a_missing_extra_is_named(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"bedside\[stats\]"):
        read_table(saved(b"$FL2"))


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()]
)
def test_frames(contents, make):
    table = read_table(make(DATA))
    assert contents(table) == DATA
    assert table.origin.sha256 == read_table(make(DATA)).origin.sha256
    assert table.origin.sha256 != read_table(make(DATA | {"died": [1, 1, 1]})).origin.sha256


def test_the_other_types_of_a_frame(contents):
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-03", None]),
            "sex": pd.Categorical(["f", None]),
            "died": [True, False],
            "lists": [[1], [2]],
            "nothing": [None, None],
            7: [1, "2"],
        }
    ).set_index("day")
    assert contents(read_table(frame)) == {
        "day": ["2024-01-03", None],
        "sex": ["f", None],
        "died": ["true", "false"],
        "lists": ["[1]", "[2]"],
        "nothing": [None, None],
        "7": [1, 2],
    }


def test_infinity_in_a_frame_stops():
    with pytest.raises(InputError, match='row 2, column "x": "inf" is not a number'):
        read_table(pl.DataFrame({"x": [1.0, np.inf]})).numbers("x")


def test_what_is_not_a_table():
    with pytest.raises(InputError, match="not a list"):
        read_table([1, 2])
    with pytest.raises(InputError, match="no rows"):
        read_table(pl.DataFrame(DATA).clear())
    with pytest.raises(TypeError, match="outcom"):
        read_table(pl.DataFrame(DATA), outcom="died")


def written(columns, **options):
    file = io.BytesIO()
    write_csv(pl.DataFrame(columns), file, **options)
    return file.getvalue().decode()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\tx", "-1+1"])
def test_text_cannot_run_as_a_formula(text):
    header, row = written({text: [text]}).replace('"', "").splitlines()
    assert header == row == f"'{text}"


def test_numbers_stay_numbers():
    columns = {"typed": ["-1.5", "+2e-3", "-5%", ""], "x": [-1.5, np.nan, None, 1.0]}
    assert written(columns, header=False) == "-1.5,-1.5\n+2e-3,\n-5%,\n,1.0\n"


def test_names_that_look_like_patterns_are_written():
    assert written({"^a.*$": ["=x"], "*": [np.nan], "a,b": [1]}) == '^a.*$,*,"a,b"\n\'=x,,1\n'


def test_the_options_load_without_polars():
    code = "import sys, bedside.tables.options; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("file", "rows", "columns"),
    [
        ("clinical/support2.csv.gz", 9105, 47),
        ("clinical/breast_vantveer.csv.gz", 78, 4706),
        ("clinical/text_antipsychotics.csv.gz", 1120, 4),
        ("surveillance/ilinet_hhs_regions_fluview.csv", 11790, 15),
        ("surveillance/flubybw_counts.csv", 416, 142),
        ("surveillance/flusight_target-hospital-admissions.csv", 12190, 5),
        ("surveillance/occupancy_detection_test.csv", 2665, 8),
        ("surveillance/us_state_adjacency.csv", 109, 2),
    ],
)
def test_published_files(shared, file, rows, columns):
    table = read_table(shared / "data" / file)
    assert (table.rows, len(table.names)) == (rows, columns)
    assert "mixed" not in map(table.kind, table.names)
