"""Long work says how long it will take. The clock here is the test's own."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside import parallel, progress
from bedside.cli.delivery import showing_progress
from bedside.commands.fit import pace
from bedside.parallel import batch_slices, seeded_map


@pytest.fixture
def wait(monkeypatch):
    waited = []
    monkeypatch.setattr(progress, "monotonic", lambda: sum(waited))
    return lambda _, seconds, rng: waited.append(seconds)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ([2] * 100, [(3, 194)]),
        ([30] * 5, [(1, 120)]),
        ([0.5] * 100, []),
        ([6] + [0.1] * 200, []),  # A first step that compiles.
        ([100], []),
    ],
)
def test_it_is_said_once_early_and_only_of_long_work(wait, seconds, expected):
    done, told = [], []
    with progress.listening(
        lambda _, count, total: done.append(count),
        lambda outlook: told.append((done[-1], outlook.seconds)),
    ):
        seeded_map(wait, None, seconds, seed=0, label="Work")
    assert told == expected


def test_the_command_line_names_the_remedies(wait, capsys, monkeypatch):
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(4), raising=False)
    for quiet in (True, False):
        with showing_progress(quiet):
            seeded_map(wait, None, [20] * 10, seed=0, jobs=1, label="Work", remedies=["fewer --x"])
    said = "This will take about 3 minutes from now. To shorten it, use --jobs 4 or fewer --x.\n"
    assert capsys.readouterr().err == said


def test_a_large_fit_is_timed_on_a_part_before_it_starts(monkeypatch):
    monkeypatch.setattr(pace, "_MANY_ROWS", 400)
    monkeypatch.setattr(pace.timeit, "repeat", lambda fit, **_: [fit() or 2.0])
    rng, heard = np.random.default_rng(0), []
    frame = pl.DataFrame({"age": rng.normal(size=400), "died": rng.integers(2, size=400)})
    with progress.listening(lambda *step: heard.append(step), heard.append):
        bedside.fit(frame, outcome="died", model="logistic", folds=3, repeats=1)
    outlook = heard[heard.index(("Fitting", 0, 1)) + 1]
    assert outlook.seconds == 2.0 * 20 * (1 + 3)
    assert "fewer --folds" in outlook.remedies


@pytest.mark.parametrize("tasks", [1, 2, 7, 240, 10_000])
@pytest.mark.parametrize("workers", [1, 2, 100])
def test_batches_hold_every_task_once_and_are_few(tasks, workers):
    batches = [range(tasks)[part] for part in batch_slices(tasks, workers)]
    assert [task for batch in batches for task in batch] == list(range(tasks))
    assert len(batches[0]) == len(batches[-1]) == 1
    assert len(batches) <= 40 * workers
