"""One seeded map. Each task has its own random stream, so results never depend on the workers."""

import errno
import os
import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import TypeVar

import numpy as np

from bedside import progress
from bedside.errors import InputError
from bedside.remote import DaskCluster, connected
from bedside.stopping import end_with
from bedside.threads import one_thread, usable_cores, worker_environment

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Answer = TypeVar("Answer")

# Enough batches to balance uneven tasks, few enough that sending them costs little.
_BATCHES_PER_WORKER = 8

_cluster: ContextVar[DaskCluster | None] = ContextVar("cluster", default=None)


def seeded_map(
    work: Callable[[Shared, Task, np.random.Generator], Answer],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    seed: int,
    jobs: int | None = None,
    label: str = "",
    threads: bool = False,
    remedies: Sequence[str] = (),
) -> list[Answer]:
    """Return `work(shared, task, generator)` for each task, in order.

    `work` must be a module-level function and must not change `shared`. Pass `threads` where it
    spends its time in compiled kernels, which saves starting processes. Without `jobs` the work
    is taken to be too small to spread, and stays here even within `on_cluster`. `remedies` are
    what would shorten it, other than more workers.
    """
    numbered = list(enumerate(tasks))
    run = partial(_run_batch, work, shared, seed)
    cluster = _cluster.get() if jobs is not None and len(numbered) > 1 else None
    workers = 1 if jobs is None else at_once(jobs, len(numbered))
    if jobs is not None:
        remedies = (*more_workers(jobs, len(numbered)), *remedies)
    with nullcontext() if jobs is None else one_thread():
        if not cluster and workers <= 1:
            each = progress.steps(numbered, label, len(numbered), remedies)
            return [run([task])[0] for task in each]

        batches = [numbered[part] for part in batch_slices(len(numbered), workers)]
        spread = partial(_on_one_thread, run)
        done = (
            cluster.map(spread, batches) if cluster else _pooled(spread, batches, workers, threads)
        )
        answers: list[Answer] = []
        progress.announce(label, 0, len(numbered))
        with closing(done):
            for batch in done:
                answers += batch
                progress.announce(label, len(answers), len(numbered), remedies, workers)
        return answers


def at_once(jobs: int, tasks: int) -> int:
    """How many of these tasks would run side by side."""
    here, cluster = worker_count(jobs), _cluster.get()
    return min(len(cluster.slots()) if cluster and tasks > 1 else here, tasks)


def more_workers(jobs: int, tasks: int) -> tuple[str, ...]:
    """The remedy for slow work that leaves cores idle, if it does."""
    useful = min(usable_cores(), tasks)
    return (f"--jobs {useful}",) if 0 < jobs < useful and not _cluster.get() else ()


def batch_slices(tasks: int, workers: int) -> Iterator[slice]:
    """Small at first, so that the pace is soon known, and at last, so that none waits for another.

    >>> [part.stop - part.start for part in batch_slices(60, 2)]
    [1, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 3, 2, 2, 1, 1, 1, 1, 1, 1]
    """
    largest, start = -(-tasks // (workers * _BATCHES_PER_WORKER)), 0
    while start < tasks:
        size = max(1, min(largest, 1 + start // workers, (tasks - start) // (2 * workers)))
        yield slice(start, start := start + size)


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send the maps within this block to the Dask scheduler at this address, if one is given."""
    if scheduler is None:
        yield
        return
    with connected(scheduler) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def generator(seed: int, *stream: int) -> np.random.Generator:
    """The random stream numbered `stream` of a user's seed."""
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))


def worker_count(jobs: int) -> int:
    """Resolve `--jobs`, where -1 means every core."""
    if jobs == -1:
        from joblib import cpu_count

        return int(cpu_count())
    if jobs < 1:
        raise InputError(f"--jobs must be 1 or more, or -1 for every core, not {jobs}.")
    return jobs


def _pooled(
    run: Callable[[Task], Answer], batches: list[Task], workers: int, threads: bool
) -> Generator[Answer, None, None]:
    from joblib import Parallel, delayed, parallel_config

    with (
        parallel_config("threading")
        if threads
        else parallel_config("loky", inner_max_num_threads=1)
    ):
        pool = Parallel(workers, return_as="generator", batch_size=1)
    answers = pool(delayed(_for_owner)(os.getpid(), run, batch) for batch in batches)
    try:
        for answer in answers:  # noqa: UP028, as `yield from` would close them with a warning.
            yield answer
    except BrokenExecutor as error:
        raise InputError(
            "A worker was killed before its work was done, most likely for lack of memory. "
            "Nothing was saved. Run this again with fewer --jobs."
        ) from error
    except pickle.PicklingError as error:
        # Large arrays reach the workers as temporary files. Only the text of the cause survives.
        if f"[Errno {errno.ENOSPC}]" not in str(error.__cause__):
            raise
        raise InputError(
            "The disk has no room for the temporary files that workers share. Make room, name "
            "another folder in JOBLIB_TEMP_FOLDER, or use --jobs 1."
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # That tasks were cancelled, as is meant.
            answers.close()


def _for_owner(owner: int, run: Callable[[Task], Answer], batch: Task) -> Answer:
    if owner != os.getpid():
        _become_worker(owner)
    return run(batch)


@cache
def _become_worker(owner: int) -> None:
    os.environ.update(worker_environment())
    end_with(owner)


def _on_one_thread(run: Callable[[Task], Answer], batch: Task) -> Answer:
    with one_thread():
        return run(batch)


def _run_batch(
    work: Callable[[Shared, Task, np.random.Generator], Answer],
    shared: Shared,
    seed: int,
    batch: list[tuple[int, Task]],
) -> list[Answer]:
    with progress.listening(None):
        return [work(shared, task, generator(seed, number)) for number, task in batch]
