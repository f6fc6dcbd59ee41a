import gzip

import numpy as np
import polars as pl
import pytest

from bedside import InputError
from bedside.tables import (
    Limits,
    cells,
    delimited,
    limited,
    opened,
    read_chunks,
    read_table,
    read_transposed,
)

MESSY = "id;sex;risk;crp;dose;none\n007;f;0,5;NA;10%;\n008;NA; 1,25 ;999;20%;\n\n009;m;-2;3;5%;NA\n"


@pytest.mark.parametrize("kept_as_text", [0, 1000])
@pytest.mark.parametrize("text", [MESSY, MESSY.replace(",", ".").replace(";", ",")])
def test_a_wide_table_reads_as_a_narrow_one(read, contents, monkeypatch, text, kept_as_text):
    narrow = read(text, missing=["999"])
    monkeypatch.setattr(opened, "MOST_SEPARATE_COLUMNS", 0)
    monkeypatch.setattr(cells, "_MOST_CELLS_KEPT_AS_TEXT", kept_as_text)
    wide = read(text, missing=["999"])
    assert contents(wide) == contents(narrow)
    assert wide.origin.notes[-1] == narrow.origin.notes[-1]
    names = ["dose", "risk", "crp"]
    np.testing.assert_array_equal(wide.take([2, 0]).matrix(names), narrow.matrix(names)[[2, 0]])
    assert wide.where(2) == "patients.csv, line 5"


def test_a_stray_code_in_a_wide_table_stops(read):
    names = [f"g{n}" for n in range(300)]
    table = read(f"{','.join(names)}\n{'1,' * 299}1\n{'2,' * 299}UNK\n")
    with pytest.raises(InputError, match='line 3, column "g299": "UNK"'):
        table.matrix(names)


def test_chunks_add_up_to_the_table(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1024)
    rows = "".join(f"{n:04};{'1,5' if n == 0 else '1,234'};NA\n" for n in range(500))
    path = saved(f"id;dose;crp\n{rows}Total;9;\n")
    chunks = list(read_chunks(path))
    assert len(chunks) > 5
    assert pl.concat(chunk.as_typed() for chunk in chunks).equals(read_table(path).as_typed())
    values = np.vstack([chunk.matrix(["dose", "crp"]) for chunk in chunks])
    assert values[:, 0].tolist() == [1.5] + [1.234] * 499
    assert chunks[-1].line(chunks[-1].rows - 1) == 501
    assert '"NA" in 500 cells' in chunks[-1].origin.notes[-1]


def test_chunks_of_parquet(tmp_path, monkeypatch):
    monkeypatch.setattr(opened, "_CHUNK_CELLS", 1)
    pl.DataFrame({"x": range(2500)}).write_parquet(tmp_path / "data")
    chunks = list(read_chunks(tmp_path / "data"))
    assert np.concatenate([chunk.numbers("x") for chunk in chunks]).tolist() == list(range(2500))
    assert chunks[1].where(0) == "data, row 1001"


GENES = "gene\tS1\tS2\tS3\nTP53\t1.5\tNA\t3\n7157\t4\t5\t6\nclass\tALL\tAML\tALL\n"


@pytest.mark.parametrize("text", [GENES, GENES.removeprefix("gene\t"), GENES.removeprefix("gene")])
def test_genes_in_rows(saved, contents, text):
    assert contents(read_transposed(saved(text))) == {
        "sample": ["S1", "S2", "S3"],
        "TP53": [1.5, None, 3],
        "7157": [4, 5, 6],
        "class": ["ALL", "AML", "ALL"],
    }


def test_an_outcome_row_of_words_may_come_first(saved, contents):
    path = saved("gene,A,B,C,D\nclass,ALL,AML,ALL,ALL\nTP53,1,2,3,4\nMYC,3,4,5,6\n")
    assert contents(read_transposed(path))["class"] == ["ALL", "AML", "ALL", "ALL"]


def test_a_frame_transposed_and_joined(contents):
    table = read_transposed(pl.DataFrame({"gene": ["a", "b"], "S1": [1, 2], "S2": [3.5, None]}))
    table = table.take([1, 0]).with_column("y", pl.Series([1, 0]))
    assert contents(table) == {"sample": ["S2", "S1"], "a": [3.5, 1], "b": [None, 2], "y": [1, 0]}


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        (Limits(rows=999), "more than 999 rows"),
        (Limits(columns=2), "more than 2 columns"),
        (Limits(cells=2999), "more than 2,999 cells"),
        (Limits(cell_length=4), "line 2: a cell has more than 4 characters"),
        (Limits(unpacked_bytes=5000), "MB when unpacked"),
    ],
)
def test_limits(read, limits, message):
    data = gzip.compress(b"a,b,c\n" + b"1,2,hello\n" * 1000)
    with limited(limits), pytest.raises(InputError, match=message):
        read(data)
    with limited(Limits(rows=1000, columns=3, cells=3000, cell_length=5)):
        assert read(data).rows == 1000


def test_too_many_rows_are_refused_before_any_is_split(read, monkeypatch):
    text = "a,b\n" + '1,"two\nlines"\n\n,\n' * 1000
    with limited(Limits(rows=1000)):
        assert read(text).rows == 1000
    monkeypatch.delattr(delimited.Splitter, "blocks")
    with limited(Limits(rows=999)), pytest.raises(InputError, match="more than 999 rows"):
        read(text)


def test_transposed_variables_may_be_named_like_totals(saved):
    path = saved("feature,A,B,C,Total\nMean,1,2,3,6\nSkew,4,5,6,15\nArea,1,1,2,4\nTotal,7,8,9,24\n")
    table = read_transposed(path)
    assert table.names == ("sample", "Mean", "Skew", "Area", "Total")
    assert table.numbers("Mean").tolist() == [1, 2, 3]
    assert '"Total" seems to hold totals and not a sample' in table.origin.warnings[0]
    assert read_transposed(path, all_rows=True).rows == 4
