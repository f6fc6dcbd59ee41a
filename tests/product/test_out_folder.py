"""--out holds one run, and loses nothing that bedside did not write."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

import bedside
from bedside.commands.out_folder import LIST
from tests.manuscript.blank import BLANK

RISKS = "sex,risk,died\n" + "f,0.1,0\nm,0.6,0\nf,0.4,1\nm,0.9,1\nm,0.3,0\nf,0.2,1\n" * 3
EVALUATE = ("evaluate", "risks.csv", "--out", "out")
SIMULATE = ("simulate", "city", "--periods", 60, "--sites", 2, "--out", "out")


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    monkeypatch.setattr("bedside.report.drawing._drawn", lambda *_: (BLANK, frozenset()))
    (tmp_path / "risks.csv").write_text(RISKS)


def contents(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def as_the_first_release_left_it():
    for name in (LIST, "report.docx", "figures/flow.svg"):
        Path("out", name).unlink(missing_ok=True)


@pytest.mark.parametrize("then", [lambda: None, as_the_first_release_left_it])
def test_an_earlier_run_goes_and_the_users_files_stay(run, then):
    assert run(*EVALUATE, "--by", "sex", "--figures", "svg").status == 0
    assert {"subgroups.csv", "figures/roc.svg", "figures/calibration.svg"} <= set(contents())
    then()
    own = {"notes.csv": b"a", "figures/mine.svg": b"b", "figures/roc.svg": b"retouched"}
    for name, content in own.items():
        Path("out", name).write_bytes(content)
    os.utime("out/figures/roc.svg", (0, os.path.getmtime("out/results.json") + 60))
    assert run(*EVALUATE).status == run(*EVALUATE[:-1], "fresh").status == 0
    assert contents() == contents("fresh") | own


@pytest.mark.parametrize("then", [lambda: None, as_the_first_release_left_it])
def test_another_commands_run_is_replaced_only_on_request(run, then):
    run(*SIMULATE, "--figures", "svg")
    then()
    before, done = contents(), run("evaluate", "not-even-read.csv", "--out", "out")
    assert done.status == 2 and "results of simulate" in done.err and "--overwrite" in done.err
    with pytest.raises(bedside.InputError, match="results of simulate"):
        bedside.evaluate("risks.csv").save("out")
    assert contents() == before
    assert run(*EVALUATE, "--overwrite").status == run(*EVALUATE[:-1], "fresh").status == 0
    assert contents() == contents("fresh") and not os.path.exists("out/figures")


def test_what_the_run_itself_reads_or_writes_stays(run):
    assert run("calibrate", "risks.csv", "--out", "out").status == 0
    words = ("predict", "out/model.bedside", "risks.csv", "--name", "new", "-o", "new.csv")
    assert run(*words, "--out", "out", "--overwrite").status == 0
    assert set(contents()) == {LIST, "model.bedside", "report.html", "results.json"}
    run(*SIMULATE, "--overwrite")
    assert run("profile", "out/series.csv", "--out", "out", "--overwrite").status == 0
    assert "series.csv" in contents() and "neighbours.csv" not in contents()


def test_a_list_reaches_no_file_outside_its_folder(run):
    run(*EVALUATE)
    shutil.copy("out/roc.csv", "roc.csv")
    listed = json.loads(Path("out", LIST).read_text())
    for name in ("../roc.csv", os.path.abspath("roc.csv")):
        listed["files"][name] = listed["files"]["roc.csv"]
    Path("out", LIST).write_text(json.dumps(listed))
    assert run(*EVALUATE).status == 0 and os.path.exists("roc.csv")


@pytest.mark.parametrize("locked", ["measures.csv", "subgroups.csv", "report.html"])
def test_a_file_open_in_excel_leaves_the_earlier_run_whole(run, monkeypatch, locked):
    run(*EVALUATE, "--by", "sex")
    before = contents()

    def as_on_windows(act):
        def guarded(*paths):
            if any(Path(path).name == locked for path in paths):
                raise PermissionError(errno.EACCES, "Another process is using the file")
            act(*paths)

        return guarded

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    done = run("evaluate", "not-even-read.csv", "--out", "out")
    assert done.status == 2 and locked in done.err and "Excel" in done.err
    with pytest.raises(bedside.InputError, match=locked):
        bedside.evaluate("risks.csv", thresholds="0.3").save("out")
    assert contents() == before


def test_an_interruption_between_any_two_moves_leaves_the_earlier_run_whole(run, monkeypatch):
    run(*SIMULATE)
    before, later = contents(), bedside.evaluate("risks.csv")
    for last in range(len(before) + len(later.tables) + 3):
        left = iter(range(last, -99, -1))

        def move(source, destination, left=left, move=os.replace):
            move(source, destination)
            if next(left) == 0:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "rename", move)
            patch.setattr(os, "replace", move)
            later.save("out", overwrite=True)
        assert contents() == before
