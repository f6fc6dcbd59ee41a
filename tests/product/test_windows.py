"""What can be simulated of Windows."""

import codecs
import io
import shlex
import sys
import threading

import pandas as pd
import polars as pl
import pytest

from bedside import console
from bedside.cli.app import main
from bedside.tables import read_table, write_csv, writing
from bedside.web import shells, worker


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_narrow_console_loses_no_sign_and_no_name(tmp_path, monkeypatch, encoding):
    rows = "0.7,0.6,0\n0.8,0.9,0\n0.6,0.7,1\n0.9,0.8,1\n0.5,0.4,0\n" * 8
    (path := tmp_path / "risks.csv").write_text(f"年齢,βś,died\n{rows}", "utf-8")

    def shown(encoding):
        monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), encoding))
        assert main(["evaluate", str(path), "--predictions", "年齢,βś"]) == 0
        return out.buffer.getvalue().decode(encoding)

    whole, narrow = shown("utf-8"), shown(encoding)
    negatives = [word for word in whole.split() if "−" in word]
    assert negatives and all(word.replace("−", "-") in narrow for word in negatives)
    assert "?" not in narrow and "betas" in narrow and r"\u5e74\u9f62" in narrow


def test_wide_characters_take_two_cells():
    assert [console.width(text) for text in ("age", "年齢", "e\u0301")] == [3, 4, 1]


@pytest.mark.parametrize("accent_in", [0, 40, None])
def test_excel_is_told_of_accents_and_others_still_read_the_first_name(
    tmp_path, monkeypatch, accent_in
):
    monkeypatch.setattr(writing, "_BYTES_MOVED_AT_ONCE", 64)
    towns = ["Zürich" if row == accent_in else "Bern" for row in range(50)]
    frame = pl.DataFrame({"id, first": range(50), "town": towns})
    with (path := tmp_path / "out.csv").open("w+b") as file:
        for number, chunk in enumerate(frame.iter_slices(10)):
            write_csv(chunk, file, header=number == 0)
    assert path.read_bytes().rfind(codecs.BOM_UTF8) == (-1 if accent_in is None else 0)
    assert pl.read_csv(path).equals(frame)
    assert pd.read_csv(path).to_dict("list") == frame.to_dict(as_series=False)
    assert list(read_table(path).names) == frame.columns


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("âge_2.csv", "bedside âge_2.csv"),
        ("Ward 7's.csv", 'bedside "Ward 7\'s.csv"'),
        ("10%,20%", 'bedside "10%,20%"'),
        ("a->b&c", 'bedside "a->b&c"'),
        ("--low=-1.5", 'bedside "--low=-1.5"'),
        ("$11-$25k", "& bedside '$11-$25k'"),
        ("%PATH% o'clock", "& bedside '%PATH% o''clock'"),
    ],
)
def test_the_command_that_repeats_a_run_is_quoted_for_the_shell(word, typed):
    assert shells.joined(["bedside", word], windows=True) == typed
    assert shlex.split(shells.joined(["bedside", word], windows=False)) == ["bedside", word]


def test_no_thread_waits_on_the_workers_input_during_a_call(tmp_path, monkeypatch):
    readers, answered = [], []

    class Calls(io.BytesIO):
        def read(self, size):
            readers.append(threading.current_thread())
            return super().read(size)

    calls = Calls(worker.framed(1) * 2)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(calls))
    monkeypatch.setattr(worker, "_answer", lambda *_: answered.append(calls.tell()))
    worker.serve(io.BytesIO())
    assert set(readers) == {threading.current_thread()}
    assert answered == [len(worker.framed(1)), 2 * len(worker.framed(1))]
