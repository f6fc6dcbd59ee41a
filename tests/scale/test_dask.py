"""A real scheduler and two workers, on loopback."""

import operator
import os
import socket
import sys

import numpy as np
import polars as pl
import pytest

import bedside
from bedside import InputError, progress, remote
from bedside.parallel import batch_slices, generator, on_cluster, seeded_map
from bedside.surveillance.nowcast.simulation import simulated_cases
from benchmarks.loopback import loopback, probe

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with loopback(tmp_path_factory.mktemp("dask"), 0) as cluster:
        yield cluster


@pytest.fixture
def cluster(started):
    """With two workers, whatever an earlier test did to them."""
    started.add_workers(2 - len(started.workers))
    return started


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    x = rng.normal(size=(240, 3)).cumsum(axis=1)
    frame = pl.DataFrame(x, schema=list("abc")).with_columns(y=(rng.logistic(x[:, 0]) > 0) * 1)
    frame.write_csv(patients := folder / "patients.csv")
    bedside.simulate("city", periods=150, sites=2).tables["series"].write_csv(folder / "city.csv")
    model = (patients, "--outcome", "y", "--model", "ridge")
    series = (folder / "city.csv", "--time", "time", "--site", "site", "--value", "absences")
    frame.with_columns(
        pl.when(pl.col("c") < 1).then("b"),
        drug=rng.integers(2, size=240),
        years=rng.exponential(4, 240),
        risk=1 / (1 + (-pl.col("a")).exp()),
    ).write_csv(trial := folder / "trial.csv")
    cases = simulated_cases(np.full(24, 20), rng, delay=1)
    cases.filter(pl.col("reported") <= pl.col("onset").max()).write_csv(folder / "cases.csv")
    late = (folder / "cases.csv", "--time", "onset", "--reported", "reported")
    followed = (trial, "--outcome", "y", "--time", "years", "--horizon", 3)
    amounts = ("--outcome", "c", "--kind", "continuous")
    once = ("--model", "linear", "--folds", 2, "--repeats", 1)
    return {
        "evaluate follow-up": (*followed, "--predictions", "risk", "--bootstrap", 100),
        "evaluate amounts": (patients, *amounts, "--predictions", "b", "--bootstrap", 100),
        "fit imputed": (trial, *amounts, "--features", "a,b", "--imputations", 2, *once),
        "effect": (
            trial,
            "--outcome",
            "y",
            "--treatment",
            "drug",
            "--adjust",
            "a,b",
            "--uncensored",
        ),
        "nowcast": late,
        "bulletin": late,
        "forecast late": (*late, "--quantiles", "--model", "trend", "--horizon", 2),
        "fit": (*model, "--folds", 4, "--repeats", 1, "--permutations", 2),
        "curve": (*model, "--repeats", 3, "--sizes", "60,120"),
        "discover": (patients, "--bootstrap", 40),
        "forecast": (*series, "--horizon", 2, "--model", "ordinal"),
    }


@pytest.mark.parametrize("command", ["fit", "curve", "discover", "forecast"])
def test_one_process_two_processes_and_the_cluster_agree(command, commands, cluster, run):
    words = (command, *commands[command], "--json", "--quiet", "--seed", 3)
    assert run(*words, "--jobs", 2) == agreed_result(words, cluster, run)


@pytest.mark.parametrize(
    "case",
    [
        "evaluate follow-up",
        "evaluate amounts",
        "fit imputed",
        "effect",
        "nowcast",
        "bulletin",
        "forecast late",
    ],
)
def test_other_resampling_is_the_same_on_the_cluster(case, commands, cluster, run):
    agreed_result(
        (case.split()[0], *commands[case], "--json", "--quiet", "--seed", 3), cluster, run
    )


def agreed_result(words, cluster, run):
    from distributed import get_task_stream

    alone = run(*words)
    assert alone.status == 0, alone.err
    with get_task_stream(cluster.client) as stream:
        assert run(*words, "--scheduler", cluster.address) == alone
    assert sum(task["key"].startswith("bedside-") for task in stream.data) >= 2
    return alone


def test_the_data_go_once_and_the_tasks_in_batches_to_both_workers(cluster):
    from distributed import get_task_stream

    # Large enough for Dask to warn of, were it not meant.
    data = np.zeros(2_000_000)
    with get_task_stream(cluster.client) as stream, on_cluster(cluster.address):
        found = seeded_map(probe, data, [0.005] * 160, seed=1, jobs=1)
        few = seeded_map(probe, None, [0.2] * 2, seed=1, jobs=1)
        small = seeded_map(probe, None, [0] * 2, seed=1)
    assert [draw for _, draw in found] == [generator(1, task).random() for task in range(160)]
    assert set(dict(found)) == set(dict(few)) == {worker.pid for worker in cluster.workers}
    assert set(dict(small)) == {os.getpid()}
    kinds = [task["key"].split("-")[0] for task in stream.data]
    assert (kinds.count("data"), kinds.count("bedside")) == (2, len(list(batch_slices(160, 2))) + 2)


def test_an_error_in_the_work_arrives_as_itself(cluster):
    with on_cluster(cluster.address), pytest.raises(InputError, match="--seed must be 0 or more"):
        seeded_map(probe, None, [0, 0], seed=-1, jobs=1)


def at_first_answer(act):
    done_then = []

    def listen(label, done, total):
        if done and not done_then:
            done_then.append(done)
            assert done < total
            act()

    return progress.listening(listen)


def test_a_worker_killed_midway_changes_no_number(commands, cluster):
    def kill_a_busy_worker():
        busy = [worker for worker, tasks in cluster.client.processing().items() if tasks]
        pid = cluster.client.run(os.getpid, workers=busy[:1])[busy[0]]
        cluster.kill(next(worker for worker in cluster.workers if worker.pid == pid))

    options = {"outcome": "y", "model": "ridge", "repeats": 16, "sizes": "60,120"}
    with at_first_answer(kill_a_busy_worker):
        found = bedside.curve(commands["curve"][0], **options, scheduler=cluster.address)
    alone = bedside.curve(commands["curve"][0], **options)
    assert len(cluster.workers) == 1
    assert found.to_json() == alone.to_json()
    assert found.tables["curve"].drop("seconds").equals(alone.tables["curve"].drop("seconds"))


def test_the_data_outlive_every_worker_that_held_them(cluster):
    def replace_them():
        while cluster.workers:
            cluster.kill(cluster.workers[0])
        cluster.add_workers(1)

    with on_cluster(cluster.address), at_first_answer(replace_them):
        found = seeded_map(probe, np.ones(9), [0.1] * 16, seed=2, jobs=1, label="Work")
    assert [draw for _, draw in found] == [generator(2, task).random() for task in range(16)]
    assert cluster.workers[0].pid in dict(found)


@pytest.mark.parametrize(
    ("source", "told"),
    [('__version__ = "0.0.1"', "has bedside 0.0.1,"), ("import absent", "has no working bedside,")],
)
def test_another_version_on_a_worker_is_refused(source, told, commands, started, run, tmp_path):
    (tmp_path / "bedside.py").write_text(source)
    started.add_workers(1, first_on_path=tmp_path)
    done = run("curve", *commands["curve"], "--scheduler", started.address, "--out", "out")
    started.kill(started.workers[-1])
    assert done.status == 2
    assert f"{told} and this is bedside {bedside.__version__}" in done.err
    assert not (tmp_path / "out").exists()


def test_other_code_under_the_same_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("bedside.source_digest.DIGEST", "another commit")
    with pytest.raises(InputError, match="its code differs"), on_cluster(cluster.address):
        pass
    with pytest.raises(InputError, match=r"joined late .* its code differs"):
        remote._run(bedside.__version__, operator.neg, b"", "a third")


def test_a_worker_of_another_version_that_joins_late_does_no_work():
    with pytest.raises(InputError, match=r"joined late has bedside .*, and this is bedside 9\.9"):
        remote._run("9.9", operator.neg, b"")


def test_work_stops_when_the_workers_or_the_scheduler_are_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "SECONDS_WITHOUT_WORKERS", 0.2)
    with loopback(tmp_path, 1) as own:

        def work(meanwhile):
            with on_cluster(own.address), at_first_answer(meanwhile):
                seeded_map(probe, None, [0.2] * 8, seed=0, jobs=1, label="Work")

        with pytest.raises(InputError, match="has no workers"):
            work(lambda: own.kill(own.workers[0]))
        own.add_workers(1)
        own.client.close()
        with pytest.raises(InputError, match="went away"):
            work(own.scheduler.kill)


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_named(listening, commands, run, monkeypatch):
    monkeypatch.setattr(remote, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        address = f"127.0.0.1:{own.getsockname()[1]}"
        done = run("fit", *commands["fit"], "--scheduler", address)
    assert done.status == 2
    assert f'no Dask scheduler answered at "{address}"' in done.err


@pytest.mark.parametrize("address", ["", "8786", "tcp://", "tcp://:", "127.0.0.1:99999", "x://y:z"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(InputError, match="is not the address of a scheduler"), on_cluster(address):
        pass


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"bedside\[dask\]"), on_cluster(""):
        pass
