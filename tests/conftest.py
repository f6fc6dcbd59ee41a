import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which cannot be kept in the repository."""
    folder = Path(os.environ.get("BEDSIDE_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "reference").is_dir():
        reason = f"no reference data in {folder}; set BEDSIDE_DATA"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "Chromium is not installed"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, inside a scratch folder."""
    from bedside.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def brief_training():
    """For tests of everything about quantiles but their accuracy."""
    from bedside.surveillance.quantiles import blend, network

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "STEPS", 40)
        patch.setattr(blend, "WORLDS", 6)
        yield
