"""A full disk, an unwritable place or Ctrl-C leaves earlier results whole."""

import errno
import os

import pytest

from bedside.commands import result

RISKS = "risk,died\n0.1,0\n0.6,0\n0.4,1\n0.9,1\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"),
        (PermissionError(errno.EACCES, "Permission denied"), 2, "Permission denied"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_failed_write_changes_nothing(run, tmp_path, monkeypatch, trouble, status, message):
    (tmp_path / "risks.csv").write_text(RISKS)
    (tmp_path / "out").mkdir()
    for name in ("report.html", "results.json", "measures.csv"):
        (tmp_path / "out" / name).write_text("earlier")
    before = contents(tmp_path / "out")

    def half_written(file):
        file.write(b"half")
        raise trouble

    monkeypatch.setattr(result, "text_writer", lambda text: half_written)
    done = run("evaluate", "risks.csv", "--out", "out")
    assert done.status == status
    assert message in done.err
    assert contents(tmp_path / "out") == before


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(run, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    done = run("evaluate", "not-even-read.csv", "--out", "out")
    assert done.status == 2
    assert "Choose another --out" in done.err


def test_an_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "measures.csv").write_text(RISKS)
    done = run("evaluate", "measures.csv", "--out", ".")
    assert done.status == 2
    assert "is an input" in done.err
    assert contents(tmp_path) == {"measures.csv": RISKS.encode()}
