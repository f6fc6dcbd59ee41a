"""A signal, a killed worker or a full disk ends with a message, and leaves nothing behind."""

import errno
import io
import os
import signal
import subprocess
import sys

import psutil
import pytest

from bedside import InputError
from bedside.cli.app import main
from bedside.commands import result
from bedside.parallel import seeded_map

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

RISKS = "risk,died\n0.1,0\n0.6,0\n0.4,1\n0.9,1\n"
BUSY = """
import os, time
from bedside.parallel import seeded_map
from bedside.stopping import signals_as_interrupts

def work(*_):
    os.write(1, b"working\\n")
    time.sleep(600)

with signals_as_interrupts():
    seeded_map(work, None, [0, 0], seed=0, jobs=2)
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_saving_leaves_no_file(run, tmp_path, monkeypatch, name):
    number = getattr(signal, name)
    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(result, "text_writer", lambda _: lambda _: signal.raise_signal(number))
    monkeypatch.setattr(result.Result, "to_html", lambda _: "")
    (tmp_path / "risks.csv").write_text(RISKS)
    done = run("evaluate", "risks.csv", "--out", "out")
    assert signal.signal(number, before) == signal.SIG_DFL
    assert (done.status, done.err) == (128 + number, "Stopped.\n")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_workers_end_with_the_command(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", BUSY], **pipes) as command:
        assert [command.stdout.readline() for _ in range(2)] == [b"working\n"] * 2
        workers = psutil.Process(command.pid).children()
        getattr(command, stop)()
        try:
            command.communicate(timeout=120)  # The pipe closes when the last worker has gone.
        except subprocess.TimeoutExpired:
            for worker in [command, *workers]:
                worker.kill()
            raise


def test_a_killed_worker_is_named_and_the_next_run_works():
    with pytest.raises(InputError, match=r"worker was killed .* fewer --jobs"):
        seeded_map(lambda *_: signal.raise_signal(signal.SIGKILL), None, [0, 0], seed=0, jobs=2)
    assert seeded_map(lambda _, task, __: task, None, [1, 2], seed=0, jobs=2) == [1, 2]


def test_a_full_disk_under_standard_output_is_a_message(tmp_path, monkeypatch, capsys):
    class Full(io.StringIO):
        def write(self, text):
            raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "risks.csv").write_text(RISKS)
    monkeypatch.setattr(sys, "stdout", Full())
    assert main(["evaluate", str(tmp_path / "risks.csv"), "--json"]) == 2
    assert "No space left on device. Make room" in capsys.readouterr().err
