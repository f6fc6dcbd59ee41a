import shutil
import subprocess
import sys

import pytest

from bedside.cli.app import COMMANDS

NAMES = [name for group in COMMANDS.values() for name in group]


@pytest.mark.parametrize("command", NAMES)
def test_each_command_shows_an_example(run, command):
    done = run(command, "--help")
    assert done.status == 0
    assert f"bedside {command}" in done.out.partition("\n")[2]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("track flu.csv --state ill", "--time must be given. The column of dates"),
        ("evaluate", "FILE must be given. A table"),
        ("fit a.csv --seed", "--seed needs a value"),
    ],
)
def test_a_missing_argument_is_explained(run, typed, said):
    done = run(*typed.split())
    assert done.status == 2
    assert said in done.err


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from bedside.cli.app import main;"
        f"[main([*name.split(), '--help']) for name in {['', *NAMES]}];"
        "sys.exit(' '.join({'numpy', 'polars', 'fastapi'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"), [("bedside eva", "evaluate"), ("bedside evaluate --boo", "--bootstrap")]
)
def test_bash_completes_commands_and_options(run, tmp_path, typed, offered):
    (tmp_path / "completion.bash").write_text(run("completion", "bash").out)
    script = (
        f"source completion.bash; COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')};"
        '$(complete -p bedside | sed "s/.*-F \\([^ ]*\\).*/\\1/"); echo "${COMPREPLY[@]}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]
