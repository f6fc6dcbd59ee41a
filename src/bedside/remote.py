"""Batches of work on an existing Dask cluster. Dask is imported only once it is asked for.

Dask is handed bytes and functions of the standard library alone. So it never walks through the
data looking for tasks, and the scheduler needs no copy of bedside.
"""

import asyncio
import operator
import pickle
import pkgutil
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from bedside.errors import InputError, shorten
from bedside.version import __version__

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")

SECONDS_TO_CONNECT = 4
SECONDS_WITHOUT_WORKERS = 60
"""How long work that has begun waits for a worker to come back, when all are gone."""
_SECONDS_BETWEEN_LOOKS = 1
# By name, since importing it reads every source file.
_DIGEST = "bedside.source_digest:DIGEST"


@contextmanager
def connected(address: str) -> Iterator["DaskCluster"]:
    """Refuses, before any data are sent, a cluster that could not do the work."""
    client = _client(address)
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        cluster = DaskCluster(client, address)
        cluster.slots(SECONDS_TO_CONNECT)
        cluster.check_versions()
        yield cluster
    except KilledWorker as error:
        raise InputError(
            "--scheduler: one piece of the work killed every worker that tried it, most likely "
            "for lack of memory. Start the workers with a higher --memory-limit."
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise _lost(address) from error
    finally:
        client.close()


class DaskCluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def slots(self, patience: float | None = None) -> list[str]:
        """Each worker's address, once for each task that it can run at a time."""
        deadline = time.monotonic() + (patience or SECONDS_WITHOUT_WORKERS)
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                raise InputError(
                    f'--scheduler: "{self._address}" has no workers. Start some with: '
                    f"dask worker {self._address} --nworkers -1 --nthreads 1"
                )
            time.sleep(0.1)
        return [worker for worker, count in threads.items() for _ in range(count)]

    def check_versions(self) -> None:
        with self._asking() as client:
            found = client.run(pkgutil.resolve_name, "bedside:__version__", on_error="return")
            digests = client.run(pkgutil.resolve_name, _DIGEST, on_error="return")
        for worker, version in found.items():
            if isinstance(version, ImportError | AttributeError):
                raise _other_version(worker, "no working bedside", __version__)
            # Any other error is that of a worker which has just died.
            if isinstance(version, str) and version != __version__:
                raise _other_version(worker, f"bedside {version}", __version__)
        for worker, digest in digests.items():
            if isinstance(digest, str | ImportError) and digest != pkgutil.resolve_name(_DIGEST):
                raise _other_code(worker)

    def map(
        self, run: Callable[[Batch], Answer], batches: Sequence[Batch]
    ) -> Generator[Answer, None, None]:
        """`run` holds the data. It is sent once, and the workers copy it from one another."""
        name, slots = uuid.uuid4().hex, self.slots()
        checked = partial(_run, __version__, run, digest=pkgutil.resolve_name(_DIGEST))
        runner = self._send(checked, f"data-{name}")
        # Dask spreads a long queue evenly, but would leave a short one where the data landed.
        short = len(batches) <= 2 * len(slots)
        futures = [
            self._client.submit(
                operator.call,
                runner,
                pickle.dumps(batch),
                key=f"bedside-{name}-{number}",
                workers=[slots[number % len(slots)]] if short else None,
                allow_other_workers=short,
            )
            for number, batch in enumerate(batches)
        ]
        for future in futures:
            yield pickle.loads(self._result(future))

    def _send(self, value: object, key: str) -> Any:
        """As a task, since the scheduler keeps those. Scattered data would die with a worker."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self._client.submit(pickle.loads, pickle.dumps(value, protocol=5), key=key)

    def _result(self, future: Any) -> bytes:
        while True:
            try:
                return future.result(timeout=_SECONDS_BETWEEN_LOOKS)
            except TimeoutError:
                if future.status == "error":
                    raise
                self.slots()
            except Exception:
                # A worker that joined late may have failed for being of another version.
                if self._client.status == "running":
                    self.check_versions()
                raise

    def _threads(self) -> dict[str, int]:
        with self._asking() as client:
            return client.nthreads()

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        if self._client.status != "running":
            raise _lost(self._address)
        try:
            yield self._client
        except OSError as error:
            raise _lost(self._address) from error


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask. Run: pip install "bedside[dask]"') from error

    scheme, _, place = address.strip().rpartition("://")
    host, _, port = place.rstrip("/").rpartition(":")
    if scheme not in ("", "tcp", "tls") or not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(
            f'--scheduler: "{shorten(address)}" is not the address of a scheduler. Give the one '
            "that `dask scheduler` prints, such as tcp://HOST:8786."
        )
    spelled = f"{scheme or 'tcp'}://{host}:{port}"
    try:
        # In a thread, because a notebook's own event loop is already running in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(spelled)).result()
        return Client(spelled, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        tls = ", and that Dask's configuration names the TLS certificates" * (scheme == "tls")
        raise InputError(
            f'--scheduler: no Dask scheduler answered at "{shorten(address)}". Check that it is '
            f"running there{tls}, or leave out --scheduler to work on this machine."
        ) from error


async def _greet(address: str) -> None:
    """Dask's own timeout ends once a port accepts, and another program there never answers."""
    from distributed import Security
    from distributed.comm import connect

    async with asyncio.timeout(SECONDS_TO_CONNECT):
        (await connect(address, **Security().get_connection_args("client"))).abort()


def _run(version: str, run: Callable[[Any], object], batch: bytes, digest: str = "") -> bytes:
    if version != __version__:
        raise _other_version("that joined late", f"bedside {__version__}", version)
    if digest != pkgutil.resolve_name(_DIGEST):
        raise _other_code("that joined late")
    return pickle.dumps(run(pickle.loads(batch)), protocol=5)


def _other_version(worker: str, found: str, wanted: str) -> InputError:
    return InputError(
        f"--scheduler: the worker {worker} has {found}, and this is bedside {wanted}. Install "
        "the same version on every worker, and restart them."
    )


def _other_code(worker: str) -> InputError:
    return InputError(
        f"--scheduler: the worker {worker} has bedside {__version__} too, but its code differs. "
        "Install the same release or commit on every worker, and restart them."
    )


def _lost(address: str) -> InputError:
    return InputError(
        f'--scheduler: "{address}" went away or cancelled the work before it was done. Nothing '
        "was saved. Check the scheduler, and run this again."
    )
