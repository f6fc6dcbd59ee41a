import csv
import gzip
import hashlib
import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bedside
from bedside import InputError
from bedside.tables import delimited, read_table

CLEAN = "name,risk,died\nZoë,0.25,0\nBo,0.5,1\nAl,0.75,1\nJo,0.1,0\n"
EXPECTED = {"name": ["Zoë", "Bo", "Al", "Jo"], "risk": [0.25, 0.5, 0.75, 0.1], "died": [0, 1, 1, 0]}
HEADER, BODY = "name,risk,died\n", CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  name  risk died\n   Zoë  0.25    0\n Bo 0.5 1\nAl\t0.75 1\n Jo   0.1  0  \n",
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "percent": HEADER + "Zoë,25%,0\nBo,50 %,1\nAl,75.0%,1\nJo,10%,0\n",
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "mark of utf-8": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "stray spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in the header": "name,risk,died,\n" + BODY,
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n  \n",
    "title": "Ward 7\n" + CLEAN,
    "padded title": "Ward 7,,\n,,\n" + CLEAN,
    "title with a comma": "Ward 7, March\n" + CLEAN,
    "title with two commas": "Ward 7, north wing, March\n\n" + CLEAN,
    "title with a year": "Ward 7,2024\n" + CLEAN,
    "export details": "Exported,2024-03-01\nBy,Jo\nRows,4\n\n" + CLEAN,
    "long title": "".join(f"Remark number {n}\n" for n in range(12)) + CLEAN,
    "comments": "# made by a script, version 2, by hand, today\n# again\n" + CLEAN,
    "declared separator": "sep=;\n" + GERMAN,
    "title above decimal commas": "Station 7, März\n" + GERMAN,
    "units": HEADER + ",%,0/1\n" + BODY,
    "groups above the names": "patient,results,\n" + CLEAN,
    "rule": HEADER + "----,----,----\n" + BODY + "\n(4 rows)\n",
    "totals": CLEAN + "Total,1.6,2\n",
    "totals and means": CLEAN + "\nSum,1.6,2\nMean,0.4,0.5\n",
    "footnote": CLEAN + "\nSource: the ward's own register\n",
    "padded footnote": CLEAN + ",,\n* checked by hand,,\n",
    "two files joined": CLEAN.replace("Al,", HEADER + "Al,"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_gives_the_same_table_however_it_was_saved(read, contents, way):
    assert contents(read(SAVED_AS[way])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.2 0\n0.7 1\n", {"column1": [0.2, 0.7], "column2": [0, 1]}),
        ("0,2;0\n0,7;1\n", {"column1": [0.2, 0.7], "column2": [0, 1]}),
        ("0,2\t0\n0,7\t1\n", {"column1": [0.2, 0.7], "column2": [0, 1]}),
        ("0,2 0\n0,7 1\n", {"column1": [0.2, 0.7], "column2": [0, 1]}),
        ("3,0\n4,1\n", {"column1": [3, 4], "column2": [0, 1]}),
        ("0.2, 0\n0.7, 1\n", {"column1": [0.2, 0.7], "column2": [0, 1]}),
        ("NA,0\n0.7,1\n", {"column1": [None, 0.7], "column2": [0, 1]}),
        (",0\n0.7,1\n0.1,1\n", {"column1": [None, 0.7, 0.1], "column2": [0, 1, 1]}),
        ("P1,0.2\nP2,0.7\n", {"column1": ["P1", "P2"], "column2": [0.2, 0.7]}),
        ("0.2,no\n0.7,yes\n", {"column1": [0.2, 0.7], "column2": ["no", "yes"]}),
        ("risk\n0,2\n0,7\n", {"risk": [0.2, 0.7]}),
        ("first name\nAnn Lee\nBo\nCy\n", {"first name": ["Ann Lee", "Bo", "Cy"]}),
        ("site,2019,2020\nA,5,6\nB,7,8\n", {"site": ["A", "B"], "2019": [5, 7], "2020": [6, 8]}),
        ("2021,2022\n5,6\n7,8\n", {"2021": [5, 7], "2022": [6, 8]}),
        (",2022,2021\n1,5,6\n2,7,8\n", {"column1": [1, 2], "2022": [5, 7], "2021": [6, 8]}),
        ("Week,Year\n,2021,2022\n1,5,6\n2,7,8\n", {"Week": [1, 2], "2021": [5, 7], "2022": [6, 8]}),
        (
            "Land;01.03.24;08.03.24\nBonn;5;6\nUlm;7;8\n",
            {"Land": ["Bonn", "Ulm"], "01.03.24": [5, 7], "08.03.24": [6, 8]},
        ),
        ("202452,202501\n5,6\n7,8\n", {"202452": [5, 7], "202501": [6, 8]}),
        ("2011,2012\n1998,2004\n", {"column1": [2011, 1998], "column2": [2012, 2004]}),
        ("week,8336\n1,0\n2,3\n", {"week": [1, 2], "8336": [0, 3]}),
        ("date,101\n2024-01-01,3\n", {"date": ["2024-01-01"], "101": [3]}),
        (",y\n0,1\n1,0\n", {"column1": [0, 1], "y": [1, 0]}),
        ('"x" "y"\n"1" 5 0\n"2" 6 1\n', {"column1": [1, 2], "x": [5, 6], "y": [0, 1]}),
        ("a,b,a\n1,2,3\n", {"a (1)": [1], "b": [2], "a (2)": [3]}),
        ("dose, mg;y\n1,5;0\n2,5;1\n", {"dose, mg": [1.5, 2.5], "y": [0, 1]}),
        ("codes,y\nA;B,0\nC;D,1\n", {"codes": ["A;B", "C;D"], "y": [0, 1]}),
        (
            "first name   age\nAnn Lee   61\nBo   7\n",
            {"first name": ["Ann Lee", "Bo"], "age": [61, 7]},
        ),
        ('"Age\n(years)",y\n61,0\n', {"Age (years)": [61], "y": [0]}),
        ("height,y\n5'10\",0\n6'1\",1\n", {"height": ["5'10\"", "6'1\""], "y": [0, 1]}),
        (
            "a,b,c\n1,2,3\n4,5\n6\n7,8,9\n",
            {"a": [1, 4, 6, 7], "b": [2, 5, None, 8], "c": [3, None, None, 9]},
        ),
        ("site,n\nA,1\nTotal,1\nA,2\nTotal,2\n", {"site": ["A", "Total"] * 2, "n": [1, 1, 2, 2]}),
        (
            "a,b,c\nx,,\ny,1,2\nz,3,4\n",
            {"a": ["x", "y", "z"], "b": [None, 1, 3], "c": [None, 2, 4]},
        ),
        ("name,age\nBo,3\nAnn Lee,\n", {"name": ["Bo", "Ann Lee"], "age": [3, None]}),
    ],
)
def test_layouts(read, contents, text, expected):
    assert contents(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        ("a,b\n", "a header and no rows"),
        ("a,b\n,\n", "a header and no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: this row has 3 fields"),
        ("a,b\n1,2,5\n3,4\n6,7\n", "line 2: this row has 3 fields"),
        ("a,b\n1,2\n3,4,5\n", "line 3: this row has 3 fields"),
        ("a,b\n" + "1,2\n" * 500 + "3,4,5\n", "line 502: this row has 3 fields"),
        ("a,b,\n" + "1,2,\n" * 500 + "3,4,5\n", "line 502: this row has 3 fields"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: this row has 2 fields"),
        ("a b c\n1 2 3\n4 5\n6 7\n1 2 3\n1 2 3\n", "line 3: this row has 2 fields"),
        ("p,y\n0,25,1\n0,5,0\n0,75,1\n", "line 2: this row has 3 fields"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2: a quotation mark"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2: a quotation mark"),
        ("q1,q2\nYour age,Your weight\n61,70\n50,80\n", "line 2: .* second header"),
        ("a,b\n1,2\n3,4\n5,6\n7,8\n16,20\n", "line 6: .* totals"),
        ("Ward 7, north wing, March\n" + CLEAN, "line 2: .* --header 2"),
        (b"%PDF-1.7", "a PDF document"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 9, "not a table"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or incomplete gzip"),
        (b"PK\x03\x04 and no more", "cannot be opened as a workbook"),
        (b"PAR1\x15\x04", "damaged"),
        (b"$FL2 and no more", "damaged"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ({"header": 99}, "nothing on line 99"),
        ({"header": -1}, "--header must be"),
        ({"separator": "ab"}, "--separator must be"),
        ({"decimal": "x"}, "--decimal must be"),
        ({"encoding": "klingon"}, "--encoding does not know"),
        ({"encoding": "zlib"}, "--encoding does not know"),
        ({"encoding": "ascii"}, "Pass --encoding"),
        ({"sheet": "one"}, "not a workbook"),
    ],
)
def test_bad_options(read, reading, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **reading)


def test_options_overrule_what_is_found(read, contents):
    assert read("a,b\nc,d\n", header=0).rows == 2
    assert contents(read("7,8\n1,2\n", header=1)) == {"7": [1], "8": [2]}
    assert read("q1,q2\nage,weight\n61,70\n", header=2).names == ("age", "weight")
    assert read("a:b\n1:2\n", separator=":").names == ("a", "b")
    assert read("město\nŘež\n".encode("cp1250"), encoding="cp1250").text("město")[0] == "Řež"


def test_paths_that_are_no_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_standard_input(monkeypatch, contents):
    data = gzip.compress(CLEAN.encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    table = read_table("-")
    assert contents(table) == EXPECTED
    assert (table.origin.path, table.origin.sha256) == (None, hashlib.sha256(data).hexdigest())


def test_the_notes_say_how_the_file_was_read(read):
    table = read(("Ward 7\n" + GERMAN + ";;\nÉ;NA;1\nTotal;1,6;3\n").encode("cp1252"))
    table.numbers("risk")
    assert table.origin.notes == (
        "Text in CP1252, separated by semicolons.",
        "1 line of titles above the table left out.",
        "Line 2 holds the column names.",
        "Line 9 holds totals, and was left out.",
        "1 empty row left out.",
        'The decimal mark is a comma in "risk".',
        'Taken as missing: "NA" in 1 cell.',
    )


def test_one_accent_far_down_decides_the_encoding(read):
    text = "name,y\n" + "Bo,1\n" * 300_000 + "Zoë,0\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding)).text("name")[-1] == "Zoë"


def test_lines_are_counted_as_an_editor_counts_them(read):
    table = read('Title\n\nnote,crp\n"two\nlines",1\n\nx,2\n')
    assert table.where(1, "crp") == 'patients.csv, line 7, column "crp"'
    assert table.take([1]).where(0) == "patients.csv, line 7"


CELL = st.text(alphabet='ab1 ,;"\né', max_size=6).map(lambda text: f"x{text}x")
REUSING_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@REUSING_FIXTURES
@given(
    rows=st.lists(st.tuples(st.integers(1000, 1009).map(str), CELL, CELL), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([64, 1 << 20]),
)
def test_what_the_csv_module_writes_is_read_back(
    read, monkeypatch, rows, separator, quoting, block
):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("n", "a", "b"), *rows])
    assert read(text.getvalue()).as_typed().rows() == rows


@settings(REUSING_FIXTURES, max_examples=300)
@given(st.lists(st.sampled_from([*',,;\t "\n\n\n.%#-', "1", "0", "a", "NA", "Total"]), max_size=30))
def test_no_text_gives_a_traceback(read, pieces):
    try:
        table = read("".join(pieces))
    except InputError:
        return
    assert table.as_typed().shape == (table.rows, len(table.names))
    for name in table.names:
        assert len(table.categories(name).codes) == table.rows


def written(tmp_path, text, **reading):
    (tmp_path / "data.csv").write_text(text, "utf-8")
    return read_table(tmp_path / "data.csv", **reading)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (CLEAN + "Mean,0.4,0.5\nSD,0.3,0.6\nn,4,4\n", EXPECTED["name"]),
        (HEADER + "Total,1.6,2\n" + BODY, EXPECTED["name"]),
        (CLEAN + "SD,0.3,1\nMax,0.2,0\n", [*EXPECTED["name"], "SD", "Max"]),
    ],
)
def test_rows_of_statistics_are_told_from_patients(tmp_path, text, names):
    assert written(tmp_path, text).text("name").to_list() == names


@pytest.mark.parametrize("others", [0, 3000])
def test_a_code_can_be_missing_in_one_column_only(tmp_path, others):
    header = ",".join(["chol", "died", *(f"x{n}" for n in range(others))])
    text = f"{header}\n0,0{',1' * others}\n200,1{',2' * others}\n"
    table = written(tmp_path, text, missing=["Chol=0", "<=5"])
    assert str(table.matrix(["chol", "died"]).tolist()) == "[[nan, 0.0], [200.0, 1.0]]"
    assert table.text("chol").to_list() == [None, "200"]
    with pytest.raises(InputError, match='has no column "ldl"'):
        written(tmp_path, text, missing=["ldl=0"]).numbers("died")


def test_genotypes_are_not_merged(tmp_path):
    with pytest.raises(InputError, match="may be genotypes"):
        written(tmp_path, "snp,y\nAA,0\nAa,1\naa,1\n").categories("snp")
    assert len(written(tmp_path, "ok,y\nNO,0\nNo,1\nno,1\n").categories("ok").labels) == 1


def test_a_few_short_rows_draw_a_warning(tmp_path):
    table = written(tmp_path, CLEAN + "Cy,0.5\nDi,1\n")
    assert "ended early, the first on line 6" in bedside.profile(table).warnings[0]


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1250", ["Białystok", "Poznań", "Świnoujście"]),
        ("cp1251", ["Москва", "Казань"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("big5", ["台北", "高雄", "新竹"]),
        ("cp932", ["東京", "さいたま"]),
        ("cp1252", ["Málaga", "León", "Logroño"]),
        ("cp1252", ["Århus", "Tromsø"]),
        ("cp1252", ["µmol/L", "°C", "m²"]),
    ],
)
def test_code_pages(read, encoding, towns):
    rows = "".join(f"{town};{age}\n" for age in range(40, 70) for town in towns)
    table = read(f"town;age\n{rows}".encode(encoding))
    assert table.text("town").to_list() == towns * 30
    assert not table.origin.warnings


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1254", ["Muğla", "İstanbul", "Eskişehir"]),
        ("cp1250", ["Plzeň", "Třebíč"]),
        ("cp1250", ["Győr", "Pécs"]),
    ],
)
def test_words_whose_encoding_is_in_doubt_are_shown(read, encoding, towns):
    data = ("town;age\n" + "".join(f"{town};61\n" for town in towns)).encode(encoding)
    (warning,) = read(data).origin.warnings
    assert towns[0] in warning
    assert encoding in warning
    assert "--encoding" in warning
    assert not read(data, encoding=encoding).origin.warnings


def test_rows_left_out_are_named_in_the_summary_and_can_be_kept(saved):
    path = saved(CLEAN + "Total,0.6,1\n* Bo,,\n")
    summary = " ".join(repr(bedside.profile(path)).split())
    assert "line 6 holds totals and line 7 is a footnote. Pass --all-rows" in summary
    kept = bedside.profile(path, all_rows=True)
    assert kept.n == 6
    assert not any("Left out" in warning for warning in kept.warnings)


def test_a_row_of_units_is_named_and_can_be_kept(read):
    text = HEADER + ",%,0/1\n" + BODY
    assert "line 2 holds units" in read(text).origin.warnings[0]
    assert read(text, all_rows=True).rows == 5


def test_a_spreadsheets_error_is_not_a_unit(read):
    assert read("ward,rate\neast,#DIV/0!\nwest,2.5\nnorth,3\nsouth,4\n").rows == 4


def test_a_last_row_that_happens_to_be_a_sum_can_be_kept(read):
    assert read("a,b\n1,2\n3,4\n5,6\n7,8\n16,20\n", all_rows=True).rows == 5


def test_a_first_column_named_like_the_mark_of_parquet(read):
    assert read("PAR1\tPAR2\n1\t2\n").names == ("PAR1", "PAR2")


@pytest.mark.parametrize(
    "subtotal", ["Subtotal,,{},{}", "{ward} Total,,{},{}", "{ward},Subtotal,{},{}", "Total,,{},{}"]
)
def test_subtotals_are_left_out_and_named(read, subtotal):
    text = "ward,name,age,died\n"
    for ward, ages in (("North", (61, 70, 45)), ("South", (52, 80)), ("West", (33, 90))):
        text += "".join(f"{ward},P{age},{age},{age % 2}\n" for age in ages)
        text += subtotal.format(sum(ages), sum(age % 2 for age in ages), ward=ward) + "\n"
    table = read(text + "Grand Total,,431,3\n")
    assert table.numbers("age").tolist() == [61, 70, 45, 52, 80, 33, 90]
    assert "rows of subtotals, the first on line 5" in table.origin.warnings[0]
    assert read(text, all_rows=True).rows == 10


@pytest.mark.parametrize(
    "text",
    [
        "operation,age,died\nDistal,50,1\nDistal,61,0\nSubtotal,70,1\nWedge,44,0\nWedge,58,0\n",
        "site,week,a,b\nA,1,2,3\nB,1,4,5\nTotal,1,6,8\nA,2,1,1\nB,2,2,2\nTotal,2,3,3\n",
    ],
)
def test_an_operation_or_a_series_called_total_is_data(read, text):
    assert read(text).rows == text.count("\n") - 1


def test_a_name_that_holds_a_word_for_total_is_no_subtotal(read):
    text = "name,age\nA,50\nB,60\nSubtotal,110\nC,40\nD,30\nSubtotal,70\nE,41\nSummers,77\nF,3\n"
    assert read(text).numbers("age").tolist() == [50, 60, 40, 30, 41, 77, 3]


@pytest.mark.parametrize(("separator", "other"), [(",", "1"), ("\t", "0.5")])
@pytest.mark.parametrize("values", [[1, 3, 200, 5, 2, 7.123], [3.125, 25, 100, 200]])
def test_three_decimals_among_whole_numbers_stay_decimals_in_a_file_of_points(
    read, separator, other, values
):
    text = f"x{separator}y\n" + "".join(f"{value}{separator}{other}\n" for value in values)
    assert read(text).numbers("x").tolist() == values


def test_a_point_between_thousands_is_questioned_beside_commas_too(read):
    with pytest.raises(InputError, match="ambiguous"):
        read("x,y\n870,1\n987,1\n1.050,0\n").numbers("x")
